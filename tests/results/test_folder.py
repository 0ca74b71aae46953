"""A result appears whole or not at all, and takes nothing of the user's with it."""

import subprocess
import sys

import pytest

import landshift
from landshift import LandshiftError
from tests.scenery import box, cleared_pair, write_geojson


@pytest.fixture
def pair(tmp_path):
    return cleared_pair(tmp_path / "in")


def contents(folder):
    return {str(file.relative_to(folder)): file.is_file() and file.read_bytes() for file in folder.rglob("*")}


def test_overwrite_is_needed_and_removes_only_what_landshift_wrote(tmp_path, pair):
    out = tmp_path / "out"
    zones = write_geojson(tmp_path / "z.json", {"a": box((0, 9), (0, 9))})
    landshift.detect(*pair, out, zones=zones)
    (out / "notes.txt").write_text("mine")
    (out / "aoi.gpkg").write_text("also mine")
    earlier = contents(out)
    with pytest.raises(LandshiftError, match="--overwrite"):
        landshift.detect(*pair, out)
    with pytest.raises(LandshiftError, match=r"aoi\.gpkg, which landshift did not write"):
        landshift.detect(*pair, out, aoi=zones, overwrite=True)
    assert contents(out) == earlier

    landshift.detect(*pair, out, model="dndvi", overwrite=True)
    assert landshift.open_result(out).summary.model.name == "dndvi"
    assert set(contents(out)) == set(earlier) - {"zones.csv"} and (out / "aoi.gpkg").read_text() == "also mine"


def test_someone_elses_file_of_the_same_name_is_never_replaced(tmp_path, pair):
    (tmp_path / "summary.json").write_text('{"format": 1}')
    with pytest.raises(LandshiftError, match="did not write"):
        landshift.detect(*pair, tmp_path, overwrite=True)
    assert (tmp_path / "summary.json").read_text() == '{"format": 1}'


@pytest.mark.parametrize("stage", ["Sampling", "Mapping", "Measuring", "Writing"])
def test_a_run_that_fails_leaves_everything_as_it_was(tmp_path, pair, stage):
    def interrupt(name, done, total):
        if name == stage:
            raise LandshiftError("bad input, found late")

    landshift.detect(*pair, tmp_path / "old")
    earlier = contents(tmp_path)
    for out in ("old", "new/deep/folder"):
        with pytest.raises(LandshiftError, match="found late"):
            landshift.detect(*pair, tmp_path / out, overwrite=True, progress=interrupt)
        assert contents(tmp_path) == earlier


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
@pytest.mark.parametrize("limit", [10_000, 200_000])
def test_a_full_disk(tmp_path, pair, limit):
    landshift.detect(*pair, tmp_path / "out")
    earlier = contents(tmp_path)
    program = f"import resource as r; r.setrlimit(r.RLIMIT_FSIZE, ({limit}, {limit})); import landshift.__main__"
    command = [sys.executable, "-B", "-c", program, "detect", *pair, "-o", tmp_path / "out", "--overwrite"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2 and "disk is full" in done.stderr and "Traceback" not in done.stderr
    assert contents(tmp_path) == earlier


@pytest.mark.parametrize("name", ["with space & quote's", "São Tomé #1", "wow!", "a.zip", "100%"])
def test_awkward_folder_names(tmp_path, name):
    pair = cleared_pair(tmp_path / "plain")
    (tmp_path / "plain").rename(tmp_path / name)
    aoi = write_geojson(tmp_path / name / "a.geojson", {"a": box((50, 200), (50, 200))})
    result = landshift.detect(*(tmp_path / name / path.name for path in pair), tmp_path / name / name, aoi=aoi)
    assert result.summary.regions == 1 and landshift.open_result(result.folder) == result


def test_opening_what_is_no_result(tmp_path, pair):
    with pytest.raises(LandshiftError, match="not a result"):
        landshift.open_result(tmp_path)
    result = landshift.detect(*pair, tmp_path / "out")
    result.score_path.unlink()
    with pytest.raises(LandshiftError, match=r"lost score\.tif"):
        landshift.open_result(result.folder)
