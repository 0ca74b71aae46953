import csv
import json
import os
from itertools import product
from pathlib import Path
from statistics import fmean, stdev

import numpy as np
import pytest

from landshift.cli.app import run
from landshift.datasets.text_files import read_toml
from landshift.experiments.compare.study import read_study
from tests.datasets.toy import toy_pair, write_dataset, write_example, write_image

STUDIES = sorted((Path(__file__).parents[2] / "recipes/compare").glob("*.toml"))
STUDY = """
seeds = [0, 1]
steps = 12
[train]
network.settings = { blocks = [1], widths = [16], depths = [1] }
schedule = { batch = 4, crop_px = 32, validations = 1, learning_rate = 0.02 }
augmentation.plain = true
[[rows]]
name = "first"
[[rows]]
name = "then"
init = "first"
grid.data.fraction = [0, 0.5]
"""


def compared(capsys, *arguments, status=0):
    assert run(["compare", *map(str, arguments), "--json"]) == status
    return {row["name"]: row for row in json.loads(capsys.readouterr().out)["rows"]}


def test_masks_stand_beside_models_and_their_names_stay_text(tmp_path, capsys):
    dataset, masks, out = write_dataset(tmp_path / "toy"), tmp_path / "=<b>$a_$|", tmp_path / "out"
    truths = [toy_pair(20 + index)[2] for index in range(2)]
    for index, truth in enumerate(truths):
        write_image(masks / f"pair{index}.png", (truth * (index == 0)).astype(np.uint8))
    rows = compared(capsys, dataset, "--model", "spectral", "--predictions", masks, "-o", out)
    assert rows[masks.name]["recall"] == pytest.approx(truths[0].sum() / np.sum(truths))
    assert run(["evaluate", str(dataset), "--model", "spectral", "--json"]) == 0
    assert rows["spectral"]["f1"] == json.loads(capsys.readouterr().out)["f1"]
    assert "<b>" not in (out / "comparison.html").read_text()
    assert "Protocol: detect" in (out / "comparison.md").read_text()
    assert [row["name"] for row in csv.DictReader((out / "comparison.csv").open())] == ["spectral", f"'{masks.name}"]

    write_image(masks / "pair1.png", truths[1].astype(np.uint8))
    assert compared(capsys, dataset, "--predictions", masks, "-o", out)[masks.name]["f1"] == 1


def test_a_study_trains_each_run_once_and_gives_the_spread_over_seeds(tmp_path, capsys, monkeypatch):
    (tmp_path / "study.toml").write_text(STUDY)
    command = [write_dataset(tmp_path / "toy"), "--recipe", tmp_path / "study.toml", "-o", tmp_path / "out"]
    rows = compared(capsys, *command)
    scores = [one["f1"] for one in rows["first"]["by_run"]]
    assert (rows["first"]["f1"], rows["first"]["f1_std"]) == (fmean(scores), stdev(scores))
    assert rows["then, 0% of labels"]["models"] == rows["first"]["models"]
    assert [row["initialisation"] for row in rows.values()] == ["random", "first", "first"]
    # Both dates through a 7 × 7 stem and one block; then the decoder's three convolutions.
    by_hand = 2 * (128**2 * 64 * 3 * 49 + 2 * 64**2 * 64 * 64 * 9) + 64**2 * 16 * (128 + 2 * 16 * 9)
    assert rows["first"]["multiply_adds"] == by_hand
    assert len(list((tmp_path / "out/runs").glob("*/model.json"))) == 4
    assert (tmp_path / "out/figures/labels.png").exists()

    monkeypatch.setattr("landshift.training.train.train", None)
    monkeypatch.setattr("landshift.evaluation.evaluate.Bench.score", None)
    assert compared(capsys, *command) == rows


def test_a_row_that_fails_costs_no_other(tmp_path, capsys):
    rows = compared(capsys, write_dataset(tmp_path / "toy"), "--model", "spectral", "--model", "dnbr", status=2)
    assert rows["spectral"]["runs"] == 1
    assert "swir2" in rows["dnbr"]["faults"][0]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "nothing to compare"),
        (["--model", "nothing"], "no model 'nothing'"),
        (["--grid", "schedule.rounds=1,2"], "schedule.rounds"),
        (["--arch", "compact", "--seeds", "0"], "seeds"),
        (["--recipe", next(file for file in STUDIES if file.stem == "transfer")], "--with source=PATH"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(tmp_path, capsys, options, cause):
    assert run(["compare", str(write_dataset(tmp_path / "toy")), "-o", str(tmp_path / "out"), *map(str, options)]) == 2
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("file", STUDIES, ids=lambda file: file.stem)
def test_every_row_of_our_studies_has_a_recipe(file):
    study = read_study(file, dict.fromkeys(read_toml(file).get("inputs", {}), "somewhere"))
    trained = [variant for variant in study.variants() if variant.row.trained]
    assert [study.recipe_for(variant, 5).seed for variant in trained] == [5] * len(trained)


def test_folders_that_look_alike_get_their_own_rows_and_scores(tmp_path, capsys):
    dataset, out = write_dataset(tmp_path / "toy"), tmp_path / "out"
    for network, index in product(("right", "blind"), range(2)):
        mask = tmp_path / network / f"masks/pair{index}.tif"
        write_image(mask, toy_pair(20 + index)[2] * np.uint8(network == "right"))
        os.utime(mask, (0, 0))
    command = [dataset, "--predictions", tmp_path / "right/masks", "--predictions", tmp_path / "blind/masks", "-o", out]
    assert {name: row["f1"] for name, row in compared(capsys, *command).items()} == {"right-masks": 1, "blind-masks": 0}
    (out / "figures/mine.png").touch()
    compared(capsys, *command)
    assert (out / "figures/mine.png").exists()


def test_a_pair_that_moves_to_the_test_split_is_scored(tmp_path, capsys):
    for seed in range(2):
        write_example(tmp_path / "toy", f"pair{seed}", *toy_pair(seed))
        write_image(tmp_path / f"masks/pair{seed}.png", toy_pair(seed)[2] * np.uint8(seed))
    for tested in range(2):
        (tmp_path / "toy/test.txt").write_text(f"pair{tested}")
        (tmp_path / "toy/train.txt").write_text(f"pair{1 - tested}")
        rows = compared(capsys, tmp_path / "toy", "--predictions", tmp_path / "masks", "-o", tmp_path / "out")
        assert rows["masks"]["f1"] == tested


def test_nothing_is_trained_where_there_is_no_test_split(tmp_path, capsys):
    dataset = write_dataset(tmp_path / "toy") / "train"
    assert run(["compare", str(dataset), "--arch", "compact", "-o", str(tmp_path / "out")]) == 2
    assert "trained and scored on the same pairs" in capsys.readouterr().err


def test_a_grid_of_seeds_is_refused_since_its_rows_would_be_the_same(tmp_path, capsys):
    assert run(["compare", str(tmp_path), "--grid", "seed=1,2", "-o", str(tmp_path / "out")]) == 2
    assert "--seeds" in capsys.readouterr().err


def test_a_row_starts_from_the_earlier_one_of_its_own_group(tmp_path):
    rows = [
        ("a", "first", "buildings"),
        ("b", "buildings", "buildings"),
        ("b", "first", "buildings"),
        ("b", "last", "first"),
    ]
    text = "".join(f'[[rows]]\ngroup = "{g}"\nname = "{name}"\ninit = "{init}"\n' for g, name, init in rows)
    (tmp_path / "study.toml").write_text(text)
    study = read_study(tmp_path / "study.toml", {}, only=["last"])
    variants = study.variants()
    assert [study.start_of(variant) for variant in variants] == [None, None, variants[1], variants[2]]
