"""How two tasks' gradients, each flattened over all parameters, become one.

As in Forest-Chat's code, each result is on the scale of the two gradients' sum.
"""

import math
from collections.abc import Callable

import torch
from scipy.optimize import minimize_scalar
from torch import Tensor

_CAGRAD_RADIUS = 0.4
_TINY = 1e-20


def pcgrad(first: Tensor, second: Tensor) -> Tensor:
    """Yu et al. 2020: where they conflict, each loses its component along the other."""
    conflict = (first @ second).clamp(max=0)
    return first * (1 - conflict / (first @ first + _TINY)) + second * (1 - conflict / (second @ second + _TINY))


def cagrad(first: Tensor, second: Tensor) -> Tensor:
    """Liu et al. 2021: of the directions near the mean gradient, the one that is best for the task it helps least."""
    a, b, c = torch.stack([first @ first, first @ second, second @ second]).tolist()
    radius = _CAGRAD_RADIUS * math.sqrt(max(0, a + 2 * b + c)) / 2

    def length(share: float) -> float:
        return math.sqrt(max(_TINY, share**2 * a + 2 * share * (1 - share) * b + (1 - share) ** 2 * c))

    def dual(share: float) -> float:
        return (share * (a + b) + (1 - share) * (b + c)) / 2 + radius * length(share)

    share = float(minimize_scalar(dual, bounds=(0, 1), method="bounded", options={"xatol": 1e-7}).x)
    pull = torch.lerp(second, first, share) * (radius / length(share))
    return (first + second + 2 * pull) / (1 + _CAGRAD_RADIUS**2)


def graddrop(first: Tensor, second: Tensor) -> Tensor:
    """Chen et al. 2020: each coordinate keeps the entries of one sign, drawn by that sign's share of their size."""
    positive, negative = first.clamp(min=0) + second.clamp(min=0), first.clamp(max=0) + second.clamp(max=0)
    return torch.where(torch.rand_like(first) * (positive - negative) < positive, positive, negative)


SURGERIES: dict[str, Callable[[Tensor, Tensor], Tensor]] = {"pcgrad": pcgrad, "cagrad": cagrad, "graddrop": graddrop}
