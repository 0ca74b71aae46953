"""Another sensor's sharpness, position, noise and compression, for square images from 0 to 1."""

import math

import torch
from torch import Tensor

from landshift.training.draws import chance, factor, uniform

_BLOCK_PX = 8


def resample(images: Tensor, *, blur: float, coarseness: Tensor, shift_px: Tensor) -> Tensor:
    """Blur or sharpen, reduce by `coarseness` (N, 1, 1, 1), enlarge again, and move by `shift_px` (N, 2, 1, 1).

    All are linear along one axis, so they fold into one matrix for the rows and one for the columns.
    """
    pixel = torch.arange(images.shape[-1], device=images.device, dtype=torch.float32)
    target = pixel[:, None]
    gaussian = (-0.5 * ((target - pixel) / uniform(images, 0.4, 2.1)) ** 2).softmax(-1)
    amount = chance(images, blur) * torch.where(chance(images, 0.8) > 0, 1, uniform(images, -0.8, 0))
    focus = torch.lerp(torch.eye(len(pixel), device=images.device), gaussian, amount)
    reduced = _tent(target * coarseness, pixel, 0.5 + coarseness / 2) @ focus
    rows, cols = (_tent((target - shift) / coarseness, pixel, 1.0) @ reduced for shift in shift_px.split(1, dim=1))
    return rows @ images @ cols.mT


def add_noise(images: Tensor, share: float) -> Tensor:
    return images + torch.randn_like(images) * (chance(images, share) * 0.02 * factor(images, 3))


def compress(images: Tensor, share: float) -> Tensor:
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
    return torch.lerp(images, basis.T @ rounded @ basis, chance(images, share))


def _tent(centres: Tensor, pixel: Tensor, reach: Tensor | float) -> Tensor:
    weights = (1 - (centres.clamp(0, len(pixel) - 1) - pixel).abs() / reach).clamp(min=0)
    return weights / weights.sum(-1, keepdim=True)
