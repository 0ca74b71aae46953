"""The order of the tiles, and a cache to suit it, so that a file's blocks are seldom decoded twice."""

from contextlib import AbstractContextManager

import numpy as np

from landshift.detectors.protocol import tile_px_for
from landshift.imagery.bands import usual_bands
from landshift.imagery.grid import Window
from landshift.imagery.ground import pixel_size_m
from landshift.imagery.pair import Pair
from landshift.imagery.raster import cache_of

_SWATH_PX = 6144
_SPARE = 1.25
_CACHE_RANGE_BYTES = (128 * 2**20, 400 * 2**20)
_MOST_FOR_STRIPS_BYTES = 2**30


def block_cache(pair: Pair) -> AbstractContextManager[None]:
    """Sets the size of GDAL's cache of decoded blocks while it is entered."""
    return cache_of(_cache_bytes(pair))


def reading_order(pair: Pair, tile_px: int) -> list[Window]:
    """Down one swath after another, each as wide as lets the blocks under the margins stay cached."""
    strips, blocks = _bytes_per_column(pair, tile_px)
    whole = pair.grid.window
    across = whole.width if strips else max(round(_cache_bytes(pair) / _SPARE / blocks / tile_px), 1) * tile_px
    return [tile for swath in whole.tiles(whole.height, across) for tile in swath.tiles(tile_px)]


def _cache_bytes(pair: Pair) -> int:
    """A file stored in strips needs room for a whole row of tiles."""
    strips, blocks = _bytes_per_column(pair, tile_px_for(len(usual_bands(pair.bands))))
    for_strips = min(_SPARE * (strips + blocks) * pair.grid.width, _MOST_FOR_STRIPS_BYTES) if strips else 0
    return int(max(np.clip(_SPARE * blocks * _SWATH_PX, *_CACHE_RANGE_BYTES), for_strips))


def _bytes_per_column(pair: Pair, tile_px: int) -> tuple[float, float]:
    """What one pixel's width of a row of tiles takes when decoded: from files in strips, and in blocks."""
    totals, bands, size = [0.0, 0.0], usual_bands(pair.bands), pair.pixel_size_m or 1
    for image in (pair.before, pair.after):
        layers = image.scenes[0].layers
        for raster in {layer.raster for layer in layers if any(band.name in bands for band in layer.bands)}:
            height, width = raster.block_shape
            density = min(size / (pixel_size_m(raster.grid) or size), 4) ** 2
            in_strips = width >= raster.grid.width
            totals[not in_strips] += raster.pixel_bytes * density * (tile_px + 2 * max(height, 64))
    return totals[0], totals[1] or 1.0
