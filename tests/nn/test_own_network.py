"""A researcher's network, from her own package."""

import json
import sys

import pytest

from landshift.cli.app import run
from tests.datasets.toy import write_dataset

SOURCE = """
from torch import nn
from torch.nn import functional

calls = []


class Mine(nn.Module):
    exports_to_onnx = False

    def __init__(self, bands, classes, width=4):
        super().__init__()
        self.body = nn.Sequential(nn.Conv2d(bands, width, 3, padding=1), nn.BatchNorm2d(width), nn.ReLU())
        self.unused = nn.Conv3d(1, 1, 1)
        self.head, self.extra = nn.Conv2d(width, classes, 1), nn.Conv2d(width, classes, 1)

    def forward(self, before, after):
        features = self.body((after - before).abs())
        return self.head(features.view(len(features), 2, -1).view_as(features))  # fails on a channels-last layout

    def training_loss(self, before, after, label):
        calls.append(label.shape)
        features = self.body((after - before).abs())
        return sum(functional.cross_entropy(head(features), label) for head in (self.head, self.extra))
"""
RECIPE = """
[schedule]
steps = 150
batch = 8
crop_px = 32
learning_rate = 0.05
validations = 1
[augmentation]
repaint = 0
relight = 0
"""


@pytest.fixture
def installed(tmp_path, monkeypatch):
    about = tmp_path / "site/her_nets-1.dist-info"
    about.mkdir(parents=True)
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: her-nets\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[landshift.architectures]\nmine = her_nets:Mine\n")
    (about.parent / "her_nets.py").write_text(SOURCE)
    monkeypatch.syspath_prepend(about.parent)
    monkeypatch.chdir(tmp_path)
    yield about
    sys.modules.pop("her_nets", None)


def test_it_trains_with_its_own_loss_and_is_evaluated_through_detect(tmp_path, installed, capsys):
    (tmp_path / "r.toml").write_text(RECIPE)
    data = str(write_dataset(tmp_path / "toy"))
    assert run(["train", data, "-o", "model", "--arch", "mine", "--recipe", "r.toml", "--set", "width=8"]) == 0
    assert sys.modules["her_nets"].calls == [(8, 32, 32)] * 150
    assert not (tmp_path / "model/model.onnx").exists()
    capsys.readouterr()
    assert run(["evaluate", data, "--model", "model", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["f1"] > 0.8

    (installed / "entry_points.txt").unlink()
    (tmp_path / "model").rename("elsewhere")
    assert run(["evaluate", data, "--model", "elsewhere"]) == 2
    assert "install the package that adds it" in capsys.readouterr().err
