"""Several products for one date."""

import numpy as np
import pytest
from affine import Affine
from rasterio.warp import Resampling, calculate_default_transform, reproject

from landshift import LandshiftError
from landshift.imagery.image import open_image
from tests.imagery.deliveries import landsat
from tests.scenery import (
    BANDS,
    CLEARING,
    CLOUD,
    GRID,
    UTM,
    changed,
    f1,
    forest,
    mask_of,
    noisy,
    painted,
    read,
    run,
    write,
    write_pair,
    write_picture,
)

GROUND = forest()
LATER = painted(GROUND, CLEARING)


def tile(folder, ground, cols, **keywords):
    return landsat(folder, ground[:, :, slice(*cols)], transform=GRID @ Affine.translation(cols[0], 0), **keywords)


@pytest.mark.parametrize("second", [(120, 300), (150, 300)], ids=["overlapping", "abutting"])
def test_tiles_of_different_light_show_no_seam_and_no_ground_twice(tmp_path, second):
    tile(tmp_path / "after", noisy(LATER, 2), (0, 150), date="20210720")
    tile(tmp_path / "after", noisy(LATER * 1.25 + 0.02, 3), second, date="20210704", row="035")
    result, change = run(tmp_path, landsat(tmp_path / "before", noisy(GROUND)), tmp_path / "after")
    assert change.shape == (300, 300) and f1(change == 1, mask_of(CLEARING)) > 0.99 and result.summary.regions == 1
    after = result.summary.inputs.after
    assert [(str(s.date), s.used_px) for s in after.scenes] == [("2021-07-20", 45_000), ("2021-07-04", 45_000)]


def test_clouds_are_filled_from_the_clear_pixels_of_other_days(tmp_path):
    for seed, (date, cloud) in enumerate(
        (("20210720", np.s_[:, :130]), ("20210704", np.s_[:200, 110:]), ("20210618", np.s_[:]))
    ):
        qa = np.where(mask_of(cloud), 1 << 3, 21824).astype(np.uint16)
        landsat(
            tmp_path / "after",
            np.where(mask_of(cloud), CLOUD[:, None, None], noisy(LATER * (1 + seed / 8), seed + 2)),
            date=date,
            qa=qa,
        )
    result, change = run(tmp_path, landsat(tmp_path / "before", noisy(GROUND)), tmp_path / "after")
    never_seen = mask_of(np.s_[:200, 110:130])
    assert np.array_equal(change == 255, never_seen)
    assert f1(changed(change), mask_of(CLEARING) & ~never_seen) > 0.99
    assert [str(date) for date in result.summary.inputs.after.dates] == ["2021-07-04", "2021-07-20"]


def test_tiles_in_two_utm_zones(tmp_path):
    east = noisy(LATER, 3)[:, :, 130:]
    source = GRID @ Affine.translation(130, 0)
    bounds = (source.c, source.f - 3000, source.c + 1700, source.f)
    transform, width, height = calculate_default_transform(UTM, "EPSG:32634", 170, 300, *bounds, resolution=10)
    warped = np.zeros((6, height, width))
    places = {"src_transform": source, "src_crs": UTM, "dst_transform": transform, "dst_crs": "EPSG:32634"}
    reproject(east, warped, resampling=Resampling.cubic, dst_nodata=-0.2, **places)
    landsat(tmp_path / "after", warped, date="20210704", row="035", crs="EPSG:32634", transform=transform)
    tile(tmp_path / "after", noisy(LATER, 2), (0, 170), date="20210704")
    result, change = run(tmp_path, landsat(tmp_path / "before", noisy(GROUND)), tmp_path / "after")
    assert change.shape == (300, 300) and result.summary.unobserved_px < 300
    assert f1(changed(change), mask_of(CLEARING)) > 0.98 and result.summary.regions == 1


def test_pictures_without_a_place_are_not_mosaicked(tmp_path):
    for name in ("a.png", "b.png"):
        write_picture(tmp_path / "in" / name, np.full((3, 8, 8), 9, np.uint8))
    with pytest.raises(LandshiftError, match="without georeferencing"):
        run(tmp_path, tmp_path / "in", tmp_path / "in")


@pytest.mark.parametrize("burnt_rows", [100, 180, 300])
@pytest.mark.parametrize("later_cols", [(0, 100), (200, 300)], ids=["overlapping", "abutting"])
def test_a_fire_between_the_days_of_one_date_is_not_taken_for_light(tmp_path, burnt_rows, later_cols):
    burnt = GROUND.copy()
    burnt[:, :burnt_rows] *= np.array([1.2, 0.9, 1.5, 0.4, 1.1, 2.2])[:, None, None]
    tile(tmp_path / "after", noisy(burnt, 2), later_cols, date="20210720")
    tile(tmp_path / "after", noisy(GROUND, 3), (0, 200) if later_cols[0] else (0, 300), date="20210704", row="035")
    _, change = run(tmp_path, landsat(tmp_path / "before", noisy(GROUND)), tmp_path / "after")
    assert f1(change == 1, mask_of(np.s_[:burnt_rows, slice(*later_cols)])) > 0.98


def test_an_image_cut_into_tiles_gives_the_map_of_the_whole(tmp_path):
    before, after = write_pair(tmp_path, noisy(GROUND), noisy(LATER, 2))
    _, expected = run(tmp_path, before, after)
    for row, col in np.ndindex(3, 3):
        part = read(after)[:, 100 * row :, 100 * col :][:, :100, :100]
        write(
            tmp_path / f"tiles/{row}{col}.tif",
            part,
            names=BANDS,
            transform=GRID @ Affine.translation(100 * col, 100 * row),
        )
    assert np.array_equal(run(tmp_path, before, tmp_path / "tiles")[1], expected)


def test_two_clips_of_one_scene_are_both_used_and_a_stray_file_is_mentioned(tmp_path):
    for name, cols in (("west", (0, 170)), ("east", (130, 300))):
        tile(tmp_path / "after" / name, noisy(LATER, 2), cols, date="20210704")
    write(tmp_path / "after/extra.tif", np.ones((3, 4, 4), "uint8"))
    result, change = run(tmp_path, landsat(tmp_path / "before", noisy(GROUND)), tmp_path / "after")
    assert change.shape == (300, 300) and "extra.tif" in result.summary.warnings[0]


def test_more_files_than_may_be_open_at_once(tmp_path):
    resource = pytest.importorskip("resource")
    for row, col in np.ndindex(7, 7):
        place = GRID @ Affine.translation(8 * col, 8 * row)
        landsat(tmp_path / f"in/{row}{col}", GROUND[:, 8 * row :, 8 * col :][:, :8, :8], transform=place)
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
    try:
        image = open_image(tmp_path / "in")
        values, _, _ = image.read(BANDS, image.grid, image.grid.window)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    np.testing.assert_allclose(values, GROUND[:, :56, :56], atol=1e-4)


@pytest.mark.parametrize("swap", [False, True])
def test_one_misplaced_scene_of_a_mosaic_is_moved_alone(tmp_path, swap):
    ground = painted(forest((400, 400)), np.s_[:, 330:334])
    tile(tmp_path / "mosaic", noisy(ground, 2), (0, 256), date="20210720")
    tile(tmp_path / "mosaic", noisy(np.roll(ground, 2, axis=2), 3), (256, 400), date="20210720", row="035")
    dates = [landsat(tmp_path / "whole", noisy(ground), date="20220720" if swap else "20200720"), tmp_path / "mosaic"]
    summary = run(tmp_path, *(dates[::-1] if swap else dates))[0].summary
    assert summary.changed_px == 0 and "190035" in summary.warnings[0] and "2.0 px" in summary.warnings[0]
