import shutil

import cv2
import numpy as np
import pytest
from affine import Affine

from landshift.datasets.fingerprints import FINGERPRINTS_FILE, Fingerprints, read_fingerprints, recognised, tile_marks
from landshift.datasets.marks import grey
from landshift.datasets.options import DataOptions
from landshift.datasets.training_data import load_training
from landshift.errors import DatasetError, ModelError
from landshift.imagery.grid import Window
from tests.datasets.toy import landscape, toy_pair, write_dataset, write_example, write_image
from tests.scenery import GRID, write


def as_jpeg(picture, quality=50):
    encoded = cv2.imencode(".jpg", np.moveaxis(picture[::-1], 0, 2), [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return np.moveaxis(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB), 2, 0)


def known(picture, prints):
    return len(recognised(tile_marks(grey(picture), Window(0, 0, *picture.shape[1:])), prints.training))


@pytest.mark.parametrize("seed", range(3))
def test_fingerprints_survive_jpeg_tiling_and_turning(seed):
    scene = landscape(seed, (512, 768))[0]
    prints, tile = Fingerprints.of_pictures([scene]), scene[:, 256:, 512:]
    assert known(as_jpeg(scene), prints) == 6
    assert known(as_jpeg(scene[:, :, 256:]), prints) == 4
    assert known(as_jpeg(np.rot90(tile, seed + 1, (1, 2))[:, ::-1]), prints) == 1
    assert known(scene, Fingerprints.of_pictures([as_jpeg(tile)])) == 1
    assert known(landscape(seed + 10, (512, 768))[0], prints) == 0


def test_blank_and_merely_similar_tiles_match_nothing():
    blank, slope = np.zeros((3, 256, 256), np.uint8), np.broadcast_to(np.arange(256, dtype=np.uint8), (3, 256, 256))
    half_blank = [landscape(seed, (256, 256))[0] * (np.arange(256) < 170) for seed in (0, 1)]
    same_roofs = [
        np.maximum(landscape(seed, (256, 256))[0], toy_pair(0, (256, 256))[2] * np.uint8(255)) for seed in (2, 3)
    ]
    prints = Fingerprints.of_pictures([blank, slope, half_blank[0], same_roofs[0]])
    assert [known(tile, prints) for tile in (blank, slope, half_blank[1], same_roofs[1])] == [0] * 4


def test_fingerprints_are_merged_saved_and_read(tmp_path):
    assert len(read_fingerprints(tmp_path)) == 0
    pictures = [landscape(seed, (256, 512))[0] for seed in range(2)]
    first, second = (Fingerprints.of_pictures([picture]) for picture in pictures)
    (first | first | Fingerprints(validation=second.training)).save(tmp_path)
    prints, file = read_fingerprints(tmp_path), tmp_path / FINGERPRINTS_FILE
    assert [known(picture, prints) for picture in pictures] == [2, 0]
    assert (len(prints.validation), file.stat().st_size) == (2, 16 + 4 * 16)
    file.write_bytes(file.read_bytes()[:-1])
    with pytest.raises(ModelError, match="damaged"):
        read_fingerprints(tmp_path)


def test_a_training_pair_among_the_validation_pairs_is_refused_in_either_order(tmp_path):
    assert len(load_training(write_dataset(tmp_path)).validation.scenes) == 2
    for source, part in (("A", "B"), ("B", "A"), ("label", "label")):
        shutil.copy(tmp_path / "train" / source / "pair3.png", tmp_path / "val" / part / "copy.png")
    with pytest.raises(DatasetError, match=r"copy\.png shows the same image as .*pair3\.png"):
        load_training(tmp_path)
    assert len(load_training(tmp_path, DataOptions(allow_overlap=True)).validation.scenes) == 3


@pytest.mark.parametrize(("col", "leaks"), [(131, True), (256, False)])
def test_patches_that_overlap_are_refused_without_georeferencing(tmp_path, col, leaks):
    scene = landscape(0, (300, 512))
    write_example(tmp_path / "train", "a", *(plane[..., :256, :256] for plane in scene))
    before, after, changed = (plane[..., 37 : 37 + 256, col : col + 256] for plane in scene)
    write_example(tmp_path / "val", "b", as_jpeg(before, 90), as_jpeg(after, 90), changed)
    if leaks:
        with pytest.raises(DatasetError, match=r"b\.png overlaps .*a\.png"):
            load_training(tmp_path)
    else:
        assert load_training(tmp_path).validation.names == ["b"]


@pytest.mark.parametrize(("col", "leaks"), [(60, True), (80, False)])
def test_other_images_of_the_same_ground_are_refused(tmp_path, col, leaks):
    for seed, (split, shift) in enumerate({"train": 0, "val": col}.items()):
        *dates, changed = toy_pair(seed)
        for part, values in zip("AB", dates, strict=True):
            write(tmp_path / split / part / "a.tif", values, transform=GRID @ Affine.translation(shift, 0))
        write_image(tmp_path / split / "label/a.png", changed.view(np.uint8))
    if leaks:
        with pytest.raises(DatasetError, match="covers ground of"):
            load_training(tmp_path)
    else:
        assert len(load_training(tmp_path).fingerprints) == 4


def test_an_exact_copy_is_refused_however_flat_but_a_blank_pair_is_not(tmp_path):
    changed, blank = toy_pair(0)[2], np.full((3, 96, 80), 90, np.uint8)
    for split in ("train", "val"):
        write_example(write_dataset(tmp_path) / split, "blank", blank, blank, changed * 0)
    assert len(load_training(tmp_path).validation.scenes) == 3
    for split in ("train", "val"):
        write_example(tmp_path / split, "flat", blank, blank + 9, changed * 255)
    with pytest.raises(DatasetError, match=r"flat\.png shows the same image as"):
        load_training(tmp_path)
