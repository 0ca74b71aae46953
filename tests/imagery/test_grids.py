"""One grid from any two, and pixels that do not depend on the window."""

import numpy as np
import pytest
from affine import Affine
from pyproj import Transformer

from landshift import LandshiftError
from landshift.imagery.grid import Window
from landshift.imagery.pairing import Reading, open_pair
from tests.scenery import GRID, UTM, write

CENTRE = GRID @ (100, 100)


def coordinates_image(path, crs, transform, side, reference=UTM, centre=CENTRE):
    """Each pixel holds its own position in the reference CRS, in metres from the centre."""
    rows, cols = np.mgrid[:side, :side] + 0.5
    x, y = Transformer.from_crs(crs, reference, always_xy=True).transform(*(transform @ (cols, rows)))
    return write(path, np.stack([x - centre[0], y - centre[1]]).astype("float32"), crs=crs, transform=transform)


def centred(crs, size, side, turn=0, flip=-1, reference=UTM, centre=CENTRE):
    x, y = Transformer.from_crs(reference, crs, always_xy=True).transform(*centre)
    return (
        Affine.translation(x, y)
        @ Affine.rotation(turn)
        @ Affine.scale(size, flip * size)
        @ Affine.translation(-side / 2, -side / 2)
    )


OTHERS = {
    "shifted": (UTM, GRID @ Affine.translation(20.3, -10.6), 200),
    "finer": (UTM, centred(UTM, 1.5, 900), 900),
    "coarser": (UTM, centred(UTM, 30, 50), 50),
    "south-up": (UTM, centred(UTM, 10, 200, flip=1), 200),
    "rotated": (UTM, centred(UTM, 10, 200, turn=25), 200),
    "next zone": ("EPSG:32634", centred("EPSG:32634", 10, 200), 200),
    "degrees": ("EPSG:4326", centred("EPSG:4326", 9e-5, 200), 200),
    "mercator": ("EPSG:3857", centred("EPSG:3857", 25, 80), 80),
}


@pytest.mark.parametrize("swap", [False, True])
@pytest.mark.parametrize("other", OTHERS)
def test_both_dates_show_the_same_ground(tmp_path, other, swap):
    paths = [
        coordinates_image(tmp_path / "a.tif", UTM, GRID, 200),
        coordinates_image(tmp_path / "b.tif", *OTHERS[other]),
    ]
    pair = open_pair(*(paths[::-1] if swap else paths), Reading())
    patch = pair.read(pair.grid.window)
    miss_px = np.abs(patch.before - patch.after).max(axis=0)[patch.observed] / pair.pixel_size_m
    assert patch.observed.mean() > 0.75 and pair.grid.north_up
    assert np.percentile(miss_px, 90) < 0.1 and miss_px.max() < 0.6


@pytest.mark.parametrize("other", OTHERS)
def test_pixels_do_not_depend_on_the_window(tmp_path, other):
    crs, transform, side = OTHERS[other]
    random = np.random.default_rng(0)
    noise = random.integers(1, 10_000, (2, side, side), np.uint16)
    noise[:, side // 3 : side // 2, side // 3 :] = 0
    first = write(tmp_path / "a.tif", random.integers(1, 10_000, (2, 200, 200), np.uint16))
    pair = open_pair(first, write(tmp_path / "b.tif", noise, crs=crs, transform=transform, nodata=0), Reading())
    whole = pair.read(pair.grid.window)
    for window in pair.grid.window.tiles(37, 53):
        part, expected = pair.read(window), whole.cropped(window)
        assert np.array_equal(part.observed, expected.observed)
        for date in ("before", "after"):
            found, wanted = (getattr(patch, date)[:, part.observed] for patch in (part, expected))
            np.testing.assert_allclose(found, wanted, rtol=0, atol=0.01)


def test_fill_does_not_leak_into_its_neighbours(tmp_path):
    flat = np.full((1, 100, 100), 1000, np.int16)
    holed = flat.copy()
    holed[:, 40:60, 40:60] = -9999
    moved = write(tmp_path / "b.tif", holed, transform=GRID @ Affine.translation(0.4, 0.4), nodata=-9999)
    pair = open_pair(write(tmp_path / "a.tif", flat), moved, Reading())
    patch = pair.read(pair.grid.window)
    assert np.count_nonzero(~patch.observed) == 400
    np.testing.assert_allclose(patch.after[0][patch.observed], 1000, atol=0.01)


def test_the_grid_is_the_overlap_at_the_coarser_size_with_plain_means(tmp_path):
    fine = np.random.default_rng(0).integers(1, 1000, (1, 90, 90), np.uint16)
    coarse = Affine(30, 0, 500_100, 0, -30, 3_999_800)
    pair = open_pair(
        write(tmp_path / "a.tif", fine), write(tmp_path / "b.tif", fine[:, :20, :20], transform=coarse), Reading()
    )
    assert (pair.grid.transform, pair.grid.window) == (coarse, Window(0, 0, 20, 20))
    expected = fine[0, 20:80, 10:70].reshape(20, 3, 20, 3).mean(axis=(1, 3))
    np.testing.assert_allclose(pair.read(pair.grid.window).before[0], expected, rtol=1e-6)


def test_a_shared_grid_is_kept_even_if_rotated(tmp_path):
    path = coordinates_image(tmp_path / "a.tif", *OTHERS["rotated"])
    assert open_pair(path, path, Reading()).grid.transform == OTHERS["rotated"][1]


@pytest.mark.parametrize("swap", [False, True])
@pytest.mark.parametrize(
    ("crs", "size", "turns"),
    [("EPSG:4326", 1e-4, 0), ("EPSG:4326", 1e-4, -360), ("EPSG:32701", 10, 0), ("EPSG:3857", 11, 0)],
)
def test_across_the_antimeridian(tmp_path, crs, size, turns, swap):
    zone = "EPSG:32760"
    about = {"reference": zone, "centre": Transformer.from_crs(4326, zone, always_xy=True).transform(179.999, -17)}
    first = coordinates_image(tmp_path / "a.tif", zone, centred(zone, 10, 200, **about), 200, **about)
    transform = Affine.translation(turns, 0) @ centred(crs, size, 200, **about)
    paths = [first, coordinates_image(tmp_path / "b.tif", crs, transform, 200, **about)]
    pair = open_pair(*(paths[::-1] if swap else paths), Reading())
    patch = pair.read(pair.grid.window)
    assert 170 < pair.grid.width < 215 and patch.observed.mean() > 0.9
    assert np.abs(patch.before - patch.after)[:, patch.observed].max() < 6


def test_a_small_image_within_a_global_one(tmp_path):
    world = write(
        tmp_path / "w.tif",
        np.ones((1, 360, 720), "uint8"),
        crs="EPSG:4326",
        transform=Affine(0.5, 0, -180, 0, -0.5, 90),
    )
    local = write(tmp_path / "l.tif", np.ones((1, 300, 300), "uint8"), transform=GRID @ Affine.scale(100))
    for paths in ((world, local), (local, world)):
        assert 5 <= open_pair(*paths, Reading()).grid.width <= 8


@pytest.mark.parametrize(
    ("crs", "transform"), [(UTM, GRID @ Affine.translation(50, 0)), ("EPSG:32720", GRID), ("EPSG:32603", GRID)]
)
def test_images_of_different_places(tmp_path, crs, transform):
    values = np.ones((1, 50, 50), "uint8")
    with pytest.raises(LandshiftError, match="do not overlap"):
        open_pair(
            write(tmp_path / "a.tif", values),
            write(tmp_path / "b.tif", values, crs=crs, transform=transform),
            Reading(),
        )
