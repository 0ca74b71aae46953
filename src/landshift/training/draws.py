"""Random numbers for each sample of a batch, shaped (N, channels, 1, 1) and made on its device.

Augmentation never branches on them, so that a whole training step can be one CUDA graph.
"""

import math
from collections.abc import Callable

import torch
from torch import Tensor


def uniform(batch: Tensor, low: float, high: float, channels: int = 1) -> Tensor:
    return torch.empty(len(batch), channels, 1, 1, device=batch.device).uniform_(low, high)


def factor(batch: Tensor, most: float, channels: int = 1) -> Tensor:
    """From 1 / most to most, evenly in the logarithm."""
    return uniform(batch, -math.log(most), math.log(most), channels).exp()


def chance(batch: Tensor, share: float) -> Tensor:
    """1.0 for that share of the samples, otherwise 0.0."""
    return (uniform(batch, 0, 1) < share).float()


def for_share(images: Tensor, share: float, change: Callable[[Tensor], Tensor]) -> Tensor:
    """`change` that share of the images, and spend nothing on the rest."""
    if not (count := math.ceil(share * len(images))):
        return images
    rows = torch.rand(len(images), device=images.device).argsort()[:count]
    some = images[rows]
    # A whole number of them is always worked on, so that no shape depends on chance.
    return images.index_copy(0, rows, torch.lerp(some, change(some), chance(some, share * len(images) / count)))
