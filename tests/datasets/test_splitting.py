import json
from itertools import combinations

import numpy as np
import pytest

from landshift.cli.app import run
from landshift.datasets.fingerprints import Fingerprints
from landshift.datasets.layout import find_dataset
from landshift.datasets.leaks import seen_among
from landshift.datasets.loading import load_split
from landshift.datasets.resplit import split_dataset
from landshift.datasets.traces import read_traces
from landshift.datasets.training_data import load_training
from landshift.errors import DatasetError
from tests.datasets.toy import landscape, toy_pair, write_dataset, write_example


def members(dataset):
    return {split.name: [example.name for example in split.examples] for split in find_dataset(dataset).splits()}


def test_scenes_are_dealt_out_once_each_and_the_result_is_a_data_set(tmp_path, capsys):
    source, out = write_dataset(tmp_path / "toy"), tmp_path / "new"
    command = ["split", str(source), "-o", str(out), "--val", "0.25", "--test", "0.25", "--json"]
    assert run(command) == 0
    printed, dealt = json.loads(capsys.readouterr().out), members(out)
    assert {name: len(names) for name, names in dealt.items()} == {"train": 4, "val": 2, "test": 2}
    assert dealt == {name: split["names"] for name, split in printed["splits"].items()}
    scenes = [scene.before.tobytes() for name in dealt for scene in load_split(out, name).scenes]
    assert sorted(scenes) == sorted(toy_pair(seed)[0].tobytes() for seed in (0, 1, 2, 3, 10, 11, 20, 21))
    assert run(command) == 2
    assert run([*command, "--overwrite"]) == 0 and members(out) == dealt


@pytest.mark.parametrize("seed", range(3))
def test_tiles_of_one_scene_and_copies_stay_together(tmp_path, seed):
    for scene, tile in np.ndindex(5, 2):
        write_example(tmp_path / "in", f"scene{scene}_0_{tile}", *toy_pair(10 * scene + tile))
    write_example(tmp_path / "in", "copy", *toy_pair(0))
    split_dataset(tmp_path / "in", tmp_path / "out", by="scene", seed=seed)
    scenes = [{name.replace("copy", "scene0")[:6] for name in names} for names in members(tmp_path / "out").values()]
    assert len(scenes) == 3 and sum(map(len, scenes)) == 5


@pytest.mark.parametrize(("block_px", "gap_px"), [(None, 32), (None, 7), (64, 20)])
def test_blocks_lie_a_gap_apart_and_each_split_has_change(tmp_path, block_px, gap_px):
    before, _, changed = pair = landscape(0, (300, 520))
    write_example(tmp_path / "in", "a", *pair)
    split_dataset(tmp_path / "in", tmp_path / "out", block_px=block_px, gap_px=gap_px)
    splits = find_dataset(tmp_path / "out").splits()
    windows = [example.window for split in splits for example in split.examples]
    assert all((one.grown(gap_px) & other).empty for one, other in combinations(windows, 2))
    for split in splits:
        loaded = load_split(tmp_path / "out", split.name)
        at = np.s_[..., *(slice(*span) for span in split.examples[0].window.ranges)]
        np.testing.assert_equal((loaded.scenes[0].before, loaded.scenes[0].changed), (before[at], changed[at]))
        assert loaded.survey.shares["change"] > 0.02
    seen = load_training(tmp_path / "out").fingerprints.training
    assert not seen_among(read_traces(splits[2]), seen)
    assert seen_among(read_traces(find_dataset(tmp_path / "in").split()), seen)


def test_training_holds_out_a_strip_of_each_of_a_few_large_scenes(tmp_path):
    for seed in range(2):
        write_example(tmp_path, f"city{seed}", *landscape(seed, (200, 400)))
    data = load_training(tmp_path)
    sizes = [
        sum(scene.label.size for scene in split.scenes) / (2 * 200 * 400) for split in (data.training, data.validation)
    ]
    assert len(data.validation.scenes) == 2 and sizes == pytest.approx([0.75, 0.15], abs=0.07)


def test_training_holds_out_whole_tiles_with_change_and_remembers_them_apart(tmp_path):
    for seed in range(8):
        before, after, changed = toy_pair(seed)
        write_example(tmp_path, f"tile{seed}", before, after, changed * (seed < 2))
    data = load_training(tmp_path)
    (held,) = data.validation.scenes
    assert held.changed.any() and len(data.training.scenes) == 7
    expected = Fingerprints.of_pictures([held.before, held.after]).training
    np.testing.assert_array_equal(data.fingerprints.validation, expected)


def test_overlapping_patches_of_one_image_cannot_be_split(tmp_path):
    scene = landscape(0, (200, 400))
    for number, col in enumerate(range(0, 200, 45)):
        write_example(tmp_path, f"patch{number}", *(plane[..., col : col + 200] for plane in scene))
    with pytest.raises(DatasetError, match="pairs that overlap count as one"):
        load_training(tmp_path)


@pytest.mark.parametrize("flags", [["--val", "0.9"], ["--gap", "-1"], ["--by", "block", "--gap", "500"]])
def test_bad_settings_write_nothing(tmp_path, flags):
    assert run(["split", str(write_dataset(tmp_path / "toy")), "-o", str(tmp_path / "out"), *flags]) == 2
    assert not (tmp_path / "out").exists()


def test_the_users_own_description_is_never_replaced(tmp_path):
    (write_dataset(tmp_path) / "dataset.toml").write_text("pixel_size = 2")
    assert run(["split", str(tmp_path), "-o", str(tmp_path), "--overwrite"]) == 2
    assert (tmp_path / "dataset.toml").read_text() == "pixel_size = 2"


def test_a_held_out_strip_without_change_is_warned_of(tmp_path, caplog):
    before, after, changed = landscape(0, (200, 200))
    changed[:], changed[95:105, 95:105] = False, True
    write_example(tmp_path, "one", before, after, changed)
    load_training(tmp_path)
    assert "has no change" in caplog.text
