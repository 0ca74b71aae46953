import json
import shutil

import pytest
import safetensors.torch
import torch

import landshift.nn
from landshift.bundles.bundle import open_bundle
from landshift.cli.options import parse_typed
from landshift.errors import ModelError


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def bundle(tmp_path):
    return shutil.copytree(open_bundle("buildings").folder, tmp_path / "bundle")


def change_settings(bundle, **settings):
    card = json.loads((bundle / "model.json").read_text())
    card["settings"] |= settings
    (bundle / "model.json").write_text(json.dumps(card))


def test_exchanging_the_dates_changes_no_bit():
    net = landshift.nn.load("buildings")
    before, after = torch.randn(2, 1, 3, 70, 90)
    forward, backward, same = (
        net.change_and_kinds(*dates)[0] for dates in ((before, after), (after, before), [before] * 2)
    )
    assert torch.equal(forward, backward)
    assert not torch.equal(forward, same)


def test_a_loaded_network_is_float32_and_in_eval_mode(bundle):
    net = landshift.nn.load(bundle)
    assert not net.training
    assert {parameter.dtype for parameter in net.parameters()} == {torch.float32}


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("unknown", {}, "Choose from: compact"),
        ("synercd", {"transform": "wavelet"}, "dwt, dct, fft"),
        ("synercd", {"transform": "fft", "wavelet_levels": 2}, "only dwt"),
        ("unet-siamdiff", {"backbone": "hf-hub:timm/resnet18.a1_in1k"}, "not one of timm's models"),
        ("mambabcd-tiny", {"pretrained": True, "width": 16}, "encoder_weights"),
        ("synercd", {"wemamba": "perhaps"}, "wemamba: .*boolean"),
        ("synercd", {"backbone": "resnet18", "transform": "dct"}, "for the tsc backbone"),
        ("unet-siamdiff", {"backbone": "coatnet_pico_rw_224"}, "one size only"),
        ("mambabcd-tiny", {"width": -4}, "cannot be built"),
        ("compact", {"colour": 1}, "no setting 'colour'"),
        ("compact", {"blocks": [2, 2]}, "equally long"),
        ("compact", {"blocks": [9, 2, 1]}, "blocks"),
        ("compact", {"widths": "abc"}, "cannot be built"),
        ("compact", {"classes": 1}, "two classes"),
        ("compact", {"backbone": "hf-hub:timm/resnet18.a1_in1k"}, "not one of timm's ResNets"),
    ],
)
def test_bad_settings_are_explained(name, settings, message):
    with pytest.raises(ModelError, match=message):
        landshift.nn.build(name, **settings)


def test_settings_as_people_type_them():
    typed = parse_typed(("wemamba=No", "local-kernels=5", "depths=1,1,1,1", "attention=cbam"))
    keys = landshift.nn.build("synercd", **typed).state_dict().keys()
    assert "enc.block4.0.att.local_op.dwconv5x5.weight" in keys
    assert not any("global_op" in key or "block1.1" in key or "text_query" in key for key in keys)


def test_a_card_cannot_ask_for_a_download(bundle, monkeypatch):
    monkeypatch.setattr("timm.models._builder.load_pretrained", lambda *_, **__: pytest.fail("downloaded"))
    change_settings(bundle, pretrained=True)
    landshift.nn.load(bundle)


def test_weights_of_another_shape_are_refused(bundle):
    change_settings(bundle, widths=[16, 64, 96])
    with pytest.raises(ModelError, match="of another shape"):
        landshift.nn.load(bundle)


def test_a_missing_or_extra_tensor_is_named(bundle):
    tensors = safetensors.torch.load((bundle / "weights.safetensors").read_bytes())
    tensors["stray"] = tensors.pop("head.bias")
    safetensors.torch.save_file(tensors, bundle / "weights.safetensors")
    with pytest.raises(ModelError, match=r"1 missing \(head\.bias\), 1 not expected \(stray\)"):
        landshift.nn.load(bundle)


def test_truncated_weights_are_refused(bundle):
    file = bundle / "weights.safetensors"
    file.write_bytes(file.read_bytes()[:100_000])
    with pytest.raises(ModelError, match=r"weights\.safetensors is missing or damaged"):
        landshift.nn.load(bundle)
