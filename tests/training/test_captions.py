"""Learning sentences, from the captions on disk to `evaluate`."""

import json

import numpy as np
import pytest
import torch

import landshift.nn
from landshift.captions.trained import open_captioner, writes_captions
from landshift.cli.app import run
from landshift.datasets.scene import Scene
from landshift.errors import DatasetError
from landshift.nn.mci.captions import View
from landshift.nn.mci.vocabulary import Vocabulary
from landshift.training.captions.lessons import LessonSampler
from landshift.training.captions.mirrors import MIRRORS
from landshift.training.captions.sentences import taught_sentences
from landshift.training.pixels import tabulate
from landshift.training.recipe import Captions, Recipe, read_recipe
from landshift.training.train import train
from tests.datasets.toy import write_example
from tests.nn.small import SMALL

SAME = ("there is no difference", "the scene is the same as before")
CORNERS = {"top left": (2, 2), "top right": (2, 18), "bottom left": (18, 2), "bottom right": (18, 18), "": None}
PATIENT = {"batch": 6, "crop_px": 32, "learning_rate": 1e-2, "validations": 1, "bfloat16": False}
NETWORK = {"architecture": "mci", "settings": SMALL["mci"] | {"widths": [8, 16], "dropout": 0, "mask_guide": True}}


def corner_scene(seed, corner, side=32):
    before = np.random.default_rng(seed).integers(50, 110, (3, side, side), dtype=np.uint8)
    after, label = before.copy(), np.zeros((side, side), np.uint8)
    if not corner:
        return Scene(before, after, label, SAME)
    row, col = CORNERS[corner]
    label[row : row + 12, col : col + 12] = 1
    after[:, label > 0] = 220
    return Scene(before, after, label, (f"a house appears at the {corner}",))


def write_captioned(root, say=str):
    images = []
    for offset, split in enumerate(("train", "val", "test")):
        for index, corner in enumerate(CORNERS):
            scene, name = corner_scene(10 * offset + index, corner), f"{split}{index}"
            write_example(root / "images" / split, name, scene.before, scene.after, scene.label * 255)
            sentences = [{"tokens": say(text).split()} for text in scene.captions]
            images.append({"filename": f"{name}.png", "filepath": split, "sentences": sentences})
    (root / "LevirCCcaptions.json").write_text(json.dumps({"images": images}))
    return root


def recipe(steps=2, **tables):
    schedule = PATIENT | {"steps": steps}
    return Recipe.model_validate({"network": NETWORK, "captions": {"least_count": 1}, "schedule": schedule} | tables)


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return write_captioned(tmp_path_factory.mktemp("captioned"))


@pytest.fixture(scope="module")
def bundle(dataset, tmp_path_factory):
    stages = [{"schedule": {"steps": 30}}, {"tasks": ["caption"], "schedule": {"freeze": ["encoder"]}}]
    out = tmp_path_factory.mktemp("trained") / "model"
    train(dataset, out, recipe(120, stages=stages), device="cpu", onnx=False)
    return out


@pytest.fixture
def evaluate(dataset, capsys):
    def call(*arguments):
        status = run(["evaluate", str(dataset), *map(str, arguments)])
        out, err = capsys.readouterr()
        return (json.loads(out) if "--json" in arguments else out) if status == 0 else (status, err)

    return call


def test_it_learns_to_say_where(bundle):
    scenes = [corner_scene(99, corner) for corner in CORNERS]
    captioner = open_captioner(bundle, "cpu")
    said = captioner(np.stack([scene.before for scene in scenes]), np.stack([scene.after for scene in scenes]))
    assert said == [scene.captions[-1] for scene in scenes] and captioner.side_px == 32
    assert captioner.card.classes == ["no change", "building change"]  # no label shows a road


def test_evaluate_scores_masks_and_sentences_together(bundle, evaluate, tmp_path):
    found = evaluate("--model", bundle, "-o", tmp_path / "page", "--json")
    assert json.loads((tmp_path / "page/evaluation.json").read_text()) == found
    assert "Changed (4)" in (tmp_path / "page/evaluation.html").read_text()
    assert found["f1"] > 0.8 and found["bleu4"] == pytest.approx(1) and found["rouge_l"] == 1
    assert {name: group["pairs"] for name, group in found["captions"].items()} == {
        "all": 5,
        "changed": 4,
        "unchanged": 1,
    }


def test_evaluate_scores_a_file_of_sentences(evaluate, tmp_path):
    file = tmp_path / "said.JSON"
    names = ["test0.png", "test/A/test1.png", "test2", "test3.PNG", "test4.png", "other.png"]
    file.write_text(json.dumps(dict.fromkeys(names, "The scene is the same as before.")), encoding="utf-8-sig")
    found = evaluate("--predictions", file, "--json")
    assert "f1" not in found and found["bleu1"] == pytest.approx((7 + 4) / 35)  # "the" is in every reference
    assert "Unchanged      1   1.0000" in evaluate("--predictions", file)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"test0.png": "a house"}', "no sentence for 4 of the 5 pairs, such as test1"),
        ('{"test0.png": ["a house"]}', "test0 is not given a sentence"),
        ('{"test0.png": "a house", "test0": "a road"}', "two sentences for test0"),
        ('["a house"]', "not an object"),
        ("", "not JSON"),
    ],
)
def test_a_bad_file_of_sentences_is_refused(evaluate, tmp_path, content, cause):
    (tmp_path / "said.json").write_text(content)
    status, message = evaluate("--predictions", tmp_path / "said.json")
    assert status == 2 and cause in message and "said.json" in message


def test_fine_tuning_keeps_known_words_and_a_frozen_backbone_keeps_the_masks(bundle, tmp_path):
    other = write_captioned(tmp_path / "other", lambda text: text.replace("house", "barn"))
    stages = [{"tasks": ["caption"], "schedule": {"freeze": ["encoder"], "learning_rate": 1e-9}}]
    train(other, tmp_path / "tuned", recipe(stages=stages), init=bundle, device="cpu", onnx=False)
    old, new = landshift.nn.load(bundle), landshift.nn.load(tmp_path / "tuned")
    assert new.vocabulary.words == (*old.vocabulary.words, "barn")
    torch.testing.assert_close(new.captions.decoder.head.weight[:-1], old.captions.decoder.head.weight)
    dates = torch.randn(2, 1, 3, 32, 32)
    assert torch.equal(new(*dates), old(*dates))


def test_captions_that_go_untaught_are_not_kept(dataset, bundle, tmp_path):
    masks_alone = recipe(stages=[{"tasks": ["mask"]}])
    assert not writes_captions(train(dataset, tmp_path / "m", masks_alone, init=bundle, device="cpu", onnx=False).card)


@pytest.mark.parametrize("file", [None, "recipes/mci.toml"])
def test_the_shipped_recipes_run_all_their_stages(dataset, tmp_path, pytestconfig, file):
    small = {f"network.settings.{key}": value for key, value in SMALL["mci"].items()}
    small |= {"network.pretrained": False, "captions.least_count": 1, "schedule.batch": 8, "schedule.crop_px": 32}
    small |= {"multitask.weighting": "uncertainty", "multitask.surgery": "cagrad"}
    chosen = read_recipe(file and pytestconfig.rootpath / file, "mci").changed(small).within(steps=1)
    trained = train(dataset, tmp_path / "model", chosen, device="cpu", onnx=False)
    judged = [("f1" in point.scores, "cider" in point.scores) for point in trained.curve]
    assert judged == ([(True, True), (False, True), (True, False)] if file else [(True, False), (False, True)])


def test_a_run_that_stops_among_the_captions_resumes_to_the_same_weights(dataset, tmp_path, monkeypatch):
    stages = [{}, {"tasks": ["caption"], "schedule": {"freeze": ["encoder"], "validations": 2}}]
    chosen = recipe(stages=stages, multitask={"weighting": "edwa", "surgery": "graddrop"})
    train(dataset, tmp_path / "whole", chosen, device="cpu", onnx=False)

    def stop(stage, done, total):
        if stage == "Training" and done < total and stop.seen:
            raise KeyboardInterrupt
        stop.seen |= stage == "Looking at the pairs"

    stop.seen = False
    with pytest.raises(KeyboardInterrupt):
        train(dataset, tmp_path / "parts", chosen, device="cpu", onnx=False, progress=stop)
    train(dataset, tmp_path / "parts", chosen, device="cpu", onnx=False, resume=True)
    assert len({(tmp_path / name / "weights.safetensors").read_bytes() for name in ("whole", "parts")}) == 1


def test_too_few_words_are_refused(dataset, tmp_path):
    with pytest.raises(DatasetError, match="least_count"):
        train(dataset, tmp_path / "model", recipe(captions={"least_count": 99}), device="cpu")


@pytest.mark.parametrize("kept", [False, True])
def test_mirrored_sentences_stay_true(kept):
    vocabulary = Vocabulary(["a", "house", "appears", "at", "the", "top", "bottom", "left", "right"])
    table = tabulate([corner_scene(0, "top left"), corner_scene(1, "top right", 34)], [], torch.device("cpu"))
    sampler = LessonSampler(table, vocabulary, Captions(mirror=True))
    draw = sampler.draw
    if kept:
        draw = sampler.from_views(lambda batch: View(*[batch.label[..., :32, :32]] * 3), lambda *_: None)
    torch.manual_seed(0)
    shown, tokens = draw(40)
    said = [vocabulary.decode(row[0]).removeprefix("a house appears at the ") for row in tokens.tolist()]
    for corner, label in zip(said, shown[2], strict=True):
        row, col = label[0].argwhere().float().mean(0)
        assert corner == f"{'top' if row < 16 else 'bottom'} {'left' if col < 16 else 'right'}"
    assert len(set(said)) == 4


def test_only_words_for_sides_are_mirrored_and_only_in_english():
    words = ["top-left", "northeastern", "leftmost", "bright", "stop", "least", "upper"]
    assert [[mirror.word(word) for word in words] for mirror in MIRRORS] == [
        ["top-right", "northwestern", "rightmost", "bright", "stop", "least", "upper"],
        ["bottom-left", "southeastern", "leftmost", "bright", "stop", "least", "lower"],
    ]
    assert not any(mirror.suits({"links", "rechts", "oben", "top"}) for mirror in MIRRORS)


def test_consensus_teaches_what_the_references_share_and_borrows_nothing_unrelated():
    houses = ["some houses appear by the long grey road", "some houses appear now", "look some houses appear"]
    pond = ["one pond dried up", "that pond dried up"]
    taught = taught_sentences([houses, ["some houses appear"], pond, SAME, ["..."]], consensus=4)
    said = [[" ".join(words) for words in several] for several in taught]
    assert said[0][0] == "some houses appear" and sorted(said[2]) == pond and said[3:] == [[SAME[1]], []]


def test_compare_puts_captioners_and_files_of_sentences_in_one_table(dataset, bundle, tmp_path, capsys):
    (tmp_path / "same.json").write_text(json.dumps({f"test{index}": SAME[1] for index in range(5)}))
    rows = ["--model", bundle, "--predictions", tmp_path / "same.json"]
    assert run(["compare", *map(str, [dataset, *rows]), "--json"]) == 0
    trained, constant = json.loads(capsys.readouterr().out)["rows"]
    assert trained["f1"] > 0.8 and trained["changed_bleu1"] == pytest.approx(1)
    assert "f1" not in constant and constant["changed_bleu1"] == pytest.approx(1 / 7)
