"""Augmented training batches."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from landshift.training.crops import ANY_KIND, Batch, CropSampler
from landshift.training.degrade import add_noise, coarsen, compress, refocus, shift
from landshift.training.draws import chance, factor, for_share, uniform
from landshift.training.recipe import Augmentation
from landshift.training.relight import relight, stretch

_MAX_SHIFT_PX = 3.0
_MAX_COARSENESS = 4.0
_HALO_PX = 4
"""What is pasted around an object, so that it brings its walls and shadow."""


def draw_batch(sampler: CropSampler, count: int, size_px: int, shares: Augmentation) -> Batch:
    batch = sampler.draw(count, size_px, shares)
    batch = batch._replace(after=torch.lerp(batch.after, for_share(batch.after, shares.repaint, _repaint), batch.label))
    before, after, *labels = _copy_one_date(_paste(batch, shares.paste), shares.unchanged)
    # Only the earlier date moves: labels outline what stands in the later one.
    before = for_share(before, shares.shift, lambda some: shift(some, uniform(some, -_MAX_SHIFT_PX, _MAX_SHIFT_PX, 2)))

    pairs = torch.cat([before, after], 1)
    pairs = for_share(pairs, shares.stretch, _stretch_alike)
    pairs = for_share(pairs, shares.coarsen, lambda some: coarsen(some, uniform(some, 1.5, _MAX_COARSENESS)))

    dates = pairs.view(2 * count, -1, size_px, size_px)
    for share, change in (
        (shares.relight, relight),
        (shares.blur, refocus),
        (shares.noise, add_noise),
        (shares.jpeg, compress),
    ):
        dates = for_share(dates, share, change)
    before, after = dates.clamp(0, 1).reshape(pairs.shape).chunk(2, 1)
    return Batch(before, after, *labels)


def _stretch_alike(pairs: Tensor) -> Tensor:
    stacked = torch.cat(pairs.chunk(2, 1), 2)
    return torch.cat(stretch(stacked).clamp(0, 1).chunk(2, 2), 1)


def _repaint(images: Tensor) -> Tensor:
    """Another colour and less texture, since a data set shows few of the world's roofs."""
    painted = images.clamp(min=1e-4) ** factor(images, 2.5) * factor(images, 1.3, images.shape[1])
    flat = uniform(images, 0.15, 0.9) * factor(images, 1.12, images.shape[1])
    return torch.lerp(painted, flat, uniform(images, -0.8, 0.8).clamp(min=0)).clamp(max=1)


def _paste(batch: Batch, share: float) -> Batch:
    """Put the next crop's changed ground on this one's: as the same change, or standing in both dates as none."""
    # Crops come in no order, so the first few are as good a choice as any.
    if not (count := math.ceil(share * len(batch.label))):
        return batch
    own, other = (Batch(*(values.roll(step, 0)[:count] for values in batch)) for step in (0, -1))
    # Every class of change but the first may lie in the earlier date, and is left where it is.
    halo = outlines = other.label * ((other.kind == 1) | (other.kind == ANY_KIND))
    for kernel, padding in (((1, 2 * _HALO_PX + 1), (0, _HALO_PX)), ((2 * _HALO_PX + 1, 1), (_HALO_PX, 0))):
        halo = functional.max_pool2d(halo, kernel, 1, padding)
    cover = functional.avg_pool2d(halo, 5, 1, 2, count_include_pad=False) * chance(
        halo, share * len(batch.label) / count
    )
    standing = chance(halo, 0.3)
    pasted = Batch(
        torch.lerp(own.before, relight(other.after), cover * standing),
        torch.lerp(own.after, other.after, cover),
        torch.lerp(own.label, outlines * (1 - standing), cover),
        own.known,
        torch.where(cover * outlines > 0, other.kind, own.kind),
    )
    return Batch(*(torch.cat([first, rest[count:]]) for first, rest in zip(pasted, batch, strict=True)))


def _copy_one_date(batch: Batch, share: float) -> Batch:
    """Pairs in which only the light and the sensor will differ."""
    chosen = chance(batch.label, share)
    one = torch.lerp(batch.before, batch.after, chance(chosen, 0.7))
    before, after = (torch.lerp(date, one, chosen) for date in (batch.before, batch.after))
    return batch._replace(before=before, after=after, label=batch.label * (1 - chosen))
