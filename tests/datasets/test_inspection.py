import json

import cv2
import numpy as np
import pytest

from landshift.cli.app import run
from tests.datasets.toy import toy_pair, write_example


def test_inspect_counts_change_and_words_and_draws_them(tmp_path, capsys):
    before, after, _ = toy_pair(0, (50, 40))
    for name, rows in {"none": 0, "few": 2, "many": 30}.items():
        write_example(tmp_path / "train", name, before, after, np.indices((50, 40))[0] < rows)
    sentences = [{"raw": " A road is built ."}, {"raw": "a house"}]
    (tmp_path / "captions.json").write_text(json.dumps({"images": [{"filename": "few.png", "sentences": sentences}]}))

    assert run(["inspect", str(tmp_path), "--json", "-o", str(tmp_path / "plots.png")]) == 0
    found = json.loads(capsys.readouterr().out)
    train, captions = found["splits"]["train"], found["captions"]
    assert train["shares"]["change"] == pytest.approx(32 / 150)
    assert [name for name, count in train["pairs_by_change"].items() if count] == ["none", "2–5%", "over 50%"]
    assert (captions["lengths"], captions["vocabulary"], captions["commonest_words"]["a"]) == ({"2": 1, "4": 1}, 5, 2)
    assert cv2.imread(str(tmp_path / "plots.png")).std() > 10

    assert run(["inspect", str(tmp_path)]) == 0
    assert "0 no change, 1 change" in capsys.readouterr().out
    assert run(["inspect", str(tmp_path), "-o", str(tmp_path / "plots.png")]) == 2


def test_inspect_warns_of_empty_labels(tmp_path, capsys):
    before, after, changed = toy_pair(0)
    write_example(tmp_path, "a", before, after, changed * 0)
    assert run(["inspect", str(tmp_path)]) == 0
    assert "is empty" in capsys.readouterr().err
