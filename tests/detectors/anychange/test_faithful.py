"""Against the official steps, written out plainly on transformers' model and at full size."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F  # noqa: N812
from PIL import Image
from skimage.filters import threshold_otsu
from torchvision.ops import masks_to_boxes, nms

from tests.datasets.toy import toy_pair
from tests.nn.test_sam import MEAN, STD
from tests.nn.tiny_sam import tiny_net
from tests.scenery import changed, f1, read, run, write_picture

SIDE, GRID, STABILITY = 96, 3, 0.7
CLICK = (30, 50)


@pytest.fixture(scope="module")
def dates():
    return toy_pair(3, (SIDE, SIDE))[:2]


@pytest.fixture(scope="module")
@torch.inference_mode()
def official(dates):
    net = tiny_net("vit")
    norm = net.vision_encoder.neck.layer_norm2
    larger = [np.array(Image.fromarray(date.transpose(1, 2, 0)).resize((1024, 1024), Image.BILINEAR)) for date in dates]
    embeddings = net.get_image_embeddings((torch.tensor(np.stack(larger)).permute(0, 3, 1, 2) / 255 - MEAN) / STD)
    raw = F.interpolate(embeddings, SIDE, mode="bilinear", align_corners=True).permute(0, 2, 3, 1)
    plain = (raw - norm.bias) / norm.weight

    def masks_at(date, points):
        answer = net(image_embeddings=embeddings[date, None], input_points=points[None, :, None] * 1024 / SIDE)
        logits = F.interpolate(F.interpolate(answer.pred_masks[0], 1024, mode="bilinear"), SIDE, mode="bilinear")
        logits, quality = logits.flatten(0, 1), answer.iou_scores.flatten()
        good = (quality > 0.5) & ((logits > 1).sum((1, 2)) / (logits > -1).sum((1, 2)) >= STABILITY)
        return logits[good] > 0, quality[good]

    steps, objects = (torch.arange(GRID) + 0.5) * SIDE / GRID, []
    for date in (0, 1):
        masks, quality = masks_at(date, torch.cartesian_prod(steps, steps))
        for number in nms(masks_to_boxes(masks), quality, 0.7):
            if (mask := masks[number]).float().mean() < 0.8:
                objects.append((date, mask, quality[number], degrees(*plain[:, mask].mean(1))))
    return objects, raw, plain, masks_at(1, torch.tensor([CLICK]).float())[0][0]


def degrees(first, second):
    return F.cosine_similarity(first, second, dim=-1).clamp(max=1).acos().rad2deg()


def union(objects, least):
    masks, quality = (torch.stack([one[part] for one in objects if one[3] > least]) for part in (1, 2))
    return masks[nms(masks_to_boxes(masks), quality, 0.7)].any(0).numpy()


@pytest.fixture
def detect(tmp_path, dates, tiny_sams):
    files = [write_picture(tmp_path / f"{number}.png", date) for number, date in enumerate(dates)]
    settings = {"mode": "faithful", "encoder": str(tiny_sams["vit"]), "precision": "float32"}
    settings |= {"grid": GRID, "stability": STABILITY}
    return lambda point=(), **more: run(tmp_path, *files, model="anychange", set=settings | more, point=point)


def test_map_confidence_otsu_and_top(detect, official):
    objects, _, plain, _ = official
    result, change = detect(angle=1)
    assert 0.1 < changed(change).mean() < 0.95
    assert f1(changed(change), union(objects, 1)) > 0.995

    surest = max(objects, key=lambda one: one[3])
    result, change = detect(top=1)
    assert f1(changed(change), surest[1].numpy()) > 0.995
    assert read(result.score_path).max() / 2 == pytest.approx(float(surest[3]), abs=0.6)

    cosine = -threshold_otsu(-F.cosine_similarity(*plain, dim=-1).numpy(), 10_000)
    assert detect(select="otsu")[0].summary.model.settings["angle"] == pytest.approx(
        np.degrees(np.arccos(cosine)), abs=1
    )


def test_a_click_keeps_objects_like_it(detect, official):
    objects, raw, _, clicked = official
    query = raw[1, clicked].mean(0)
    sized = [one for one in objects if 1 / 4 < one[1].sum() / clicked.sum() < 4]
    like = [one for one in sized if (degrees(raw[one[0], one[1]], query) < 70).float().mean() > 0.5]
    assert f1(changed(detect(CLICK, angle=1)[1]), union(like, 1)) > 0.995
    assert not detect(CLICK, angle=1, similarity=0.1)[1].any()
