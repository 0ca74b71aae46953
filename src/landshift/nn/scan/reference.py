"""The scan in plain torch, a step at a time: the definition that the kernels are checked against.

It is also what is exported, with its loop as ONNX's own Scan operator.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from landshift.nn.scan.operands import ScanWeights, steps_and_gates

Recurrence = Callable[[Tensor, Tensor, Tensor, Tensor, Tensor], Tensor]


def recurrence(steps: Tensor, x: Tensor, b: Tensor, c: Tensor, decay: Tensor) -> Tensor:
    """Σ C·h along the first axis. Δ and x are (L, batch, 4, E); B and C are (L, batch, 4, N)."""
    state = x.new_zeros(())
    outputs = []
    for step, value, gate_in, gate_out in zip(steps, x, b, c, strict=True):
        state = (step[..., None] * decay).exp() * state + (step * value)[..., None] * gate_in[..., None, :]
        outputs.append((state * gate_out[..., None, :]).sum(-1))
    return torch.stack(outputs)


def scan(x: Tensor, coefficients: Tensor, weights: ScanWeights, recur: Recurrence = recurrence) -> Tensor:
    batch, height, width, channels = x.shape
    inputs = x[..., None, :].expand(-1, -1, -1, 4, -1)
    steps, b, c = steps_and_gates(coefficients, weights)
    y = recur(_in_scan_order(steps), _in_scan_order(inputs), _in_scan_order(b), _in_scan_order(c), weights.decay)
    both_ways = y[:, :, :2] + y[:, :, 2:].flip(0)
    by_rows = both_ways[:, :, 0].reshape(height, width, batch, channels).permute(2, 0, 1, 3)
    by_cols = both_ways[:, :, 1].reshape(width, height, batch, channels).permute(2, 1, 0, 3)
    return by_rows + by_cols + x * weights.skip.sum(0)


def _in_scan_order(values: Tensor) -> Tensor:
    """(batch, row, col, 4, …) to (L, batch, 4, …)."""
    axes = [(1, 2, 0, 3), (2, 1, 0, 3)] * 2
    lines = [values[:, :, :, k].permute(order).flatten(0, 1) for k, order in enumerate(axes)]
    return torch.stack([lines[0], lines[1], lines[2].flip(0), lines[3].flip(0)], dim=2)
