"""True sizes and directions on the WGS 84 ellipsoid, whatever the map projection."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pyproj import Geod

from landshift.imagery.grid import Grid, Window

M2_PER_HA = 10_000
WGS84 = Geod(ellps="WGS84")

# Pixel area is measured at nodes this far apart; between them it is linear to a part in a million.
_NODE_SPACING_M = 20_000


def pixel_areas_m2(grid: Grid, window: Window) -> NDArray[np.float64] | None:
    """Ground area of each pixel of the window; None where the ground size is unknown."""
    size_m = pixel_size_m(grid)
    if size_m is None:
        return None
    if grid.crs is None:
        return np.full(window.shape, size_m**2)
    step = max(_NODE_SPACING_M / size_m, 1)
    rows, row_weights = _nodes(window.row, window.height, step)
    cols, col_weights = _nodes(window.col, window.width, step)
    return row_weights @ _areas_at(grid, *np.meshgrid(cols, rows)) @ col_weights.T


@lru_cache(maxsize=256)
def pixel_size_m(grid: Grid) -> float | None:
    """Side of a square with the ground area of the central pixel."""
    if grid.crs is None:
        return grid.stated_pixel_m
    return math.sqrt(_areas_at(grid, grid.width / 2, grid.height / 2).item()) or None


@lru_cache(maxsize=256)
def east_and_north(grid: Grid) -> NDArray[np.float64]:
    """The 2×2 matrix that turns a step in (column, row) at the centre into one in (east, north).

    It is in metres where the grid has a CRS, else in the grid's own units. Callers must not alter it.
    """
    if grid.crs is None:
        t = grid.transform
        return np.array([[t.a, t.b], [t.d, t.e]])
    return steps_on_ground(grid, np.array([grid.width / 2]), np.array([grid.height / 2]))[0]


def steps_on_ground(grid: Grid, cols: NDArray[np.float64], rows: NDArray[np.float64]) -> NDArray[np.float64]:
    """`east_and_north` at each of those places on a grid with a CRS, as (place, 2, 2)."""
    lon, lat = grid.to_lonlat(cols[:, None] + [0, 1, 0], rows[:, None] + [0, 0, 1])
    azimuth, _, metres = WGS84.inv(lon[:, [0, 0]], lat[:, [0, 0]], lon[:, 1:], lat[:, 1:])
    return np.stack([np.sin(np.radians(azimuth)) * metres, np.cos(np.radians(azimuth)) * metres], axis=1)


def _nodes(start: int, count: int, step: float) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Node positions along one axis, and each pixel's linear weight on each node."""
    centres = start + 0.5 + np.arange(count)
    nodes = np.linspace(centres[0], centres[-1], math.ceil((count - 1) / step) + 1)
    spacing = nodes[1] - nodes[0] if len(nodes) > 1 else 1.0
    return nodes, np.maximum(1 - np.abs(centres[:, None] - nodes) / spacing, 0)


def _areas_at(grid: Grid, cols: ArrayLike, rows: ArrayLike) -> NDArray[np.float64]:
    """Area of the pixels centred there, from their diagonals in space: safe at poles and at 180°."""
    cols, rows = np.asarray(cols, np.float64), np.asarray(rows, np.float64)
    corners = [(-0.5, -0.5), (0.5, 0.5), (0.5, -0.5), (-0.5, 0.5)]
    with np.errstate(invalid="ignore"):
        a, b, c, d = (_earth_centred(*grid.to_lonlat(cols + dx, rows + dy)) for dx, dy in corners)
        area = np.linalg.norm(np.cross(b - a, d - c), axis=-1) / 2
    return np.nan_to_num(area)  # off the edge of the world


def _earth_centred(lon: NDArray[np.float64], lat: NDArray[np.float64]) -> NDArray[np.float64]:
    lon, lat = np.radians(lon), np.radians(lat)
    radius = WGS84.a / np.sqrt(1 - WGS84.es * np.sin(lat) ** 2)
    across = radius * np.cos(lat)
    return np.stack([across * np.cos(lon), across * np.sin(lon), radius * (1 - WGS84.es) * np.sin(lat)], -1)
