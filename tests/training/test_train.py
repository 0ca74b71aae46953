import json
import time

import numpy as np
import pytest
import torch

import landshift.nn
from landshift.bundles.bundle import open_bundle
from landshift.cli.app import run
from landshift.datasets.scene import Scene
from landshift.errors import SettingError
from landshift.training import bundling
from landshift.training.crops import CropSampler
from landshift.training.losses import mask_loss
from landshift.training.recipe import Recipe, read_recipe
from landshift.training.stages import follow_recipe
from landshift.training.train import train
from landshift.training.validation import validate
from tests.datasets.toy import TINY_NETWORK, toy_pair, write_dataset

RECIPE = """
[model]
finds = "new squares"
[network]
settings = { blocks = [1], widths = [16], depths = [1] }
[schedule]
steps = 80
batch = 8
crop_px = 32
learning_rate = 0.01
validations = 2
[augmentation]
repaint = 0
relight = 0.2
"""
SCENES = [Scene(*toy_pair(seed)) for seed in range(3)]


@pytest.fixture(autouse=True)
def one_thread():
    """Tensors this small gain nothing from threads, which stall when other work holds a core."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture
def command(tmp_path):
    (tmp_path / "recipe.toml").write_text(RECIPE)
    dataset = write_dataset(tmp_path / "toy", change_value=1)
    return ["train", str(dataset), "-o", str(tmp_path / "squares"), "--recipe", str(tmp_path / "recipe.toml")]


def tiny_recipe(*, steps=3, minutes=None, **tables):
    schedule = {"steps": steps, "minutes": minutes, "batch": 8, "crop_px": 32, "validations": 2}
    return Recipe.model_validate({"network": {"settings": TINY_NETWORK}, "schedule": schedule} | tables)


def fitted(recipe, device="cpu"):
    return follow_recipe(recipe, CropSampler(SCENES[:2], torch.device(device)), SCENES[2:])


def test_a_trained_bundle_finds_change_in_unseen_pairs(command, tmp_path, capsys):
    bundle = tmp_path / "squares"
    assert run([*command, "--json"]) == 0
    printed = capsys.readouterr()
    report = json.loads(printed.out)
    assert "coded 0/1" in printed.err
    assert [point["step"] for point in report["curve"]] == [40, 80]
    assert sorted(file.name for file in bundle.iterdir()) == ["model.json", "model.onnx", "weights.safetensors"]
    assert open_bundle(bundle).card.classes == ["no change", "new squares"]
    landshift.nn.load(bundle)

    assert run(["evaluate", command[1], "--model", str(bundle), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["f1"] > 0.85
    assert run(command) == 2
    assert "--overwrite" in capsys.readouterr().err


def test_an_interrupted_run_leaves_nothing(command, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("landshift.training.loop.draw_batch", interrupt)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "toy", tmp_path / "squares", tiny_recipe())
    assert sorted(path.name for path in tmp_path.iterdir()) == ["recipe.toml", "toy"]


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        (["--arch", "huge"], "no architecture called 'huge'"),
        (["--minutes", "0"], "minutes"),
        (["--minutes", "nan"], "minutes"),
        (["--seed=-1"], "seed"),
        (["--device", "tpu"], "Choose auto, cpu or cuda"),
    ],
)
def test_a_bad_option_exits_2(command, tmp_path, capsys, option, cause):
    assert run([*command, *option]) == 2
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "squares").exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[schedule]\nepochs = 3", "schedule.epochs: there is no such key"),
        ("[schedule]\ncrop_px = 100", "multiple of 32"),
        ("[network.settings]\nbands = 4", "bands comes from the data"),
        ("steps: 3", "is not TOML"),
    ],
)
def test_a_faulty_recipe_is_explained(tmp_path, text, cause):
    (tmp_path / "recipe.toml").write_text(text)
    with pytest.raises(SettingError, match=rf"recipe\.toml.*{cause}"):
        read_recipe(tmp_path / "recipe.toml")


def test_the_seed_decides_the_weights():
    first, again, other = (fitted(tiny_recipe(seed=seed)).net.head.weight for seed in (1, 1, 2))
    assert torch.equal(first, again)
    assert not torch.equal(first, other)


def test_minutes_replace_the_steps():
    started = time.monotonic()
    result = fitted(tiny_recipe(steps=10**9, minutes=0.01))
    assert 0.6 <= time.monotonic() - started < 20
    assert result.curve[-1][0] == result.steps


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")
def test_it_learns_on_a_gpu():
    assert fitted(tiny_recipe(steps=160, augmentation={"repaint": 0, "relight": 0}), "cuda").curve[-1][1] > 0.8


def test_the_float_graph_is_kept_where_eight_bits_lose_f1(tmp_path, monkeypatch):
    def ruined(model, samples):
        broken = type(model).FromString(model.SerializeToString())
        next(node for node in broken.graph.node if node.op_type == "Sigmoid").op_type = "Neg"
        return broken

    monkeypatch.setattr(bundling, "quantise", ruined)
    recipe, sampler = tiny_recipe(steps=30), CropSampler(SCENES, torch.device("cpu"))
    described = {"name": "toy", "bands": ["red", "green", "blue"], "training_data": "squares"}
    _, graph = bundling.write_bundle(tmp_path, fitted(recipe).net, recipe, sampler, SCENES, **described)
    assert graph.number_type == "float32"


def test_the_threshold_is_the_best_on_validation_over_all_windows():
    changed = np.random.default_rng(0).random((50, 1100)) < 0.2
    scene = Scene(np.zeros((1, 50, 1100), np.uint8), changed[None].astype(np.uint8), changed)
    found = validate(lambda _, after: np.where(after[0], 0.32, 0.27), [scene])
    assert (found.threshold, found.confusion.f1, found.confusion.pixels) == (0.3, 1, changed.size)


def test_the_loss_is_least_at_a_soft_target():
    target = torch.full((1, 1, 8, 8), 0.3)
    losses = {score: mask_loss(torch.full_like(target, score).logit(), target) for score in (0.1, 0.28, 0.3, 0.32, 0.9)}
    assert min(losses, key=losses.get) == 0.3
