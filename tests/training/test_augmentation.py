import numpy as np
import pytest
import torch
from scipy import ndimage

from landshift.datasets.scene import Scene
from landshift.training.batches import draw_batch
from landshift.training.crops import CropSampler
from landshift.training.degrade import compress, resample
from landshift.training.recipe import Augmentation
from tests.datasets.toy import toy_pair

NOTHING = dict.fromkeys(Augmentation.model_fields, 0) | {"zoom": 1}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def sampler_of(*scenes):
    return CropSampler(scenes, torch.device("cpu"))


def toy_batch(bands=3, **shares):
    sampler = sampler_of(*(Scene(*toy_pair(seed, bands=bands)) for seed in range(3)))
    return draw_batch(sampler, 32, 64, Augmentation(**NOTHING | shares))


def coordinates(height, width, number):
    rows, cols = np.indices((height, width), np.uint8)
    image = np.stack([rows, cols, np.full_like(rows, number)])
    return Scene(image, image, rows < 10)


def test_plain_crops_are_whole_pixels_of_one_scene_in_all_eight_orientations():
    sampler = sampler_of(coordinates(200, 90, 1), coordinates(70, 250, 2), coordinates(20, 20, 3))
    crops = sampler.draw(200, 32, near_change=0.3, warp=0, zoom=1) * 255
    torch.testing.assert_close(crops, crops.round())
    crops = crops.round()
    assert set(crops[:, 2, 0, 0].tolist()) == {1, 2, 3}
    assert (crops[:, 2] == crops[:, 2, :1, :1]).all()
    assert ((crops[:, 6] == 255) == (crops[:, 0] < 10)).all()
    steps = torch.cat([crops[:, :2, 17, 16], crops[:, :2, 16, 17]], 1) - crops[:, :2, 16, 16].repeat(1, 2)
    assert len({tuple(step.tolist()) for step in steps if step.abs().sum() == 2}) == 8


@pytest.mark.parametrize("shares", [{"warp": 1, "zoom": 1.5}, {"paste": 1}, {"unchanged": 0.5}])
def test_the_label_stays_on_what_is_new(shares):
    before, after, label = toy_batch(**shares)
    bright = after.mean(1, keepdim=True) > 0.6
    assert label.mean() > 0.02
    assert bright[label > 0.9].float().mean() > 0.99
    assert ((before - after).abs()[(label == 0).expand_as(after)] < 0.1).float().mean() > 0.85


@pytest.mark.parametrize("bands", [1, 3, 6])
def test_everything_at_once_stays_in_range(bands):
    for values in toy_batch(bands, **dict.fromkeys(NOTHING, 0.7) | {"zoom": 2}):
        assert 0 <= values.min() < values.max() <= 1 + 1e-6


def test_a_shift_matches_scipy():
    image = torch.rand(1, 1, 32, 32)
    moved = resample(
        image, blur=0, coarseness=torch.ones(1, 1, 1, 1), shift_px=torch.tensor([2, -1.5]).view(1, 2, 1, 1)
    )
    np.testing.assert_allclose(moved[0, 0], ndimage.shift(image[0, 0], (2, -1.5), order=1, mode="nearest"), atol=1e-5)


def test_coarsening_removes_detail_and_moves_nothing():
    ramp = torch.arange(64.0).expand(1, 1, 64, 64) / 64
    stripes = 0.1 * (-1) ** torch.arange(64)
    coarse = resample(
        ramp + stripes, blur=0, coarseness=torch.full((1, 1, 1, 1), 3.0), shift_px=torch.zeros(1, 2, 1, 1)
    )
    torch.testing.assert_close(coarse[..., 8:-8], ramp[..., 8:-8], atol=0.005, rtol=0)


def test_compression_loses_a_little():
    images = torch.rand(8, 3, 32, 32)
    assert 0.005 < (compress(images, 1) - images).abs().mean() < 0.1
