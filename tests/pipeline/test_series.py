"""Clearings planted on known dates are found on those dates, once, whatever hid them."""

import csv
import datetime
import json
import shutil
from itertools import pairwise

import numpy as np
import pytest
import rasterio
from affine import Affine
from rasterio.warp import Resampling, calculate_default_transform, reproject

import landshift
from landshift import LandshiftError
from landshift.cli.app import run as command
from landshift.imagery.image import open_image
from landshift.pipeline.series import series as job
from landshift.pipeline.series.dating import periods_of
from tests.scenery import BANDS, CLOUD, GRID, UTM, box, f1, forest, mask_of, noisy, painted, read, write, write_geojson

SHAPE = (192, 240)
DATES = ["2020-07-01", "2021-07-03", "2022-06-28", "2023-07-09"]
EARLY, LATE, HIDDEN, REGROWN = (np.s_[12:36, col : col + 30] for col in (12, 66, 120, 174))
CLOUDED, NEVER, FIRST_MISSED = np.s_[3:48, 108:162], np.s_[150:174, 12:42], np.s_[150:174, 66:96]
HA = 24 * 30 / 100


def ground(number):
    values = forest(SHAPE)
    for patch, dates in ((EARLY, (1, 2, 3)), (LATE, (3,)), (HIDDEN, (1, 2, 3)), (REGROWN, (1, 3))):
        values = painted(values, patch) if number in dates else values
    values = noisy(values * (1 + 0.03 * number), number)
    for patch, dates in ((CLOUDED, (1,)), (NEVER, (0, 1, 3)), (FIRST_MISSED, (0,))):
        if number in dates:
            values[:, *patch] = np.nan
    return values


def save(folder, number, values=None, **place):
    """As counts, so that clouds are not sought in the bands, and only the gaps hide ground."""
    values = ground(number) if values is None else values
    stored = np.nan_to_num(values * 10_000).astype(np.uint16)
    return write(folder / f"{DATES[number]}.tif", stored, names=BANDS, nodata=0, **place)


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    folder = tmp_path_factory.mktemp("images")
    return [save(folder, number) for number in range(4)]


@pytest.fixture(scope="module")
def made(tmp_path_factory, images):
    return landshift.series([images[n] for n in (2, 0, 3, 1)], tmp_path_factory.mktemp("series") / "out")


def plane(series, name="first_change"):
    return read(series.folder / f"{name}.tif")[0]


def painting(background, *patches):
    values = np.full(SHAPE, background)
    for patch, value in patches:
        values[patch] = value
    return values


TRUTH = painting(0, (EARLY, 1), (REGROWN, 1), (HIDDEN, 2), (LATE, 3), (NEVER, 255))


def test_each_pixel_has_its_first_date_and_the_last_on_which_it_stood(made):
    np.testing.assert_array_equal(plane(made), TRUTH)
    stood = painting(3, (EARLY, 0), (REGROWN, 0), (HIDDEN, 0), (LATE, 2), (NEVER, 255))
    np.testing.assert_array_equal(plane(made, "last_unchanged"), stood)
    np.testing.assert_array_equal(plane(made, "first_class"), np.where(TRUTH == 255, 255, TRUTH > 0))
    with rasterio.open(made.first_change_path) as file:
        assert (file.tags(ns="IMAGE_STRUCTURE")["LAYOUT"], file.tags(1)["CLASS_2"]) == ("COG", DATES[2])
        assert (file.crs, file.transform, file.nodata) == (UTM, GRID, 255)


def test_the_table_counts_each_pixel_once(made):
    with (made.folder / "series.csv").open() as file:
        rows = list(csv.DictReader(file))
    expected = {
        "new_ha": [0, 2 * HA, HA, HA],
        "vegetation_loss_ha": [0, 2 * HA, HA, HA],
        "after_gap_ha": [0, 0, HA, 0],
        "cumulative_ha": [0, 2 * HA, 3 * HA, 4 * HA],
        "cumulative_at_most_ha": [0, 3 * HA, 3 * HA, 4 * HA],
        "not_compared_ha": [0, 45 * 54 / 100 + 2 * HA, HA, HA],
    }
    assert [row["date"] for row in rows] == DATES
    for column, figures in expected.items():
        assert [float(row[column] or 0) for row in rows] == pytest.approx(figures, rel=1e-3), column
    summary = made.summary
    assert (summary.changed_px, summary.unobserved_px, summary.partly_watched.px) == (4 * 720, 720, 720)
    assert "28.8 ha" in summary.caption and "had hidden 7.21 ha" in summary.caption
    assert [(DATES.index(s.before), DATES.index(s.after)) for s in summary.steps] == [(0, 1), (0, 2), (1, 2), (2, 3)]


def test_the_page_is_offline_and_links_each_step(made):
    page = made.report_path.read_text()
    assert "http:" not in page and "https:" not in page and page.count("<img") == 2 + len(DATES)
    assert all(f'href="{step.folder}/report.html"' in page for step in made.summary.steps)
    assert made.summary.caption in made._repr_html_()
    assert sorted(file.name for file in made.folder.iterdir()) == sorted([*made.summary.files, "steps"])


def test_tiles_do_not_show(tmp_path, monkeypatch, images, made):
    monkeypatch.setattr(job, "_TILE_PX", 25)
    again = landshift.series(images, shutil.copytree(made.folder, tmp_path / "out"), workers=3)
    assert all(step.reused for step in again.summary.steps) and again.summary.caption == made.summary.caption
    np.testing.assert_array_equal(plane(again), TRUTH)


def test_a_date_is_added_and_nothing_else_is_replaced_unasked(tmp_path, capsys, images):
    out = tmp_path / "out"
    landshift.series([images[n] for n in (0, 2, 3)], out)
    (out / "first_change.qml").write_text("mine")
    assert command(["series", *map(str, images), "-o", str(out), "--json"]) == 0
    assert [step["reused"] for step in json.loads(capsys.readouterr().out)["steps"]] == [False, True, False, True]
    np.testing.assert_array_equal(read(out / "first_change.tif")[0], TRUTH)
    for others, keywords in ((images, {"threshold": 0.9}), (images[:3], {})):
        with pytest.raises(LandshiftError, match="--overwrite"):
            landshift.series(others, out, **keywords)
    np.testing.assert_array_equal(read(out / "first_change.tif")[0], TRUTH)
    assert landshift.series(images[:3], out, model="dndvi", overwrite=True).summary.model.name == "dndvi"
    assert (out / "first_change.qml").read_text() == "mine"


def test_a_file_of_the_users_is_never_replaced(tmp_path, images):
    (tmp_path / "series.csv").write_text("mine")
    with pytest.raises(LandshiftError, match="did not write"):
        landshift.series(images, tmp_path, overwrite=True)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_an_area_of_interest_and_zones(tmp_path, images):
    aoi = write_geojson(tmp_path / "aoi.json", {"a": box((0, 100), (0, 160))})
    zones = write_geojson(tmp_path / "zones.json", {"=west": box((0, 50), (0, 50)), "east": box((0, 50), (50, 240))})
    made = landshift.series(images, tmp_path / "out", aoi=aoi, zones=zones)
    np.testing.assert_array_equal(plane(made), np.where(mask_of(np.s_[:100, :160], SHAPE), TRUTH, 255))
    assert made.summary.unobserved_px == 0
    with (made.folder / "series-zones.csv").open() as file:
        rows = {
            row["name"]: [round(float(row[f"{d.replace('-', '_')}_ha"]) / HA) for d in DATES[1:]]
            for row in csv.DictReader(file)
        }
    assert rows == {"'=west": [1, 0, 0], "east": [0, 1, 1]}


def test_real_cloud_with_its_shadow_and_a_date_that_saw_nothing(tmp_path):
    shade = np.s_[70:100, 110:150]
    plain = forest(SHAPE)
    cleared = painted(painted(plain, HIDDEN), np.s_[75:95, 120:140])
    cloudy = painted(plain, np.s_[3:60, 100:170], CLOUD)
    cloudy[:, *shade] *= 0.3
    dates = [plain, cloudy, painted(plain, np.s_[:, :], CLOUD), cleared]
    files = [
        write(tmp_path / f"{DATES[n]}.tif", noisy(values, n).astype(np.float32), names=BANDS)
        for n, values in enumerate(dates)
    ]
    made = landshift.series(files, tmp_path / "out")
    np.testing.assert_array_equal(plane(made), painting(0, (HIDDEN, 3), (np.s_[75:95, 120:140], 3)))
    assert (plane(made, "last_unchanged")[plane(made) == 3] == 0).all()
    assert any(f"({DATES[2]}) saw no ground" in warning for warning in made.summary.warnings)


def test_dates_on_other_grids(tmp_path, images):
    """One covers half of the ground, one is in another zone, and the last is coarser."""
    half = save(tmp_path, 1, ground(1)[:, :, :108])
    bounds = box((0, SHAPE[0]), (0, SHAPE[1])).bounds
    transform, width, height = calculate_default_transform(UTM, "EPSG:32634", *SHAPE[::-1], *bounds)
    warped = np.full((6, height, width), np.nan)
    places = {"src_transform": GRID, "src_crs": UTM, "dst_transform": transform, "dst_crs": "EPSG:32634"}
    reproject(ground(2), warped, **places, resampling=Resampling.bilinear, dst_nodata=np.nan)
    turned = save(tmp_path, 2, warped, crs="EPSG:32634", transform=transform)
    coarse = save(tmp_path, 3, ground(3).reshape(6, 64, 3, 80, 3).mean(axis=(2, 4)), transform=GRID @ Affine.scale(3))
    made = landshift.series([images[0], half, turned, coarse], tmp_path / "out")
    assert made.summary.grid.transform[0] == 30
    with rasterio.open(made.first_change_path) as file:
        found = file.read(1, window=file.window(*bounds), boundless=True)
    truth = painting(0, (EARLY, 1), (HIDDEN, 2), (LATE, 3), (REGROWN, 3))[1::3, 1::3]
    assert all(f1(found == date, truth == date) > 0.9 for date in (1, 2, 3))


def test_a_shifted_date_does_not_move_later_change(tmp_path, images):
    moved = [save(tmp_path, n, transform=GRID @ Affine.translation(4, -3)) for n in (1, 2)]
    found = plane(landshift.series([images[0], *moved, images[3]], tmp_path / "out"))
    found = found[-SHAPE[0] :, : SHAPE[1]]
    assert all(f1(found == date, date == TRUTH) > 0.97 for date in (1, 2, 3))


def test_plain_pictures_are_counted_in_pixels(tmp_path):
    files = [save(tmp_path, n, crs=None, transform=None).rename(tmp_path / f"{'abc'[n]}.tif") for n in range(3)]
    made = landshift.series(files, tmp_path / "out", dates=[2020, "2021-07", datetime.date(2022, 6, 28)])
    assert made.summary.changed_ha is None and "2,160 pixels" in made.summary.caption
    assert (made.folder / "series.csv").read_text().splitlines()[2].startswith("2021-07,1,1440,")


def labels(folder, names, dates=None):
    images = [open_image(write(folder / name, np.ones((2, 2), np.uint8))) for name in names]
    return [period.label for period in periods_of(images, dates)]


def test_dates_in_names_are_no_finer_than_they_are_sure(tmp_path):
    names = ["x_20210304.tif", "ndvi_2015-08.tif", "2019.tif", "03-04-2018.tif", "2017_03_4.tif"]
    assert labels(tmp_path, names) == ["2021-03-04", "2015-08", "2019", "2018", "2017"]


@pytest.mark.parametrize(
    ("names", "dates", "message"),
    [
        (["a.tif"], None, "has no date"),
        (["tile_2048.tif"], None, "has no date"),
        (["2019_2020.tif"], None, "more than one date"),
        (["20190101_20200101.tif"], None, "no date"),
        (["01-02-2020.tif", "02-01-2020.tif"], None, "cannot be put in order"),
        (["2020.tif", "2020-05-01.tif"], None, "cannot be put in order"),
        (["a.tif"], "03/04/2020", "does not begin with the year"),
        (["a.tif"], "2020-13-01", "not in the calendar"),
        (["a.tif", "b.tif"], "2020", "1 for 2 images"),
    ],
)
def test_ambiguous_dates_are_refused(tmp_path, names, dates, message):
    with pytest.raises(LandshiftError, match=message):
        labels(tmp_path, names, dates)


def test_what_is_no_series_leaves_nothing(tmp_path, images):
    far = save(tmp_path, 3, transform=GRID @ Affine.translation(5000, 0))
    unplaced = save(tmp_path, 2, crs=None, transform=None)
    for given, keywords, message in [
        (images[:2], {}, "use detect"),
        ([*images[:3], far], {}, "overlaps none"),
        ([*images[:2], unplaced], {}, "Georeference every image"),
        (images, {"after_bands": "red"}, "--after-bands is about one image"),
        ([np.ones((9, 9))] * 3, {}, "list of paths"),
    ]:
        with pytest.raises(LandshiftError, match=message):
            landshift.series(given, tmp_path / "out", **keywords)
    assert sorted(tmp_path.iterdir()) == [unplaced, far]


@pytest.mark.parametrize("seed", range(3))
def test_random_gaps_against_a_walk_through_each_cell(tmp_path, seed):
    random, count, cells = np.random.default_rng(seed), 6, (10, 12)
    bare = np.logical_xor.accumulate(random.random((count, *cells)) < 0.05)
    seen = random.random((count, *cells)) < 0.6
    seen[random.integers(count)] = False
    files = []
    for number in range(count):
        ndvi = np.where(seen[number], np.where(bare[number], 0.15, 0.8), np.nan).repeat(8, 0).repeat(8, 1)
        files.append(write(tmp_path / f"{2000 + number}.tif", noisy(ndvi, number).astype(np.float32)))
    made = landshift.series(files, tmp_path / "out", model="dndvi", bands="ndvi", coregister=False)

    expected = np.full((2, *cells), 255)
    for cell in np.ndindex(cells):
        for earlier, later in pairwise(np.flatnonzero(seen[:, *cell])):
            expected[:, *cell] = 0, later
            if bare[earlier, *cell] != bare[later, *cell]:
                expected[:, *cell] = later, earlier
                break
    found = np.stack([plane(made), plane(made, "last_unchanged")])
    np.testing.assert_array_equal(found[:, 4::8, 4::8], expected)
    assert [date.new.px for date in made.summary.dates[1:]] == [np.sum(found[0] == n) for n in range(1, count)]


@pytest.mark.parametrize("suffix", ["json", "tif"])
def test_a_mask_or_baseline_need_not_reach_every_step(tmp_path, suffix):
    """The last date covers only the east, and both files lie in the west."""
    east = save(tmp_path, 2, ground(2)[:, :, 120:], transform=GRID @ Affine.translation(120, 0))
    if suffix == "json":
        within = write_geojson(tmp_path / "west.json", {"a": box((0, 100), (0, 60))})
        mask = write_geojson(tmp_path / "mask.json", {"a": box((0, 20), (0, 60))})
    else:
        within, mask = (write(tmp_path / f"{rows}.tif", np.ones((rows, 60), np.uint8)) for rows in (100, 20))
    made = landshift.series([save(tmp_path, 0), save(tmp_path, 1), east], tmp_path / "out", within=within, mask=mask)
    assert (plane(made)[:20, :60] == 255).all() and (plane(made)[HIDDEN] == 2).mean() > 0.98
    assert {item.name: item.px for item in made.summary.classes}["forest loss"] == pytest.approx(16 * 30, rel=0.02)
