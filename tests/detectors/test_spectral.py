import numpy as np
import pytest

from tests.scenery import (
    BANDS,
    CLEARING,
    changed,
    counts,
    f1,
    forest,
    mask_of,
    noisy,
    painted,
    run,
    texture,
    write,
    write_pair,
)

# Forest with fields and tracks, so that the light has something to act on.
GROUND = painted(painted(forest(), np.s_[220:270, 30:120]), np.s_[:, 240:243])
ACROSS = np.linspace(-1, 1, 300)
LIGHTS = {
    "same": lambda x: x,
    "gain and haze": lambda x: x * np.linspace(0.6, 0.9, 6)[:, None, None] + 0.05,
    "gamma": lambda x: 0.6 * x**0.7,
    "clipped": lambda x: np.minimum(x * 1.3, 0.4),
    "shading": lambda x: x * (1 + 0.15 * ACROSS),
    "vignette": lambda x: x * (1 - 0.15 * (ACROSS**2 + ACROSS[:, None] ** 2)),
}


@pytest.mark.parametrize("light", LIGHTS)
def test_light_alone_is_no_change_and_hides_none(tmp_path, light):
    assert run(tmp_path, *write_pair(tmp_path, GROUND, LIGHTS[light](noisy(GROUND))))[0].summary.changed_px == 0
    _, change = run(tmp_path, *write_pair(tmp_path, GROUND, LIGHTS[light](noisy(painted(GROUND, CLEARING)))))
    assert f1(change == 1, mask_of(CLEARING)) > 0.995


@pytest.mark.parametrize("bands", [1, 2, 3, 13, 120])
def test_any_number_of_bands_with_dates_of_unlike_type_and_range(tmp_path, bands):
    mixing = np.random.default_rng(bands).dirichlet(np.full(6, 0.3), bands)
    mixing[0] = [0, 0, 1, 0, 0, 0]
    before, after = (
        noisy(np.tensordot(mixing, x, 1), seed) for seed, x in enumerate((GROUND, painted(GROUND, CLEARING)))
    )
    first = write(tmp_path / "a.tif", (before * 500).clip(1, 255).astype("uint8"), photometric="minisblack")
    _, change = run(tmp_path, first, write(tmp_path / "b.tif", (after * 3e4 + 900).astype("float32")))
    assert f1(changed(change), mask_of(CLEARING)) > 0.99


@pytest.mark.parametrize("how", ["cleared", "dimmed"])
def test_a_third_of_the_scene_changed(tmp_path, how):
    third = np.s_[:105]
    after = painted(GROUND, np.s_[:105, :])
    if how == "dimmed":  # the same texture, so that the changed part is as well correlated as the rest
        after[:, third] = GROUND[:, third] * np.array([1, 0.9, 1.6, 0.5, 1.2, 1.8])[:, None, None]
    _, change = run(tmp_path, *write_pair(tmp_path, noisy(GROUND, 1), noisy(after, 2)))
    assert f1(changed(change), mask_of(third)) > 0.99


def test_classes(tmp_path):
    before = painted(GROUND, np.s_[20:60, 20:60])
    after = painted(painted(GROUND, CLEARING), np.s_[230:260, 50:100], np.array([0.04, 0.05, 0.04, 0.02, 0.01, 0.01]))
    result, change = run(tmp_path, *write_pair(tmp_path, noisy(before, 1), noisy(after, 2), scale=1e-4))
    names = {item.value: item.name for item in result.summary.classes}
    assert [names[change[at]] for at in ((130, 130), (40, 40), (245, 75))] == [
        "vegetation loss",
        "vegetation gain",
        "other change",
    ]


def test_unnamed_bands_claim_nothing_about_vegetation(tmp_path):
    result, _ = run(tmp_path, *write_pair(tmp_path, GROUND, noisy(painted(GROUND, CLEARING)), names=None))
    assert "egetation" not in result.summary.caption and any("--bands" in w for w in result.summary.warnings)
    result, _ = run(tmp_path, tmp_path / "before.tif", tmp_path / "after.tif", bands=BANDS)
    assert result.summary.caption.startswith("Vegetation loss covers")


@pytest.mark.parametrize("model", ["spectral", "dndvi", "dnbr"])
def test_browning_of_the_whole_region_is_not_loss(tmp_path, model):
    ground = forest()
    browned = ground * np.array([1.2, 1.1, 1.9, 0.75, 1.15, 1.25])[:, None, None]
    _, change = run(
        tmp_path, *write_pair(tmp_path, noisy(ground, 1), noisy(painted(browned, CLEARING), 2), scale=1e-4), model=model
    )
    assert f1(changed(change), mask_of(CLEARING)) > 0.98


def test_small_patches_keep_their_size_and_hot_pixels_are_dropped(tmp_path):
    after = painted(painted(GROUND, np.s_[20:26, 20:26]), np.s_[60:62, 20:120])
    after[:, 150, 150] = 1
    _, change = run(tmp_path, *write_pair(tmp_path, noisy(GROUND, 1), noisy(after, 2)))
    truth = mask_of(np.s_[20:26, 20:26]) | mask_of(np.s_[60:62, 20:120])
    assert not (changed(change) & ~truth).any() and changed(change).sum() >= truth.sum() - 8


@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (1, 500), (257, 1001)])
@pytest.mark.parametrize("kind", ["constant", "identical"])
def test_degenerate_pairs_give_an_empty_map(tmp_path, shape, kind):
    values = counts(np.stack([0.2 + 0.05 * texture(shape, seed) * (kind != "constant") for seed in range(4)]))
    path = write(tmp_path / "a.tif", values)
    result, change = run(tmp_path, path, path)
    assert change.shape == shape and not change.any() and result.summary.regions == 0


def test_a_patch_on_perfectly_flat_ground(tmp_path):
    flat = np.full((3, 300, 300), 60, np.uint8)
    after = flat.copy()
    after[:, 100:120, 100:130] = 200
    _, change = run(tmp_path, write(tmp_path / "a.tif", flat), write(tmp_path / "b.tif", after))
    assert f1(changed(change), after[0] == 200) > 0.99


def test_a_road_one_pixel_wide(tmp_path):
    after = painted(GROUND, np.s_[40:41, 20:220])
    _, change = run(tmp_path, *write_pair(tmp_path, noisy(GROUND, 1), noisy(after, 2)))
    assert f1(changed(change), mask_of(np.s_[40:41, 20:220])) > 0.98


def test_noise_as_strong_as_the_grounds_own_pattern_is_no_change(tmp_path):
    assert (
        run(tmp_path, *write_pair(tmp_path, GROUND, noisy(0.5 * GROUND + 0.1, sigma=0.015)))[0].summary.changed_px == 0
    )
