"""The result folder, and what always holds of it."""

import json
import re
from dataclasses import replace

import numpy as np
import pyogrio.raw
import pytest
import rasterio
import shapely
from affine import Affine
from scipy import ndimage

import landshift
from landshift.detectors.spectral.detector import Spectral
from landshift.pipeline import outlining
from tests.scenery import (
    CLEARING,
    GRID,
    UTM,
    box,
    changed,
    cleared_pair,
    forest,
    geodesic_ha,
    noisy,
    painted,
    read,
    run,
    texture,
    write,
    write_pair,
)


def regions_of(result):
    about, _, wkb, columns = pyogrio.raw.read(result.regions_path)
    return shapely.from_wkb(wkb), dict(zip(about["fields"], columns, strict=True))


@pytest.mark.parametrize(
    ("crs", "transform"),
    [
        (UTM, GRID),
        ("EPSG:4326", Affine(2e-4, 0, 25, 0, -2e-4, 60)),
        ("EPSG:4326", Affine(2e-4, 0, 179.975, 0, -2e-4, -17)),
        ("EPSG:3857", Affine(20, 0, 2_780_000, 0, -20, 8_400_000)),
        ("EPSG:2263", Affine(30, 0, 1_000_000, 0, -30, 200_000)),
        (UTM, GRID @ Affine.rotation(30)),
    ],
)
def test_a_clearing_is_one_region_of_its_geodesic_area(tmp_path, crs, transform):
    result, _ = run(tmp_path, *cleared_pair(tmp_path, crs=crs, transform=transform))
    truth = box((100, 160), (80, 180), transform)
    shapes, fields = regions_of(result)
    assert result.summary.regions == len(shapes) == 1
    assert result.summary.changed_ha == pytest.approx(geodesic_ha(truth, crs), rel=0.002)
    assert fields["area_ha"][0] == pytest.approx(result.summary.changed_ha)
    assert (shapes[0] ^ truth).area < 0.002 * truth.area


def test_the_folder_keeps_the_contract(tmp_path):
    result, change = run(tmp_path, *cleared_pair(tmp_path))
    names = ["change.tif", "regions.gpkg", "remap.zip", "report.html", "score.tif", "summary.json"]
    assert sorted(file.name for file in result.folder.iterdir()) == sorted(
        [*names, "change.qml", "regions.qml", "stac-item.json"]
    )
    for path in (result.change_path, result.score_path):
        with rasterio.open(path) as file:
            assert (file.crs, file.transform, file.nodata, file.dtypes) == (UTM, GRID, 255, ("uint8",))
            assert file.tags(ns="IMAGE_STRUCTURE")["LAYOUT"] == "COG"
    with rasterio.open(result.change_path) as file, rasterio.open(result.score_path) as scores:
        assert file.colormap(1)[1][:3] == (255, 45, 85)
        assert np.array_equal(scores.read(1) * scores.scales[0] >= 0.5, changed(change))

    summary = json.loads((result.folder / "summary.json").read_text())
    assert [summary[f"{state}_px"] for state in ("changed", "unchanged", "unobserved")] == [6000, 84_000, 0]
    assert summary["changed_percent"] == pytest.approx(100 / 15)
    assert (summary["format"], summary["resumed_tiles"], summary["model"]["name"]) == (1, 0, "spectral")
    assert (
        summary["caption"]
        == "Vegetation loss covers 60 ha (6.67% of the observed area) in 1 patch, mostly in the centre."
    )
    assert landshift.open_result(result.folder) == result


@pytest.fixture
def patchy(tmp_path):
    """Many ragged regions, some across tile borders, and a gap in the data."""
    ground = forest((600, 700))
    after = np.where(texture((600, 700), 3, 5) > 1, painted(ground, np.s_[:, :]), ground)
    paths = write_pair(tmp_path, noisy(ground, 1), noisy(after, 2), nodata=0)
    with rasterio.open(paths[1], "r+") as file:
        file.write(np.zeros((6, 40, 700), np.uint16), window=((240, 280), (0, 700)))
    return paths


@pytest.fixture
def small_tiles(monkeypatch):
    def use():
        fit = Spectral.fit
        monkeypatch.setattr(
            Spectral, "fit", lambda *given: replace(f := fit(*given), plan=replace(f.plan, tile_px=256))
        )
        monkeypatch.setattr(outlining, "_CORNERS_PER_BATCH", 100)

    return use


def test_neither_tiles_nor_workers_alter_the_result(tmp_path, patchy, small_tiles):
    whole, expected = run(tmp_path, *patchy, workers=1)
    outlines = sorted(shapely.to_wkb(shapely.normalize(regions_of(whole)[0])))
    small_tiles()
    tiled, change = run(tmp_path, *patchy, workers=5)
    assert np.array_equal(change, expected) and tiled.summary.caption == whole.summary.caption
    assert sorted(shapely.to_wkb(shapely.normalize(regions_of(tiled)[0]))) == outlines
    assert tiled.summary.regions == ndimage.label(changed(change), np.ones((3, 3)))[1] > 50
    assert np.array_equal(np.flatnonzero((change == 255).any(axis=1)), np.arange(240, 280))


def test_the_minimum_area_is_of_whole_regions(tmp_path, patchy, small_tiles):
    small_tiles()
    _, everything = run(tmp_path, *patchy)
    result, change = run(tmp_path, *patchy, min_area=2)
    labels, _ = ndimage.label(changed(everything), np.ones((3, 3)))
    large = np.bincount(labels.ravel()) >= 200
    assert np.array_equal(changed(change), large[labels] & (labels > 0))
    assert 0 < result.summary.regions == large[1:].sum() < labels.max()


def test_every_number_in_the_sentence_is_the_summarys(tmp_path, patchy):
    summary = run(tmp_path, *patchy)[0].summary
    true = [summary.changed_ha, summary.changed_percent, summary.regions, summary.unobserved_ha]
    true += [item.ha for item in summary.classes]
    said = [float(text.replace(",", "")) for text in re.findall(r"\d[\d,]*(?:\.\d+)?", summary.caption)]
    assert len(said) >= 4 and all(any(number == pytest.approx(value, rel=0.005) for value in true) for number in said)


def test_a_threshold_applies_to_the_stored_scores(tmp_path, patchy):
    result, change = run(tmp_path, *patchy, threshold=0.8)
    score = read(result.score_path)[0]
    assert np.array_equal(changed(change), (score >= 200) & (score < 255)) and result.summary.model.threshold == 0.8


def test_hectares_are_null_until_a_pixel_size_is_given(tmp_path):
    paths = cleared_pair(tmp_path, crs=None, transform=None)
    result, _ = run(tmp_path, *paths)
    assert result.summary.changed_ha is result.summary.unobserved_ha is result.summary.classes[0].ha is None
    assert np.isnan(regions_of(result)[1]["area_ha"][0]) and "6,000 pixels" in result.summary.caption
    assert regions_of(result)[0][0].bounds == (80, 100, 180, 160)
    assert run(tmp_path, *paths, pixel_size=30)[0].summary.changed_ha == pytest.approx(540)


def test_a_sliver_of_observed_ground_is_found(tmp_path):
    values = np.full((1, 2000, 2000), np.nan, np.float32)
    values[0, 1300:1310, 1700:1720] = texture((10, 20), 0)
    path = write(tmp_path / "a.tif", values, compress="deflate", tiled=True)
    assert run(tmp_path, path, path)[0].summary.unchanged_px == 200


@pytest.mark.parametrize(
    ("metres", "bands", "expected"),
    [(0.5, 3, "buildings"), (2, 3, "buildings"), (0.6, 4, "buildings"), (3, 3, "spectral"), (0.5, 1, "spectral")],
)
def test_what_auto_takes(tmp_path, metres, bands, expected):
    values = np.random.default_rng(0).integers(1, 255, (bands, 40, 40), np.uint8)
    path = write(tmp_path / "a.tif", values, transform=GRID @ Affine.scale(metres / 10))
    assert landshift.inspect(path, path).model.name == run(tmp_path, path, path)[0].summary.model.name == expected


@pytest.mark.parametrize(
    ("dates", "expected"),
    [
        (("2023-07-01", "2022-07-01"), ["wrong order"]),
        (("2022-01-10", "2022-07-01"), ["different seasons"]),
        (("2021-12-20", "2023-01-15"), []),
    ],
)
def test_dates_that_mislead_are_pointed_out(tmp_path, dates, expected):
    ground = forest()
    paths = write_pair(tmp_path, ground, noisy(painted(ground, CLEARING)), scale=1e-4)
    paths = [path.rename(tmp_path / f"{date}.tif") for path, date in zip(paths, dates, strict=True)]
    report = run(tmp_path, *paths)[0].report_path.read_text()
    for text in (report, " ".join(landshift.inspect(*paths).warnings)):
        assert re.findall("wrong order|different seasons", text) == expected
