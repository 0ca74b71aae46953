import cv2
import numpy as np
import pytest
import rasterio

from landshift.datasets.loading import load_split
from landshift.datasets.options import DataOptions
from landshift.errors import DatasetError, LandshiftError
from tests.datasets.toy import toy_pair, write_dataset, write_image
from tests.scenery import write

BEFORE, AFTER, CHANGED = toy_pair(0)
THREE = CHANGED * np.where(np.arange(80) < 40, 1, 2)
BLACK, WHITE, RED, BLUE = (0, 0, 0), (255, 255, 255), (255, 0, 0), (0, 0, 128)


@pytest.fixture
def root(tmp_path):
    write_image(tmp_path / "A/a.png", BEFORE)
    write_image(tmp_path / "B/a.png", AFTER)
    (tmp_path / "label").mkdir()
    return tmp_path


def loaded(root, stored, classes, dtype="uint8", nodata=None, **options):
    values = np.array(stored, dtype)[classes.astype(int)]
    write(root / "label/a.tif", np.moveaxis(np.atleast_3d(values), 2, 0), crs=None, transform=None, nodata=nodata)
    return load_split(root, None, DataOptions(**options))


@pytest.mark.parametrize(
    ("stored", "dtype", "nodata"),
    [
        ((0, 1), "uint8", None),
        ((0, 255), "uint8", 255),
        ((0, 255), "uint8", 0),
        ((1, 2), "uint8", None),
        ((9, 240), "uint8", None),
        ((0, 65535), "uint16", None),
        ((0, 1), "float32", None),
        ((-999, 1), "float32", -999),
        ((np.nan, 1), "float64", None),
        ((BLACK, RED), "uint8", None),
        ((BLACK, BLUE), "uint8", None),
        ((WHITE, RED), "uint8", None),
        (((68, 1, 84), (253, 231, 37)), "uint8", None),
        ((RED, BLUE), "uint8", None),
        (((*BLACK, 255), (*WHITE, 255)), "uint8", None),
    ],
)
def test_two_values_are_no_change_and_change(root, stored, dtype, nodata):
    split = loaded(root, stored, CHANGED, dtype, nodata)
    np.testing.assert_array_equal(split.scenes[0].label, CHANGED)
    assert split.survey.shares["change"] == pytest.approx(CHANGED.mean())


@pytest.mark.parametrize("colour", [WHITE, RED])
def test_jpeg_labels_are_cut_at_half(root, colour):
    cv2.imwrite(str(root / "label/a.jpg"), CHANGED[..., None] * np.uint8(colour[::-1]), [cv2.IMWRITE_JPEG_QUALITY, 70])
    assert (load_split(root).scenes[0].label == CHANGED).mean() > 0.99


def test_a_palette_is_applied_whatever_its_order(root):
    with rasterio.open(root / "label/a.png", "w", "PNG", 80, 96, 1, dtype="uint8") as file:
        file.write(np.where(CHANGED, 0, 1).astype(np.uint8), 1)
        file.write_colormap(1, {0: WHITE, 1: BLACK})
    np.testing.assert_array_equal(load_split(root).scenes[0].label, CHANGED)


@pytest.mark.parametrize("stored", [(0, 1, 2), (0, 128, 255), (BLACK, BLUE, RED), (WHITE, BLUE, RED)])
def test_several_values_are_classes_that_can_be_merged(root, stored):
    np.testing.assert_array_equal(loaded(root, stored, THREE).scenes[0].label, THREE)
    np.testing.assert_array_equal(loaded(root, stored, THREE, binary=True).scenes[0].label, CHANGED)


@pytest.mark.parametrize(("stored", "dtype", "nodata"), [((0, 1, 255), "uint8", None), ((0, 1, -1), "int16", -1)])
def test_a_third_value_may_mean_unlabelled(root, stored, dtype, nodata):
    np.testing.assert_array_equal(
        loaded(root, stored, THREE, dtype, nodata).scenes[0].label, np.array([0, 1, 255])[THREE]
    )


def test_a_stated_coding_wins_and_is_printed(root):
    split = loaded(root, (7, 0, 3), THREE, coding="7=No change, 0=burnt, 3=unlabelled")
    np.testing.assert_array_equal(split.scenes[0].label, np.array([0, 1, 255])[THREE])
    assert "0 burnt, 3 unlabelled, 7 no change" in split.describe()
    with pytest.raises(DatasetError, match=r"a\.tif has the value 3,"):
        loaded(root, (7, 0, 3), THREE, coding="7=no change,0=burnt")


def test_the_data_sets_own_file_names_classes_that_a_split_lacks(root):
    (root / "dataset.toml").write_text('classes = ["no change", "built", "demolished", "changed"]\npixel_size = 0.5')
    split = loaded(root, (0, 2, 255), THREE)
    assert (split.classes[2], len(split.classes), split.pixel_size_m) == ("demolished", 4, 0.5)
    np.testing.assert_array_equal(split.scenes[0].label, np.array([0, 2, 255])[THREE])


def test_the_coding_is_that_of_the_data_set_not_of_one_split(tmp_path):
    write_dataset(tmp_path, change_value=2)
    write_image(tmp_path / "train/label/pair0.png", THREE.astype(np.uint8))
    split = load_split(tmp_path, "test")
    assert (len(split.classes), split.scenes[0].label.max()) == (3, 2)


def test_empty_labels_are_refused(tmp_path):
    with pytest.raises(DatasetError, match=r"Every label .* is empty"):
        load_split(write_dataset(tmp_path, change_value=0), "train")


def test_mixed_codings_are_refused(tmp_path):
    write_image(write_dataset(tmp_path) / "train/label/pair3.png", CHANGED.astype(np.uint8))
    with pytest.raises(DatasetError, match=r"pair3\.png marks change with 1"):
        load_split(tmp_path, "train")


def test_an_image_in_place_of_a_label_is_refused(root):
    write_image(root / "label/a.png", AFTER)
    with pytest.raises(DatasetError, match="no coding that landshift knows"):
        load_split(root)


def test_ones_and_twos_may_have_unlabelled_pixels(root):
    np.testing.assert_array_equal(loaded(root, (1, 2, 255), THREE).scenes[0].label, np.choose(THREE, (0, 1, 255)))


@pytest.mark.parametrize(
    ("stored", "coding"),
    [
        ((1, 2, 3), "1=no change,*=change"),
        ((255, 1, 1), "255=no change,1=change"),
        ((1, 2, 0), "1=no change,*=change,0=change"),
    ],
)
def test_labels_that_would_be_nearly_all_change_need_their_coding_stated(root, stored, coding):
    with pytest.raises(DatasetError, match="not clear which value means no change"):
        loaded(root, stored, THREE)
    np.testing.assert_array_equal(loaded(root, stored, THREE, coding=coding).scenes[0].label, CHANGED)


@pytest.mark.parametrize(("nodata", "dtype", "word"), [(0, "uint8", "0"), (-999, "int16", "nodata")])
def test_one_and_two_over_no_data_must_be_explained(root, nodata, dtype, word):
    with pytest.raises(DatasetError, match=f"two ways. Add --coding '{word}=unlabelled"):
        loaded(root, (nodata, 1, 2), THREE, dtype, nodata)
    split = loaded(root, (nodata, 1, 2), THREE, dtype, nodata, coding=f"{word}=unlabelled,1=no change,2=change")
    np.testing.assert_array_equal(split.scenes[0].label, np.choose(THREE, (255, 0, 1)))


def test_something_must_mean_no_change(root):
    with pytest.raises(DatasetError, match="every value a change"):
        loaded(root, (0, 1), CHANGED, coding="0=forest,1=cleared")
    (root / "dataset.toml").write_text('classes = ["road", "building"]')
    with pytest.raises(LandshiftError, match='must be "no change", not "road"'):
        loaded(root, (0, 1, 2), THREE)
