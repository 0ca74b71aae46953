"""A network's size, and the work that it does."""

from pathlib import Path

import torch
from torch.utils.flop_counter import FlopCounterMode

from landshift.bundles.bundle import open_bundle
from landshift.nn import load

SIDE_PX = 256


def parameters_and_operations(bundle: Path) -> tuple[int, int]:
    """Multiply-adds of the convolutions, matrix products and attention for one pair, as profilers count them."""
    net = load(bundle)
    date = torch.zeros(1, len(open_bundle(bundle).card.bands), SIDE_PX, SIDE_PX)
    # With gradients on, so that no layer takes a fused path that the counter does not know.
    with FlopCounterMode(display=False) as counter:
        net(date, date)
    return sum(weight.numel() for weight in net.parameters()), counter.get_total_flops() // 2
