"""Running a fitted detector over a pair, tile by tile."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from landshift.analysis.classes import UNOBSERVED
from landshift.detectors.protocol import Fitted
from landshift.imagery.areas import PolygonArea
from landshift.imagery.grid import Window
from landshift.imagery.pair import Pair, Patch
from landshift.pipeline.reading_order import reading_order
from landshift.pipeline.resume import Receipt, ScoredTiles
from landshift.pipeline.workers import Workers
from landshift.progress import Progress
from landshift.results.rasters import stored_scores
from landshift.results.thumbnails import Lens, Thumbnails

log = logging.getLogger("landshift")

OUTSIDE = 255
"""In place of a `Cover`: beyond the area of interest."""

_BOX_STEP_PX = 128


@dataclass(frozen=True)
class Scored:
    tiles: list[Window]
    """Those with any pixel scored, row by row."""
    used_px: tuple[NDArray[np.int64], NDArray[np.int64]]
    """For each date, the observed pixels that each of its scenes gave."""
    resumed: int
    """How many of the tiles an earlier run had scored."""


@dataclass(frozen=True, kw_only=True)
class Tiler:
    """All that a worker needs. It holds no imagery, so the pair comes without its sample."""

    pair: Pair
    fitted: Fitted
    store: ScoredTiles
    lens: Lens
    aoi: PolygonArea | None
    reach: PolygonArea | None
    """What is to be scored. It holds the area of interest."""

    def run(self, workers: Workers, show: Callable[[Thumbnails], None], progress: Progress) -> Scored:
        """Score the tiles that the store does not have yet."""
        order = reading_order(self.pair, self.fitted.plan.tile_px)
        order = [tile for tile in order if self.reach is None or any(self.reach.pieces(tile))]
        stored = map(self.store.get, order) if self.store.count() else [None] * len(order)
        receipts = {tile: receipt for tile, receipt in zip(order, stored, strict=True) if receipt}
        if resumed := len(receipts):
            log.info("Continuing an unfinished run: %s of %s tiles are done.", f"{resumed:,}", f"{len(order):,}")
        missing = [tile for tile in order if tile not in receipts]
        for done, (tile, receipt) in enumerate(zip(missing, workers.map(self._work, missing), strict=True), 1):
            if receipt:
                receipts[tile] = receipt
            progress("Mapping", resumed + done, len(order))

        used = np.zeros(len(self.pair.before.scenes) + len(self.pair.after.scenes), np.int64)
        for receipt in receipts.values():
            used += receipt.used_px
            show(receipt.thumbnails)
        before, after = np.split(used, [len(self.pair.before.scenes)])
        return Scored(sorted(receipts), (before, after), resumed)

    def _work(self, tile: Window) -> Receipt | None:
        # A worker that died may have finished part of its task.
        if receipt := self.store.get(tile):
            return receipt
        inside = None if self.reach is None else self.reach.read(tile)
        if inside is not None and not inside.any():
            return None
        patch, planes = score_tile(self.pair, self.fitted, tile, inside)
        counted = planes[0][patch.window.within(tile)] != UNOBSERVED
        if self.aoi is not None and self.aoi is not self.reach:
            counted &= self.aoi.read(patch.window)
        used = [
            [np.count_nonzero(counted)] if source is None else np.bincount(source[counted], minlength=len(image.scenes))
            for source, image in zip(patch.sources, (self.pair.before, self.pair.after), strict=True)
        ]
        receipt = Receipt(np.concatenate(used), self.lens.thumbnails(patch))
        self.store.put(tile, planes, receipt)
        return receipt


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
