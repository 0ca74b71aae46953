import shutil

import numpy as np
import pytest

from landshift.datasets.loading import load_split, refuse_shared_scenes
from landshift.errors import DatasetError
from tests.datasets.toy import toy_pair, write_dataset, write_example, write_image


@pytest.fixture
def dataset(tmp_path):
    return write_dataset(tmp_path / "toy")


@pytest.mark.parametrize("change_value", [1, 255])
def test_either_coding_gives_the_planted_change(tmp_path, change_value):
    split = load_split(write_dataset(tmp_path, change_value), "train")
    assert (split.change_value, split.bands, len(split.scenes)) == (change_value, ("red", "green", "blue"), 4)
    scene = split.scenes[2]
    for read, written in zip((scene.before, scene.after, scene.changed), toy_pair(2), strict=True):
        np.testing.assert_array_equal(read, written)


def test_a_colour_label_with_transparency_and_greys_is_cut_at_half(dataset):
    changed = toy_pair(0)[2]
    grey = np.where(changed, 240, 9).astype(np.uint8)
    write_image(dataset / "train/label/pair0.png", np.stack([grey, grey, grey, np.full_like(grey, 255)]))
    np.testing.assert_array_equal(load_split(dataset, "train").scenes[0].changed, changed)


def test_sidecars_and_hidden_files_are_not_examples(dataset):
    for name in ("notes.txt", "._pair9.png"):
        (dataset / "train/A" / name).write_text("x")
    assert len(load_split(dataset, "train").scenes) == 4


def test_bands_are_chosen_by_name(dataset):
    scene = load_split(dataset, "train", ["blue", "red"]).scenes[0]
    np.testing.assert_array_equal(scene.before, toy_pair(0)[0][[2, 0]])
    with pytest.raises(DatasetError, match=r"pair0\.png.*no band nir"):
        load_split(dataset, "train", ["nir"])


def test_sixteen_bit_bands_become_pictures(tmp_path):
    before, after, changed = toy_pair(0, bands=5)
    write_example(tmp_path / "train", "a", *(x.astype(np.uint16) * 40 for x in (before, after)), changed, ".tif")
    (scene,) = load_split(tmp_path, "train").scenes
    assert (scene.after.shape, scene.after.dtype) == (after.shape, np.uint8)
    assert scene.after[:, changed].min() > 250
    assert np.corrcoef(scene.before.ravel(), before.ravel())[0, 1] > 0.95


@pytest.mark.parametrize(("part", "named"), [("A", "B"), ("B", "A"), ("label", "A")])
def test_an_unpaired_file_is_named(dataset, part, named):
    (dataset / "train" / part / "pair1.png").unlink()
    with pytest.raises(DatasetError, match=rf"{named}.pair1\.png has no file of the same name in .*{part}\."):
        load_split(dataset, "train")


def test_two_files_of_one_name_are_refused(dataset):
    write_image(dataset / "train/A/pair1.tif", toy_pair(1)[0])
    with pytest.raises(DatasetError, match="same name"):
        load_split(dataset, "train")


def test_a_missing_split_lists_those_present(dataset):
    with pytest.raises(DatasetError, match="it has test, train, val"):
        load_split(dataset, "validation")


def test_empty_labels_are_refused(tmp_path):
    with pytest.raises(DatasetError, match=r"Every label .* is empty"):
        load_split(write_dataset(tmp_path, change_value=0), "train")


def test_mixed_codings_are_refused(dataset):
    write_image(dataset / "train/label/pair3.png", toy_pair(3)[2].astype(np.uint8))
    with pytest.raises(DatasetError, match=r"pair3\.png marks change with 1"):
        load_split(dataset, "train")


@pytest.mark.parametrize("values", [(1, 2), (0, 1, 255)])
def test_an_unknown_coding_is_shown(tmp_path, values):
    before, after, changed = toy_pair(0)
    write_example(tmp_path / "train", "a", before, after, np.resize(values, changed.shape))
    with pytest.raises(DatasetError, match=f"values {', '.join(map(str, values))},"):
        load_split(tmp_path, "train")


def test_a_label_of_another_size_is_refused(dataset):
    write_image(dataset / "train/label/pair0.png", np.full((10, 20), 255, np.uint8))
    with pytest.raises(DatasetError, match="20 × 10 pixels, but its images give 80 × 96"):
        load_split(dataset, "train")


def test_a_training_pair_among_the_validation_pairs_is_refused(dataset):
    refuse_shared_scenes(load_split(dataset, "train"), load_split(dataset, "val"))
    for part in ("A", "B", "label"):
        shutil.copy(dataset / "train" / part / "pair3.png", dataset / "val" / part / "copy.png")
    with pytest.raises(DatasetError, match=r"copy\.png.*pair3\.png"):
        refuse_shared_scenes(load_split(dataset, "train"), load_split(dataset, "val"))
