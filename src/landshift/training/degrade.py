"""Another sensor's sharpness, position, noise and compression, for square images from 0 to 1."""

import math

import torch
from torch import Tensor

from landshift.training.draws import chance, factor, uniform

_BLOCK_PX = 8
_FAINTEST = -30
"""As a logarithm. Smaller weights become denormal numbers, which a CPU multiplies very slowly."""


def refocus(images: Tensor) -> Tensor:
    """Mostly blur; sometimes sharpen."""
    pixel = _positions(images)
    gaussian = (-0.5 * ((pixel[:, None] - pixel) / uniform(images, 0.4, 2.1)) ** 2).clamp(min=_FAINTEST).softmax(-1)
    amount = torch.where(chance(images, 0.8) > 0, 1, uniform(images, -0.8, 0))
    focus = torch.lerp(torch.eye(len(pixel), device=images.device), gaussian, amount)
    return focus @ images @ focus.mT


def coarsen(images: Tensor, times: Tensor) -> Tensor:
    """Reduce so many `times` (N, 1, 1, 1), and enlarge again."""
    pixel = _positions(images)
    target = pixel[:, None]
    both_ways = _tent(target / times, pixel, 1.0) @ _tent(target * times, pixel, 0.5 + times / 2)
    return both_ways @ images @ both_ways.mT


def shift(images: Tensor, by_px: Tensor) -> Tensor:
    """By (N, 2, 1, 1): down and across."""
    pixel = _positions(images)
    rows, cols = (_tent(pixel[:, None] - along, pixel, 1.0) for along in by_px.split(1, dim=1))
    return rows @ images @ cols.mT


def add_noise(images: Tensor) -> Tensor:
    return images + torch.randn_like(images) * (0.02 * factor(images, 3))


def compress(images: Tensor) -> Tensor:
    """JPEG's loss: round the cosine transform of 8×8 blocks, the more so for detail and for colour."""
    size_px = images.shape[-1]
    index = torch.arange(size_px, device=images.device)
    block, frequency = index // _BLOCK_PX, index % _BLOCK_PX
    cosines = torch.cos(frequency[:, None] * (frequency + 0.5) * (math.pi / _BLOCK_PX))
    basis = torch.nn.functional.normalize(cosines * (block[:, None] == block), dim=1)
    # Close to the standard's luminance table, at qualities from about 30 to 90.
    step = (10 + 7 * (frequency[:, None] + frequency)) / 255 * 0.55 * factor(images, 3)

    spectrum = basis @ images @ basis.T
    grey = spectrum.mean(1, keepdim=True)
    rounded = (grey / step).round() * step + ((spectrum - grey) / (2 * step)).round() * (2 * step)
    return basis.T @ rounded @ basis


def _tent(centres: Tensor, pixel: Tensor, reach: Tensor | float) -> Tensor:
    weights = (1 - (centres.clamp(0, len(pixel) - 1) - pixel).abs() / reach).clamp(min=0)
    return weights / weights.sum(-1, keepdim=True)


def _positions(images: Tensor) -> Tensor:
    return torch.arange(images.shape[-1], device=images.device, dtype=torch.float32)
