"""The shipped `buildings` weights, through `detect`."""

import numpy as np
import pytest
import torch
from affine import Affine
from scipy import ndimage

from landshift import LandshiftError
from landshift.detectors.torch_engine import TorchEngine
from tests.scenery import DATA, GRID, changed, cleared_pair, f1, read, run, write, write_picture


@pytest.fixture(scope="module")
def scene():
    """A validation scene with much new building: before, after and truth."""
    if not DATA.is_dir():
        pytest.skip(f"the real sample imagery is not at {DATA}")
    label = max((DATA / "levir/val/label").iterdir(), key=lambda file: read(file).sum())
    before, after = (read(label.parents[1] / date / f"{label.stem}.jpg") for date in "AB")
    return before, after, read(label)[0] > 0


def mapped(folder, before, after, metres=0.5, **keywords):
    transform = GRID @ Affine.scale(metres / 10)
    paths = [write(folder / f"{date}.tif", values, transform=transform) for date, values in enumerate((before, after))]
    return run(folder, *paths, **keywords)


def test_either_order_gives_the_same_mask_and_the_licence_is_stated(tmp_path, scene):
    result, forward = mapped(tmp_path, *scene[:2])
    assert f1(changed(forward), scene[2]) > 0.85 and result.summary.model.name == "buildings"
    assert "academic" in result.summary.model.licence.lower() and "academic" in result.report_path.read_text().lower()
    assert np.array_equal(changed(mapped(tmp_path, scene[1], scene[0])[1]), changed(forward))


@pytest.mark.parametrize(("metres", "least"), [(0.2, 0.85), (1.0, 0.75)])
def test_other_pixel_sizes_are_resampled(tmp_path, scene, metres, least):
    before, after, truth = (
        ndimage.zoom(x[..., :600, :600], (1,) * (x.ndim - 2) + (0.5 / metres,) * 2, order=int(x.ndim == 3))
        for x in scene
    )
    assert f1(changed(mapped(tmp_path, before, after, metres)[1]), truth) > least


@pytest.mark.parametrize(("gain", "offset"), [(257, 0), (8, 300)])
def test_sixteen_bits(tmp_path, scene, gain, offset):
    before, after = (values.astype(np.uint16) * gain + offset for values in scene[:2])
    assert f1(changed(mapped(tmp_path, before, after)[1]), scene[2]) > 0.85


def test_no_tile_border_shows(tmp_path, scene):
    wide = [np.tile(values, (1, 2, 2)) for values in scene[:2]]
    first = mapped(tmp_path, *wide)[1][512:, 512:]
    second = mapped(tmp_path, *(values[:, 512:, 512:] for values in wide))[1]
    assert f1(changed(first), changed(second)) > 0.98


@pytest.mark.parametrize("shape", [(1, 1), (257, 1001)])
def test_odd_sizes(tmp_path, scene, shape):
    before, after = (values[:, : shape[0], : shape[1]] for values in scene[:2])
    assert mapped(tmp_path, before, after)[1].shape == shape


def test_a_relit_copy_has_no_building_change(tmp_path, scene):
    relit = scene[1] ** 0.85 * np.array([1.9, 2.0, 2.2])[:, None, None] + np.random.default_rng(0).normal(
        8, 3, scene[1].shape
    )
    result, _ = mapped(tmp_path, scene[1], relit.clip(0, 255).astype(np.uint8))
    assert result.summary.changed_percent <= 0.05 and "spectral" not in result.summary.caption


def test_auto_owns_up_to_a_cleared_forest_in_a_png(tmp_path):
    paths = [
        write_picture(tmp_path / f"{path.stem}.png", (read(path)[2::-1] / 10).clip(0, 255).astype(np.uint8))
        for path in cleared_pair(tmp_path)
    ]
    summary = run(tmp_path, *paths)[0].summary
    assert summary.model.name == "buildings" and summary.changed_ha is None
    assert "large-scale vegetation loss" in summary.caption and "--model spectral" in summary.caption


def test_missing_bands_are_named(tmp_path):
    path = write(tmp_path / "a.tif", np.ones((4, 8, 8), np.uint16))
    with pytest.raises(LandshiftError, match=r"red, green, blue.*--bands"):
        run(tmp_path, path, path, model="buildings")


def test_torch_has_one_thread_for_a_tile_however_many_workers_there_are(tmp_path, monkeypatch):
    seen, answers, usual = [], TorchEngine._answers, torch.get_num_threads()
    monkeypatch.setattr(TorchEngine, "_answers", lambda *given: seen.append(torch.get_num_threads()) or answers(*given))
    dates = np.random.default_rng(0).integers(0, 255, (2, 3, 32, 1100), np.uint8)
    torch.set_num_threads(3)
    try:
        mapped(tmp_path, *dates, model="buildings", set={"engine": "torch"}, workers=1)
        assert set(seen) == {1} and torch.get_num_threads() == 3
    finally:
        torch.set_num_threads(usual)
