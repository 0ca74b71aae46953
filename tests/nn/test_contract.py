"""What every architecture must do."""

import numpy as np
import onnx
import pytest
import torch

import landshift.nn
from landshift.bundles.runtime import open_session
from landshift.nn.scoring import Scorer
from landshift.training.export import export_if_possible
from landshift.training.recipe import Recipe
from landshift.training.train import train
from tests.datasets.toy import toy_pair, write_dataset
from tests.nn.small import SMALL
from tests.scenery import read, run, write_picture

every_architecture = pytest.mark.parametrize("name", landshift.nn.ARCHITECTURES)


def stirred(name, **settings):
    """With no layer left at the zero that some start from, which would hide a fault behind it."""
    torch.manual_seed(0)
    net = landshift.nn.build(name, **SMALL[name] | settings)
    with torch.no_grad():
        for parameter in net.parameters():
            parameter += 0.02 * torch.randn_like(parameter)
    return net.eval()


def check_sizes_batches_and_gradients(net, bands=3, classes=2):
    for size in ((1, 1), (37, 101)):
        before, after = torch.randn(2, 3, bands, *size) * torch.tensor([0.1, 1, 30])[:, None, None, None]
        with torch.no_grad():
            together, alone = net(before, after), net(before[1:2], after[1:2])
        assert together.shape == (3, classes, *size)
        torch.testing.assert_close(together[1:2], alone, atol=1e-4, rtol=1e-3)
    # Inference takes short cuts that training does not.
    torch.testing.assert_close(net(before[1:2], after[1:2]).detach(), alone, atol=1e-4, rtol=1e-3)

    with torch.autocast("cpu", torch.bfloat16):
        dates = torch.randn(2, 2, bands, 64, 64)
        heads = net.train().training_logits(*dates) if hasattr(net, "training_logits") else [net.train()(*dates)]
    sum(logits.float().square().mean() for logits in heads).backward()
    # The keys' bias cancels in the softmax.
    unused = [key for key, p in net.named_parameters() if p.grad is None and not key.endswith("key_conv.bias")]
    assert not unused and all(p.grad.isfinite().all() for p in net.parameters() if p.grad is not None)


@every_architecture
@pytest.mark.parametrize(("bands", "classes"), [(1, 2), (6, 4)])
def test_any_size_batch_bands_and_classes_forward_and_backward(name, bands, classes):
    check_sizes_batches_and_gradients(stirred(name, bands=bands, classes=classes), bands, classes)


@pytest.mark.parametrize(
    "settings",
    [
        {"wemamba": False},
        {"loficonv": False},
        {"wemamba": False, "loficonv": False, "attention": "none"},
        {"depths": [1, 2, 1, 1], "local_kernels": [3, 5, 7], "gate": "sigmoid"},
        *({"wavelet_levels": levels} for levels in (0, 3)),
        *({"transform": transform} for transform in ("dct", "fft")),
        *({"attention": attention} for attention in ("sa", "mhsa", "cbam", "shuffle", "sk")),
        *(
            {"backbone": name}
            for name in ("elgca", "resnet18", "resnet50", "pvt_v2_b0", "swin_tiny_patch4_window7_224")
        ),
    ],
    ids=str,
)
def test_every_ablation_of_synercd(settings):
    net = stirred("synercd", **settings)
    assert net.state_dict().keys() != stirred("synercd").state_dict().keys() or settings.keys() == {"transform"}
    check_sizes_batches_and_gradients(net)


@pytest.mark.parametrize("backbone", ["convnext_atto", "mobilenetv3_small_050", "vit_tiny_patch16_224"])
def test_the_baseline_on_other_encoders(backbone):
    with torch.no_grad():
        assert stirred("unet-siamdiff", backbone=backbone)(*torch.randn(2, 1, 3, 70, 100)).shape == (1, 2, 70, 100)


# Small and Base are Tiny's code with other numbers, and an export takes half a minute.
@pytest.mark.parametrize("name", sorted(set(landshift.nn.ARCHITECTURES) - {"mambabcd-small", "mambabcd-base"}))
def test_export_to_standard_onnx_of_any_size(name):
    net = stirred(name, bands=4, classes=3)
    graph = export_if_possible(net, bands=4, classes=3)
    model = onnx.load_from_string(graph)
    assert {node.domain for node in model.graph.node} == {""} and not model.functions and b"/src/" not in graph
    for size in ((32, 32), (96, 160)):
        before, after = torch.randint(256, (2, 1, 4, *size), dtype=torch.uint8)
        score, kind = open_session(graph).run(None, {"before": before.numpy(), "after": after.numpy()})
        with torch.no_grad():
            expected = Scorer(net)(before, after)
        np.testing.assert_allclose(score, expected[0], atol=1e-4)
        assert np.mean(kind == expected[1].numpy()) > 0.99


@every_architecture
def test_train_save_load_and_detect(tmp_path, name):
    schedule = {"steps": 3, "batch": 4, "crop_px": 64, "validations": 1}
    recipe = Recipe.model_validate({"network": {"architecture": name, "settings": SMALL[name]}, "schedule": schedule})
    train(write_dataset(tmp_path / "toy"), tmp_path / "model", recipe, device="cpu", onnx=False)

    before, after = (date[:, :64, :64] for date in toy_pair(99)[:2])
    paths = [write_picture(tmp_path / f"{date}.png", values) for date, values in enumerate((before, after))]
    with torch.no_grad():
        expected = Scorer(landshift.nn.load(tmp_path / "model"))(torch.tensor(before[None]), torch.tensor(after[None]))
    for precision, tolerance in (("float32", 0.005), ("bfloat16", 0.03)):
        result, _ = run(tmp_path, *paths, model=tmp_path / "model", set={"precision": precision, "second_look": False})
        np.testing.assert_allclose(read(result.score_path) / 250, expected[0], atol=tolerance)
