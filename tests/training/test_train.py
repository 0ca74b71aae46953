import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import landshift.nn
from landshift.bundles.bundle import open_bundle
from landshift.cli.app import run
from landshift.datasets.scene import UNLABELLED, Scene
from landshift.training import bundling, loop
from landshift.training.losses import mask_loss
from landshift.training.selection import recoded, share_of
from landshift.training.validation import validate
from tests.datasets.toy import toy_pair, write_dataset, write_example

RECIPE = """
[model]
finds = "new squares"
licence = "Squares only."
[network]
settings = { blocks = [1], widths = [16], depths = [1] }
[augmentation]
repaint = 0
relight = 0.2
[schedule]
steps = 80
batch = 8
crop_px = 32
learning_rate = 0.01
validations = 2
"""


@pytest.fixture(autouse=True)
def one_thread():
    """Tensors this small gain nothing from threads, which stall when other work holds a core."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture
def command(tmp_path):
    """Makes a command line; `more` goes on from the recipe's [schedule]."""
    dataset = write_dataset(tmp_path / "toy", change_value=1)

    def make(name, *options, more="", data=dataset):
        (recipe := tmp_path / f"{name}.toml").write_text(RECIPE + more)
        return ["train", str(data), "-o", str(tmp_path / name), "--recipe", str(recipe), *map(str, options)]

    return make


def weights(bundle):
    return safetensors.torch.load_file(bundle / "weights.safetensors")


def same(first, second):
    return all(torch.equal(first[name], second[name]) for name in first)


def reported(capsys, arguments):
    assert run([*arguments, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_a_trained_bundle_finds_change_in_unseen_pairs(command, tmp_path, capsys):
    bundle = tmp_path / "squares"
    assert [point["step"] for point in reported(capsys, command("squares"))["curve"]] == [40, 80]
    assert open_bundle(bundle).card.classes == ["no change", "new squares"]
    landshift.nn.load(bundle)
    logs = EventAccumulator(str(bundle / "training")).Reload()
    assert [event.step for event in logs.Scalars("validation/f1")] == [40, 80]
    assert (bundle / "training/curves.png").exists()
    assert not (bundle / "training/checkpoint.safetensors").exists()

    assert reported(capsys, ["evaluate", str(tmp_path / "toy"), "--model", str(bundle)])["f1"] > 0.85
    assert run(command("squares")) == 2
    assert "--overwrite" in capsys.readouterr().err


def test_classes_that_depend_on_the_order_of_the_dates_are_told_apart(command, tmp_path, capsys):
    root = tmp_path / "both"
    for split, seeds in {"train": range(6), "val": (6, 7), "test": (8, 9)}.items():
        for seed in seeds:
            before, after, changed = toy_pair(seed)
            dates, value = ((after, before), 2) if seed % 2 else ((before, after), 1)
            write_example(root / split, f"pair{seed}", *dates, changed * value)
    (root / "dataset.toml").write_text('classes = ["no change", "came", "went"]')
    assert reported(capsys, command("model", data=root))["graph"] == "int8"
    for seed, name in ((8, "came"), (9, "went")):
        dates = [str(root / "test" / date / f"pair{seed}.png") for date in "AB"]
        detect = ["detect", *dates, "-o", str(tmp_path / name), "--model", str(tmp_path / "model")]
        by_name = {item["name"]: item["px"] for item in reported(capsys, detect)["classes"]}
        assert by_name[name] == pytest.approx(toy_pair(seed)[2].sum(), rel=0.2)


STAGES = "[[stages]]\nschedule.steps = 6\n[[stages]]\nschedule = { steps = 8, freeze = ['encoder'] }"


@pytest.mark.parametrize("last_step", [4, 7, 12])
def test_a_stopped_run_resumes_to_the_same_weights(command, tmp_path, monkeypatch, capsys, last_step):
    whole = reported(capsys, command("whole", "--no-onnx", more=STAGES))
    draws, draw = iter(range(last_step)), loop.draw_batch

    def failing(*arguments):
        if next(draws, None) is None:
            raise MemoryError
        return draw(*arguments)

    with monkeypatch.context() as patched, pytest.raises(MemoryError):
        patched.setattr(loop, "draw_batch", failing)
        run(command("parts", "--no-onnx", more=STAGES))
    assert not (tmp_path / "parts/model.json").exists()
    for options, cause in ((), "Add --resume"), (("--resume", "--seed", 1), "other data, options or recipe"):
        assert run(command("parts", *options, more=STAGES)) == 2
        assert cause in capsys.readouterr().err
    assert reported(capsys, command("parts", "--no-onnx", "--resume", more=STAGES))["curve"] == whole["curve"]
    assert same(weights(tmp_path / "whole"), weights(tmp_path / "parts"))


def test_two_processes_learn_what_one_does_in_two_passes(command, tmp_path):
    # Without validation between, which would pool their batch norms.
    short = ["--steps", 2, "--no-onnx", "--device", "cpu"]
    assert run(command("one", *short, more="accumulate = 2\nbfloat16 = false")) == 0
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--standalone"]
    arguments = command("two", *short, "--json", more="bfloat16 = false")
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo"} if sys.platform == "linux" else None
    done = subprocess.run(
        [*launch, "--local-addr=127.0.0.1", "-m", "landshift", *arguments], capture_output=True, env=environment
    )
    assert done.returncode == 0, done.stderr.decode()
    assert json.loads(done.stdout)["steps"] == 2
    one, two = weights(tmp_path / "one"), weights(tmp_path / "two")
    for name in one:
        if name.endswith(("weight", "bias")):
            torch.testing.assert_close(one[name], two[name], atol=1e-5, rtol=1e-4)


def test_fine_tuning_inherits_weights_terms_and_fingerprints(command, tmp_path, capsys):
    assert run(command("first", "--no-onnx")) == 0
    for seed in range(40, 44):
        write_example(tmp_path / "other", f"pair{seed}", *toy_pair(seed))
    capsys.readouterr()
    tune = ["train", str(tmp_path / "other"), "-o", str(tmp_path / "tuned"), "--init", str(tmp_path / "first")]
    report = reported(capsys, [*tune, "--steps", "2", "--no-onnx"])
    assert report["curve"][0]["step"] == 0
    assert report["validation"]["f1"] >= report["curve"][0]["f1"] - 0.01 > 0.8
    card = open_bundle(tmp_path / "tuned").card
    assert card.finds == "new squares"
    assert "Squares only." in card.licence
    assert run(["evaluate", str(tmp_path / "toy"), "--split", "train", "--model", str(tmp_path / "tuned")]) == 2
    assert "trained on" in capsys.readouterr().err
    assert run([*tune, "--overwrite", "--arch", "synercd"]) == 2
    assert "is a compact network" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        (["--arch", "huge"], "no architecture called 'huge'"),
        (["--minutes", "0"], "minutes"),
        (["--minutes", "nan"], "minutes"),
        (["--minutes", "1", "--steps", "5"], "two budgets"),
        (["--fraction", "10"], "fraction"),
        (["--seed=-1"], "seed"),
        (["--init", "nowhere"], "not a model bundle"),
        (["--synthetic", "nowhere"], "nowhere"),
        (["--device", "tpu"], "Choose auto, cpu or cuda"),
    ],
)
def test_a_bad_option_exits_2(command, tmp_path, capsys, option, cause):
    assert run(command("squares", *option)) == 2
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "squares").exists()


def test_a_paper_s_recipe_stops_without_its_pretrained_part(command, tmp_path, capsys):
    recipe = Path(__file__).parents[2] / "recipes/samba.toml"
    assert run([*command("samba")[:4], "--recipe", str(recipe)]) == 2
    assert "encoder_weights" in capsys.readouterr().err


def test_the_seed_decides_the_weights(command, tmp_path):
    for name, seed in (("first", 1), ("again", 1), ("other", 2)):
        assert run(command(name, "--steps", 2, "--no-onnx", "--seed", seed)) == 0
    assert same(weights(tmp_path / "first"), weights(tmp_path / "again"))
    assert not same(weights(tmp_path / "first"), weights(tmp_path / "other"))


def test_minutes_replace_the_steps(command, capsys):
    report = reported(capsys, command("timed", "--minutes", 0.01, "--no-onnx", more="epochs = 1e9"))
    assert report["minutes"] >= 0.01
    assert report["curve"][-1]["step"] == report["steps"]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")
def test_it_learns_on_a_gpu(command, capsys):
    assert reported(capsys, command("gpu", "--steps", 160, "--device", "cuda"))["validation"]["f1"] > 0.8


def test_the_float_graph_is_kept_where_eight_bits_lose_f1(command, capsys, monkeypatch):
    def ruined(model, samples):
        broken = type(model).FromString(model.SerializeToString())
        next(node for node in broken.graph.node if node.op_type == "Sigmoid").op_type = "Neg"
        return broken

    monkeypatch.setattr(bundling, "quantise", ruined)
    assert reported(capsys, command("squares", "--steps", 30))["graph"] == "float32"


def test_a_larger_share_of_the_labels_holds_a_smaller_one():
    def numbered(count, side):
        image = np.zeros((1, side, side), np.uint8)
        return [Scene(image + n, image, np.full((side, side), n == 7, np.uint8)) for n in range(count)]

    small, large = ({scene.before.max() for scene in share_of(numbered(40, 8), part, 3)} for part in (0.1, 0.5))
    assert (len(small), len(large)) == (4, 20)
    assert {7} < small < large
    assert sum(scene.label.size for scene in share_of(numbered(1, 1024), 0.25, 0)) == 512**2


def test_the_threshold_is_the_best_on_the_labelled_pixels_of_all_windows():
    changed = np.random.default_rng(0).random((50, 1100)) < 0.2
    label = changed.astype(np.uint8)
    label[:10] = UNLABELLED
    scene = Scene(np.zeros((1, 50, 1100), np.uint8), changed[None].astype(np.uint8), label)
    found = validate(lambda _, after: np.where(after[0], 0.32, 0.27), [scene])
    assert (found.threshold, found.confusion.f1, found.confusion.pixels) == (0.3, 1, 40 * 1100)


def test_the_loss_is_least_at_a_soft_target():
    target = torch.full((1, 1, 8, 8), 0.3)
    losses = {score: mask_loss(torch.full_like(target, score).logit(), target) for score in (0.1, 0.28, 0.3, 0.32, 0.9)}
    assert min(losses, key=losses.get) == 0.3


@pytest.mark.parametrize("folder", ["", "train"])
def test_the_next_step_that_it_suggests_works(command, tmp_path, capsys, folder):
    dataset = (tmp_path / "toy").rename(tmp_path / "my toy") / folder
    for labels in list(dataset.rglob("label")):
        labels.rename(labels.with_name("mine"))
    assert run(command("next", "--steps", 2, "--no-onnx", "--label", "mine", data=dataset)) == 0
    _, _, *suggested = shlex.split(capsys.readouterr().out.splitlines()[-1])
    assert suggested[0] == "detect" if folder else run(suggested) == 0


def test_a_folder_that_cannot_be_written_is_named(command, tmp_path, capsys):
    (tmp_path / "taken").mkdir()
    (tmp_path / "taken/training").touch()
    assert run(command("taken", "--steps", 2)) == 2
    assert "could not write" in capsys.readouterr().err


def test_labels_are_matched_to_classes_in_any_letter_case():
    scene = Scene(*np.zeros((2, 3, 1, 3), np.uint8), np.uint8([[0, 1, 2]]))
    assert recoded(scene, ["no change", "Gone", "New"], ["no change", "new", "gone"]).label.tolist() == [[0, 2, 1]]
