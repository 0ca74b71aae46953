import pickle

import numpy as np
import pytest

from landshift.datasets.loading import load_split
from landshift.datasets.options import DataOptions
from landshift.datasets.scene import UNLABELLED
from landshift.errors import DatasetError
from tests.datasets.toy import toy_pair, write_dataset, write_example, write_image


@pytest.fixture
def dataset(tmp_path):
    return write_dataset(tmp_path / "toy")


@pytest.mark.parametrize("change_value", [1, 255])
def test_either_coding_gives_the_planted_change(tmp_path, change_value):
    split = load_split(write_dataset(tmp_path, change_value), "train")
    assert (split.classes, split.bands, len(split.scenes)) == (("no change", "change"), ("red", "green", "blue"), 4)
    scene = split.scenes[2]
    for read, written in zip((scene.before, scene.after, scene.changed), toy_pair(2), strict=True):
        np.testing.assert_array_equal(read, written)


def test_bands_are_chosen_by_name(dataset):
    scene = load_split(dataset, "train", bands=["blue", "red"]).scenes[0]
    np.testing.assert_array_equal(scene.before, toy_pair(0)[0][[2, 0]])
    with pytest.raises(DatasetError, match=r"pair0\.png.*no band nir"):
        load_split(dataset, "train", bands=["nir"])


def test_sixteen_bit_bands_become_pictures(tmp_path):
    before, after, changed = toy_pair(0, bands=5)
    write_example(tmp_path / "train", "a", *(x.astype(np.uint16) * 40 for x in (before, after)), changed, ".tif")
    (scene,) = load_split(tmp_path, "train").scenes
    assert (scene.after.shape, scene.after.dtype) == (after.shape, np.uint8)
    assert scene.after[:, changed].min() > 250
    assert np.corrcoef(scene.before.ravel(), before.ravel())[0, 1] > 0.95


def test_a_label_of_another_size_is_refused(dataset):
    write_image(dataset / "train/label/pair0.png", np.full((10, 20), 255, np.uint8))
    with pytest.raises(DatasetError, match="20 × 10 pixels, but its images give 80 × 96"):
        load_split(dataset, "train").scenes[0]


def test_scenes_are_read_only_when_asked_for_and_can_be_sent_to_a_worker(dataset):
    scenes = pickle.loads(pickle.dumps(load_split(dataset, "train").scenes))
    write_image(dataset / "train/B/pair3.png", toy_pair(99)[1])
    np.testing.assert_array_equal(scenes[-1].after, toy_pair(99)[1])
    assert len(scenes[1:3]) == 2


def test_the_short_cut_for_plain_pictures_gives_what_a_pair_gives(dataset):
    quick = load_split(dataset, "train").scenes
    slow = load_split(dataset, "train", DataOptions(bands="red,green,blue")).scenes
    for one, other in zip(quick, slow, strict=True):
        np.testing.assert_array_equal([*one.before, *one.after, one.label], [*other.before, *other.after, other.label])


def test_what_was_not_observed_is_unlabelled(dataset):
    _, after, changed = toy_pair(0)
    after[:, :30] = 0
    write_image(dataset / "train/B/pair0.png", after)
    label = load_split(dataset, "train").scenes[0].label
    assert (label[:30] == UNLABELLED).all()
    np.testing.assert_array_equal(label[30:], changed[30:])


@pytest.mark.parametrize(
    ("own_m", "scale", "served_m"), [(1.0, 2, 0.5), (0.25, 0.5, 0.5), (0.55, 1, 0.55), (None, 1, None)]
)
def test_scenes_are_resampled_to_a_pixel_size_as_detect_would(dataset, own_m, scale, served_m):
    split = load_split(dataset, "train", DataOptions(pixel_size=own_m), pixel_size_m=0.5)
    scene = split.scenes[0]
    assert (split.pixel_size_m, scene.label.shape) == (served_m, (96 * scale, 80 * scale))
    assert ((scene.after[0] > 160) == scene.changed).mean() > 0.98
