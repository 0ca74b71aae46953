"""The tools' figures, against the rectangles that were planted."""

import csv
import json
import shutil
import zipfile

import cv2
import numpy as np
import pyogrio
import pytest
from affine import Affine

import landshift
from landshift.agent.session import Session
from landshift.agent.tools import call
from landshift.agent.workspace import Workspace
from landshift.errors import LandshiftError, OutsideError
from tests import scenery
from tests.agent.plan import EQUAL_AREA, LOSSES, SHAPE


@pytest.mark.parametrize(
    ("tool", "arguments", "key", "expected"),
    [
        ("area", {}, "area", 34.8),
        ("area", {}, "percent_of_observed", 100 * 34.8 / 888),
        ("area", {"kind": "deforestation", "unit": "acres"}, "area", 31.8 * 2.4710538),
        ("area", {"kind": "vegetation gain", "unit": "km2"}, "area", 0.03),
        ("area", {"part": "north"}, "area", 26),
        ("area", {"part": "south-west", "unit": "px"}, "area", 100 + 4 * 50),
        ("area", {"part": "east", "cut": "third"}, "area", 6 + 3 + 0.8),
        ("area", {"part": "bottom", "cut": "ninth"}, "area", 4),
        ("area", {"zone": "kibara reserve"}, "area", 10),
        ("area", {"zone": "Kibara Reserve", "outside": True}, "area", 24.8),
        ("area", {"zone": "Kibara Reserve", "part": "south"}, "area", 2.5),
        ("area", {"zone": "Otter Creek", "kind": "gain", "unit": "px"}, "area", 300),
        ("area", {"state": "unchanged"}, "unchanged", 900 - 12 - 34.8),
        ("unobserved", {"part": "north-east"}, "unobserved", 12),
        ("unobserved", {"part": "west"}, "unobserved", 0),
        ("regions", {}, "count", 5),
        ("regions", {"over": 6}, "count", 1),
        ("regions", {"at_least": 600, "size_unit": "px"}, "count", 2),
        ("regions", {"under": 10, "size_unit": "acres", "kind": "loss"}, "area", 1),
        ("regions", {"zone": "Otter Creek"}, "area", 9),
        ("regions", {"first": 1, "skip": 1}, "area", 6),
        ("regions", {"linear": True}, "area", 4.8),
        ("at_point", {"x": 500_305, "y": 3_999_695}, "area", 20),
    ],
)
def test_figures(session, tool, arguments, key, expected):
    assert call(session, tool, arguments).figures[key] == pytest.approx(expected, rel=1e-4)


def test_statistics_and_rankings(session):
    assert "is 7.95 ha; the median is 5.4 ha" in call(session, "patch_statistics", {"kind": "loss"}).text
    rows = call(session, "breakdown", {"by": "zone", "measure": "percent"}).figures["rows"]
    assert [row["key"] for row in rows] == ["Kibara Reserve", "Otter Creek", "=Lot 7"]
    assert [row["percent"] for row in rows] == pytest.approx([100 * 10 / 45, 100 * 9 / (209 - 12), 0], rel=1e-4)
    assert "difference is 28.8 ha" in call(session, "breakdown", {"by": "class", "among": ["loss", "gain"]}).text


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("python", {}, "no tool"),
        ("area", {"colour": "red"}, "colour"),
        ("area", {"part": "up"}, "part"),
        ("regions", {"over": float("nan")}, "over"),
        ("area", {"kind": "building change"}, "looks for vegetation loss"),
        ("area", {"kind": "water loss"}, "water"),
        ("area", {"zone": "Atlantis"}, "Otter Creek"),
        ("area", {"state": "forest"}, "baseline"),
        ("at_point", {"x": 0, "y": 0}, "outside the map"),
    ],
)
def test_what_cannot_be_measured_is_refused(session, tool, arguments, cause):
    with pytest.raises(LandshiftError, match=cause):
        call(session, tool, arguments)


def test_no_tool_leaves_the_folder(session, folder, tmp_path):
    shutil.copytree(folder, away := tmp_path / "away")
    for tool, arguments in [
        ("files", {"folder": ".."}),
        ("open", {"result": f"{away}/result"}),
        ("inspect", {"image": f"{away}/before.tif"}),
        ("detect", {"before": "before.tif", "after": f"{away}/after.tif"}),
        ("detect", {"model": str(away)}),
        ("assume", {"zones": f"{away}/zones.geojson"}),
        ("compare", {"other": f"{away}/cloud.tif"}),
        ("caption", {"captioner": str(away)}),
    ]:
        with pytest.raises(OutsideError):
            call(session, tool, arguments)
    # The copy's summary names images that lie outside it.
    other = Session(Workspace(away))
    call(other, "open", {"result": "result"})
    with pytest.raises(OutsideError):
        call(other, "detect", {"model": "dndvi"})
    assert call(other, "draw", {}).files


def test_maps_are_made_once_and_compared(session):
    runs = []
    session = Session(session.workspace, run_detect=lambda *a, **k: runs.append(a) or landshift.detect(*a, **k))
    session.use_pair(session.workspace.path("before.tif"), session.workspace.path("after.tif"))
    first = call(session, "area", {}).figures["area"]
    compared = call(session, "compare", {"other": "dndvi"}).figures
    maps = [scenery.changed(scenery.read(survey.result.change_path)) for survey in session.surveys]
    assert compared["iou"] == pytest.approx((maps[0] & maps[1]).sum() / (maps[0] | maps[1]).sum())
    call(session, "detect", {"model": "dndvi"})
    call(session, "detect", {"model": "spectral"})
    assert call(session, "area", {}).figures["area"] == first
    call(session, "detect", {"threshold": 0.9})
    assert session.result.summary.model.threshold == 0.9
    assert len(runs) == 2


def test_a_reference_mask(session):
    scenery.write(
        path := session.workspace.new_path("truth.tif"),
        scenery.mask_of(LOSSES[0], SHAPE).astype("uint8"),
        crs=EQUAL_AREA,
    )
    assert call(session, "compare", {"other": str(path)}).figures["iou"] == pytest.approx(20 / 34.8, rel=1e-4)


def test_points_reach_anychange(session):
    asked = []
    made = Session(session.workspace, run_detect=lambda *_, **options: asked.append(options) or session.result)
    made.use_pair(session.workspace.path("before.tif"), session.workspace.path("after.tif"), threshold=0.4)
    spot = session.result.summary.largest_regions[0]
    call(made, "point_query", {"points": [{"x": spot.lon, "y": spot.lat, "date": "before"}], "degrees": True})
    assert (asked[0]["model"], "threshold" in asked[0]) == ("anychange", False)
    assert asked[0]["point"] == [(pytest.approx(spot.x), pytest.approx(spot.y), "before")]


@pytest.mark.parametrize("kind", ["geojson", "gpkg", "kml", "shp"])
def test_exported_polygons_lie_where_the_patches_do(session, kind):
    (path,) = call(session, "export", {"format": kind, "over": 5}).files
    about = pyogrio.read_info(path, force_total_bounds=True)
    box = scenery.box((20, 60), (20, 230))
    expected = scenery.in_degrees(box, EQUAL_AREA) if kind in ("geojson", "kml") else box
    assert about["features"] == 2
    assert about["total_bounds"] == pytest.approx(expected.bounds)
    assert zipfile.is_zipfile(path) == (kind == "shp")


def test_exports_replace_nothing_and_hold_no_formula(session):
    session.workspace.output.mkdir()
    (mine := session.workspace.output / "mine.csv").write_text("mine")
    (path,) = call(session, "export", {"by": "zone", "file": "../mine.csv"}).files
    assert (mine.read_text(), path.parent) == ("mine", mine.parent)
    rows = list(csv.reader(path.read_text().splitlines()))[1:]
    assert [(row[0], round(float(row[1]), 2)) for row in rows] == [
        ("Kibara Reserve", 10),
        ("Otter Creek", 9),
        ("'=Lot 7", 0),
    ]
    (path,) = call(session, "export", {"format": "json"}).files
    assert json.loads(path.read_text())["regions"] == 5


def test_an_outline_is_drawn_on_its_patch(session):
    (path,) = call(session, "draw", {"first": 1, "skip": 1}).files
    picture = cv2.imread(str(path))[:1024]
    rows, cols = np.nonzero((picture == (255, 255, 0)).all(axis=2))
    assert np.median(rows) < len(picture) / 4
    assert np.median(cols) > picture.shape[1] * 0.6
    for arguments in ({"picture": "chart", "by": "zone"}, {"picture": "histogram"}):
        assert cv2.imread(str(call(session, "draw", arguments).files[0])).std() > 10


def opened(folder, **options):
    detect = options.pop("detect", {})
    images = scenery.cleared_pair(folder, **options)
    session = Session(Workspace(folder))
    session.use_pair(*images, model="dndvi", coregister=False, **detect)
    return session, scenery.changed(scenery.read(session.survey.result.change_path)[0])


def test_north_is_north_when_rows_run_the_other_way(tmp_path):
    session, changed = opened(tmp_path, transform=Affine(10, 0, 500_000, 0, 10, 4_000_000))
    assert call(session, "area", {"part": "north", "unit": "px"}).figures["area"] == changed[150:].sum() > 0


def test_ground_outside_the_area_of_interest_counts_nowhere(tmp_path):
    triangle = scenery.box((0, 300), (0, 300)) - scenery.box((0, 150), (200, 300))
    session, _ = opened(tmp_path, detect={"aoi": scenery.write_geojson(tmp_path / "aoi.geojson", {"a": triangle})})
    assert call(session, "unobserved", {"part": "north"}).figures["unobserved"] == 0
    assert call(session, "area", {"part": "north", "state": "total", "unit": "px"}).figures["total"] == 150 * 200


def test_plain_pictures_give_pixels_until_their_size_is_known(tmp_path):
    session, changed = opened(tmp_path, crs=None, transform=None)
    said = call(session, "area", {"unit": "ha"})
    assert (said.figures["unit"], said.figures["area"], "unknown" in said.text) == ("px", changed.sum(), True)
    with pytest.raises(LandshiftError, match="unknown"):
        call(session, "regions", {"over": 1})
    call(session, "assume", {"pixel_size_m": 30})
    assert call(session, "area", {"part": "top"}).figures["area"] == pytest.approx(changed[:150].sum() * 0.09)
    assert call(session, "regions", {"over": 1}).figures["count"] == 1


def test_ground_outside_a_zone_is_that_in_every_tool(session):
    outside = {"kind": "loss", "zone": "Kibara Reserve", "outside": True}
    rows = call(session, "breakdown", {"by": "quarter", **outside}).figures["rows"]
    quarters = {"north-west": 10, "north-east": 6, "south-west": 3, "south-east": 2.8}
    assert {row["key"]: row["size"] for row in rows} == pytest.approx(quarters, abs=1e-3)
    (file,) = call(session, "export", {"by": "class", **outside}).files
    assert float(file.read_text().splitlines()[1].split(",")[1]) == pytest.approx(21.8, abs=1e-3)


def test_a_stored_map_is_made_again_with_its_own_settings(folder, tmp_path):
    images = [shutil.copy(folder / name, tmp_path) for name in ("before.tif", "after.tif")]
    landshift.detect(*images, tmp_path / "result", model="dndvi", set={"offset": 0.01})
    session = Session(Workspace(tmp_path))
    call(session, "open", {"result": "result"})
    call(session, "detect", {"min_area": 2})
    assert (session.result.summary.model.settings["offset"], session.result.summary.min_area_ha) == (0.01, 2)
