"""A simple random sample of the pixels of each stratum, without the map in memory."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from landshift.assessment.census import Census
from landshift.assessment.strata import Stratum
from landshift.progress import Progress

Point = tuple[Stratum, int, int]
"""With its row and column."""


def draw_points(census: Census, counts: dict[Stratum, int], seed: int, progress: Progress) -> list[Point]:
    """In random order, so that the first of them are a random sample too, and neighbours tell nothing."""
    strata, random = census.strata, np.random.default_rng(seed)
    # A stratum's pixels are numbered tile by tile. These are the drawn ones, counted from the start of their tile.
    ranks: dict[int, dict[Stratum, NDArray[np.int64]]] = defaultdict(dict)
    for stratum, count in counts.items():
        by_tile = census.px_by_tile[stratum]
        drawn = np.sort(random.choice(census.sizes.px[stratum], count, replace=False))
        starts = np.cumsum([0, *by_tile.values()])
        for tile, start, part in zip(
            by_tile, starts, np.split(drawn, np.searchsorted(drawn, starts[1:-1])), strict=False
        ):
            if len(part):
                ranks[tile][stratum] = part - start

    def find(tile: int) -> list[Point]:
        wanted, points = ranks[tile], []
        for zone, window, kinds, where, _ in strata.pieces(strata.tiles[tile]):
            for stratum in [stratum for stratum in wanted if stratum.zone == zone]:
                members = kinds == stratum.kind if where is None else (kinds == stratum.kind) & where
                pixels, left = np.flatnonzero(members), wanted[stratum]
                rows, cols = np.divmod(pixels[left[left < len(pixels)]], window.width)
                points += [(stratum, *place) for place in zip(rows + window.row, cols + window.col, strict=True)]
                # The zone may have further polygons in this tile.
                wanted[stratum] = left[left >= len(pixels)] - len(pixels)
        return points

    points = [point for found in strata.visit(find, sorted(ranks), "Drawing points", progress) for point in found]
    return [points[position] for position in random.permutation(len(points))]
