import numpy as np
import pytest
import torch
from scipy import ndimage

from landshift.datasets.scene import UNLABELLED, Scene
from landshift.nn import build
from landshift.training.batches import draw_batch
from landshift.training.crops import CropSampler
from landshift.training.degrade import coarsen, compress, shift
from landshift.training.draws import for_share
from landshift.training.objective import Objective
from landshift.training.pixels import tabulate
from landshift.training.recipe import Augmentation
from tests.datasets.toy import TINY_NETWORK, toy_pair

SHARES = [key for key, field in Augmentation.model_fields.items() if field.annotation is float]
PLAIN = Augmentation(plain=True)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def sampler_of(*scenes, synthetic=(), ratio=7):
    return CropSampler(tabulate(scenes, synthetic, torch.device("cpu")), ratio)


def toy_batch(bands=3, **shares):
    sampler = sampler_of(*(Scene(*toy_pair(seed, bands=bands)) for seed in range(3)))
    return draw_batch(sampler, 32, 64, Augmentation(plain=True, **shares))


def coordinates(height, width, number):
    rows, cols = np.indices((height, width), np.uint8)
    image = np.stack([rows, cols, np.full_like(rows, number)])
    return Scene(image, image, rows < 10)


def test_plain_crops_are_whole_pixels_of_one_scene_in_all_eight_orientations():
    sampler = sampler_of(coordinates(200, 90, 1), coordinates(70, 250, 2), coordinates(20, 20, 3))
    crops = torch.cat(sampler.draw(200, 32, Augmentation(plain=True, near_change=0.3))[:3], 1) * 255
    torch.testing.assert_close(crops, crops.round())
    crops = crops.round()
    assert set(crops[:, 2, 0, 0].tolist()) == {1, 2, 3}
    assert (crops[:, 2] == crops[:, 2, :1, :1]).all()
    assert ((crops[:, 6] == 255) == (crops[:, 0] < 10)).all()
    steps = torch.cat([crops[:, :2, 17, 16], crops[:, :2, 16, 17]], 1) - crops[:, :2, 16, 16].repeat(1, 2)
    assert len({tuple(step.tolist()) for step in steps if step.abs().sum() == 2}) == 8


@pytest.mark.parametrize("shares", [{"warp": 1, "zoom": 1.5}, {"paste": 1}, {"unchanged": 0.5}])
def test_the_label_stays_on_what_is_new(shares):
    before, after, label, *_ = toy_batch(**shares)
    bright = after.mean(1, keepdim=True) > 0.6
    assert label.mean() > 0.02
    assert bright[label > 0.9].float().mean() > 0.99
    assert ((before - after).abs()[(label == 0).expand_as(after)] < 0.1).float().mean() > 0.85


@pytest.mark.parametrize("bands", [1, 3, 6])
def test_everything_at_once_stays_in_range(bands):
    for values in toy_batch(bands, **dict.fromkeys(SHARES, 0.7), zoom=2)[:3]:
        assert 0 <= values.min() < values.max() <= 1 + 1e-6


def test_a_shift_matches_scipy():
    image = torch.rand(1, 1, 32, 32)
    moved = shift(image, torch.tensor([2, -1.5]).view(1, 2, 1, 1))
    np.testing.assert_allclose(moved[0, 0], ndimage.shift(image[0, 0], (2, -1.5), order=1, mode="nearest"), atol=1e-5)


def test_coarsening_removes_detail_and_moves_nothing():
    ramp = torch.arange(64.0).expand(1, 1, 64, 64) / 64
    stripes = 0.1 * (-1) ** torch.arange(64)
    coarse = coarsen(ramp + stripes, torch.full((1, 1, 1, 1), 3.0))
    torch.testing.assert_close(coarse[..., 8:-8], ramp[..., 8:-8], atol=0.005, rtol=0)


def test_compression_loses_a_little():
    images = torch.rand(8, 3, 32, 32)
    assert 0.005 < (compress(images) - images).abs().mean() < 0.1


@pytest.mark.parametrize("ratio", [7, 1])
def test_synthetic_crops_come_at_their_ratio_whatever_their_number(ratio):
    sampler = sampler_of(coordinates(40, 40, 0), synthetic=[coordinates(200, 200, 255)] * 5, ratio=ratio)
    assert sampler.draw(2000, 2, PLAIN).before[:, 2].mean() == pytest.approx(1 / (1 + ratio), abs=0.03)


def test_a_share_holds_on_average_in_batches_too_small_for_it():
    changed = torch.stack([for_share(torch.zeros(4, 1, 1, 1), 0.1, torch.ones_like) for _ in range(1000)])
    torch.testing.assert_close(changed.mean(0).flatten(), torch.full((4,), 0.1), atol=0.03, rtol=0)


def test_unlabelled_pixels_teach_nothing():
    before, after, changed = toy_pair(0)
    label = changed.astype(np.uint8)
    label[:, :40] = UNLABELLED
    batch = sampler_of(Scene(before, after, label)).draw(8, 64, PLAIN)
    net, logits = build("compact", **TINY_NETWORK), []
    net.register_forward_hook(lambda _, __, output: logits.append(output))
    gradient = torch.autograd.grad(Objective(net)(batch)["mask"], logits)[0][:, 1:]
    assert 0.2 < batch.known.mean() < 0.8
    assert torch.equal(gradient != 0, batch.known == 1)
