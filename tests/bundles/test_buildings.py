"""Promises of the shipped weights."""

from pathlib import Path

import numpy as np
import onnx
import pytest
import torch

import landshift.nn
from landshift.bundles.bundle import open_bundle
from landshift.bundles.runtime import open_session
from landshift.evaluation.evaluate import evaluate
from landshift.evaluation.metrics import Confusion
from landshift.imagery.raster import read_array
from landshift.training.recipe import read_recipe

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


def test_the_folder_is_at_most_6_mb():
    assert sum(file.stat().st_size for file in BUNDLE.folder.iterdir()) <= 6_000_000


def test_the_card_is_that_of_the_recipe():
    recipe = read_recipe(REPOSITORY / "recipes/buildings.toml")
    assert recipe.model.model_dump(exclude_none=True).items() <= BUNDLE.card.model_dump().items()
    assert recipe.network.settings == BUNDLE.card.settings
    assert "academic use only" in BUNDLE.card.licence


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
    assert Confusion.count(score(*suburb) > 0.5, logits[0].argmax(0).numpy() == 1).f1 > 0.98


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
    assert measured == pytest.approx(BUNDLE.card.scores["its validation split"]["f1"], abs=0.003)
    assert measured > 0.89
