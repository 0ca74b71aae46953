"""Pixel lattices, and how a position on one is found on another."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from affine import Affine
from numpy.typing import ArrayLike, NDArray
from pyproj import CRS, Transformer

Coordinates = tuple[NDArray[np.float64], NDArray[np.float64]]

# Origins written as decimal text, or summed in floating point, differ by far less than this.
_SAME_POSITION_PX = 1e-3


@dataclass(frozen=True, slots=True, order=True)
class Window:
    """A rectangle of whole pixels."""

    row: int
    col: int
    height: int
    width: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def empty(self) -> bool:
        return self.height <= 0 or self.width <= 0

    @property
    def ranges(self) -> tuple[tuple[int, int], tuple[int, int]]:
        """As rasterio takes a window."""
        return (self.row, self.row + self.height), (self.col, self.col + self.width)

    def grown(self, margin: int) -> "Window":
        return Window(self.row - margin, self.col - margin, self.height + 2 * margin, self.width + 2 * margin)

    def __and__(self, other: "Window") -> "Window":
        row, col = max(self.row, other.row), max(self.col, other.col)
        bottom = min(self.row + self.height, other.row + other.height)
        right = min(self.col + self.width, other.col + other.width)
        return Window(row, col, max(bottom - row, 0), max(right - col, 0))

    def within(self, outer: "Window") -> tuple[slice, slice]:
        """The rows and columns that this window takes up in an array that holds `outer`."""
        row, col = self.row - outer.row, self.col - outer.col
        return slice(row, row + self.height), slice(col, col + self.width)

    def tiles(self, height: int, width: int | None = None) -> Iterator["Window"]:
        """Cut into tiles, row by row; those at the far edges may be smaller."""
        width = width or height
        for row in range(self.row, self.row + self.height, height):
            for col in range(self.col, self.col + self.width, width):
                yield Window(row, col, height, width) & self


@dataclass(frozen=True)
class Grid:
    """A pixel lattice on the ground; (0, 0) is the first pixel's outer corner.

    An image without georeferencing has no CRS and the identity transform.
    """

    crs: str | None
    """As WKT."""
    transform: Affine
    height: int
    width: int
    stated_pixel_m: float | None = None
    """The user's word for the pixel size, where there is no CRS to measure it by."""

    @property
    def window(self) -> Window:
        return Window(0, 0, self.height, self.width)

    @property
    def placed(self) -> bool:
        """Whether it has map coordinates, even if of an unknown system."""
        return self.crs is not None or not self.transform.is_identity

    @property
    def north_up(self) -> bool:
        t = self.transform
        return t.b == 0 and t.d == 0 and t.a > 0 and t.e < 0

    def crop(self, window: Window) -> "Grid":
        transform = self.transform @ Affine.translation(window.col, window.row)
        return replace(self, transform=transform, height=window.height, width=window.width)

    def shifted(self, cols: float, rows: float) -> "Grid":
        return replace(self, transform=self.transform @ Affine.translation(cols, rows)) if cols or rows else self

    def to_map(self, cols: ArrayLike, rows: ArrayLike) -> Coordinates:
        return _apply(self.transform, cols, rows)

    def to_lonlat(self, cols: ArrayLike, rows: ArrayLike) -> Coordinates:
        assert self.crs is not None
        return reproject(self.crs, LONLAT, *self.to_map(cols, rows))

    def from_map(self, x: ArrayLike, y: ArrayLike, crs: str | None) -> Coordinates:
        """Columns and rows of map coordinates in `crs`; not finite where they cannot be projected."""
        x, y = reproject(crs, self.crs, x, y)
        with np.errstate(invalid="ignore"):
            if period := self._world_width:
                # Of a longitude's many spellings, take the one nearest to this grid.
                centre, _ = self.to_map(self.width / 2, self.height / 2)
                x = x - period * np.round((x - centre) / period)
            return _apply(~self.transform, x, y)

    def locate(self, other: "Grid", cols: ArrayLike, rows: ArrayLike) -> Coordinates:
        """Columns and rows on this grid of positions on `other`."""
        return self.from_map(*other.to_map(cols, rows), other.crs)

    def offset_in(self, other: "Grid") -> tuple[int, int] | None:
        """Row and column of this grid's origin in `other`, if the two are parts of one lattice."""
        if not same_crs(self.crs, other.crs):
            return None
        cols, rows = np.array([0, self.width, 0]), np.array([0, 0, self.height])
        there_cols, there_rows = _apply(~other.transform @ self.transform, cols, rows)
        # The centre settles which spelling of longitude is meant.
        centre_col, centre_row = other.locate(self, self.width / 2, self.height / 2)
        col, row = float(centre_col) - self.width / 2, float(centre_row) - self.height / 2
        errors = [np.ptp(there_cols - cols), np.ptp(there_rows - rows), col - round(col), row - round(row)]
        return (round(row), round(col)) if np.abs(errors).max() < _SAME_POSITION_PX else None

    @cached_property
    def _world_width(self) -> float | None:
        """The step in x after which the map repeats, as degrees and Mercator do."""
        if self.crs is None:
            return None
        x, _ = reproject(LONLAT, self.crs, [10, 11, 70, 71], [0, 0, 50, 50])
        if not np.isfinite(x).all() or not np.isclose(x[1] - x[0], x[3] - x[2], rtol=1e-3):
            return None
        width = abs(float(x[1] - x[0])) * 360
        return round(width) if CRS.from_wkt(self.crs).is_geographic else width


LONLAT = CRS.from_epsg(4326).to_wkt()


@lru_cache(maxsize=256)
def same_crs(first: str | None, second: str | None) -> bool:
    if first == second or first is None or second is None:
        return first == second
    return CRS.from_user_input(first).equals(CRS.from_user_input(second), ignore_axis_order=True)


def reproject(source: str | None, target: str | None, x: ArrayLike, y: ArrayLike) -> Coordinates:
    """Map coordinates in another CRS; as they are where either CRS is unknown."""
    x, y = np.asarray(x, np.float64), np.asarray(y, np.float64)
    if source is None or target is None or same_crs(source, target):
        return x, y
    east, north = _transformer(source, target).transform(x.ravel().tolist(), y.ravel().tolist())
    return np.reshape(east, x.shape), np.reshape(north, y.shape)


@lru_cache(maxsize=256)
def crs_name(crs: str) -> str:
    """A short name for people: "WGS 84 / UTM zone 51N (EPSG:32651)"."""
    parsed = CRS.from_user_input(crs)
    authority = parsed.to_authority()
    if authority is None:
        return parsed.name
    return f"{CRS.from_authority(*authority).name} ({':'.join(authority)})"


@lru_cache(maxsize=64)
def _transformer(source: str, target: str) -> Transformer:
    return Transformer.from_crs(source, target, always_xy=True)


def _apply(t: Affine, x: ArrayLike, y: ArrayLike) -> Coordinates:
    x, y = np.asarray(x, np.float64), np.asarray(y, np.float64)
    return t.a * x + t.b * y + t.c, t.d * x + t.e * y + t.f
