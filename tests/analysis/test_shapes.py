"""Each region's shape against scikit-image, scipy's distance transform, shapely and pyproj."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
import shapely
from affine import Affine
from hypothesis import given, settings
from hypothesis import strategies as st
from pyproj import CRS, Geod
from rasterio.features import rasterize
from scipy import ndimage
from skimage.measure import regionprops

from landshift.analysis import runs
from landshift.analysis.patches import Patches
from landshift.imagery.grid import Grid
from tests.analysis.outlined import outlined
from tests.scenery import GRID, UTM, in_degrees, texture

PAGE = np.array(
    [["top left", "top", "top right"], ["left", "centre", "right"], ["bottom left", "bottom", "bottom right"]]
)


def measured(mask, grid, tile_px=64):
    fields, outlines, _ = outlined(mask, grid, tile_px)
    shapes = {name.removesuffix("_px").removesuffix("_m"): values for name, values in fields.items()}
    return SimpleNamespace(**shapes), outlines


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.integers(0, 10**6),
    st.sampled_from([3, 15, 36]),
    st.sampled_from([3, 21, 45]),
    st.integers(4, 48),
    st.sampled_from([0.6, 2, 5]),
    st.floats(0.05, 0.8),
    st.sampled_from([1, 7, 10**6]),
)
def test_any_map_in_any_tiles_and_bands(seed, height, width, tile_px, grain, unchanged, runs_per_band):
    noise = texture((height, width), seed, grain)
    mask = noise >= np.quantile(noise, unchanged)
    with pytest.MonkeyPatch.context() as patched:
        patched.setattr(runs, "_RUNS_PER_BAND", runs_per_band)
        shapes, outlines = measured(mask, Grid(None, Affine.identity(), height, width), tile_px)

    for number, outline in enumerate(outlines):
        inside = rasterize([outline], mask.shape, dtype=np.uint8)
        (region,) = regionprops(inside)
        # scikit-image takes pixels for points; a square of side 1 adds a variance of 1/12.
        long, short = np.sqrt(12 * np.array(region.inertia_tensor_eigvals) + 1)
        assert (shapes.length[number], shapes.width[number]) == pytest.approx((long, short))
        assert shapes.elongation[number] == pytest.approx(long / short, abs=0.001)
        if long / short > 1.06:
            turn = (shapes.orientation_deg[number] + math.degrees(region.orientation) + 90) % 180 - 90
            assert abs(turn) < 0.01
        assert shapes.perimeter[number] == pytest.approx(outline.length)
        assert shapes.compactness[number] == pytest.approx(4 * math.pi * outline.area / outline.length**2)
        core = ndimage.distance_transform_edt(np.pad(inside, 1)) > 3
        assert shapes.core_share[number] == pytest.approx(core.sum() / inside.sum())
        row, col = np.round(np.add(region.centroid, 0.5), 9)
        assert shapes.place[number] == PAGE[int(row // (height / 3)), int(col // (width / 3))]


@pytest.mark.parametrize(
    ("crs", "transform"),
    [
        (UTM, GRID),
        (UTM, GRID @ Affine.rotation(30)),
        (UTM, GRID @ Affine.scale(1, -1)),
        ("EPSG:4326", Affine(2e-4, 0, 25, 0, -2e-4, 60)),
        ("EPSG:4326", Affine(2e-4, 0, 179.98, 0, -2e-4, -17)),
        ("EPSG:3857", Affine(20, 0, 2_780_000, 0, -20, 8_400_000)),
        ("EPSG:2263", Affine(30, 0, 1_000_000, 0, -30, 200_000)),
        ("EPSG:3413", Affine(10, 0, 900_000, 0, -10, 900_000)),
    ],
)
def test_a_road_has_its_ground_length_and_bearing_in_any_crs(crs, transform):
    grid, geod = Grid(CRS(crs).to_wkt(), transform, 300, 300), Geod(ellps="WGS84")
    lon, lat = (float(value) for value in grid.to_lonlat(150, 150))
    # A strip of 2 km by 200 m, at a bearing of 65°.
    turn, reach = math.degrees(math.atan2(100, 1000)), math.hypot(100, 1000)
    lons, lats, _ = geod.fwd([lon] * 4, [lat] * 4, [65 - turn, 65 + turn, 245 - turn, 245 + turn], [reach] * 4)
    strip = shapely.Polygon(np.column_stack(grid.from_map(lons, lats, CRS(4326).to_wkt())))
    mask = rasterize([strip], (300, 300)) > 0
    shapes, (outline,) = measured(mask, grid)

    assert (shapes.length[0], shapes.width[0]) == pytest.approx((2000, 200), rel=0.01)
    assert shapes.orientation_deg[0] == pytest.approx(65, abs=0.2)
    on_map = shapely.transform(outline, lambda xy: np.column_stack(grid.to_map(*xy.T)))
    assert shapes.perimeter[0] == pytest.approx(geod.geometry_length(in_degrees(on_map, crs)), rel=0.001)
    lons, lats = grid.to_lonlat([150, 151, 150], [150, 150, 151])
    across, down = geod.inv(lons[[0, 0]], lats[[0, 0]], lons[1:], lats[1:])[2]
    core = ndimage.distance_transform_edt(mask, (down, across)) > 3.03 * math.sqrt(across * down)
    assert shapes.core_share[0] == pytest.approx(core.sum() / mask.sum())


def test_figures_of_a_few_patches_by_hand():
    patches = Patches(
        {
            "area_ha": np.array([10, 2, 1, 0.04]),
            "area_px": np.array([1000, 200, 100, 4]),
            "perimeter_m": np.array([1300.0, 2000, 1000, 100]),
            "length_m": np.array([320.0, 900, 400, 40]),
            "compactness": np.array([0.7, 0.1, 0.1, 0.5]),
            "elongation": np.array([3.0, 40, 17, 4]),
            "orientation_deg": np.array([90.0, 176, 10, 90]),
            "core_share": np.array([0.652, 0, 0, 0]),
            "place": np.array(["east", "north", "east", "north"], object),
        },
        10,
    )
    figures = patches.figures()
    assert (figures.count, figures.area, figures.size.median, figures.size.greatest) == (4, 13.04, 1.5, 10)
    assert (figures.edge_depth, figures.core_percent, figures.edge_percent) == pytest.approx((30, 50, 50))
    assert [(item.least, item.count) for item in figures.histogram] == [
        (0.03, 1),
        (0.1, 0),
        (0.3, 0),
        (1, 2),
        (3, 0),
        (10, 1),
    ]
    assert [(item.name, item.count, item.area) for item in figures.places] == [("east", 2, 11), ("north", 2, 2.04)]
    shape = figures.shape
    assert (shape.count, shape.linear_count, shape.linear_length, shape.elongation.mean) == (3, 2, 1300, 20)
    assert (shape.orientation_deg, shape.orientation_spread_deg) == (3, 7)

    assert patches.where(patches["area_ha"] < 1).figures().shape is None
    assert patches.where(patches["area_ha"] > 5).figures().shape.orientation_deg is None
    assert patches.where(patches["area_ha"] > 50).figures() is None
