import base64
import json
import re
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest
from affine import Affine

import landshift
from benchmarks.arrays import read_array
from landshift.bundles.bundle import open_bundle
from landshift.cli.app import run
from landshift.datasets.fingerprints import Fingerprints
from landshift.datasets.options import DataOptions
from landshift.errors import SettingError
from landshift.evaluation.evaluate import evaluate
from landshift.evaluation.metrics import precision_recall
from tests.datasets.toy import landscape, toy_pair, write_dataset, write_example, write_image
from tests.scenery import CLEARING, DATA, GRID, cleared_pair, needs_data, write


def scored(capsys, *arguments):
    assert run(["evaluate", *map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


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


@pytest.mark.parametrize("model", ["spectral", "buildings"])
def test_every_pixel_is_as_detect_maps_it_across_tiles_and_a_shift(tmp_path, model):
    before, after, changed = landscape(0, (260, 1100))
    write_example(tmp_path, "a", before, np.roll(after, 4, axis=2), changed)
    result = landshift.detect(tmp_path / "A/a.png", tmp_path / "B/a.png", tmp_path / "out", model=model, threshold=0.1)
    seen = []
    found = evaluate(tmp_path, model=model, threshold=0.1, look=seen.append)
    assert result.summary.shift.applied
    np.testing.assert_array_equal(seen[0].mapped, read_array(result.change_path)[0])
    curve = precision_recall(found.histogram)
    assert curve["f1"][np.isclose(curve["threshold"], 0.1)] == pytest.approx(found.pooled.f1)


def test_a_tile_of_nothing_but_collar_does_not_stop_the_run(tmp_path):
    before, _, changed = toy_pair(0)
    write_example(write_dataset(tmp_path) / "test", "blank", before * 0, before * 0, changed * 0)
    found = evaluate(tmp_path, model="spectral")
    assert found.unobserved_px == found.by_pair["blank"].correct_rejections == changed.size


def test_classes_are_matched_by_name_or_else_merged(tmp_path):
    cleared_pair(tmp_path)
    label = np.zeros((300, 300), np.uint8)
    label[CLEARING], label[:10], label[-20:] = 2, 1, 255
    write(tmp_path / "label.tif", label)
    named = evaluate(tmp_path, data=DataOptions(coding="1=vegetation gain,2=Vegetation Loss,255=unlabelled"))
    assert named.classes == ("no change", "vegetation gain", "Vegetation Loss", "other change")
    assert named.matrix[2, 2] > 5900 and named.matrix[1, 0] == 3000 and named.matrix.sum() == 280 * 300
    unnamed = evaluate(tmp_path)
    assert unnamed.matrix.shape == (2, 2) and unnamed.pooled == named.pooled


@pytest.mark.parametrize("stored", [(0, 1, 2), (0, 128, 255)])
def test_anyones_masks_are_scored_by_class_or_merged(tmp_path, capsys, stored):
    truth, guess = np.random.default_rng(0).integers(3, size=(2, 96, 80))
    write_example(tmp_path / "set", "a", *toy_pair(0)[:2], np.array([0, 128, 255])[truth])
    write_image(tmp_path / "masks/a.tif", np.uint8(stored)[guess])
    found = scored(capsys, tmp_path / "set", "--predictions", tmp_path / "masks")
    assert found["confusion"] == [[np.sum((truth == row) & (guess == col)) for col in range(3)] for row in range(3)]
    assert found["protocol"] == "predictions" and found["oa"] == pytest.approx(np.mean(truth == guess))
    merged = scored(capsys, tmp_path / "set", "--predictions", tmp_path / "masks", "--binary")
    assert merged["f1"] == found["f1"] and merged["oa"] == pytest.approx(np.mean((truth > 0) == (guess > 0)))


def test_empty_masks_score_nothing_and_missing_ones_are_named(tmp_path, capsys):
    write_image(tmp_path / "masks/pair0.png", np.zeros((96, 80), np.uint8))
    assert run(["evaluate", str(write_dataset(tmp_path / "set")), "--predictions", str(tmp_path / "masks")]) == 2
    assert "such as pair1" in capsys.readouterr().err
    shutil.copy(tmp_path / "masks/pair0.png", tmp_path / "masks/pair1.png")
    assert scored(capsys, tmp_path / "set", "--predictions", tmp_path / "masks")["f1"] == 0


def test_the_page_shows_the_worst_first_with_false_alarms_red_and_misses_green(tmp_path, capsys):
    for seed, name in enumerate(("fair", "worst & <b>")):
        before, after, changed = toy_pair(seed)
        guess = np.roll(changed, 2 + 6 * seed, axis=0)
        write_example(tmp_path / "set", name, before, after, changed)
        write_image(tmp_path / f"masks/{name}.png", guess.view(np.uint8))
    scored(capsys, tmp_path / "set", "--predictions", tmp_path / "masks", "-o", tmp_path / "out")
    page = (tmp_path / "out/evaluation.html").read_text(encoding="utf-8")
    assert re.findall("<figcaption><b>(.*?)</b>", page) == ["worst &amp; &lt;b&gt;", "fair"] and "http://" not in page
    encoded = base64.b64decode(re.search('image/png;base64,(.*?)"', page)[1])
    red, green, blue = np.moveaxis(cv2.imdecode(np.frombuffer(encoded, np.uint8), cv2.IMREAD_COLOR_RGB), 2, 0) > 127
    np.testing.assert_equal((red, green, blue), (guess, changed, guess & changed))


def test_images_that_a_bundle_has_seen_are_refused_or_warned_of(tmp_path, capsys):
    bundle, dataset = (
        shutil.copytree(open_bundle("buildings").folder, tmp_path / "model"),
        write_dataset(tmp_path / "set"),
    )
    trained, validated = (Fingerprints.of_pictures(toy_pair(seed)[:1]).training for seed in (21, 10))
    Fingerprints(trained, validated).save(bundle)
    assert run(["evaluate", str(dataset), "--model", str(bundle)]) == 2
    assert "trained on 1 of 2 pairs" in capsys.readouterr().err
    assert "flattered" in scored(capsys, dataset, "--model", bundle, "--allow-overlap")["warnings"][0]
    assert "were chosen on 1" in scored(capsys, dataset, "--model", bundle, "--split", "val")["warnings"][0]


@pytest.mark.parametrize(("seed", "split"), [(2, "training"), (11, "validation")])
def test_a_test_pair_that_is_also_in_another_split_is_refused(tmp_path, capsys, seed, split):
    write_example(write_dataset(tmp_path, 1) / "test", "copy", *toy_pair(seed))
    assert run(["evaluate", str(tmp_path), "--predictions", str(tmp_path / "test/label")]) == 2
    assert f"test and {split} splits share ground" in capsys.readouterr().err


@needs_data
@pytest.mark.parametrize("tile_px", [128, 0])
def test_the_published_protocol_is_the_bare_networks_argmax(tile_px):
    import torch

    import landshift.nn

    seen = []
    evaluate(DATA / "egy-bcd", model="buildings", protocol="published", tile_px=tile_px, look=seen.append)
    net, scaling, side = landshift.nn.load("buildings"), open_bundle("buildings").card.normalisation, tile_px or 256
    mean, std = (torch.tensor(values)[:, None, None] for values in (scaling.mean, scaling.std))
    for masks in seen:
        dates = (
            torch.from_numpy(read_array(file)[:3, :side, :side]) for file in (masks.example.before, masks.example.after)
        )
        expected = net(*(((date - mean) / std)[None] for date in dates))[0].argmax(0).numpy()
        np.testing.assert_array_equal(masks.mapped[:side, :side], expected)
    assert any(masks.mapped[:side, :side].any() for masks in seen)


def test_one_large_pair_may_be_labelled_apart_for_training_and_testing(tmp_path):
    before, after, changed = landscape(0, (100, 2600))
    write(tmp_path / "before.tif", before)
    write(tmp_path / "after.tif", after)
    listed = ""
    for split, col in {"train": 0, "test": 2100}.items():
        label = changed[:, col : col + 300].astype(np.uint8)
        write(tmp_path / f"{split}.tif", label, transform=GRID @ Affine.translation(col, 0))
        listed += f'[[pairs]]\nsplit = "{split}"\nbefore = "before.tif"\nafter = "after.tif"\nlabel = "{split}.tif"\n'
    (tmp_path / "dataset.toml").write_text(listed)
    found = evaluate(tmp_path, predictions=write(tmp_path / "map.tif", changed.view(np.uint8)))
    assert (found.pooled.f1, found.pooled.pixels, found.warnings) == (1, 100 * 300, [])


def test_a_tile_size_is_refused_where_it_would_do_nothing(tmp_path):
    with pytest.raises(SettingError, match="--tile is for"):
        evaluate(write_dataset(tmp_path), model="spectral", tile_px=64)
