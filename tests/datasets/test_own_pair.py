import json
import os

import numpy as np
import pytest
from affine import Affine

import landshift
from landshift.datasets.loading import load_split
from landshift.datasets.options import DataOptions
from landshift.datasets.scene import UNLABELLED
from landshift.errors import DatasetError
from landshift.imagery.raster import open_raster
from landshift.results.vectors import append_polygons
from tests.datasets.toy import toy_pair
from tests.scenery import CLEARING, GRID, box, cleared_pair, in_degrees, mask_of, read, write, write_geojson

SHAPE = (120, 100)
FIRST, SECOND = ((10, 30), (20, 60)), ((70, 90), (40, 50))


def write_dates(folder, shape=SHAPE, names=("before", "after")):
    dates = toy_pair(0, shape)[:2]
    for name, values in zip(names, dates, strict=True):
        write(folder / f"{name}.tif", values)
    return dates


def write_classed(path, field, classed):
    features = [
        {"type": "Feature", "properties": {field: name}, "geometry": in_degrees(box(*where)).__geo_interface__}
        for where, name in classed.items()
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))


def painted(background, values, shape=SHAPE):
    label = np.full(shape, background)
    for (rows, cols), value in values.items():
        label[slice(*rows), slice(*cols)] = value
    return label


def test_polygons_in_degrees_label_a_pair_that_is_ordered_by_its_dates(tmp_path):
    before, _ = write_dates(tmp_path, names=("z_20200101", "a_20210101"))
    write_geojson(tmp_path / "new houses.geojson", {"one": box(*FIRST), "two": box(*SECOND)})
    split = load_split(tmp_path)
    assert (split.classes, round(split.pixel_size_m)) == (("no change", "change"), 10)
    np.testing.assert_equal(
        (split.scenes[0].before, split.scenes[0].label), (before, painted(0, {FIRST: 1, SECOND: 1}))
    )


@pytest.mark.parametrize(("field", "options"), [("Class", {}), ("cause", {"class_field": "CAUSE"})])
def test_an_attribute_names_the_classes(tmp_path, field, options):
    write_dates(tmp_path)
    write_classed(tmp_path / "label.geojson", field, {FIRST: "mine", SECOND: "fire"})
    split = load_split(tmp_path, None, DataOptions(**options))
    assert split.classes == ("no change", "fire", "mine")
    np.testing.assert_array_equal(split.scenes[0].label, painted(0, {FIRST: 2, SECOND: 1}))


@pytest.mark.parametrize("names", [("burnt", "No change"), (1, 0), (True, False)])
def test_where_no_change_is_drawn_too_the_rest_is_unlabelled(tmp_path, names):
    write_dates(tmp_path)
    write_classed(tmp_path / "label.geojson", "class", dict(zip((FIRST, SECOND), names, strict=True)))
    np.testing.assert_array_equal(load_split(tmp_path).scenes[0].label, painted(UNLABELLED, {FIRST: 1, SECOND: 0}))


def test_an_area_says_what_was_labelled(tmp_path):
    write_dates(tmp_path)
    write_geojson(tmp_path / "label.geojson", {"one": box(*FIRST)})
    write_geojson(tmp_path / "aoi.geojson", {"north": box((0, 50), (0, 100))})
    expected = painted(UNLABELLED, {((0, 50), (0, 100)): 0, FIRST: 1})
    np.testing.assert_array_equal(load_split(tmp_path).scenes[0].label, expected)


@pytest.mark.parametrize("fineness", [1, 2])
def test_a_raster_may_cover_a_part_on_another_grid(tmp_path, fineness):
    write_dates(tmp_path)
    part = painted(0, {FIRST: 1})[5:55, 10:70].astype(np.uint8).repeat(fineness, 0).repeat(fineness, 1)
    write(tmp_path / "label.tif", part, transform=GRID @ Affine.translation(10, 5) @ Affine.scale(1 / fineness))
    expected = painted(UNLABELLED, {((5, 55), (10, 70)): 0, FIRST: 1})
    np.testing.assert_array_equal(load_split(tmp_path).scenes[0].label, expected)


def test_a_large_scene_is_served_around_its_labels(tmp_path):
    _, after = write_dates(tmp_path, (300, 4200))
    write_geojson(tmp_path / "label.geojson", {"one": box((100, 120), (3500, 3540))})
    split = load_split(tmp_path)
    (scene,), (name,) = split.scenes, split.names
    ((piece,),) = split.survey.pieces
    assert (scene.changed.sum(), scene.labelled.sum(), name) == (20 * 40, 300 * (40 + 2 * 256), tmp_path.name)
    assert scene.changed[100, 3500 - piece.col] and "--labelled-area" in split.describe()
    np.testing.assert_array_equal(scene.after, after[:, :, piece.col : piece.col + piece.width])
    everywhere = load_split(tmp_path, None, DataOptions(labelled_area="all"))
    assert sum(scene.labelled.sum() for scene in everywhere.scenes) == 300 * 4200


def test_labels_of_another_place_are_refused(tmp_path):
    write_dates(tmp_path)
    write_geojson(tmp_path / "label.geojson", {"far": box((5000, 5010), (0, 10))})
    with pytest.raises(DatasetError, match="does not overlap"):
        load_split(tmp_path)


def test_a_result_is_a_model_labelled_data_set_and_its_corrections_count(tmp_path):
    result = landshift.detect(*cleared_pair(tmp_path), tmp_path / "result", model="spectral")
    mapped = read(result.change_path)[0] > 0
    for folder in (tmp_path, result.folder):
        split = load_split(folder)
        scene = split.scenes[0]
        assert split.model_labelled and "model-labelled" in split.describe()
        assert split.classes[scene.label[CLEARING][20, 20]] == "vegetation loss"
        np.testing.assert_array_equal(scene.changed, mapped)

    with open_raster(result.change_path) as raster:
        drawn = np.array([box((200, 220), (10, 40), Affine.identity())])
        append_polygons(result.regions_path, drawn, {}, raster.grid)
    later = result.regions_path.stat().st_mtime + 600
    os.utime(result.regions_path, (later, later))
    corrected = load_split(tmp_path).scenes[0]
    np.testing.assert_array_equal(corrected.changed, mapped | mask_of(np.s_[200:220, 10:40]))


def test_places_side_by_side_are_one_data_set_and_each_needs_its_label(tmp_path):
    for place in ("east", "west"):
        write_dates(tmp_path / place)
        write_geojson(tmp_path / place / "label.geojson", {"one": box(*FIRST)})
    assert load_split(tmp_path).names == ["east", "west"]
    (tmp_path / "west/label.geojson").unlink()
    with pytest.raises(DatasetError, match="west lacks an image or its label"):
        load_split(tmp_path)


@pytest.mark.parametrize(("typed", "name"), [(("Mine", "mine"), "mine"), (("Yes", "yes"), "change")])
def test_the_letter_case_of_a_class_does_not_count(tmp_path, typed, name):
    write_dates(tmp_path)
    write_classed(tmp_path / "label.geojson", "class", dict(zip((FIRST, SECOND), typed, strict=True)))
    split = load_split(tmp_path)
    assert split.classes == ("no change", name)
    np.testing.assert_array_equal(split.scenes[0].label, painted(0, {FIRST: 1, SECOND: 1}))


def test_a_file_without_polygons_says_that_nothing_changed(tmp_path):
    for place, classed in {"busy": {FIRST: "mine"}, "quiet": {}}.items():
        write_dates(tmp_path / place)
        write_classed(tmp_path / place / "label.geojson", "class", classed)
    np.testing.assert_equal([s.label for s in load_split(tmp_path).scenes], [painted(0, {FIRST: 1}), painted(0, {})])
    with pytest.raises(DatasetError, match="is empty"):
        load_split(tmp_path / "quiet")


def test_places_of_another_pixel_size_are_resampled_to_that_of_the_first(tmp_path):
    for place, scale in {"fine": 1, "rough": 2}.items():
        for name, values in zip(("before", "after", "label"), toy_pair(0, (64, 64)), strict=True):
            write(tmp_path / place / f"{name}.tif", values.astype(np.uint8), transform=GRID @ Affine.scale(scale))
    assert [scene.label.shape for scene in load_split(tmp_path).scenes] == [(64, 64), (128, 128)]
