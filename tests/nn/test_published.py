"""The official networks' arithmetic, and their checkpoints."""

import csv
import json
import zlib
from functools import cache

import numpy as np
import pytest
import torch

import landshift.nn
from landshift.cli.app import run as command
from landshift.errors import ModelError
from landshift.nn.scan import use_scan
from landshift.training.importing import import_checkpoint
from tests.nn.small import SMALL
from tests.scenery import DATA, read, run, write_picture

PARITY = DATA.parent / "parity"
needs_parity = pytest.mark.skipif(not PARITY.is_dir(), reason=f"the official outputs are not at {PARITY}")
TINY = SMALL["mambabcd-tiny"]


def drawn(name, shape, mean=0.0, std=1.0):
    return torch.tensor(
        np.float32(mean + std * np.random.RandomState(zlib.crc32(name.encode())).standard_normal(shape))
    )


@cache
def official(architecture):
    with (PARITY / f"{architecture}-tensors.csv").open() as file:
        rows = list(csv.DictReader(file))
    return [
        (
            row,
            drawn(row["key_2024"], [*map(int, row["shape"].split("x"))], float(row["mean"]), float(row["std"]))
            if row["shape"]
            else torch.tensor(0),
        )
        for row in rows
    ]


def assert_parity(folder, architecture, logits):
    dates = [drawn(name, (1, 3, 64, 96)) for name in ("before", "after")]
    for scan in ("numba", "reference"):
        with use_scan(scan), torch.no_grad():
            found = logits(landshift.nn.load(folder), dates)
        assert np.abs(found.numpy() - np.load(PARITY / f"{architecture}-logits.npy")).max() < 1e-4


@needs_parity
@pytest.mark.parametrize("naming", ["key_2024", "key_2026"])
def test_mambabcd_gives_the_official_logits(tmp_path, naming):
    tensors = {row[naming]: tensor for row, tensor in official("mambabcd-tiny")}
    torch.save(tensors if naming == "key_2024" else {"model": tensors, "iteration": 7}, tmp_path / "a.pth")
    import_checkpoint(tmp_path / "a.pth", "mambabcd-tiny", tmp_path / "out", onnx=False)
    assert_parity(tmp_path / "out", "mambabcd-tiny", lambda net, dates: net(*dates))


@needs_parity
def test_synercd_gives_the_official_logits_of_all_four_heads(tmp_path):
    tensors = {row["key_2024"]: tensor for row, tensor in official("synercd")}
    tensors["enc.block1.0.att.global_op.wt_filter"] = torch.zeros(64, 1, 2, 2)
    torch.save({"model_G_state_dict": tensors, "best_val_acc": np.float64(0.9), "curve": np.ones(3)}, tmp_path / "a.pt")
    np.save(tmp_path / "text.npy", drawn("text", (1, 512), std=0.0442))
    flags = ["--arch", "synercd", "-o", tmp_path / "out", "--prompt-table", tmp_path / "text.npy", "--no-onnx"]
    assert command(["import", *map(str, [tmp_path / "a.pt", *flags])]) == 0
    assert_parity(tmp_path / "out", "synercd", lambda net, dates: torch.stack(net.training_logits(*dates)))


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("mambabcd-tiny", 32_613_506),
        ("mambabcd-small", 53_999_618),
        ("mambabcd-base", 92_399_874),
        ("synercd", 14_016_784),
    ],
)
def test_the_official_parameter_counts(name, count):
    with torch.device("meta"):
        assert sum(parameter.numel() for parameter in landshift.nn.build(name).parameters()) == count


@pytest.fixture
def tiny():
    torch.manual_seed(0)
    return landshift.nn.build("mambabcd-tiny", **TINY).eval()


def imported(folder, content):
    torch.save(content, folder / "a.pth")
    import_checkpoint(folder / "a.pth", "mambabcd-tiny", folder / "out", settings=TINY, onnx=False)
    return folder / "out"


@pytest.mark.parametrize(
    ("wrapper", "prefix"), [(None, "module."), ("state_dict", "model."), ("model", "module.model.")]
)
def test_any_wrapping_runs_in_detect_with_imagenet_normalisation(tmp_path, tiny, wrapper, prefix):
    tensors = {prefix + key: value for key, value in tiny.state_dict().items()}
    bundle = imported(tmp_path, {wrapper: tensors, "optimizer": {"lr": 1e-4}} if wrapper else tensors)
    dates = np.random.default_rng(0).integers(1, 255, (2, 3, 64, 64), np.uint8)
    paths = [write_picture(tmp_path / f"{number}.png", date) for number, date in enumerate(dates)]
    result, _ = run(tmp_path / "run", *paths, model=bundle, set={"precision": "float32"})
    mean, std = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    with torch.no_grad():
        expected = tiny(*torch.tensor((dates[:, None] / 255 - mean) / std).float()).softmax(1)[:, 1]
    np.testing.assert_allclose(read(result.score_path) / 250, expected, atol=0.0045)
    assert json.loads((bundle / "model.json").read_text())["training_data"].endswith("a.pth")


def test_what_does_not_fit_is_listed_and_nothing_is_written(tmp_path, tiny):
    tensors = tiny.state_dict()
    tensors["extra"] = tensors.pop("main_clf.bias")
    tensors["main_clf.weight"] = torch.zeros(7, 16, 1, 1)
    with pytest.raises(ModelError, match=r"missing \(main_clf.bias\).*expected \(extra\).*main_clf.weight is \(7, 16"):
        imported(tmp_path, tensors)
    assert not (tmp_path / "out").exists()


def test_a_backbone_is_refused_by_name_and_serves_as_an_encoder(tmp_path, tiny):
    backbone = {key: value for key, value in tiny.encoder.state_dict().items() if "outnorm" not in key}
    with pytest.raises(ModelError, match="VMamba backbone"):
        imported(tmp_path, {"model": backbone | {"classifier.head.weight": torch.zeros(1000, 128)}})
    net = landshift.nn.build("mambabcd-tiny", **TINY, bands=4, pretrained=True, encoder_weights=tmp_path / "a.pth")
    loaded = net.encoder.state_dict()
    assert [key for key, value in backbone.items() if not torch.equal(loaded[key], value)] == ["patch_embed.0.weight"]
    with pytest.raises(ModelError, match="same size"):
        landshift.nn.build("mambabcd-tiny", **TINY | {"width": 32}, pretrained=True, encoder_weights=tmp_path / "a.pth")


def test_no_code_is_run_from_a_checkpoint(tmp_path):
    class Maker:
        def __reduce__(self):
            return (tmp_path / "made").mkdir, ()

    with pytest.raises(ModelError, match="could run code"):
        imported(tmp_path, {"model": Maker()})
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize("content", [b"", b"<html>", b"PK\x03\x04cut"])
def test_a_file_that_is_no_checkpoint(tmp_path, content):
    (tmp_path / "a.pth").write_bytes(content)
    with pytest.raises(ModelError, match="not a checkpoint"):
        import_checkpoint(tmp_path / "a.pth", "synercd", tmp_path / "out")
