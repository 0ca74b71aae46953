"""Figures for each parcel or concession."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import NDArray

from landshift.analysis.classes import UNCHANGED, UNOBSERVED
from landshift.analysis.tally import Tally
from landshift.imagery.areas import PolygonArea, burn, owners
from landshift.imagery.grid import Grid, Window
from landshift.imagery.vectors import Features, ground_area_ha

# More zones than this in a tile are burnt together, but for those near an overlap.
_FEW = 30


@dataclass(frozen=True)
class Zones:
    """Each is counted on its own, so zones may overlap."""

    names: list[str]
    area: PolygonArea
    outside_ha: NDArray[np.float64] | None
    """Each zone's ground beyond the imagery."""
    skipped: int
    """Features of the file that are no polygons."""

    @classmethod
    def on(cls, features: Features, name_field: str | None, grid: Grid, aoi: shapely.Geometry | None) -> "Zones":
        shapes = features.on(grid)
        counted = shapes if aoi is None else shapely.intersection(shapes, aoi)
        outside_ha = ground_area_ha(shapely.difference(counted, shapely.box(0, 0, grid.width, grid.height)), grid)
        too_far = shapely.is_empty(shapes)
        if outside_ha is not None and grid.crs and aoi is None and too_far.any():
            outside_ha = np.where(too_far, features.areas_ha(), outside_ha)
        return cls(features.names(name_field), PolygonArea(shapes), outside_ha, features.skipped)

    def count(
        self,
        window: Window,
        change: NDArray[np.uint8],
        areas_m2: NDArray[np.float64] | None,
        inside: NDArray[np.bool_] | None,
        class_values: Sequence[int],
    ) -> Iterator[tuple[int, NDArray[np.float64]]]:
        """For each zone in a tile: pixels and square metres, as (2, n), of unchanged, unobserved and each class."""
        values = [UNCHANGED, UNOBSERVED, *class_values]
        pieces = list(self.area.pieces(window))
        owner = owners([piece for _, piece in pieces], window) if len(pieces) > _FEW else None
        for number, (position, piece) in enumerate(pieces, 1):
            part = window_around(piece) & window
            if part.empty:
                continue
            at = part.within(window)
            where = burn([piece], part) if owner is None or owner[at].min() < 0 else owner[at] == number
            if inside is not None:
                where &= inside[at]
            tally = Tally.of(change[at], None if areas_m2 is None else areas_m2[at], where)
            yield position, np.stack([tally.px[values], tally.m2[values]])


def window_around(shape: shapely.Geometry) -> Window:
    left, top, right, bottom = shape.bounds
    row, col = int(np.floor(top)), int(np.floor(left))
    return Window(row, col, int(np.ceil(bottom)) - row, int(np.ceil(right)) - col)
