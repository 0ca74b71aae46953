import math

import pytest
import torch
from torchvision.ops import sigmoid_focal_loss

from landshift.errors import SettingError
from landshift.training.losses import LOSSES, mask_loss
from landshift.training.recipe import read_recipe

SCORE = torch.tensor([0.9, 0.6, 0.2, 0.3]).view(1, 1, 2, 2)
TARGET = torch.tensor([1.0, 0, 0, 1]).view(1, 1, 2, 2)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("cross_entropy", -math.log(0.9 * 0.4 * 0.8 * 0.3) / 4),
        ("dice", 1 - (2 * 1.2 + 1) / (2 + 2 + 1)),
        ("focal", sigmoid_focal_loss(SCORE.logit(), TARGET, alpha=-1, gamma=2, reduction="mean").item()),
        ("contrastive", ((1.2**2 + 0.4**2) / 2 + (0.2**2 + 1.4**2) / 2) / 2),
        # Errors 0.7, 0.6, 0.2, 0.1, each times the rise in 1 - IoU as that pixel goes wrong.
        ("lovasz", ((0.7 / 2 + 0.6 / 6 + 0.2 / 12 + 0.1 / 4) + (0.7 / 3 + 0.6 / 3 + 0.2 / 3)) / 2),
    ],
)
def test_each_loss_against_a_sum_by_hand(name, expected):
    assert LOSSES[name](SCORE.logit(), TARGET).item() == pytest.approx(expected, rel=1e-5)
    assert mask_loss(SCORE.logit(), TARGET, {name: 0.5}).item() == pytest.approx(expected / 2, rel=1e-5)


@pytest.mark.parametrize("name", LOSSES)
def test_a_batch_with_no_change_pushes_every_score_down(name):
    logit = SCORE.logit().requires_grad_()
    LOSSES[name](logit, torch.zeros_like(TARGET)).backward()
    assert (logit.grad > 0).all()


@pytest.mark.parametrize(("table", "message"), [("hinge = 1", "lovasz"), ("dice = 0", "at least one")])
def test_a_recipes_loss_is_checked(tmp_path, table, message):
    (tmp_path / "r.toml").write_text(f"[loss]\n{table}")
    with pytest.raises(SettingError, match=message):
        read_recipe(tmp_path / "r.toml")
