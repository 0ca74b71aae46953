import csv
import json
import shutil

import pytest

from landshift.bundles.bundle import open_bundle
from landshift.cli.app import run
from landshift.detectors.anychange import engine
from landshift.errors import LandshiftError, ModelError
from landshift.evaluation.evaluate import evaluate
from landshift.experiments.tune.space import Space
from landshift.experiments.tune.tune import tune
from tests.datasets.toy import write_dataset


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return write_dataset(tmp_path_factory.mktemp("toy"))


def test_the_bundle_scores_what_tune_said_and_test_is_never_read(dataset, tmp_path, capsys):
    blind = shutil.copytree(dataset, tmp_path / "blind")
    for file in blind.glob("test/*/*"):
        file.write_bytes(b"")
    out = tmp_path / "tuned"
    assert run(["tune", str(blind), "-o", str(out), "--model", "spectral", "--trials", "7", "--json"]) == 0
    said = json.loads(capsys.readouterr().out)
    assert said["untuned"]["f1"] == pytest.approx(evaluate(dataset, split="val", model="spectral").pooled.f1)
    assert evaluate(dataset, split="val", model=out).pooled.f1 == pytest.approx(said["f1"])
    rows = list(csv.DictReader((out / "trials.csv").read_text().splitlines()))
    assert len({(row["false_alarms"], row["context_px"]) for row in rows}) == 7
    assert said["f1"] == max(float(row["f1"]) for row in rows) >= said["untuned"]["f1"]
    assert (out / "tuning.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(ModelError, match="no network"):
        open_bundle(out)


@pytest.mark.parametrize("more", [{}, {"mode": "faithful", "grid": 2}])
def test_anychange_encodes_each_picture_once(dataset, tmp_path, tiny_sams, monkeypatch, more):
    calls, encode = [], engine.Engine.encode
    monkeypatch.setattr(engine.Engine, "encode", lambda *given, **named: calls.append(1) or encode(*given, **named))
    monkeypatch.chdir(tiny_sams["hiera"].parent)
    tuned = tune(dataset, tmp_path / "tuned", settings={"encoder": tiny_sams["hiera"].name, **more}, trials=4)
    monkeypatch.chdir(tmp_path)
    assert evaluate(dataset, split="val", model="tuned").pooled.f1 == pytest.approx(tuned.search.best.scores["f1"])
    assert (len(tuned.search.trials), len(calls)) == (4, 4)


def test_a_network_is_copied_with_a_new_threshold(dataset, tmp_path):
    tuned = tune(dataset, tmp_path / "mine", model="buildings", metric="kappa")
    assert len(tuned.search.trials) == 1
    assert open_bundle(tmp_path / "mine").card.threshold == tuned.search.best.threshold
    scores = evaluate(dataset, split="val", model=tmp_path / "mine").scores()
    assert scores["kappa"] == pytest.approx(tuned.search.best.scores["kappa"])


def test_own_ranges_end_when_all_are_tried_and_a_bundle_can_be_tuned_again(dataset, tmp_path):
    out = tmp_path / "tuned"
    first = tune(dataset, out, model="spectral", ranges={"context_px": "0,1.4,3"}, settings={"false_alarms": "0.05"})
    assert sorted(trial.settings["context_px"] for trial in first.search.trials) == ["0", "1.4", "3"]
    again = tune(dataset, out, model=out, ranges={"context_px": "0:2"}, trials=2, overwrite=True)
    assert again.settings["false_alarms"] == 0.05


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"split": "Test"}, "never uses a test split"),
        ({"ranges": {"context_px": "0:99"}}, "less than or equal to 8"),
        ({"ranges": {"context_px": "3:1"}}, "not understood"),
        ({"ranges": {"contxt": "1:3"}}, "no setting 'contxt'"),
        ({"ranges": {"context_px": "1:3"}, "settings": {"context_px": 2}}, "both"),
        ({"trials": 0}, "from 1 to"),
        ({"metric": "recall"}, "Choose f1"),
        ({"model": "auto"}, "not auto"),
    ],
)
def test_bad_input_writes_nothing(dataset, tmp_path, keywords, cause):
    with pytest.raises(LandshiftError, match=cause):
        tune(dataset, tmp_path / "out", **{"model": "spectral"} | keywords)
    assert not any(tmp_path.iterdir())


def test_compare_tunes_a_row(dataset, tmp_path):
    study = tmp_path / "study.toml"
    study.write_text('[[rows]]\nname = "tuned"\nmodel = "spectral"\ntune = 2\nset = { context_px = 3 }\n')
    assert run(["compare", str(dataset), "-o", str(tmp_path / "out"), "--recipe", str(study)]) == 0
    (card,) = (json.loads(file.read_text()) for file in tmp_path.glob("out/runs/*/model.json"))
    assert (card["settings"]["context_px"], card["tuned_on"][-5:]) == (3, "(val)")


def test_a_setting_of_zero_is_outside_a_logarithmic_range():
    space = Space.of("spectral", {"context_px": 0.0}, {}, {"context_px": "0.01:5"})
    assert space.holding({"context_px": 0.0}) is None
    assert space.holding({"context_px": 1.0}) == {"context_px": 1.0}
