"""Augmented training batches, made on the training device."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from landshift.training.crops import CropSampler
from landshift.training.degrade import add_noise, compress, resample
from landshift.training.draws import chance, factor, uniform
from landshift.training.recipe import Augmentation
from landshift.training.relight import relight

_MAX_SHIFT_PX = 3.0
_MAX_COARSENESS = 4.0
_HALO_PX = 4
"""What is pasted around an object, so that it brings its walls and shadow."""


class Batch(NamedTuple):
    """Values run from 0 to 1."""

    before: Tensor
    """(N, band, row, col)"""
    after: Tensor
    label: Tensor
    """(N, 1, row, col)"""


def draw_batch(sampler: CropSampler, count: int, size_px: int, shares: Augmentation) -> Batch:
    crops = sampler.draw(count, size_px, near_change=shares.near_change, warp=shares.warp, zoom=shares.zoom)
    before, after, label = crops.split(sampler.bands, dim=1)
    after = _repaint(after, label, shares.repaint)
    before, after, label = _paste(before, after, label, shares.paste)
    before, after, label = _copy_one_date(before, after, label, shares.unchanged)

    # Only the earlier date moves: labels outline what stands in the later one.
    shift_px = uniform(label, -_MAX_SHIFT_PX, _MAX_SHIFT_PX, channels=2) * chance(label, shares.shift)
    coarseness = uniform(label, 1.5, _MAX_COARSENESS) ** chance(label, shares.coarsen)
    both = resample(
        relight(torch.cat([before, after]), shares.relight),
        blur=shares.blur,
        coarseness=torch.cat([coarseness, coarseness]),
        shift_px=torch.cat([shift_px, torch.zeros_like(shift_px)]),
    )
    before, after = compress(add_noise(both, shares.noise), shares.jpeg).clamp(0, 1).chunk(2)
    return Batch(before, after, label)


def _repaint(after: Tensor, label: Tensor, share: float) -> Tensor:
    """Give what is new another colour and less texture, since a data set shows few of the world's roofs."""
    painted = after.clamp(min=1e-4) ** factor(after, 2.5) * factor(after, 1.3, after.shape[1])
    flat = uniform(after, 0.15, 0.9) * factor(after, 1.12, after.shape[1])
    painted = torch.lerp(painted, flat, uniform(after, -0.8, 0.8).clamp(min=0))
    return torch.lerp(after, painted.clamp(max=1), label * chance(after, share))


def _paste(before: Tensor, after: Tensor, label: Tensor, share: float) -> tuple[Tensor, Tensor, Tensor]:
    """Put the next crop's new objects on this one's ground: in the later date, or in both as no change."""
    objects, outlines = after.roll(1, 0), label.roll(1, 0)
    halo = functional.max_pool2d(outlines, 2 * _HALO_PX + 1, 1, _HALO_PX)
    cover = functional.avg_pool2d(halo, 5, 1, 2, count_include_pad=False) * chance(label, share)
    standing = chance(label, 0.3)
    return (
        torch.lerp(before, relight(objects, 1.0), cover * standing),
        torch.lerp(after, objects, cover),
        torch.lerp(label, outlines * (1 - standing), cover),
    )


def _copy_one_date(before: Tensor, after: Tensor, label: Tensor, share: float) -> tuple[Tensor, Tensor, Tensor]:
    """Pairs in which only the light and the sensor will differ."""
    chosen = chance(label, share)
    one = torch.lerp(before, after, chance(label, 0.7))
    return torch.lerp(before, one, chosen), torch.lerp(after, one, chosen), label * (1 - chosen)
