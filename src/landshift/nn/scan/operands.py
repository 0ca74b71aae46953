"""What every implementation of the scan is given.

The image is scanned in four orders: row by row, column by column, and the reverse of each. Along
each, with Δ = softplus(step_weight · r + step_bias) and a state h that starts at zero,

    h ← exp(Δ·A)·h + Δ·B·x        y = Σ C·h + D·x

and the four y are summed. The input x is (batch, row, col, E). The `coefficients` are
(batch, row, col, 4, R + 2N): for each order, r, B and C.
"""

from typing import NamedTuple

from torch import Tensor
from torch.nn import functional

DIRECTIONS = 4


class ScanWeights(NamedTuple):
    step_weight: Tensor
    """(4, E, R)"""
    step_bias: Tensor
    """(4, E)"""
    decay: Tensor
    """A, which is negative: (4, E, N)"""
    skip: Tensor
    """D: (4, E)"""


def steps_and_gates(coefficients: Tensor, weights: ScanWeights) -> tuple[Tensor, Tensor, Tensor]:
    """Δ as (…, 4, E), and B and C as (…, 4, N)."""
    rank, states = weights.step_weight.shape[-1], weights.decay.shape[-1]
    r, b, c = coefficients.split([rank, states, states], dim=-1)
    per_direction = r.flatten(0, -3).transpose(0, 1) @ weights.step_weight.transpose(1, 2)
    steps = per_direction.transpose(0, 1).reshape(*r.shape[:-1], -1) + weights.step_bias
    return functional.softplus(steps), b, c
