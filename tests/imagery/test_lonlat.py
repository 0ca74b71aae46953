"""Shapes in degrees keep their ground, wherever on Earth they lie."""

import numpy as np
import pytest
import shapely
from affine import Affine
from pyproj import CRS

from landshift.imagery.grid import Grid
from landshift.imagery.lonlat import bounding_box, in_degrees

PLACES = {
    "plain": (32633, Affine(100, 0, 500_000, 0, -100, 4_000_000)),
    "rows that run north": (32633, Affine(100, 0, 500_000, 0, 100, 4_000_000)),
    "across 180°": (32760, Affine(100, 0, 815_000, 0, -100, 8_150_000)),
    "degrees across 180°": (4326, Affine(0.01, 0, 179.5, 0, -0.01, 10)),
    "degrees up to 360": (4326, Affine(0.01, 0, 300, 0, -0.01, 10)),
    "the whole world": (4326, Affine(3.6, 0, -180, 0, -1.8, 90)),
    "south pole": (3031, Affine(1000, 0, -50_300, 0, -1000, 50_300)),
    "north pole": (3413, Affine(1000, 0, -50_300, 0, -1000, 50_300)),
}


def grid_at(place):
    code, transform = PLACES[place]
    return Grid(CRS.from_epsg(code).to_wkt(), transform, 100, 100)


@pytest.mark.parametrize("place", PLACES)
def test_points_lie_inside_just_where_they_did(place):
    grid, random = grid_at(place), np.random.default_rng(0)
    ring = shapely.box(0, 0, 100, 100) - shapely.box(30, 30, 70, 70)
    shapes = np.array([ring, shapely.box(40, 40, 60, 60), shapely.box(1, 1, 2, 2) | shapely.box(80, 80, 99, 99)])
    cols, rows = random.integers(0, 100, (2, 3000)) + 0.5
    lon, lat = grid.to_lonlat(cols, rows)
    for shape, placed in zip(shapes, in_degrees(shapes, grid), strict=True):
        assert placed.is_valid and shapely.box(-180, -90, 180, 90).covers(placed)
        inside = shapely.intersects_xy(placed, (lon + 180) % 360 - 180, lat)
        np.testing.assert_array_equal(inside, shapely.contains_xy(shape, cols, rows))
        for part in shapely.get_parts(placed):
            assert part.exterior.is_ccw and not any(hole.is_ccw for hole in part.interiors)


@pytest.mark.parametrize(
    ("place", "expected"),
    [
        ("degrees across 180°", [179.5, 9, -179.5, 10]),
        ("degrees up to 360", [-60, 9, -59, 10]),
        ("the whole world", [-180, -90, 180, 90]),
        ("south pole", [-180, -90, 180, -89.345]),
    ],
)
def test_bounding_boxes(place, expected):
    (shape,) = in_degrees(np.array([shapely.box(0, 0, 100, 100)]), grid_at(place))
    assert bounding_box(shape) == pytest.approx(expected, abs=1e-3)
