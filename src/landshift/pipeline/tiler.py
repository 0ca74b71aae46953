"""Running a fitted detector over a pair, tile by tile."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from landshift.analysis.classes import UNOBSERVED
from landshift.detectors.protocol import Fitted, tile_px_for
from landshift.imagery.areas import Area
from landshift.imagery.bands import usual_bands
from landshift.imagery.grid import Window
from landshift.imagery.pair import Pair, Patch
from landshift.pipeline.scratch import Scratch
from landshift.progress import Progress
from landshift.results.rasters import stored_scores
from landshift.threads import ordered_map

OUTSIDE = 255
"""In place of a `Cover`: beyond the area of interest."""

_LEAST_CACHE_BYTES = 200 * 2**20
_MOST_CACHE_BYTES = 2**30


@dataclass(frozen=True)
class Scored:
    tiles: list[Window]
    """Those with any pixel in the area of interest, row by row."""
    used_px: tuple[NDArray[np.int64], NDArray[np.int64]]
    """For each date, the observed pixels that each of its scenes gave."""


def score_tiles(
    pair: Pair,
    fitted: Fitted,
    scratch: Scratch,
    *,
    aoi: Area | None,
    look: Callable[[Patch], None],
    workers: int,
    progress: Progress,
) -> Scored:
    """Save every tile's scores. `look` is shown each tile's imagery, from the workers' threads."""
    images = (pair.before, pair.after)

    def work(tile: Window) -> list[NDArray[np.int64]] | None:
        inside = None if aoi is None else aoi.read(tile)
        if inside is not None and not inside.any():
            return None
        patch, planes = score_tile(pair, fitted, tile, inside)
        scratch.save("scores", tile, planes)
        look(patch)
        counted = planes[0] != UNOBSERVED
        return [
            np.array([np.count_nonzero(counted)])
            if source is None
            else np.bincount(source[counted], minlength=len(image.scenes))
            for source, image in zip(patch.sources, images, strict=True)
        ]

    order = _reading_order(pair, fitted.plan.tile_px)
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
    wide = pair.read(tile.grown(fitted.plan.margin_px) & pair.grid.window)
    patch = wide.cropped(tile)
    planes = np.ones((2, *tile.shape), np.uint8)
    cover = patch.cover if inside is None else np.where(inside, patch.cover, np.uint8(OUTSIDE))
    if not cover.all():
        prediction = fitted.predict(wide)
        core = tile.within(wide.window)
        planes[0] = stored_scores(prediction.score[core])
        if prediction.kind is not None:
            planes[1] = prediction.kind[core]
    if cover.any():
        hidden = cover != 0
        np.copyto(planes[0], UNOBSERVED, where=hidden)
        np.copyto(planes[1], cover, where=hidden)
    return patch, planes


def cache_bytes(pair: Pair) -> int:
    """For GDAL's decoded blocks. A file stored in strips needs room for a whole row of tiles."""
    strips, _ = _bytes_per_column(pair, tile_px_for(len(usual_bands(pair.bands))))
    return int(np.clip(1.3 * strips * pair.grid.width, _LEAST_CACHE_BYTES, _MOST_CACHE_BYTES))


def _reading_order(pair: Pair, tile_px: int) -> list[Window]:
    """Down one swath after another, each as wide as lets the blocks under the margins stay cached."""
    strips, blocks = _bytes_per_column(pair, tile_px)
    whole = pair.grid.window
    across = whole.width if strips else max(int(0.8 * _LEAST_CACHE_BYTES / blocks / tile_px), 1) * tile_px
    return [tile for swath in whole.tiles(whole.height, across) for tile in swath.tiles(tile_px)]


def _bytes_per_column(pair: Pair, tile_px: int) -> tuple[float, float]:
    """What one pixel's width of a row of tiles takes when decoded: from files in strips, and in blocks."""
    totals, bands = [0.0, 0.0], usual_bands(pair.bands)
    for image in (pair.before, pair.after):
        for layer in image.scenes[0].layers:
            raster = layer.raster
            if any(band.name in bands for band in layer.bands):
                height, width = raster.block_shape
                density = min(raster.grid.width / pair.grid.width, 4) ** 2
                in_strips = width >= raster.grid.width
                totals[not in_strips] += raster.pixel_bytes * density * (tile_px + 2 * max(height, 64))
    return totals[0], totals[1]
