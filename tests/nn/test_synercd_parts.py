import os

import numpy as np
import pytest
import scipy.fft
import torch
from torch.nn import functional

import landshift.nn
from landshift.errors import ModelError
from landshift.nn.synercd import network
from landshift.nn.synercd.encoder import ELGCA
from landshift.nn.synercd.frequency import dct_filtered, fft_filtered, haar_filtered
from landshift.nn.synercd.prompts import PROMPTS, choose_prompts, embed
from tests.nn.small import SMALL

X = torch.randn(2, 3, 7, 10, generator=torch.Generator().manual_seed(0))


def test_the_transforms_are_scipys_and_invert():
    spectrum = scipy.fft.fft2(X.numpy(), norm="ortho")
    expected = {
        dct_filtered: scipy.fft.dctn(X.numpy(), axes=(2, 3), norm="ortho"),
        fft_filtered: np.concatenate([spectrum.real, spectrum.imag], axis=1),
    }
    for transform, values in expected.items():
        seen = []
        torch.testing.assert_close(transform(X, lambda x, seen=seen: seen.append(x) or x), X, atol=1e-5, rtol=0)
        np.testing.assert_allclose(seen[0], values, atol=1e-5)


def test_a_deeper_wavelet_level_adds_to_the_low_band():
    x = X[..., :4, :8]
    only_deeper = haar_filtered(x, [torch.zeros_like, lambda bands: bands])
    torch.testing.assert_close(only_deeper, functional.interpolate(functional.avg_pool2d(x, 2), scale_factor=2))


def test_elgca_mixes_channels_by_a_softmax_over_the_queries():
    mixer, x = ELGCA(8), torch.randn(1, 8, 4, 6)
    q, k, v, _ = functional.gelu(functional.conv2d(x[:, 4:], mixer.qkvl.weight, mixer.qkvl.bias)).chunk(4, dim=1)
    q, k = functional.avg_pool2d(q, 3, 2, 1)[0], functional.max_pool2d(k, 2)[0]
    for j in range(2):
        shares = torch.stack([(q[i] * k[j]).sum() for i in range(2)]).softmax(0)
        torch.testing.assert_close(mixer(x)[0, 6 + j], shares[0] * v[0, 0] + shares[1] * v[0, 1])


def test_each_sample_gets_the_prompt_of_the_papers_table():
    cases = {
        (0.01, 1): "no significant.*subtle",
        (0.1, 200): "slight.*medium",
        (0.3, 200): "moderate.*severe",
        (0.9, 1): "large-scale.*subtle",
    }
    after = torch.stack([(torch.arange(1000) < 1000 * share) * float(size) for share, size in cases])
    for position, words in zip(choose_prompts(torch.zeros_like(after), after), cases.values(), strict=True):
        assert all(word in PROMPTS[position] for word in words.split(".*"))


def test_the_table_from_a_named_text_encoder_is_kept_with_the_weights():
    name = "sentence-transformers/all-MiniLM-L6-v2"
    try:
        net = landshift.nn.build("synercd", **SMALL["synercd"] | {"text_encoder": name, "pretrained": True})
    except ModelError:
        if os.environ.get("CI"):
            raise
        pytest.skip(f"{name} cannot be downloaded")
    table = net.state_dict()["prompt_table"]
    likeness = table @ table.T
    torch.testing.assert_close(likeness.diag(), torch.ones(12))
    assert table.shape == (12, 512) and likeness[0, 1] > likeness[0, 11] > 0.5


def test_clip_is_read_through_its_text_projection(tmp_path):
    import transformers

    letters = [chr(code) for code in range(33, 127)]
    words = [*letters, *(f"{letter}</w>" for letter in letters), "<|startoftext|>", "<|endoftext|>"]
    tokenizer = transformers.CLIPTokenizer(vocab={word: number for number, word in enumerate(words)}, merges=[])
    tower = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    text = {"vocab_size": len(words), "max_position_embeddings": 128, "eos_token_id": len(words) - 1}
    config = transformers.CLIPConfig(text_config=tower | text, vision_config=tower, projection_dim=600)
    model = transformers.CLIPModel(config).eval()
    for part in (model, tokenizer):
        part.save_pretrained(tmp_path)
    tokens = tokenizer(list(PROMPTS), padding=True, return_tensors="pt")
    theirs = model(**tokens, pixel_values=torch.zeros(1, 3, 224, 224)).text_embeds
    ours = embed(PROMPTS, str(tmp_path))
    torch.testing.assert_close(ours @ ours.T, theirs @ theirs.T, atol=1e-4, rtol=0)


def test_training_goes_on_without_clip_but_not_without_a_named_encoder(monkeypatch, caplog):
    def unreachable(_, encoder):
        raise ModelError(f"{encoder} cannot be loaded.")

    monkeypatch.setattr(network, "embed", unreachable)
    settings = SMALL["synercd"] | {"text_encoder": None}
    landshift.nn.build("synercd", **settings, pretrained=True)
    assert "clip-vit-base-patch32 cannot be loaded" in caplog.text
    with pytest.raises(ModelError, match="mine cannot be loaded"):
        landshift.nn.build("synercd", **settings | {"text_encoder": "mine"}, pretrained=True)
