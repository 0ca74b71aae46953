"""Arrays give the map that the same pixels give from a file."""

import shutil

import numpy as np
import pytest

import landshift
from landshift import LandshiftError
from tests.scenery import BANDS, GRID, UTM, changed, counts, forest, mask_of, noisy, painted, read, run, write

SHAPE, CLEARING = (90, 120), np.s_[30:60, 40:80]
BEFORE, AFTER = (
    counts(noisy(date, seed)) for seed, date in enumerate([forest(SHAPE), painted(forest(SHAPE), CLEARING)])
)
PLACED = {"bands": BANDS, "crs": UTM, "transform": GRID}


@pytest.fixture(scope="module")
def from_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    return run(folder, write(folder / "a.tif", BEFORE), write(folder / "b.tif", AFTER), bands=BANDS)


@pytest.mark.parametrize("kind", ["uint16", ">u2", "int64", "float64", "longdouble"])
def test_every_layout_and_type_gives_the_files_map(tmp_path, from_files, kind):
    result, change = run(tmp_path, BEFORE.astype(kind), np.moveaxis(AFTER, 0, -1).astype(kind), **PLACED)
    assert changed(change)[CLEARING].all()
    np.testing.assert_array_equal(change, from_files[1])
    assert result.summary.grid == from_files[0].summary.grid
    assert result.summary.changed_ha == from_files[0].summary.changed_ha
    assert [file.name for file in tmp_path.iterdir()] == ["out"]


@pytest.mark.parametrize("kind", ["bool", "int8", "uint64", "float16", "complex64"])
def test_one_band_of_any_type(tmp_path, kind):
    before = np.random.default_rng(0).integers(0, 8, SHAPE) * (kind != "bool") + mask_of(np.s_[70:], SHAPE)
    after = before + 100 * mask_of(CLEARING, SHAPE)
    result, change = run(tmp_path, before.astype(kind), after.astype(kind), pixel_size=10)
    assert changed(change)[32:58, 42:78].all() and result.summary.changed_ha == pytest.approx(12, rel=0.2)


@pytest.mark.parametrize("gap", ["masked integers", "masked floats", "nan"])
def test_gaps_are_not_observed(tmp_path, gap):
    hidden = np.zeros(AFTER.shape, bool)
    hidden[2, 20:45, 30:50] = True
    after = np.ma.array(AFTER.astype(np.uint16 if "integers" in gap else np.float32), mask=hidden)
    given = after.filled(np.nan) if gap == "nan" else after
    _, change = run(tmp_path, BEFORE, given, **PLACED)
    np.testing.assert_array_equal(change == 255, hidden[2])
    np.testing.assert_array_equal(after.data, AFTER)


def test_an_array_beside_a_file_takes_its_place(tmp_path, from_files):
    result, change = run(tmp_path, write(tmp_path / "a.tif", BEFORE), AFTER, bands=BANDS)
    np.testing.assert_array_equal(change, from_files[1])
    assert "before-array.tif" not in result.summary.files and ".landshift" not in result.summary.model_dump_json()


def test_the_result_keeps_its_arrays_when_moved_remapped_and_made_again(tmp_path):
    result, change = run(tmp_path, BEFORE, AFTER, **PLACED)
    assert landshift.open_result(result.folder) == result
    moved = shutil.move(result.folder, tmp_path / "moved")
    landshift.remap(moved, tmp_path / "other", threshold=0.9)
    again = landshift.remap(moved, moved, threshold=result.summary.model.threshold, overwrite=True)
    np.testing.assert_array_equal(read(again.change_path)[0], change)
    landshift.detect(moved / "before-array.tif", moved / "after-array.tif", moved, bands=BANDS, overwrite=True)
    np.testing.assert_array_equal(read(moved / "after-array.tif"), AFTER)
    landshift.detect(write(tmp_path / "a.tif", BEFORE), write(tmp_path / "b.tif", AFTER), moved, overwrite=True)
    assert not list(moved.glob("*array*"))


def test_other_pixels_are_other_inputs(tmp_path):
    other = AFTER.copy()
    other[0, 1, 1] += 1
    first, same, changed_one = (run(tmp_path, BEFORE, a)[0].summary.made_from for a in (AFTER, AFTER.copy(), other))
    assert first == same != changed_one


def test_inspect_and_describe(from_files):
    assert landshift.inspect(BEFORE, AFTER, **PLACED).overlap.grid == from_files[0].summary.grid
    assert landshift.describe(BEFORE, AFTER, **PLACED).caption == from_files[0].summary.caption


def test_many_bands_are_told_from_rows_by_their_names():
    cube = np.random.default_rng(0).random((40, 50, 60))
    (image,) = landshift.inspect(cube, bands=[f"band{n}" for n in range(60)]).images
    assert (image.grid.height, image.grid.width, len(image.bands)) == (40, 50, 60)


@pytest.mark.parametrize(
    ("image", "keywords", "message"),
    [
        (np.ones((40, 50, 60)), {}, "first axis or the last"),
        (np.ones((3, 50, 3)), {"bands": "red,green,blue"}, "first axis or the last"),
        (np.ones((1, 3, 50, 50)), {}, "Give one image"),
        (np.ones((0, 50)), {}, "Give one image"),
        (np.full((50, 50), "a"), {}, "array of numbers"),
        (["a.tif", "b.tif"], {}, "is a list"),
        (np.ma.masked_all((50, 50)), {}, "100% no data"),
        (BEFORE, {"crs": UTM}, "transform too"),
        (BEFORE, {"crs": "EPSG:1", "transform": GRID}, "not known"),
        (BEFORE, {"crs": UTM, "transform": GRID.to_gdal()}, "from_gdal"),
        ("a.tif", {"crs": UTM, "transform": GRID}, "are for arrays"),
    ],
)
def test_refusals_leave_nothing(tmp_path, image, keywords, message):
    with pytest.raises(LandshiftError, match=message):
        landshift.detect(image, image, tmp_path / "deep" / "out", **keywords)
    assert not list(tmp_path.iterdir())
