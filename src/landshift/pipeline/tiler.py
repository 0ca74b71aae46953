"""Running a fitted detector over a pair, tile by tile."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from landshift.analysis.classes import UNOBSERVED
from landshift.detectors.protocol import Fitted
from landshift.imagery.areas import Area
from landshift.imagery.grid import Window
from landshift.imagery.pair import Pair, Patch
from landshift.pipeline.reading_order import reading_order
from landshift.pipeline.scratch import Scratch
from landshift.progress import Progress
from landshift.results.rasters import stored_scores
from landshift.threads import ordered_map

OUTSIDE = 255
"""In place of a `Cover`: beyond the area of interest."""

_BOX_STEP_PX = 128


@dataclass(frozen=True)
class Scored:
    tiles: list[Window]
    """Those with any pixel scored, row by row."""
    used_px: tuple[NDArray[np.int64], NDArray[np.int64]]
    """For each date, the observed pixels that each of its scenes gave."""


def score_tiles(
    pair: Pair,
    fitted: Fitted,
    scratch: Scratch,
    *,
    aoi: Area | None,
    reach: Area | None,
    look: Callable[[Patch], None],
    workers: int,
    progress: Progress,
) -> Scored:
    """Save the scores of all that is within `reach`, which holds the area of interest.

    `look` is shown each tile's imagery, from the workers' threads.
    """
    images = (pair.before, pair.after)

    def work(tile: Window) -> list[NDArray[np.int64]] | None:
        inside = None if reach is None else reach.read(tile)
        if inside is not None and not inside.any():
            return None
        patch, planes = score_tile(pair, fitted, tile, inside)
        scratch.save("scores", tile, planes)
        look(patch)
        counted = planes[0][patch.window.within(tile)] != UNOBSERVED
        if aoi is not None and aoi is not reach:
            counted &= aoi.read(patch.window)
        return [
            np.array([np.count_nonzero(counted)])
            if source is None
            else np.bincount(source[counted], minlength=len(image.scenes))
            for source, image in zip(patch.sources, images, strict=True)
        ]

    order = reading_order(pair, fitted.plan.tile_px)
    used = [np.zeros(len(image.scenes), np.int64) for image in images]
    tiles = []
    for done, (tile, counts) in enumerate(zip(order, ordered_map(work, order, workers), strict=True), 1):
        if counts is not None:
            tiles.append(tile)
            used = [total + count for total, count in zip(used, counts, strict=True)]
        progress("Mapping", done, len(order))
    return Scored(sorted(tiles), (used[0], used[1]))


def score_tile(
    pair: Pair, fitted: Fitted, tile: Window, inside: NDArray[np.bool_] | None
) -> tuple[Patch, NDArray[np.uint8]]:
    """The tile's imagery, and its stored score and class. Where the score is 255, the class is the reason."""
    part = tile if inside is None or not fitted.plan.local else _bounds(inside, tile)
    wide = pair.read(part.grown(fitted.plan.margin_px) & pair.grid.window)
    patch, at, core = wide.cropped(part), part.within(tile), part.within(wide.window)
    planes = np.ones((2, *tile.shape), np.uint8)
    cover = patch.cover
    if inside is not None:
        cover = np.full(tile.shape, OUTSIDE, np.uint8)
        np.copyto(cover[at], patch.cover, where=inside[at])
    if not cover.all():
        prediction = fitted.predict(wide)
        planes[0][at] = stored_scores(prediction.score[core])
        if prediction.kind is not None:
            planes[1][at] = prediction.kind[core]
    if cover.any():
        hidden = cover != 0
        np.copyto(planes[0], UNOBSERVED, where=hidden)
        np.copyto(planes[1], cover, where=hidden)
    return patch, planes


def _bounds(inside: NDArray[np.bool_], tile: Window) -> Window:
    """The box around a tile's pixels of interest, in steps that the report's overview can use."""
    rows, cols = (np.flatnonzero(inside.any(axis=axis)) // _BOX_STEP_PX * _BOX_STEP_PX for axis in (1, 0))
    box = Window(
        tile.row + int(rows[0]),
        tile.col + int(cols[0]),
        int(np.ptp(rows)) + _BOX_STEP_PX,
        int(np.ptp(cols)) + _BOX_STEP_PX,
    )
    return box & tile
