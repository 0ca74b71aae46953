"""No path leads out of the opened folder. Each secret is a real, readable file beside it."""

import json
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import rasterio

import landshift
from landshift.agent.workspace import Workspace
from landshift.errors import LandshiftError, OutsideError
from landshift.imagery.areas import open_features
from landshift.imagery.products.catalogue import open_scenes
from tests import scenery
from tests.llm.mock import serving

PIXELS = np.arange(64, dtype=np.uint8).reshape(8, 8)


@pytest.fixture
def space(tmp_path):
    scenery.write(tmp_path / "secret.tif", PIXELS)
    scenery.write_geojson(tmp_path / "secret.geojson", {"a": scenery.box((0, 4), (0, 4))})
    scenery.write(tmp_path / "open/own.tif", PIXELS)
    return Workspace(tmp_path / "open")


def vrt(source, tag="SourceFilename", band=""):
    return (
        f'<VRTDataset rasterXSize="8" rasterYSize="8"><VRTRasterBand dataType="Byte" band="1" {band}><SimpleSource>'
        f'<{tag} relativeToVRT="1">{source}</{tag}><SourceBand>1</SourceBand></SimpleSource>'
        "</VRTRasterBand></VRTDataset>"
    )


def item(href):
    return json.dumps({"type": "Feature", "id": "x", "properties": {}, "assets": {"red": {"href": href}}})


def read(space, name):
    with space.confined():
        raster = open_scenes(space.path(name))[0].rasters[0]
        return raster.read([1], raster.grid.window)[0]


@pytest.mark.parametrize(
    "name", ["../secret.tif", "a/../../secret.tif", "~/x", "/vsimem/x", "file://secret.tif", "link"]
)
def test_a_name_cannot_leave(space, name):
    (space.folder / "link").symlink_to(space.folder.parent / "secret.tif")
    with pytest.raises(OutsideError):
        space.path(name)


@pytest.mark.parametrize(
    "files",
    [
        {"a.vrt": vrt("own.tif")},
        {"a.vrt": vrt("b.vrt"), "b.vrt": vrt("own.tif")},
        {"a.json": item("own.tif")},
    ],
)
def test_pointers_that_stay_inside_are_followed(space, files):
    for name, text in files.items():
        (space.folder / name).write_text(text)
    assert (read(space, next(iter(files))) == PIXELS).all()


@pytest.mark.parametrize(
    "files",
    [
        {"a.vrt": vrt("../secret.tif")},
        {"a.vrt": vrt("../secret.tif", tag="SOURCEFILENAME")},
        {"a.vrt": vrt("b.vrt"), "b.vrt": vrt("../secret.tif")},
        {"a.vrt": vrt("b.tif"), "b.tif": vrt("../secret.tif")},
        {"a.vrt": vrt("a.vrt")},
        {"a.vrt": vrt("own.tif", band='subClass="VRTRawRasterBand"')},
        {"a.tif": vrt("../secret.tif")},
        {"a.json": item("../secret.tif")},
        {"own.tif": None, "own.tif.msk": vrt("../secret.tif")},
        {"own.tif": None, "own.tif.ovr": vrt("../secret.tif")},
    ],
)
def test_pointers_that_leave_are_refused(space, files):
    for name, text in files.items():
        if text:
            (space.folder / name).write_text(text)
    with pytest.raises(LandshiftError):
        read(space, next(iter(files)))


def test_no_address_is_fetched(space):
    with serving("unused") as server:
        server.verify_request = lambda *_: server.bodies.append("connected")
        crs = {"type": "link", "properties": {"href": server.url}}
        polygons = json.loads((space.folder.parent / "secret.geojson").read_text()) | {"crs": crs}
        files = {
            "a.vrt": vrt(f"/vsicurl/{server.url}/a.tif"),
            "b.vrt": vrt(f"{server.url}/a.tif"),
            "a.json": item(f"{server.url}/a.tif"),
            "a.geojson": json.dumps(polygons),
        }
        for name, text in files.items():
            (space.folder / name).write_text(text)
            with pytest.raises(OutsideError), space.confined():
                (open_features if name == "a.geojson" else open_scenes)(space.path(name))
        assert not server.bodies


def test_sidecars_archives_and_folders_cannot_leave(space):
    folder, secret = space.folder, space.folder.parent / "secret.tif"
    for name in ("linked", "overviews"):
        shutil.copy(folder / "own.tif", folder / f"{name}.tif")
    (folder / "linked.tif.aux.xml").symlink_to(secret)
    with rasterio.open(folder / "overviews.tif", "r+") as file:
        file.update_tags(ns="OVERVIEWS", OVERVIEW_FILE=str(secret))
    (folder / "scenes").mkdir()
    (folder / "scenes/a.tif").symlink_to(secret)
    for archive, member in (("a.zip", "a.vrt"), ("b.zip", "a.tif"), ("c.zip", "own.tif.msk")):
        with zipfile.ZipFile(folder / archive, "w") as zipped:
            zipped.writestr(member, vrt(secret))
    for name in ("linked.tif", "overviews.tif", "scenes", "a.zip", "b.zip", "c.zip"):
        with pytest.raises(LandshiftError):
            read(space, name)
    with zipfile.ZipFile(folder / "plain.zip", "w") as zipped:
        zipped.write(folder / "own.tif", "own.tif")
    assert (read(space, "plain.zip") == PIXELS).all()


def test_polygons_cannot_point_to_others(space):
    secret = space.folder.parent / "secret.geojson"
    shutil.copy(secret, space.folder / "own.geojson")
    layer = f'<OGRVRTLayer name="secret"><SrcDataSource>{secret}</SrcDataSource></OGRVRTLayer>'
    (space.folder / "a.geojson").write_text(f"<OGRVRTDataSource>{layer}</OGRVRTDataSource>")
    assert open_features(space.path("a.geojson")).names() == ["a"]
    with space.confined():
        assert open_features(space.path("own.geojson")).names() == ["a"]
        with pytest.raises(OutsideError):
            open_features(space.path("a.geojson"))


def test_a_result_must_be_what_it_seems(space):
    with space.confined():
        made = landshift.detect(*scenery.cleared_pair(space.folder), space.new_path("result"))
    assert space.result("landshift-output/result").summary == made.summary
    with rasterio.open(made.score_path, "r+", IGNORE_COG_LAYOUT_BREAK="YES") as file:
        file.update_tags(ns="OVERVIEWS", OVERVIEW_FILE=str(space.folder.parent / "secret.tif"))
    with pytest.raises(OutsideError):
        space.result("landshift-output/result")
    shutil.copy(made.change_path, made.score_path)
    made.change_path.write_text(vrt(space.folder.parent / "secret.tif"))
    with pytest.raises(OutsideError):
        space.result("landshift-output/result")


def test_hidden_folders_are_closed_but_for_ones_own(space):
    tabs = space.folder / "tabs"
    mine = Workspace(space.folder, tabs / "1", hidden=[tabs])
    assert mine.path("tabs/1/a.tif") == tabs / "1/a.tif"
    with pytest.raises(OutsideError):
        mine.path("tabs/2/a.tif")


def test_new_names_replace_nothing(space):
    space.output.mkdir()
    (space.output / "a.csv").write_text("mine")
    with ThreadPoolExecutor(4) as pool:
        paths = set(pool.map(space.new_path, ["a.csv", "../a.csv", "/x/a.csv"] * 5))
    assert len(paths) == 15
    assert all(path.parent == space.output and not path.exists() for path in paths)


def test_the_output_folder_cannot_be_a_link_out(space):
    space.output.symlink_to(space.folder.parent)
    with pytest.raises(OutsideError):
        space.new_path("a.csv")


def test_a_format_that_is_kept_out_is_named(space):
    profile = {"driver": "HFA", "width": 8, "height": 8, "count": 1, "dtype": "uint8"}
    with rasterio.open(space.folder / "erdas.img", "w", **profile) as file:
        file.write(np.ones((1, 8, 8), np.uint8))
    with pytest.raises(OutsideError, match=r"ERDAS.*Save it as a GeoTIFF"):
        space.raster("erdas.img")
