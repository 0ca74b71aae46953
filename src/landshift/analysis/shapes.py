"""The shape of each region on the ground: its outline's length, its axes, and its core."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from landshift.analysis.place import ninth_of
from landshift.analysis.runs import runs_by_band
from landshift.imagery.grid import Grid, Window
from landshift.imagery.ground import east_and_north, pixel_size_m, steps_on_ground

EDGE_DEPTH_PX = 3
"""About the 100 m that is usual for forest edges, on Landsat's pixels; finer imagery shows finer edges."""

# A projection's scale, or the ellipsoid, must not decide whether a pixel at just that depth is edge.
_DEPTH_SLACK = 1.01
_LONGEST_REACH_PX = 32
# The map's scale is taken at most this far from a region's centre, where it differs by parts in 10,000.
_CELL_M = 2000
_LEAST_ELONGATION_WITH_AN_AXIS = 1.05
_LENGTHS = ("perimeter", "length", "width")
# By `around`: 1 where a level edge ends at the corner, -1 where one begins.
_ENDS_LEVEL = np.array([((b ^ b >> 2) & 1) - ((b ^ b >> 2) >> 1 & 1) for b in range(16)], np.float64)

Values = NDArray[np.float64]


class Shapes(NamedTuple):
    """A value for each region. Lengths are metres, or pixels where the ground size is unknown."""

    perimeter: Values
    length: Values
    width: Values
    """With `length`, the sides of the rectangle that is as spread out as the region."""
    compactness: Values
    elongation: Values
    orientation_deg: Values
    """Of the long axis, clockwise from north, or from the top of a plain picture. NaN where no axis is longer."""
    core_share: Values
    place: NDArray[np.intp]
    """The ninth that holds its centre, counted row by row."""


def shape_fields(size_m: float | None) -> dict[str, str]:
    """For each of `Shapes`, its name in regions.gpkg."""
    unit = "px" if size_m is None else "m"
    return {name: f"{name}_{unit}" if name in _LENGTHS else name for name in Shapes._fields}


@dataclass(frozen=True)
class Ruler:
    grid: Grid
    frame: Window
    """What "the north" and "the centre" are of."""

    def measure(self, corners: NDArray[np.void], region_of_part: NDArray[np.int32]) -> Shapes:
        """From all the corners of some regions, labelled by part; in the order of the regions' numbers."""
        numbers = region_of_part.take(corners["first"])
        present = np.bincount(numbers) > 0
        region, count = (np.cumsum(present) - 1).take(numbers), int(present.sum())
        px, runs, core_px, x, y, xx, xy, yy = self._sums(corners, region, count)
        col, row = x / px, y / px
        # Pixels are squares, not points, so that a line of n pixels is n times as long as it is wide.
        xx, xy, yy = xx / px - col * col, xy / px - col * row, yy / px - row * row + 1 / 12

        (east_x, east_y), (north_x, north_y) = self._steps(col, row).transpose(1, 2, 0)
        ee = east_x * east_x * xx + 2 * east_x * east_y * xy + east_y * east_y * yy
        nn = north_x * north_x * xx + 2 * north_x * north_y * xy + north_y * north_y * yy
        en = east_x * north_x * xx + (east_x * north_y + east_y * north_x) * xy + east_y * north_y * yy
        apart = np.hypot(nn - ee, 2 * en)
        length, width = np.sqrt(6 * (ee + nn + apart)), np.sqrt(6 * (ee + nn - apart))
        elongation = np.round(length / width, 3)
        bearing = np.round(np.degrees(np.arctan2(2 * en, nn - ee)) / 2, 2) % 180

        level = np.bincount(region, _ENDS_LEVEL.take(corners["around"]) * corners["col"], count)
        perimeter = level * np.hypot(east_x, north_x) + 2 * runs * np.hypot(east_y, north_y)
        area = px * np.abs(east_x * north_y - east_y * north_x)
        return Shapes(
            perimeter=perimeter,
            length=length,
            width=width,
            compactness=4 * math.pi * area / perimeter**2,
            elongation=elongation,
            orientation_deg=np.where(elongation < _LEAST_ELONGATION_WITH_AN_AXIS, np.nan, bearing),
            core_share=core_px / px,
            place=np.ravel_multi_index(ninth_of(row, col, self.frame), (3, 3)),
        )

    def _sums(self, corners: NDArray[np.void], region: NDArray[np.int64], count: int) -> Values:
        """For each region: pixels, runs, core pixels, and the sums of x, y, x², xy and y²."""
        sums = np.zeros((8, count))
        for runs, core_px in runs_by_band(corners, region, self._disc):
            px, x, y = (runs.stop - runs.start).astype(float), (runs.start + runs.stop) / 2, runs.row + 0.5
            px_x, px_y = px * x, px * y
            # Twelvefold, x² sums without rounding, and so to the same in any order.
            terms: Sequence[Values | float] = (
                px,
                1.0,
                core_px,
                px_x,
                px_y,
                12 * px_x * x + px * px * px,
                px_x * y,
                px_y * y,
            )
            for total, term in zip(sums, terms, strict=True):
                np.add.at(total, runs.region, term)
        sums[5] /= 12
        return sums

    def _steps(self, cols: Values, rows: Values) -> Values:
        """For each place, the matrix that turns columns and rows into east and north."""
        if self.grid.crs is None:
            return self._central_steps[None]
        cell_px = max(_CELL_M / (pixel_size_m(self.grid) or 1), 1)
        across, down = (math.ceil(side / cell_px) for side in (self.grid.width, self.grid.height))
        width, height = self.grid.width / across, self.grid.height / down
        cells, cell_of = np.unique(
            (rows / height).astype(int) * across + (cols / width).astype(int), return_inverse=True
        )
        return steps_on_ground(self.grid, (cells % across + 0.5) * width, (cells // across + 0.5) * height)[cell_of]

    @cached_property
    def _central_steps(self) -> Values:
        if self.grid.crs is not None:
            return east_and_north(self.grid)
        axes = east_and_north(self.grid) if self.grid.placed else np.diag([1.0, -1.0])
        return axes / np.linalg.norm(axes, axis=0) * (pixel_size_m(self.grid) or 1)

    @cached_property
    def _disc(self) -> NDArray[np.int64]:
        """The pixels within the edge depth of one, as `runs_by_band` takes them. It is round on the ground."""
        span = np.arange(-_LONGEST_REACH_PX, _LONGEST_REACH_PX + 1)
        distance = np.linalg.norm(np.stack(np.meshgrid(span, span), axis=-1) @ self._central_steps.T, axis=-1)
        inside = distance <= _DEPTH_SLACK * EDGE_DEPTH_PX * (pixel_size_m(self.grid) or 1)
        inside[_LONGEST_REACH_PX, _LONGEST_REACH_PX] = True
        return np.array([(down, *span[line][[0, -1]]) for down, line in zip(span, inside, strict=True) if line.any()])
