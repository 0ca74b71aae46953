import json
import shutil

import pytest
import safetensors.torch
import torch

from landshift.errors import ModelError
from landshift.nn.sam.loading import load_sam
from tests.nn.tiny_sam import tiny_net

CPU = torch.device("cpu")
MEAN, STD = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]


@pytest.mark.parametrize("family", ["vit", "hiera"])
@torch.inference_mode()
def test_masks_are_those_of_transformers(tiny_sams, family):
    original = tiny_net(family)
    picture, points = torch.rand(3, 1024, 1024) * 255, torch.rand(3, 2) * 1024
    expected = original(((picture / 255 - MEAN) / STD)[None], input_points=points[None, :, None])
    masks, size = expected.pred_masks[0], expected.pred_masks.std()
    for dtype, tolerance in ((torch.float32, 1e-4), (torch.bfloat16, 0.05)):
        sam = load_sam(tiny_sams[family], CPU, dtype)
        logits, quality = sam.masks(sam.encode(picture), points)
        assert (logits - masks).abs().mean() < tolerance * size
        assert (quality - expected.iou_scores[0]).abs().max() < tolerance


@pytest.mark.parametrize("family", ["vit", "hiera"])
@torch.inference_mode()
def test_a_nearby_view_is_the_embedding_cut_around_the_point(tiny_sams, family):
    sam = load_sam(tiny_sams[family], CPU, torch.float32)
    whole = sam.encode(torch.rand(3, 90, 250) * 255)
    points = torch.tensor([[5.0, 80], [130, 10], [249, 45]])
    logits, _, corners = sam.masks_nearby(whole, points, 8)
    assert whole.cells.shape[:2] == (6, 16)
    assert corners.tolist() == [[0, 0], [0, 4], [0, 8]]
    cut = type(whole)(*(None if part is None else part[:, 4:12] for part in (whole.cells, whole.details)))
    expected, _ = sam.masks(cut, points[1:2] - torch.tensor([64, 0]))
    torch.testing.assert_close(logits[1], expected[0], atol=1e-2, rtol=1e-3)


@pytest.mark.parametrize(
    ("fault", "cause"), [("cut", "cannot be loaded"), ("tensor", "lacks 1 of"), ("type", "'bert'")]
)
def test_other_files_are_refused(tiny_sams, tmp_path, fault, cause):
    folder = shutil.copytree(tiny_sams["vit"], tmp_path / "sam")
    weights = folder / "model.safetensors"
    if fault == "cut":
        weights.write_bytes(weights.read_bytes()[:999])
    elif fault == "tensor":
        tensors = safetensors.torch.load(weights.read_bytes())
        del tensors["mask_decoder.iou_token.weight"]
        safetensors.torch.save_file(tensors, weights)
    else:
        (folder / "config.json").write_text(json.dumps({"model_type": "bert"}))
    with pytest.raises(ModelError, match=cause):
        load_sam(folder, CPU, torch.float32)
