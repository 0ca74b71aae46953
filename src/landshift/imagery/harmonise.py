"""Evening out the light between the scenes of one date, so that no seam looks like change.

Scenes of different days may also differ by real change, which must survive. So a correction is
made only if it looks like light, and of several that do, the smallest is taken.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from landshift.imagery.grid import Grid
from landshift.imagery.image import Image
from landshift.imagery.overlap import overlap_grid
from landshift.imagery.sampling import sample_rounds
from landshift.imagery.scene import Band, Scene

Values = NDArray[np.float64]
"""(band, pixel)"""
Line = tuple[Values, Values]
"""Gain and offset, each as (band, 1)."""

_ENOUGH_PX, _PLENTY_PX = 100, 20_000
_WINDOWS, _ROUNDS = 12, 3
_STARTS = 8
_GAIN_RANGE = (0.5, 2.0)
_LEAST_CORRELATION = 0.5
# Light moves all bands along one line, to within this share of their mean. Fire and felling do not.
_OFF_THE_LINE = 0.25
_WORTHWHILE = 0.7


def harmonised(image: Image, bands: Sequence[str], grid: Grid) -> Image:
    """Give every scene the light of the first, by way of those that it overlaps or touches."""
    if len(image.scenes) == 1:
        return image
    scenes = list(image.scenes)
    waiting = [i for i, scene in enumerate(scenes) if overlap_grid(grid, scene.grid)]
    references: list[int] = []
    while waiting:
        # A scene that meets none of those before it starts a group of its own.
        reference = scenes[references.pop(0) if references else waiting.pop(0)]
        for position in list(waiting):
            if (shared := _shared_pixels(scenes[position], reference, bands)) is not None:
                if line := _light_between(*shared):
                    scenes[position] = scenes[position].with_bands(_relit(line, bands))
                waiting.remove(position)
                references.append(position)
    return replace(image, scenes=tuple(scenes))


def _relit(line: Line, bands: Sequence[str]) -> Callable[[Band], Band]:
    def relight(band: Band) -> Band:
        if band.name not in bands:
            return band
        gain, offset = (values[bands.index(band.name)].item() for values in line)
        return replace(band, scale=band.scale * gain, offset=band.offset * gain + offset)

    return relight


def _shared_pixels(scene: Scene, other: Scene, bands: Sequence[str]) -> tuple[Values, Values] | None:
    """Ground that both saw clearly; failing that, the pixels that face each other across their seam."""
    shared = overlap_grid(*(each.grid.crop(each.grid.window.grown(1)) for each in (scene, other)))
    if shared is None:
        return None
    whole, head, tail = slice(None), slice(None, -1), slice(1, None)
    same = [((whole, whole), (whole, whole))]
    facing = [((head, whole), (tail, whole)), ((whole, head), (whole, tail))]
    facing += [(second, first) for first, second in facing]
    found: tuple[list[Values], list[Values]] = ([], [])
    for windows in islice(sample_rounds(shared, _WINDOWS), _ROUNDS):
        for window in windows:
            if (ours := scene.read(bands, shared, window)) is None or (
                theirs := other.read(bands, shared, window)
            ) is None:
                continue
            for places, pairs in zip((same, facing), found, strict=True):
                for here, there in places:
                    clear = (ours[1][here] | theirs[1][there]) == 0
                    pairs.append(np.vstack([ours[0][:, *here][:, clear], theirs[0][:, *there][:, clear]], dtype=float))
        if sum(pairs.shape[1] for pairs in found[0]) >= _PLENTY_PX:
            break
    for pairs in found:
        if (count := sum(part.shape[1] for part in pairs)) >= _ENOUGH_PX:
            both = np.hstack(pairs)[:, :: max(count // _PLENTY_PX, 1)]
            return both[: len(bands)], both[len(bands) :]
    return None


def _light_between(x: Values, y: Values) -> Line | None:
    """What turns x into y, if that is light and makes a difference."""
    part = np.arange(x.shape[1]) * _STARTS // x.shape[1]
    gap = np.abs(y - x).mean(axis=0)
    starts = [gap <= np.quantile(gap, 0.25), part >= 0, *(part == number for number in range(_STARTS))]
    fits = [fit for fit in (_trimmed_line(x, y, start) for start in starts) if _is_light(x, y, *fit)]
    if not fits:
        return None
    # A line through a few pixels that happen to agree says nothing about the rest.
    most = max(keep.sum() for _, keep in fits)
    (gain, offset), keep = min(
        (fit for fit in fits if fit[1].sum() >= most / 2), key=lambda fit: np.abs(fit[0][0] * x + fit[0][1] - x).mean()
    )
    misfit, plain_misfit = (np.median(np.abs(y - guess)[:, keep].mean(axis=0)) for guess in (gain * x + offset, x))
    return (gain, offset) if misfit < _WORTHWHILE * plain_misfit else None


def _trimmed_line(x: Values, y: Values, keep: NDArray[np.bool_]) -> tuple[Line, NDArray[np.bool_]]:
    """Match means and spreads, then again and again on the pixels that follow the match."""
    for _ in range(8):
        spread_x, spread_y = (values[:, keep].std(axis=1, keepdims=True) for values in (x, y))
        gain = np.divide(spread_y, spread_x, out=np.ones_like(spread_x), where=(spread_x > 0) & (spread_y > 0))
        offset = (y[:, keep] - gain * x[:, keep]).mean(axis=1, keepdims=True)
        miss = np.abs(y - gain * x - offset).mean(axis=0)
        keep = miss <= 4 * np.quantile(miss, 0.15)
    return (gain, offset), keep


def _is_light(x: Values, y: Values, line: Line, keep: NDArray[np.bool_]) -> bool:
    x, y = x[:, keep], y[:, keep]
    mean_x, mean_y = x.mean(axis=1), y.mean(axis=1)
    spreads = x.std(axis=1) * y.std(axis=1)
    correlations = ((x - mean_x[:, None]) * (y - mean_y[:, None])).mean(axis=1)[spreads > 0] / spreads[spreads > 0]
    design = np.column_stack([mean_x, np.ones_like(mean_x)])
    off_the_line = np.abs(design @ np.linalg.lstsq(design, mean_y)[0] - mean_y).max()
    return bool(
        _GAIN_RANGE[0] < line[0].min() <= line[0].max() < _GAIN_RANGE[1]
        and correlations.size
        and correlations.mean() > _LEAST_CORRELATION
        and off_the_line <= _OFF_THE_LINE * np.abs(mean_y).mean()
    )
