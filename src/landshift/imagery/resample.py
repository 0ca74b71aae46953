"""Bringing pixels from one grid onto another, with the same answer whichever window is read.

GDAL's warper gives that only if it projects every pixel exactly, which is many times slower.
Here the projection is exact at nodes fixed to the target grid, and linear between them.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from affine import Affine
from numpy.typing import NDArray

from landshift.imagery.cover import Cover
from landshift.imagery.grid import Grid, Window
from landshift.imagery.ground import pixel_size_m

Pixels = tuple[NDArray[Any], NDArray[np.uint8]]
"""Values as (band, row, col), of which there may be no bands, and each pixel's `Cover`."""
Reader = Callable[[Window], Pixels]

_NODE_SPACING_PX = 32
_NODE_SPACING_M = 10_000
# Positions are rounded to this, so that float32 holds them exactly from any window's origin.
_POSITION_STEP_PX = 1 / 64
_CUBIC_REACH_PX = 2
_CHUNK_PX = 1024


def resample(read: Reader, source: Grid, target: Grid, window: Window) -> Pixels | None:
    """A window of `target`, from a reader of `source`; None if the source has none of it.

    Values are copied where the grids share a lattice. Otherwise they become float32: averaged
    down to about the target's pixel size, then interpolated by cubic convolution. Cover is taken
    from the nearest pixel, or from the worst of those averaged.
    """
    plan = _plan(source, target)

    def read_reduced(part: Window) -> Pixels:
        return read(part) if plan.block == (1, 1) else _averaged(read, source, plan, part)

    if plan.offset is None:
        return _warped(read_reduced, plan.reduced, target, window)
    moved = Window(window.row + plan.offset[0], window.col + plan.offset[1], *window.shape)
    return _padded(read_reduced, plan.reduced, moved)


@dataclass(frozen=True)
class _Plan:
    block: tuple[int, int]
    """Rows and columns of source pixels that are averaged into one."""
    start: tuple[int, int]
    """Where the first block begins in the source."""
    reduced: Grid
    offset: tuple[int, int] | None
    """The target's origin on the reduced grid, if no interpolation is needed."""


@lru_cache(maxsize=1024)
def _plan(source: Grid, target: Grid) -> _Plan:
    col, row = target.locate(source, source.width / 2, source.height / 2)
    col, row = (
        np.round(np.nan_to_num(col).clip(0, target.width)),
        np.round(np.nan_to_num(row).clip(0, target.height)),
    )
    cols, rows = source.locate(target, col + np.array([0, 1, 0]), row + np.array([0, 0, 1]))
    block, start, size = [], [], []
    for there, length in ((rows, source.height), (cols, source.width)):
        there = np.nan_to_num(there, posinf=0, neginf=0)
        step = min(max(int(math.hypot(there[1] - there[0], there[2] - there[0]) + 0.25), 1), length)
        # Blocks begin on the target's pixel edges, so that nested grids give plain means.
        first = -(-round(there[0]) % step)
        block.append(step)
        start.append(first)
        size.append(math.ceil((length - first) / step))
    transform = source.transform @ Affine.translation(start[1], start[0]) @ Affine.scale(block[1], block[0])
    reduced = Grid(source.crs, transform, size[0], size[1])
    return _Plan((block[0], block[1]), (start[0], start[1]), reduced, target.offset_in(reduced))


def _padded(read: Reader, grid: Grid, window: Window) -> Pixels | None:
    """Read a window that may reach beyond the grid."""
    inside = window & grid.window
    if inside.empty:
        return None
    values, cover = read(inside)
    if inside == window:
        return values, cover
    rows, cols = inside.within(window)
    padding = ((rows.start, window.height - rows.stop), (cols.start, window.width - cols.stop))
    return np.pad(values, ((0, 0), *padding)), np.pad(cover, padding, constant_values=int(Cover.NO_DATA))


def _averaged(read: Reader, source: Grid, plan: _Plan, window: Window) -> Pixels:
    """Means over blocks, a chunk at a time: the source window may be far too large to hold."""
    tall, wide = plan.block
    means = None
    worst = np.zeros(window.shape, np.uint8)
    for part in window.tiles(max(_CHUNK_PX // tall, 1), max(_CHUNK_PX // wide, 1)):
        row, col = plan.start[0] + part.row * tall, plan.start[1] + part.col * wide
        chunk = _padded(read, source, Window(row, col, part.height * tall, part.width * wide))
        assert chunk is not None
        values, cover = chunk
        if means is None:
            means = np.empty((len(values), *window.shape), np.float32)
        for band, mean in zip(values, means, strict=True):
            band = band.astype(np.float32, copy=False)
            mean[part.within(window)] = cv2.resize(band, part.shape[::-1], interpolation=cv2.INTER_AREA)
        if cover.any():
            spread = cv2.dilate(cover, np.ones(plan.block, np.uint8), anchor=(0, 0))
            worst[part.within(window)] = spread[::tall, ::wide]
    assert means is not None
    return means, worst


def _warped(read: Reader, source: Grid, target: Grid, window: Window) -> Pixels | None:
    coarse_step = _NODE_SPACING_M / (pixel_size_m(target) or 1)
    step = min(_NODE_SPACING_PX, 2 ** max(math.floor(math.log2(coarse_step)), 0))
    node_rows = np.arange(window.row // step, (window.row + window.height - 1) // step + 2) * step
    node_cols = np.arange(window.col // step, (window.col + window.width - 1) // step + 2) * step
    cols, rows = source.locate(target, *np.meshgrid(node_cols + 0.5, node_rows + 0.5))
    known = np.isfinite(cols) & np.isfinite(rows)
    if not known.any():
        return None
    top, left = math.floor(rows[known].min()), math.floor(cols[known].min())
    needed = Window(top, left, math.ceil(rows[known].max()) - top + 1, math.ceil(cols[known].max()) - left + 1)
    if (needed & source.window).empty:
        return None
    needed = needed.grown(2 * _CUBIC_REACH_PX + 1) & source.window
    values, cover = read(needed)

    inner = window.within(Window(int(node_rows[0]), int(node_cols[0]), 0, 0))
    x = _positions(np.where(known, cols, -1e9), needed.col, step)[inner]
    y = _positions(np.where(known, rows, -1e9), needed.row, step)[inner]
    # Ties would go to the even pixel, which depends on the window: the nudge breaks them.
    nudge = np.float32(_POSITION_STEP_PX / step / 2)
    placed_cover = cv2.remap(cover, x + nudge, y + nudge, cv2.INTER_NEAREST, borderValue=[Cover.NO_DATA])
    placed = np.empty((len(values), *window.shape), np.float32)
    if len(values):
        for band, out in zip(_with_gaps_bridged(values, cover), placed, strict=True):
            cv2.remap(band, x, y, cv2.INTER_CUBIC, out, cv2.BORDER_REPLICATE)
    return placed, np.asarray(placed_cover, np.uint8)


def _positions(nodes: NDArray[np.float64], origin: int, step: int) -> NDArray[np.float32]:
    """One source coordinate for every pixel between the nodes, with pixel centres at whole numbers."""
    share = np.arange(step) / step
    along = (nodes[:, :-1, None] + np.diff(nodes, axis=1)[..., None] * share).reshape(len(nodes), -1)
    lines = (np.round(along / _POSITION_STEP_PX) * _POSITION_STEP_PX - (origin + 0.5)).astype(np.float32)
    between = np.diff(lines, axis=0)[:, None] * share.astype(np.float32)[:, None]
    between += lines[:-1, None]
    return between.reshape(-1, lines.shape[1])


def _with_gaps_bridged(values: NDArray[Any], cover: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Fill the rim of each no-data gap from its neighbours, so that fill values leak into no pixel."""
    bands = values.astype(np.float32, copy=False)
    if not cover.any() or not (gap := cover == Cover.NO_DATA).any():
        return bands
    ones = np.ones(2 * _CUBIC_REACH_PX + 1, np.float32)
    present = (~gap).astype(np.float32)
    count = np.maximum(cv2.sepFilter2D(present, -1, ones, ones), 1)
    for band in bands:
        band[gap] = 0
        np.copyto(band, cv2.sepFilter2D(band, -1, ones, ones) / count, where=gap)
    return bands
