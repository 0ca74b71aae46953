"""What a result gives to catalogues, GIS programs and notebooks."""

import base64
import json
import re
from xml.etree import ElementTree

import numpy as np
import pystac.validation
import pytest
import shapely
from affine import Affine
from pystac.extensions.classification import ClassificationExtension

import landshift
from landshift.cli.app import run as command
from landshift.results import vectors
from landshift.results.companions import write_companions
from landshift.results.pictures import decoded
from landshift.results.result import COMPANIONS, stored_grid
from tests.scenery import (
    BANDS,
    GRID,
    UTM,
    box,
    counts,
    forest,
    geodesic_ha,
    in_degrees,
    noisy,
    painted,
    write,
    write_geojson,
)

SHAPE = (100, 160)
PATCHES = [np.s_[10:40, 20:140], np.s_[60:80, 10:40], np.s_[70:80, 120:140]]
FIJI = {"crs": "EPSG:32760", "transform": Affine(10, 0, 819_200, 0, -10, 8_150_000)}
HOSTILE = 'bare <b>"soil"</b> & ça\x07'


def images(folder, names=("2020-03-01.tif", "2021-03-05.tif"), **place):
    before = after = forest(SHAPE)
    for patch in PATCHES:
        after = painted(after, patch)
    return [
        write(folder / name, counts(noisy(values, seed)), names=BANDS, **place)
        for seed, (name, values) in enumerate(zip(names, (before, after), strict=True))
    ]


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    return landshift.detect(*images(folder), folder / "out")


@pytest.fixture(scope="module")
def fiji(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fiji")
    return landshift.detect(*images(folder, **FIJI), folder / "out")


def item_of(folder):
    pystac.validation.validate_dict(json.loads((folder / "stac-item.json").read_bytes()))
    return pystac.Item.from_file(folder / "stac-item.json")


def test_the_item_is_valid_and_true(result):
    item = item_of(result.folder)
    footprint = in_degrees(box((0, 100), (0, 160)))
    assert shapely.geometry.shape(item.geometry).hausdorff_distance(footprint) < 1e-6
    assert item.bbox == pytest.approx(footprint.bounds, abs=1e-6)
    period = item.common_metadata.start_datetime, item.common_metadata.end_datetime
    assert [str(time.date()) for time in period] == ["2020-03-01", "2021-03-05"]
    assert (item.ext.proj.code, item.ext.proj.shape, item.ext.proj.transform) == (UTM, [100, 160], list(GRID)[:6])
    assert item.assets["change"].href == "./change.tif"
    assert {asset.get_absolute_href() for asset in item.assets.values()} <= set(map(str, result.folder.iterdir()))
    loss = ClassificationExtension.ext(item.assets["change"]).classes[1]
    assert (loss.value, loss.title, loss.count) == (1, "vegetation loss", result.summary.changed_px)


def test_remap_writes_another_item(tmp_path, result):
    item = item_of(landshift.remap(result, tmp_path / "out", threshold=0.8).folder)
    assert item.id != item_of(result.folder).id and item.properties["landshift:threshold"] == 0.8


@pytest.mark.parametrize(("name", "dated_by"), [("a.tif", "time of processing"), ("2020-03-01.tif", "one image")])
def test_an_item_admits_to_no_dates_and_no_place(tmp_path, name, dated_by):
    made = landshift.detect(*images(tmp_path, (name, "b.tif"), crs=None, transform=None), tmp_path / "out")
    item = item_of(made.folder)
    assert (item.geometry, item.bbox, item.ext.proj.code, item.ext.proj.transform) == (None,) * 4
    assert item.properties["landshift:dated_by"] == dated_by and "datetime is" in item.properties["description"]
    with pytest.raises(landshift.LandshiftError, match="no CRS"):
        made.to_geojson(tmp_path / "r.geojson")


def test_a_crs_without_a_code_is_spelt_out(tmp_path):
    made = landshift.detect(*images(tmp_path, crs="+proj=laea +lat_0=5 +lon_0=7 +ellps=WGS84"), tmp_path / "out")
    projection = item_of(made.folder).ext.proj
    assert projection.code is None and "Lambert Azimuthal" in projection.wkt2


def test_an_item_across_the_antimeridian(fiji):
    item = item_of(fiji.folder)
    assert 179.9 < item.bbox[0] < 180 and -180 < item.bbox[2] < -179.9
    assert len(item.geometry["coordinates"]) == 2


def test_a_result_among_the_images_is_not_taken_for_one(tmp_path):
    images(tmp_path, ("a/2020-03-01.tif", "b/2021-03-05.tif"))
    first, second = (landshift.detect(tmp_path / "a", tmp_path / "b", tmp_path / "a" / name) for name in "xy")
    assert first.summary.inputs == second.summary.inputs


@pytest.mark.parametrize("place", ["result", "fiji"])
def test_geojson_has_every_region_on_its_own_ground(tmp_path, monkeypatch, request, capsys, place):
    made, file = request.getfixturevalue(place), tmp_path / "regions.geojson"
    monkeypatch.setattr(vectors, "_BATCH_FEATURES", 2)
    assert command(["export", str(made.folder), "-o", str(file), "--json"]) == 0
    features = json.loads(file.read_bytes())["features"]
    assert len(features) == json.loads(capsys.readouterr().out)["regions"] == 3
    for feature in features:
        shape = shapely.geometry.shape(feature["geometry"])
        assert shape.geom_type == "MultiPolygon" and shape.is_valid
        assert all(part.exterior.is_ccw and np.ptp(part.bounds[::2]) < 1 for part in shape.geoms)
        assert geodesic_ha(shape, 4326) == pytest.approx(feature["properties"]["area_ha"], rel=1e-4)
        assert len(shape.geoms) == 1 + (place == "fiji" and feature["properties"]["region"] == 1)


def test_geojson_replaces_nothing_unasked(tmp_path, result):
    (mine := tmp_path / "mine.geojson").write_text("mine")
    for file, overwrite in ((mine, False), (result.folder / "summary.json", True), (tmp_path / "a.shp", True)):
        with pytest.raises(landshift.LandshiftError, match=file.name):
            result.to_geojson(file, overwrite=overwrite)
    assert mine.read_text() == "mine" and result.to_geojson(mine, overwrite=True) == 3


def test_geojson_of_no_change(tmp_path):
    before, _ = images(tmp_path)
    assert landshift.detect(before, before, tmp_path / "out").to_geojson(tmp_path / "r.geojson") == 0
    assert json.loads((tmp_path / "r.geojson").read_bytes()) == {"type": "FeatureCollection", "features": []}


def test_class_names_stay_text(tmp_path, result):
    summary = result.summary.model_copy(deep=True)
    summary.classes[0].name = summary.caption = summary.warnings[0] = HOSTILE
    write_companions(tmp_path, summary, stored_grid(result))
    for file, tag in (("change.qml", "paletteEntry"), ("regions.qml", "category")):
        labels = {entry.get("value"): entry.get("label") for entry in ElementTree.parse(tmp_path / file).iter(tag)}
        assert (labels["1"], labels["2"]) == (HOSTILE.replace("\x07", "?"), "vegetation gain")
    assert ClassificationExtension.ext(item_of(tmp_path).assets["change"]).classes[1].title == HOSTILE
    page = landshift.Result(result.folder, summary)._repr_html_()
    assert "<b>" not in page and page.count("&lt;b&gt;") == 3


def test_the_users_own_style_and_item_outlive_every_run(tmp_path):
    pair, out = images(tmp_path), tmp_path / "out"
    out.mkdir()
    (out / "stac-item.json").write_text("mine")
    landshift.detect(*pair, out)
    (out / "change.qml").write_text("restyled")
    landshift.detect(*pair, out, overwrite=True)
    files = landshift.remap(out, out, threshold=0.7, overwrite=True).summary.files
    assert [(out / name).read_text() for name in COMPANIONS[:2]] == ["mine", "restyled"]
    assert set(files) & set(COMPANIONS) == {"regions.qml"}


def test_a_result_from_before_these_files_gains_them(tmp_path):
    made = landshift.detect(*images(tmp_path), tmp_path / "out")
    for name in (*COMPANIONS, "remap.zip"):
        (made.folder / name).unlink()
        made.summary.files.remove(name)
    (made.folder / "summary.json").write_text(made.summary.model_dump_json())
    assert landshift.open_result(made.folder)._repr_html_().count("<img") == 1
    assert set(COMPANIONS) < set(landshift.detect(*images(tmp_path), made.folder, overwrite=True).summary.files)


@pytest.mark.parametrize("rows_run_north", [False, True])
def test_a_notebook_shows_the_change_where_it_is(tmp_path, rows_run_north):
    transform = GRID @ Affine.scale(1, -1) if rows_run_north else GRID
    aoi = write_geojson(tmp_path / "aoi.json", {"a": box((0, 50), (80, 160), transform)})
    made = landshift.detect(*images(tmp_path, transform=transform), tmp_path / "out", aoi=aoi)
    page = made._repr_html_()
    assert made.summary.caption in page and len(page) < 400_000 and "http" not in page
    before, after, mapped = (
        decoded(base64.b64decode(data))[:: -1 if rows_run_north else 1].astype(int)
        for data in re.findall(r'base64,([^"]+)', page)
    )
    cleared, kept = np.s_[80:220, 30:330], np.s_[260:290, 30:330]
    for first, second in ((before, after), (after, mapped)):
        assert np.abs(first - second)[cleared].mean() > 1.5 * np.abs(first - second)[kept].mean()
