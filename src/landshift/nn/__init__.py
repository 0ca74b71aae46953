"""Torch networks. Each maps normalised `before` and `after` (N, bands, H, W) to (N, classes, H, W) logits."""

from landshift.nn.registry import ARCHITECTURES, build
from landshift.nn.weights import load

__all__ = ["ARCHITECTURES", "build", "load"]
