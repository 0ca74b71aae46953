import json

import cv2
import numpy as np
import pytest

from landshift.cli.app import run
from landshift.datasets.fingerprints import read_fingerprints
from landshift.datasets.leaks import seen_among
from landshift.datasets.loading import load_split
from landshift.datasets.options import AS_FOUND
from landshift.datasets.synthetic.canvas import Plate
from landshift.datasets.synthetic.clearing import Forest
from landshift.datasets.synthetic.reading import load_synthetic
from landshift.datasets.synthetic.roofs import Roof
from landshift.datasets.synthetic.town import Town
from landshift.datasets.synthetic.view import Building, View
from landshift.datasets.traces import read_traces
from landshift.datasets.training_data import load_training
from landshift.errors import DatasetError
from landshift.progress import silent
from tests.datasets.toy import toy_pair, write_dataset, write_image


def woods(seed):
    """Forest is green, and the rest red."""
    noise = np.random.default_rng(seed).standard_normal((5, 5))
    forest = cv2.resize(noise, (128, 128), interpolation=cv2.INTER_CUBIC) > -0.3
    return np.where(forest[..., None], np.uint8([30, 90, 30]), np.uint8([190, 90, 30])), forest


@pytest.fixture
def source(tmp_path):
    for seed in range(6):
        _, image, marked = toy_pair(seed, (128, 128))
        write_image(tmp_path / f"source/images/{seed}.png", image)
        write_image(tmp_path / f"source/masks/{seed}.png", marked.astype(np.uint8))
    return tmp_path / "source"


def test_forest_labels_say_what_the_pictures_show():
    forest = Forest([Plate(image, mask.astype(np.int32)) for image, mask in map(woods, range(3))])
    agreeing, found = [], set()
    for seed in range(30):
        before, after, label = forest.compose(96, np.random.default_rng(seed))
        was, now = (date[..., 0] < 110 / 255 for date in (before, after))
        agreeing.append((label == (was & ~now) + 2 * (now & ~was)).mean())
        found |= set(np.unique(label))
    assert found == {0, 1, 2}
    assert np.mean(agreeing) > 0.98


def test_what_is_built_stands_in_the_later_date_and_what_is_demolished_in_the_earlier(monkeypatch):
    red = Roof(np.broadcast_to(np.float32([1, 0, 0]), (14, 14, 3)).copy(), np.ones((14, 14), bool))
    monkeypatch.setattr("landshift.datasets.synthetic.town.drawn_roof", lambda *_: red)
    town = Town([Plate(np.full((200, 200, 3), 90, np.uint8), np.zeros((200, 200), np.int32))], "small")
    pairs = [town.compose(128, np.random.default_rng(seed)) for seed in range(30)]
    before, after, label = map(np.stack, zip(*pairs, strict=True))
    was, now = (date[..., 0] - date[..., 1] > 0.4 for date in (before, after))
    for value, (earlier, later) in {1: (0, 1), 2: (1, 0), 3: (1, 1)}.items():
        assert was[label == value].mean() == pytest.approx(earlier, abs=0.3)
        assert now[label == value].mean() == pytest.approx(later, abs=0.3)
    assert (was != now)[label == 0].mean() < 0.02


def test_a_roof_leans_and_casts_its_shadow_by_its_height():
    building = Building(Roof(np.ones((10, 10, 3), np.float32), np.ones((10, 10), bool)), 20, 20, 10, wall=0.8)
    view = View(lean=np.array([0.5, 0]), sun=np.array([0, -1.2]), darkness=0.5)
    picture, (cover,) = view.show(np.full((60, 60, 3), 0.4, np.float32), [building])
    assert cv2.boundingRect(cover.view(np.uint8)) == (20, 20, 15, 10)
    roof, wall, shadow, ground = picture[[25, 25, 12, 40], [32, 22, 25, 25], 0]
    assert (roof, wall, shadow, ground) == pytest.approx((1, 0.8, 0.2, 0.4), abs=0.01)


def test_the_seed_decides_a_data_set_that_train_can_read(source, tmp_path, capsys):
    def made(name, *options):
        command = ["synth", str(source), "-o", str(tmp_path / name), "--count", "6", "--size", "64", "--json"]
        assert run([*command, "--hold-out", "0.34", *options]) == 0
        assert json.loads(capsys.readouterr().out)["pairs"] == {"train": 4, "val": 2}
        return [file.read_bytes() for file in sorted((tmp_path / name).rglob("*.png"))]

    assert made("first", "--workers", "1") == made("again", "--workers", "2") != made("other", "--seed", "1")
    split = load_split(tmp_path / "first", "train")
    assert split.classes == ("no change", "built", "demolished", "changed")
    assert [scene.before.shape for scene in split.scenes] == [(3, 64, 64)] * 4


def test_pairs_composed_from_validation_images_are_refused(tmp_path, capsys):
    dataset = write_dataset(tmp_path / "toy")
    compose = ["synth", str(dataset / "val/B"), "--masks", str(dataset / "val/label"), "--count", "4", "--size", "64"]
    assert run([*compose, "-o", str(tmp_path / "leaky")]) == 0
    assert run(["train", str(dataset), "--synthetic", str(tmp_path / "leaky"), "-o", str(tmp_path / "model")]) == 2
    assert "which is for validation" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "cause"), [(["--count", "0"], "--count"), (["--size", "9"], "--size"), ([], "no mask of the same name")]
)
def test_bad_input_exits_2_and_writes_nothing(source, tmp_path, capsys, options, cause):
    (source / "masks/3.png").unlink()
    assert run(["synth", str(source), "-o", str(tmp_path / "out"), *options]) == 2
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_any_folder_that_is_mixed_in_is_checked_against_validation_and_remembered(tmp_path):
    real = load_training(write_dataset(tmp_path / "toy"))
    with pytest.raises(DatasetError, match="share ground"):
        load_synthetic(tmp_path / "toy/val", real, AS_FOUND, silent)
    mixed = load_synthetic(tmp_path / "toy/test", real, AS_FOUND, silent)
    assert len(seen_among(read_traces(mixed.split.files), mixed.fingerprints.training)) == 2


def test_splitting_composed_pairs_keeps_the_fingerprints_of_their_sources(source, tmp_path):
    assert run(["synth", str(source), "-o", str(tmp_path / "pairs"), "--count", "6", "--size", "64"]) == 0
    assert run(["split", str(tmp_path / "pairs"), "-o", str(tmp_path / "split"), "--by", "block", "--test", "0"]) == 0
    assert len(read_fingerprints(tmp_path / "split")) == 6


def test_masks_that_mark_everything_are_refused(source, tmp_path, capsys):
    for seed in range(6):
        write_image(source / f"masks/{seed}.png", toy_pair(seed, (128, 128))[2] + np.uint8(1))
    assert run(["synth", str(source), "-o", str(tmp_path / "out")]) == 2
    assert "Everything is marked" in capsys.readouterr().err


def test_labels_of_change_are_not_taken_for_forest(tmp_path, capsys):
    (write_dataset(tmp_path / "toy") / "dataset.toml").write_text("pixel_size = 10")
    assert run(["synth", str(tmp_path / "toy"), "-o", str(tmp_path / "out")]) == 2
    assert "not where forest stands" in capsys.readouterr().err
