import json

import cv2
import numpy as np
import pytest

from landshift.cli.app import run
from landshift.nn.synercd.prompts import PROMPTS
from landshift.training.recipe import Recipe
from landshift.training.train import train
from tests.datasets.toy import write_dataset
from tests.nn.small import SMALL
from tests.scenery import write_picture


@pytest.mark.parametrize(
    ("name", "stages"), [("compact", 4), ("unet-siamdiff", 10), ("mambabcd-tiny", 8), ("synercd", 8)]
)
def test_every_stage_is_drawn_and_the_first_is_hot_where_the_dates_differ(tmp_path, capsys, monkeypatch, name, stages):
    monkeypatch.chdir(tmp_path)
    schedule = {"steps": 1, "batch": 2, "crop_px": 64, "validations": 1}
    recipe = Recipe.model_validate({"network": {"architecture": name, "settings": SMALL[name]}, "schedule": schedule})
    train(write_dataset(tmp_path / "toy"), tmp_path / "model", recipe, onnx=False)
    before = np.full((3, 128, 128), 100, np.uint8)
    after = before.copy()
    after[:, 16:48, 80:112] = np.random.default_rng(0).integers(0, 255, (3, 32, 32))
    arguments = ["heatmaps", *(str(write_picture(f"{n}.png", date)) for n, date in enumerate((before, after)))]
    arguments += ["--model", "model", "-o", "heat.png", "--json"]

    assert run(arguments) == 0
    said = json.loads(capsys.readouterr().out)
    assert len(said["stages"]) == stages and (said["prompt"] in PROMPTS) == (name == "synercd")
    first = cv2.imread("heat.png", cv2.IMREAD_COLOR_RGB)[308:564, 6:262].astype(int)
    warmth = first[..., 0] - first[..., 2]
    assert warmth[40:90, 166:216].mean() > warmth[170:, :80].mean() + 30
    assert run(arguments) == 2 and "--overwrite" in capsys.readouterr().err
