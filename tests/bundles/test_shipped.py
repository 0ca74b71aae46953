"""Promises of the shipped weights, mostly of `buildings`."""

from pathlib import Path

import numpy as np
import onnx
import pytest
import torch

import landshift.nn
from benchmarks.arrays import read_array
from benchmarks.weights import tiles_moved_by_half
from landshift.bundles.bundle import open_bundle
from landshift.bundles.runtime import open_session
from landshift.errors import DatasetError
from landshift.evaluation.evaluate import evaluate
from landshift.evaluation.metrics import Confusion
from landshift.training.recipe import read_recipe
from tests.datasets.toy import write_image

REPOSITORY = Path(__file__).parents[2]
DATA = REPOSITORY.parent / "shared" / "data"
BUNDLE = open_bundle("buildings")
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason=f"the sample imagery is not at {DATA}")


@pytest.fixture(scope="module")
def score():
    session = open_session(BUNDLE.folder / "model.onnx")
    return lambda before, after: session.run(["score"], {"before": before[None], "after": after[None]})[0][0]


@pytest.fixture(scope="module")
def suburb():
    return [read_array(DATA / "levir/val" / date / "scene_29.jpg")[:, 256:768, 256:768] for date in "AB"]


@pytest.mark.parametrize("name", ["buildings", "forest"])
def test_a_bundle_is_at_most_6_mb_and_is_that_of_its_recipe(name):
    bundle, recipe = open_bundle(name), read_recipe(REPOSITORY / f"recipes/{name}.toml")
    assert sum(file.stat().st_size for file in bundle.folder.iterdir()) <= 6_000_000
    card = bundle.card.model_dump() | {"classes": bundle.card.classes[1:]}
    assert recipe.model.model_dump(exclude_none=True).items() <= card.items()
    assert recipe.network.settings == bundle.card.settings
    assert ("academic use only" in bundle.card.licence) == (name == "buildings")


@needs_data
def test_its_own_training_scenes_are_refused():
    with pytest.raises(DatasetError, match="trained on 30 of 30"):
        evaluate(DATA / "levir", model="buildings", split="train")


@needs_data
@pytest.mark.parametrize(("dates", "name"), [("AB", "built"), ("BA", "demolished")])
def test_a_new_estate_is_built_or_backwards_demolished(tmp_path, dates, name):
    summary = landshift.detect(*(DATA / "levir/val" / date / "scene_29.jpg" for date in dates), tmp_path / "r").summary
    assert {item.name: item.px for item in summary.classes}[name] > 0.95 * summary.changed_px > 0


@needs_data
def test_forest_tells_loss_from_gain_and_auto_only_suggests_it(tmp_path):
    tiles = DATA / "amazon-forest/validation"
    files = sorted((tiles / "images").iterdir())
    wooded = {file: read_array(tiles / "masks" / f"{file.stem}.png")[0] == 1 for file in files}
    bare, *_, woods = sorted(files, key=lambda file: wooded[file].mean())
    cleared = wooded[woods] & ~wooded[bare] & (np.arange(512) < 200)
    write_image(tmp_path / "a.png", read_array(woods))
    write_image(tmp_path / "b.png", np.where(cleared, read_array(bare), read_array(woods)))
    for dates, value in (("ab", 1), ("ba", 2)):
        pair = [tmp_path / f"{date}.png" for date in dates]
        result = landshift.detect(*pair, tmp_path / dates, model="forest", pixel_size=10)
        assert Confusion.count(read_array(result.change_path)[0] == value, cleared).f1 > 0.9
    chosen = landshift.detect(*pair, tmp_path / "auto", pixel_size=10).summary.model
    assert chosen.name == "spectral"
    assert "--model forest" in chosen.chosen_because


@needs_data
def test_moving_the_tiles_by_half_leaves_the_forest_map(tmp_path):
    assert tiles_moved_by_half(DATA, tmp_path, side_tiles=3) >= 0.95


def test_no_sum_of_two_products_can_overflow_16_bits():
    graph = onnx.load(BUNDLE.folder / "model.onnx").graph
    constants = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    kernels = [constants[node.input[3]].astype(int) for node in graph.node if node.op_type == "QLinearConv"]
    assert 2 * 255 * max(np.abs(kernel).max() for kernel in kernels) < 2**15


@needs_data
def test_exchanging_the_dates_changes_no_score(score, suburb):
    forward = score(*suburb)
    assert 0.05 < (forward > 0.5).mean() < 0.5
    np.testing.assert_array_equal(forward, score(*suburb[::-1]))


@needs_data
def test_the_graph_and_the_torch_weights_give_one_mask(score, suburb):
    mean, std = (torch.tensor(values)[:, None, None] for values in BUNDLE.card.normalisation.model_dump().values())
    with torch.no_grad():
        logits = landshift.nn.load("buildings")(*((torch.tensor(date)[None] - mean) / std for date in suburb))
    assert Confusion.count(score(*suburb) > 0.5, logits[0].argmax(0).numpy() > 0).f1 > 0.98


@needs_data
def test_tile_borders_do_not_show(score, suburb):
    margin = BUNDLE.card.margin_px
    tile = np.s_[:, 128 - margin : 384 + margin, 128 - margin : 384 + margin]
    alone = score(*(date[tile] for date in suburb))[margin:-margin, margin:-margin]
    assert Confusion.count(alone > 0.5, score(*suburb)[128:384, 128:384] > 0.5).f1 > 0.99


@needs_data
@pytest.mark.parametrize(
    "pattern", ["levir/val/B/*29.jpg", "banepa/oam/*.tif", "amazon-forest/validation/images/*", "taizhou/2000TM"]
)
def test_a_relit_noisy_copy_shows_no_change(score, pattern):
    scene = read_array(min(DATA.glob(pattern)))[:3, :384, :384]
    light = np.array([1.25, 1.1, 0.85])[:, None, None] * np.linspace(0.8, 1.2, 384)
    copy = 255 * (scene / 255) ** 0.8 * light - 10 + np.random.default_rng(0).normal(0, 6, scene.shape)
    assert (score(scene, copy.clip(0, 255).astype(np.uint8)) >= BUNDLE.card.threshold).mean() <= 0.0005


@needs_data
def test_detect_reaches_the_score_on_the_card():
    measured = evaluate(DATA / "levir", model="buildings", split="val", swap_dates=True).pooled.f1
    assert measured == pytest.approx(BUNDLE.card.scores["its validation split"]["f1"], abs=0.005)
    assert measured > 0.9
