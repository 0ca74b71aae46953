"""A weighting and a surgery, as one way from the tasks' losses to the parameters' gradients."""

from collections.abc import Callable, Iterable, Sequence

import torch
from torch import Tensor, nn

from landshift.training.multitask.surgery import SURGERIES
from landshift.training.multitask.weighting import Edwa, Equal, Uncertainty
from landshift.training.recipe import Multitask

_TASKS = 2


class Strategy(nn.Module):
    """What it learns and counts is in its state, so that a run can be resumed."""

    steps: Tensor

    def __init__(self, chosen: Multitask, epoch_steps: int) -> None:
        super().__init__()
        weightings = {"equal": Equal(), "uncertainty": Uncertainty(_TASKS), "edwa": Edwa(_TASKS, epoch_steps)}
        self.weighting, self._surgery = weightings[chosen.weighting], SURGERIES.get(chosen.surgery)
        self.register_buffer("steps", torch.tensor(0))

    def backward(
        self, passes: Iterable[Tensor], weights: Sequence[Tensor], pool: Callable[[Sequence[Tensor]], None]
    ) -> Tensor:
        """Set the gradients of a network's `weights`, and its own, from each pass's losses. Gives their means.

        `pool` averages tensors in place over the processes. Surgery sees the gradients of the whole batch.
        """
        own = [*self.parameters()]
        weights = [*own, *weights]
        sizes = [weight.numel() for weight in weights]
        flat = weights[0].new_zeros(_TASKS if self._surgery else 1, sum(sizes))
        seen = []
        for losses in passes:
            weighted = self.weighting(losses)
            for row, loss in enumerate(weighted if self._surgery else [weighted.sum()]):
                found = torch.autograd.grad(loss, weights, retain_graph=row + 1 < len(flat), allow_unused=True)
                for total, gradient in zip(flat[row].split(sizes), found, strict=True):
                    if gradient is not None:
                        total.view(gradient.shape).add_(gradient)
            seen.append(losses.detach())
        flat /= len(seen)
        means = torch.stack(seen).mean(0)
        pool([flat, means])
        self.weighting.note(means)
        self.steps += 1
        torch.manual_seed(int(self.steps))  # every process must drop the same entries
        joined = flat.sum(0)
        if self._surgery:
            first = sum(sizes[: len(own)])
            joined[first:] = self._surgery(*flat[:, first:])
        for weight, gradient in zip(weights, joined.split(sizes), strict=True):
            # The fused optimiser takes it that a gradient is laid out in memory as its weight is.
            weight.grad = torch.empty_like(weight).copy_(gradient.view(weight.shape))
        return means
