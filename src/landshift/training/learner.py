"""A network while it learns: AdamW, and a moving average of the weights."""

import copy
from collections.abc import Iterable, Sequence
from functools import partial
from typing import get_args

import torch
from accelerate import Accelerator
from accelerate.utils import send_to_device
from torch import Tensor, nn

from landshift.errors import SettingError
from landshift.nn.registry import is_built_in
from landshift.training.captions.lessons import Lesson
from landshift.training.crops import Batch
from landshift.training.devices import average_over
from landshift.training.objective import Objective
from landshift.training.recipe import Schedule, Task

_TASKS = get_args(Task)
_MAX_GRADIENT_NORM = 2.0
_NOT_KERNELS = ("A_logs", "dt_projs_bias")
"""Tables of the scan that weight decay would drag from their meaning."""


class Learner:
    def __init__(self, objective: Objective, schedule: Schedule, team: Accelerator) -> None:
        self.objective, self._team, self._passes = objective.to(team.device), team, schedule.accumulate
        self.net: nn.Module = objective.scorer.net
        if is_built_in(self.net):
            objective.to(memory_format=torch.channels_last)
        self.average = copy.deepcopy(self.net).eval().requires_grad_(False)
        _freeze(self.net.train(), schedule.freeze)
        self._current, self._averaged = _floats(self.net), _floats(self.average)
        self._trained = {name: weight for name, weight in objective.named_parameters() if weight.requires_grad}
        # Tensors, so that a recorded CUDA graph sees their new values.
        self.rate, self.blend = torch.zeros((), device=team.device), torch.zeros((), device=team.device)
        self._optimiser = _optimiser(self._trained, self.rate, schedule.weight_decay)

    def learn(self, batches: Iterable[Batch | Lesson]) -> dict[str, Tensor]:
        """One step, on this process's part of the batch. Gives each task's loss."""
        self._optimiser.zero_grad()
        passes = (self.objective(send_to_device(batch, self._team.device)) for batch in batches)
        if (strategy := self.objective.strategy) is None:
            losses = self._backward(passes)
        else:
            stacked = (torch.stack([parts[task] for task in _TASKS]) for parts in passes)
            weights = [weight for weight in self.net.parameters() if weight.requires_grad]
            means = strategy.backward(stacked, weights, partial(average_over, self._team))
            losses = dict(zip(_TASKS, means, strict=True))
        self._team.clip_grad_norm_(self._trained.values(), _MAX_GRADIENT_NORM)
        self._optimiser.step()
        gaps = torch._foreach_sub(self._current, self._averaged)
        torch._foreach_mul_(gaps, self.blend)
        torch._foreach_add_(self._averaged, gaps)
        return losses

    def _backward(self, passes: Iterable[dict[str, Tensor]]) -> dict[str, Tensor]:
        losses: dict[str, Tensor] = {}
        for parts in passes:
            self._team.backward(torch.stack([*parts.values()]).sum() / self._passes)
            losses = {task: losses.get(task, 0) + loss.detach() / self._passes for task, loss in parts.items()}
        if self._team.num_processes > 1:
            for weight in self._trained.values():  # a part that one process left unused, another may have used
                weight.grad = torch.zeros_like(weight) if weight.grad is None else weight.grad
        gradients = [weight.grad for weight in self._trained.values() if weight.grad is not None]
        average_over(self._team, [*gradients, *losses.values()])
        return losses

    def agree(self) -> None:
        """Each process's batch norms have seen other crops."""
        buffers = [*self.net.buffers(), *self.average.buffers()]
        if floats := [buffer for buffer in buffers if buffer.is_floating_point()]:
            average_over(self._team, floats)

    def state(self) -> dict[str, Tensor]:
        moments = self._optimiser.state_dict()["state"]
        return self._modules().state_dict() | {
            f"optimiser.{index}.{name}": value for index, each in moments.items() for name, value in each.items()
        }

    def restore(self, state: dict[str, Tensor]) -> None:
        modules = self._modules()
        modules.load_state_dict({name: state[name] for name in modules.state_dict()})
        weights = [weight for group in self._optimiser.param_groups for weight in group["params"]]
        for key, value in state.items():
            if key.startswith("optimiser."):
                _, index, name = key.split(".")
                weight = weights[int(index)]
                # The fused optimiser takes it that a moment is laid out in memory as its weight is.
                kept = torch.empty_like(weight).copy_(value) if name != "step" else value.to(weight.device).clone()
                self._optimiser.state[weight][name] = kept

    def _modules(self) -> nn.Module:
        return nn.ModuleDict({"objective": self.objective, "average": self.average})


def _freeze(net: nn.Module, parts: Sequence[str]) -> None:
    for name in parts:
        try:
            net.get_submodule(name).eval().requires_grad_(False)
        except AttributeError as error:
            known = ", ".join(child for child, _ in net.named_children())
            raise SettingError(f"The network has no part {name!r} to freeze. Its parts are: {known}.") from error
    if not any(weight.requires_grad for weight in net.parameters()):
        raise SettingError("The recipe freezes the whole network. Leave a part of it to learn.")


def _optimiser(trained: dict[str, nn.Parameter], rate: Tensor, weight_decay: float) -> torch.optim.Optimizer:
    kernels = {name for name, p in trained.items() if p.ndim > 1 and not name.endswith(_NOT_KERNELS)}
    groups = [
        {"params": [p for name, p in trained.items() if name in kernels], "weight_decay": weight_decay},
        {"params": [p for name, p in trained.items() if name not in kernels], "weight_decay": 0.0},
    ]
    return torch.optim.AdamW(groups, lr=rate, betas=(0.9, 0.99), fused=True, capturable=rate.is_cuda)


def _floats(net: nn.Module) -> list[Tensor]:
    return [tensor for tensor in net.state_dict().values() if tensor.is_floating_point()]
