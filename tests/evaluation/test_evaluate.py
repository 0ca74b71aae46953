import json
import subprocess
import sys

import numpy as np
import pytest

import landshift
from landshift.cli.app import run
from landshift.imagery.raster import read_array
from tests.datasets.toy import toy_pair, write_dataset, write_example


def test_the_scores_are_those_of_the_maps_that_detect_writes(tmp_path, capsys):
    before, after, changed = toy_pair(0, shape=(160, 200))
    label = np.roll(changed, 5, axis=1)
    write_example(tmp_path / "test", "a", before, after, label)
    result = landshift.detect(tmp_path / "test/A/a.png", tmp_path / "test/B/a.png", tmp_path / "out", model="spectral")
    mapped = read_array(result.change_path)[0] > 0

    assert run(["evaluate", str(tmp_path), "--model", "spectral", "--json"]) == 0
    scores = json.loads(capsys.readouterr().out)
    assert 0.5 < scores["precision"] == pytest.approx(label[mapped].mean())
    assert 1 > scores["recall"] == pytest.approx(mapped[label].mean())
    assert {"f1", "iou", "miou", "kappa", "oa"} <= scores.keys()


def test_change_that_was_not_observed_counts_as_missed(tmp_path, capsys):
    before, after, changed = toy_pair(0, shape=(160, 200))
    after[:, :40] = 0
    changed[:40] = True
    write_example(tmp_path / "test", "a", before, after, changed)
    assert run(["evaluate", str(tmp_path), "--model", "spectral", "--json"]) == 0
    printed = capsys.readouterr()
    scores = json.loads(printed.out)
    assert scores["unobserved_px"] == 40 * 200
    assert scores["recall"] <= changed[40:].sum() / changed.sum()
    assert "counts as missed" in printed.err


@pytest.mark.parametrize(("option", "cause"), [("--split", "no split called"), ("--model", "no model")])
def test_bad_input_exits_2(tmp_path, capsys, option, cause):
    assert run(["evaluate", str(write_dataset(tmp_path)), option, "nothing"]) == 2
    assert cause in capsys.readouterr().err


def test_it_runs_without_torch(tmp_path):
    code = "import sys; sys.modules['torch'] = None; from landshift.cli.app import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", code, "evaluate", write_dataset(tmp_path)], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "F1" in done.stdout
