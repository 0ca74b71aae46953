"""The training loop: AdamW on augmented crops, keeping the averaged weights that validate best."""

import copy
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from landshift.datasets.scene import Scene
from landshift.errors import SettingError
from landshift.nn.compact import Compact
from landshift.nn.registry import is_built_in
from landshift.progress import Progress, silent
from landshift.training.batches import draw_batch
from landshift.training.crops import CropSampler
from landshift.training.devices import replayable
from landshift.training.objective import Objective
from landshift.training.recipe import Augmentation, Schedule
from landshift.training.validation import torch_predictor, validate

_USUAL_LEARNING_RATE = 1e-3
_WARM_UP_SHARE = 0.04
_AVERAGED_SHARE = 0.05
"""The moving average of the weights spans about this share of the steps so far."""
_MAX_GRADIENT_NORM = 2.0
_PROGRESS_STEPS = 1000
_NOT_KERNELS = ("A_logs", "dt_projs_bias")
"""Tables of the scan that weight decay would drag from their meaning."""


@dataclass(frozen=True)
class Fit:
    net: nn.Module
    steps: int
    curve: list[tuple[int, float]]
    """Step and validation F1, at each validation."""


def fit(
    objective: Objective,
    sampler: CropSampler,
    validation_scenes: Sequence[Scene],
    schedule: Schedule,
    augmentation: Augmentation,
    *,
    progress: Progress = silent,
) -> Fit:
    """Train `objective.net` on the sampler's device."""
    device = sampler.device
    objective.to(device)
    if is_built_in(objective.net):
        objective.to(memory_format=torch.channels_last)
    average = copy.deepcopy(objective.net).eval().requires_grad_(False)
    current, averaged = _floats(objective.net), _floats(average)
    trained = {name: parameter for name, parameter in objective.named_parameters() if parameter.requires_grad}
    # Tensors, so that a recorded CUDA graph sees their new values.
    rate, blend = torch.zeros((), device=device), torch.ones((), device=device)
    optimiser = _optimiser(trained, rate, schedule.weight_decay)

    def step() -> Tensor:
        loss = objective(draw_batch(sampler, schedule.batch, schedule.crop_px, augmentation))
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(trained.values(), _MAX_GRADIENT_NORM)
        optimiser.step()
        gaps = torch._foreach_sub(current, averaged)
        torch._foreach_mul_(gaps, blend)
        torch._foreach_add_(averaged, gaps)
        return loss.detach()

    # Larger networks keep a GPU busy anyway, and others' code may do what a CUDA graph cannot record.
    run_step = replayable(step, device) if isinstance(objective.net, Compact) else step
    peak_rate = schedule.learning_rate or getattr(objective.net, "default_learning_rate", _USUAL_LEARNING_RATE)
    best, best_f1, curve = average, -1.0, list[tuple[int, float]]()
    steps, done, started = 0, 0.0, time.monotonic()
    while done < 1:
        rate.fill_(peak_rate * _rate_share(done))
        blend.fill_(1 / (1 + _AVERAGED_SHARE * steps))
        steps += 1
        if not run_step().isfinite():
            raise SettingError(f"Training diverged at step {steps}. Lower learning_rate ({peak_rate}) in the recipe.")
        elapsed_minutes = (time.monotonic() - started) / 60
        done = min(1, elapsed_minutes / schedule.minutes if schedule.minutes else steps / schedule.steps)
        if done >= (len(curve) + 1) / schedule.validations:
            f1 = validate(torch_predictor(average), validation_scenes).confusion.f1
            curve.append((steps, f1))
            if f1 >= best_f1:
                best, best_f1 = copy.deepcopy(average), f1
        progress("Training", int(done * _PROGRESS_STEPS), _PROGRESS_STEPS)
    return Fit(best, steps, curve)


def _optimiser(trained: dict[str, nn.Parameter], rate: Tensor, weight_decay: float) -> torch.optim.Optimizer:
    kernels = {name for name, p in trained.items() if p.ndim > 1 and not name.endswith(_NOT_KERNELS)}
    groups = [
        {"params": [p for name, p in trained.items() if name in kernels], "weight_decay": weight_decay},
        {"params": [p for name, p in trained.items() if name not in kernels], "weight_decay": 0.0},
    ]
    return torch.optim.AdamW(groups, lr=rate, betas=(0.9, 0.99), fused=True, capturable=rate.is_cuda)


def _floats(net: nn.Module) -> list[Tensor]:
    return [tensor for tensor in net.state_dict().values() if tensor.is_floating_point()]


def _rate_share(done: float) -> float:
    """A short linear warm-up, then half a cosine."""
    return min(1, 0.01 + done / _WARM_UP_SHARE) * (1 + math.cos(math.pi * done)) / 2
