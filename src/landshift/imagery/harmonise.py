"""Evening out the light between the scenes of one date, so that no seam looks like change."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from landshift.imagery.grid import Grid, Window
from landshift.imagery.image import Image
from landshift.imagery.overlap import overlap_grid
from landshift.imagery.sampling import sample_rounds
from landshift.imagery.scene import Band, Scene

Line = tuple[NDArray[np.float64], NDArray[np.float64]]
"""Gain and offset of each band."""

_ENOUGH_PX = 500
_PLENTY_PX = 50_000
_WINDOWS = 12


def harmonised(image: Image, other: Image, bands: Sequence[str], grid: Grid) -> Image:
    """Give every scene the light of the first.

    A scene is matched where it overlaps those matched before it. One that overlaps none is matched
    by way of the other date, which spans the seam, unless it was taken in the same pass.
    """
    done, waiting = {0: image.scenes[0]}, dict(enumerate(image.scenes[1:], 1))
    while waiting:
        reference = replace(image, scenes=tuple(done.values()))
        lines = ((position, _line(scene, reference, bands, grid)) for position, scene in waiting.items())
        position, line = next(((p, line) for p, line in lines if line), (next(iter(waiting)), None))
        scene = waiting.pop(position)
        same_pass = scene.date and any((s.date, s.sensor) == (scene.date, scene.sensor) for s in done.values())
        if line is None and not same_pass:
            there, back = _line(scene, other, bands, grid), _line(done[0], other, bands, grid)
            if there and back:
                line = there[0] / back[0], (there[1] - back[1]) / back[0]
        done[position] = scene if line is None else scene.with_bands(_relit(line, bands))
    return replace(image, scenes=tuple(done[position] for position in sorted(done)))


def _relit(line: Line, bands: Sequence[str]) -> Callable[[Band], Band]:
    def relight(band: Band) -> Band:
        if band.name not in bands:
            return band
        gain, offset = (float(values[bands.index(band.name)]) for values in line)
        return replace(band, scale=band.scale * gain, offset=band.offset * gain + offset)

    return relight


def _line(scene: Scene, reference: Image, bands: Sequence[str], grid: Grid) -> Line | None:
    """What turns the scene's values into the reference's, from ground that both saw clearly."""
    ours, theirs = [], []
    for neighbour in reference.scenes:
        shared = overlap_grid(scene.grid, neighbour.grid)
        if shared is None or overlap_grid(grid, scene.grid) is None:
            continue
        rounds = sample_rounds(shared, _WINDOWS)
        for windows, _ in zip(rounds, range(3), strict=False):
            for window in windows:
                if clear := _clear_in_both(scene, neighbour, bands, shared, window):
                    ours.append(clear[0])
                    theirs.append(clear[1])
            if sum(values.shape[1] for values in ours) >= _PLENTY_PX:
                break
    if (count := sum(values.shape[1] for values in ours)) < _ENOUGH_PX:
        return None
    step = max(count // _PLENTY_PX, 1)
    return _robust_line(np.hstack(ours, dtype=float)[:, ::step], np.hstack(theirs, dtype=float)[:, ::step])


def _clear_in_both(
    first: Scene, second: Scene, bands: Sequence[str], grid: Grid, window: Window
) -> tuple[np.ndarray, np.ndarray] | None:
    if (one := first.read(bands, grid, window)) is None or one[1].all():
        return None
    if (two := second.read(bands, grid, window)) is None:
        return None
    clear = (one[1] | two[1]) == 0
    return one[0][:, clear], two[0][:, clear]


def _robust_line(x: NDArray[np.float64], y: NDArray[np.float64]) -> Line:
    """Match means and spreads, then again and again without the pixels that do not follow."""
    keep = np.ones(x.shape[1], bool)
    for _ in range(8):
        spread_x, spread_y = x[:, keep].std(axis=1), y[:, keep].std(axis=1)
        gain = np.divide(spread_y, spread_x, out=np.ones(len(x)), where=(spread_x > 0) & (spread_y > 0))
        offset = y[:, keep].mean(axis=1) - gain * x[:, keep].mean(axis=1)
        miss = np.abs(y - gain[:, None] * x - offset[:, None])
        distance = (miss / (np.median(miss, axis=1, keepdims=True) + 1e-12)).mean(axis=0)
        keep = distance <= 2 * np.median(distance)
    return gain, offset
