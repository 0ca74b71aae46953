import cv2
import numpy as np
import pyogrio.raw
import pytest

from landshift.detectors.anychange.checkpoint import Checkpoint
from landshift.errors import ModelError
from tests.scenery import DATA, changed, f1, needs_data, read, run, texture, write, write_picture

SHAPE = (160, 560)  # the second roof lies across a tile's border
ROOFS = [np.s_[30:62, 60:100], np.s_[90:122, 492:532]]


def require(encoder):
    pytest.importorskip("transformers")
    try:
        Checkpoint.named(encoder).folder()
    except ModelError as error:
        pytest.skip(str(error))


def meadow(shape):
    shade = 1 + 0.16 * texture(shape, 1, 1.2) + 0.1 * texture(shape, 2, 5)
    return (np.array([75, 105, 60])[:, None, None] * shade).clip(1, 255)


def relit(values):
    noise = np.random.default_rng(0).normal(12, 3, values.shape)
    return 255 * (values / 255) ** 0.85 * np.array([0.8, 0.75, 0.9])[:, None, None] + noise


def written(folder, *dates):
    return [write(folder / f"{number}.tif", date.clip(1, 255).astype(np.uint8)) for number, date in enumerate(dates)]


def test_new_objects_are_found_whole_and_a_click_picks_their_kind(tmp_path):
    require("sam2.1-hiera-tiny")
    before = meadow(SHAPE)
    after, roofs = before.copy(), np.zeros(SHAPE, bool)
    for roof in ROOFS:
        roofs[roof] = True
    pond = cv2.circle(np.zeros(SHAPE, np.uint8), (280, 80), 45, 1, -1) > 0
    after[:, roofs], after[:, pond] = np.array([[200], [90], [70]]), np.array([[15], [30], [70]])
    files = written(tmp_path, before, relit(after))

    result, change = run(tmp_path, *files, model="anychange")
    assert f1(changed(change), roofs | pond) > 0.9
    about, _, _, fields = pyogrio.raw.read(result.regions_path)
    fields = dict(zip(about["fields"], fields, strict=True))
    assert fields["area_ha"][:3] == pytest.approx([pond.sum() / 100, 12.8, 12.8], rel=0.12)
    assert (fields["score"] >= result.summary.model.threshold).all()

    _, change = run(tmp_path, *files, point=(500_800, 3_999_550))
    assert f1(changed(change), roofs) > 0.9


def test_a_relit_blurred_copy_gives_an_empty_map(tmp_path):
    require("sam2.1-hiera-tiny")
    before = meadow((128, 128))
    before[:, *ROOFS[0]] = 200
    after = relit(np.stack([cv2.GaussianBlur(band, (0, 0), 0.6) for band in before]))
    assert not run(tmp_path, *written(tmp_path, before, after), model="anychange")[1].any()


@needs_data
def test_faithful_mode_gives_the_official_masks(tmp_path):
    require("sam-vit-base")
    crops = [read(DATA / f"levir/test/{date}/scene_02.jpg")[:, :256, 512:768] for date in "AB"]
    files = [write_picture(tmp_path / f"{number}.png", crop) for number, crop in enumerate(crops)]
    _, change = run(tmp_path, *files, model="anychange", set={"mode": "faithful"})
    assert f1(changed(change), read(DATA.parent / "parity/anychange/scene_02-0-512.png")[0] > 0) > 0.88
