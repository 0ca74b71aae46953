"""A real, untrained MCI bundle through `describe` and `captions predict`."""

import json

import numpy as np
import pytest
import safetensors.torch
import torch

import landshift
from landshift.bundles.bundle import BundleCard, Normalisation
from landshift.captions.trained import open_captioner
from landshift.experiments.caption_runs import predict_captions
from landshift.nn import build
from landshift.nn.weights import stored_tensors
from tests.nn.small import SMALL
from tests.scenery import write_picture


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    folder, settings = tmp_path_factory.mktemp("mci"), {**SMALL["mci"], "vocabulary": ["a", "road", "house"]}
    torch.manual_seed(0)
    safetensors.torch.save_file(stored_tensors(build("mci", **settings).state_dict()), folder / "weights.safetensors")
    card = BundleCard(
        name="tiny",
        architecture="mci",
        settings=settings,
        finds="building change",
        classes=["no change", "building change"],
        bands=["red", "green", "blue"],
        normalisation=Normalisation(mean=[100] * 3, std=[50] * 3),
        threshold=0.01,
        engine="torch",
        training_data="nothing",
        licence="none",
    )
    (folder / "model.json").write_text(card.model_dump_json())
    return folder


def pictures(folder, shape):
    dates = np.random.default_rng(0).integers(1, 255, (2, 3, *shape), np.uint8)
    for part, values in zip(("A", "B", "label"), (*dates, dates[0, 0] // 128), strict=True):
        write_picture(folder / part / "one.png", values)
    return dates, (folder / "A/one.png", folder / "B/one.png")


def test_both_commands_give_the_networks_sentence(tmp_path, bundle):
    dates, paths = pictures(tmp_path, (64, 96))
    (expected,) = open_captioner(bundle)(dates[:1], dates[1:])
    said = landshift.describe(*paths, model=bundle)
    assert expected and (said.caption, said.source) == (expected, "trained")
    predict_captions(tmp_path, tmp_path / "said.json", model=bundle)
    assert json.loads((tmp_path / "said.json").read_text()) == {"one.png": expected}


def test_a_larger_scene_has_places_under_the_maps_sentence(tmp_path, bundle):
    said = landshift.describe(*pictures(tmp_path, (40, 600))[1], model=bundle)
    assert said.caption.startswith("Building change covers")
    assert [place.window.shape for place in said.places] == [(40, 256)] * 2 and all(p.caption for p in said.places)
