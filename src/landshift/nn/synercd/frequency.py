"""The frequency half of the global branch: filter in a transform's domain, and transform back."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from landshift.nn.layers import channels_first, channels_last

TRANSFORM_BANDS = {"dwt": 4, "dct": 1, "fft": 2}
"""How many values each transform makes of one channel."""

_HAAR = ((1, 1, 1, 1), (1, 1, -1, -1), (1, -1, 1, -1), (1, -1, -1, 1))


def haar_filtered(x: Tensor, filters: list[nn.Module]) -> Tensor:
    """One level for each filter. A level's low band also gets what the deeper levels make of it."""
    height, width = x.shape[-2:]
    rows, cols = (height + 1) // 2, (width + 1) // 2
    haar = x.new_tensor(_HAAR) / 2  # its own inverse
    cells = functional.pad(channels_last(x), (0, 0, 0, 2 * cols - width, 0, 2 * rows - height))
    bands = cells.unflatten(2, (cols, 2)).unflatten(1, (rows, 2)).permute(0, 1, 3, 5, 2, 4).flatten(4) @ haar
    filtered = channels_last(filters[0](channels_first(bands.flatten(3)))).unflatten(3, (-1, 4))
    if len(filters) > 1:
        deeper = channels_last(haar_filtered(channels_first(bands[..., 0]), filters[1:]))
        filtered = filtered + functional.pad(deeper[..., None], (0, 3))
    cells = (filtered @ haar).unflatten(4, (2, 2)).permute(0, 1, 4, 2, 5, 3).flatten(3, 4).flatten(1, 2)
    return channels_first(cells[:, :height, :width])


def dct_filtered(x: Tensor, apply: nn.Module) -> Tensor:
    """By the orthonormal DCT-II. Matrices serve any size, and export."""
    down, across = (_dct_matrix(size, x) for size in x.shape[-2:])
    return down.T @ apply(down @ x @ across.T) @ across


def fft_filtered(x: Tensor, apply: nn.Module) -> Tensor:
    """By the orthonormal Fourier transform, with its real and imaginary parts as channels."""
    (down_cos, down_sin), (across_cos, across_sin) = (_fourier_matrices(size, x) for size in x.shape[-2:])
    cos, sin = down_cos @ x, down_sin @ x
    spectrum = torch.cat([cos @ across_cos - sin @ across_sin, -(cos @ across_sin + sin @ across_cos)], dim=1)
    real, imaginary = apply(spectrum).chunk(2, dim=1)
    return (down_cos @ real - down_sin @ imaginary) @ across_cos - (down_sin @ real + down_cos @ imaginary) @ across_sin


def _dct_matrix(size: int, like: Tensor) -> Tensor:
    index = torch.arange(size, device=like.device, dtype=torch.float32)
    count = index[-1] + 1
    scale = (torch.where(index == 0, 1.0, 2.0) / count).sqrt()
    return (scale[:, None] * torch.cos(math.pi * index[:, None] * (index + 0.5) / count)).to(like.dtype)


def _fourier_matrices(size: int, like: Tensor) -> tuple[Tensor, Tensor]:
    index = torch.arange(size, device=like.device, dtype=torch.float32)
    count = index[-1] + 1
    angle = 2 * math.pi * (index[:, None] * index % count) / count
    return (angle.cos() / count.sqrt()).to(like.dtype), (angle.sin() / count.sqrt()).to(like.dtype)
