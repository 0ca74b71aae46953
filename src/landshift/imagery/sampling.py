"""One sample of the whole overlap, which every statistic of a pair is fitted on."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from landshift.imagery.cover import Cover
from landshift.imagery.grid import Grid, Window
from landshift.imagery.pair import Pair, Patch
from landshift.threads import ordered_map

PATCH_PX = 128
_PATCHES = 64
# In a large file each patch costs a whole block or more to decode, which a small area of interest would feel.
_PATCHES_IF_LARGE, _LARGE_PX = 36, 80_000_000
_BANDS_AT_FULL_COUNT = 32


def with_sample(pair: Pair, workers: int) -> Pair:
    """Read patches until enough is observed. The sample is empty only if nothing is, anywhere."""
    patches = _PATCHES if pair.grid.height * pair.grid.width < _LARGE_PX else _PATCHES_IF_LARGE
    wanted = max(patches * _BANDS_AT_FULL_COUNT // max(len(pair.bands), _BANDS_AT_FULL_COUNT), 4)
    kept: list[Patch] = []
    counts = np.zeros((2, len(Cover)))
    for windows in sample_rounds(pair.grid, wanted):
        for patch in ordered_map(pair.read, windows, workers):
            counts += [[np.count_nonzero(cover == value) for value in range(len(Cover))] for cover in patch.covers]
            if patch.observed.any():
                kept.append(patch)
            if len(kept) >= 4 * wanted:
                kept = _fullest(kept, 2 * wanted)
        if sum(np.count_nonzero(patch.observed) for patch in kept) >= wanted * PATCH_PX**2 / 4:
            break
    shares = counts / counts.sum(axis=1, keepdims=True)
    return replace(pair, sample=tuple(_fullest(kept, 2 * wanted)), sample_cover=tuple(map(tuple, shares.tolist())))


def sample_rounds(grid: Grid, count: int) -> Iterator[list[Window]]:
    """About `count` windows spread evenly, then ever more of the others, until the grid is covered.

    Each round runs from top to bottom, and the first keeps to a few rows, since a PNG or a
    striped TIFF is decoded a whole row at a time.
    """
    rows, cols = math.ceil(grid.height / PATCH_PX), math.ceil(grid.width / PATCH_PX)
    random = np.random.default_rng(0)
    if rows * cols <= count:
        first = np.arange(rows * cols)
    else:
        down = min(max(round(math.sqrt(count * rows / cols)), 1), rows, count)
        across = min(count // down, cols)
        row_of = ((np.arange(down) + 0.5) * rows / down).astype(int)
        col_of = ((np.arange(across) + random.random((down, across))) * cols / across).astype(int)
        first = np.unique(row_of[:, None] * cols + col_of)

    def windows(cells: NDArray[np.int64]) -> list[Window]:
        places = (divmod(cell, cols) for cell in sorted(cells.tolist()))
        return [Window(row * PATCH_PX, col * PATCH_PX, PATCH_PX, PATCH_PX) & grid.window for row, col in places]

    yield windows(first)
    rest = random.permutation(np.setdiff1d(np.arange(rows * cols), first))
    while len(rest):
        count *= 4
        yield windows(rest[:count])
        rest = rest[count:]


def sample_pixels(
    sample: Sequence[Patch], bands: tuple[str, ...], most: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Observed pixels drawn evenly from the patches: before and after as (band, n)."""
    before, after, _ = sample_neighbourhoods(sample, bands, most, [(0, 0)])
    return before[:, 0].astype(float), after[:, 0].astype(float)


def sample_neighbourhoods(
    sample: Sequence[Patch], bands: tuple[str, ...], most: int, steps: Sequence[tuple[int, int]]
) -> tuple[NDArray[Any], NDArray[Any], NDArray[np.int32]]:
    """The pixels at `steps` in rows and columns from each one drawn, or that one where they are not observed.

    Before and after are (band, step, n), in the patches' type; row and column are (2, step, n).
    """
    share = most / sum(np.count_nonzero(patch.observed) for patch in sample)
    down, across = np.array(steps, np.int32).T[..., None]
    before: list[NDArray[Any]] = []
    after: list[NDArray[Any]] = []
    places = []
    for patch in sample:
        window = patch.window
        # Seeded by place, so that a gap in the imagery leaves the draw elsewhere as it is.
        drawn = np.random.default_rng([window.row, window.col]).random(window.shape, np.float32) < share
        row, col = np.divmod(np.flatnonzero(drawn & patch.observed).astype(np.int32), window.width)
        rows, cols = (row + down).clip(0, window.height - 1), (col + across).clip(0, window.width - 1)
        if not patch.observed.all():
            seen = patch.observed[rows, cols]
            rows, cols = np.where(seen, rows, row), np.where(seen, cols, col)
        at = (rows * window.width + cols).astype(np.intp)
        for found, values in zip((before, after), patch.select(bands), strict=True):
            found.append(values.reshape(len(bands), -1).take(at, axis=1))
        places.append(np.stack([rows + window.row, cols + window.col]))
    return np.concatenate(before, axis=2), np.concatenate(after, axis=2), np.concatenate(places, axis=2)


def _fullest(patches: list[Patch], count: int) -> list[Patch]:
    # Ties fall in no order of place, or a long round would keep only the top of the scene.
    ranked = sorted(patches, key=lambda p: (-np.count_nonzero(p.observed), hash((p.window.row, p.window.col))))
    return sorted(ranked[:count], key=lambda patch: patch.window)
