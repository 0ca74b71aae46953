import pytest
from affine import Affine
from hypothesis import given, settings
from hypothesis import strategies as st
from pyproj import CRS, Transformer

from landshift.imagery.grid import Grid, Window
from landshift.imagery.ground import pixel_areas_m2
from tests.scenery import box, geodesic_ha


def hectares(crs, transform, side=1):
    grid = Grid(CRS(crs).to_wkt(), transform, side, side)
    return pixel_areas_m2(grid, grid.window).sum() / 10_000


@pytest.mark.parametrize(("south", "expected"), [(0, 123.0907), (45, 87.6163), (60, 62.1587)])
def test_a_cell_in_degrees(south, expected):
    assert hectares(4326, Affine(0.01, 0, 10, 0, -0.01, south + 0.01)) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("latitude", "expected"), [(0, 99.3306), (45, 49.9994), (60, 25.0839)])
def test_a_nominal_square_kilometre_of_web_mercator(latitude, expected):
    x, y = Transformer.from_crs(4326, 3857, always_xy=True).transform(10, latitude)
    assert hectares(3857, Affine(10, 0, x - 500, 0, -10, y + 500), 100) == pytest.approx(expected, abs=1e-4)


def test_us_survey_feet():
    assert hectares(2263, Affine(10, 0, 1_000_000, 0, -10, 200_000), 100) == pytest.approx(9.29034, rel=1e-4)


def test_the_whole_earth():
    grid = Grid(CRS(4326).to_wkt(), Affine(0.5, 0, -180, 0, -0.5, 90), 360, 720)
    assert pixel_areas_m2(grid, grid.window).sum() == pytest.approx(510_065_621.7e6, rel=1e-4)


def test_no_ground_size_is_guessed():
    assert pixel_areas_m2(Grid(None, Affine(250, 0, 0, 0, -250, 0), 4, 4), Window(0, 0, 4, 4)) is None


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.floats(0, 360), st.floats(1, 500), st.floats(2e5, 8e5), st.floats(1e6, 8e6), st.sampled_from([32660, 3857]))
def test_any_turned_grid_agrees_with_the_geodesic_area(angle, size, x, y, crs):
    transform = Affine.translation(x, y) @ Affine.rotation(angle) @ Affine.scale(size, -size)
    expected = geodesic_ha(box((0, 200), (0, 200), transform), crs)
    assert hectares(crs, transform, 200) == pytest.approx(expected, rel=1e-5)
