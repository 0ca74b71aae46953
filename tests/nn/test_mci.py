from itertools import product

import pytest
import torch

from landshift.errors import ModelError
from landshift.nn import build
from landshift.nn.mci.backbone import MIT_SIZES, MixTransformer
from landshift.nn.mci.decoder import Cache, Decoder
from landshift.nn.mci.search import beam_search
from landshift.nn.mci.vocabulary import END, NULL, START, UNKNOWN, Vocabulary
from tests.nn.test_contract import check_sizes_batches_and_gradients, stirred

WORDS = ["a", "road", "house"]


def small_decoder(seed):
    torch.manual_seed(seed)
    return Decoder(len(Vocabulary(WORDS)), 16, layers=2, heads=2, dropout=0.1).eval().requires_grad_(False)


def read_whole(decoder, image, tokens):
    """Log probabilities of each next token, with no use of the cache."""
    return decoder(torch.tensor([[tokens]]), decoder.start(image[None]))[0, 0].log_softmax(-1)


def test_the_default_backbone_is_the_papers():
    with torch.device("meta"):
        assert sum(parameter.numel() for parameter in build("mci").encoder.parameters()) == 13_151_424


@pytest.mark.parametrize("backbone", ["mit-b0", "regnetx_004", "vit_tiny_patch16_224"])
def test_other_backbones(backbone):
    net = stirred("mci", backbone=backbone, widths=[8, 8, 8, 8], vocabulary=WORDS)
    with torch.no_grad():
        logits, view = net.look(*torch.randn(2, 2, 3, 70, 100))
    assert logits.shape == (2, 2, 70, 100) and len(net.sentences(view)) == 2


def test_mit_obeys_the_contract():
    check_sizes_batches_and_gradients(stirred("mci", backbone="mit-b0", widths=[8, 8], bands=4), bands=4)


def test_pretrained_mit_gives_the_features_of_transformers(tmp_path, monkeypatch):
    from transformers import SegformerConfig, SegformerForImageClassification

    published = SegformerForImageClassification(SegformerConfig(**MIT_SIZES["mit-b0"])).eval()
    published.save_pretrained(tmp_path / "nvidia/mit-b0")
    monkeypatch.chdir(tmp_path)  # where a folder of that name stands in for the hub
    grey = torch.randn(1, 1, 64, 64)
    with torch.no_grad():
        found = MixTransformer("mit-b0", bands=1, pretrained=True, levels=4).eval()(grey)[-1]
        expected = published.segformer(grey.expand(-1, 3, -1, -1)).last_hidden_state
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)


def test_the_folded_head_equals_its_two_layers():
    masks, x = stirred("mci", classes=3).masks, torch.randn(1, 16, 5, 7)
    torch.testing.assert_close(masks._logits(x), masks.head(masks.last_rise(x)))


@pytest.mark.parametrize("seed", range(4))
def test_one_beam_is_greedy_and_the_cache_changes_nothing(seed):
    decoder, images = small_decoder(seed), 3 * torch.randn(3, 5, 16)
    for image, found in zip(images, beam_search(decoder, images, beams=1, max_words=9).tolist(), strict=True):
        tokens = [START]
        while tokens[-1] != END and len(tokens) <= 9:
            odds = read_whole(decoder, image, tokens)[-1]
            odds[[NULL, UNKNOWN, START] + [END] * (len(tokens) == 1)] = -torch.inf
            tokens.append(int(odds.argmax()))
        assert [token for token in found if token != NULL] == tokens[1:]


@pytest.mark.parametrize("seed", range(4))
def test_enough_beams_find_the_likeliest_of_all_sentences(seed, monkeypatch):
    monkeypatch.setattr("landshift.nn.mci.search.LEAST_ODDS", 1e-9)
    decoder, images = small_decoder(seed), 3 * torch.randn(2, 5, 16)
    every = [[*words, END][:3] for length in (1, 2, 3) for words in product((4, 5, 6), repeat=length)]
    for image, found in zip(images, beam_search(decoder, images, beams=50, max_words=3).tolist(), strict=True):
        totals = [read_whole(decoder, image, [START, *one[:-1]])[range(len(one)), one].sum() for one in every]
        assert [token for token in found if token != NULL] == every[torch.stack(totals).argmax()]


def test_an_unlikely_stock_sentence_does_not_win_by_being_certain_of_its_end():
    class Hesitant:
        """One time in ten "a", and nothing more; otherwise "road", and three of any words."""

        def start(self, image):
            self.step = -1
            return Cache([], [])

        def __call__(self, tokens, cache):
            self.step += 1
            chances = torch.zeros(*tokens.shape, 10)
            if self.step == 0:
                chances[..., [4, 5]] = torch.tensor([0.1, 0.9])
            else:
                ends = (tokens == 4) | (self.step == 4)
                chances[..., END], chances[..., 6:] = ends.float(), ~ends[..., None] / 4
            return chances.log()

    assert beam_search(Hesitant(), torch.zeros(1, 1, 1), beams=3, max_words=9)[0, 0] == 5


@pytest.mark.parametrize("mask_guide", [False, True])
def test_both_tasks_reach_every_parameter_and_pairs_do_not_mix(mask_guide):
    net = stirred("mci", vocabulary=WORDS, mask_guide=mask_guide, classes=3, beams=3)
    before, after = torch.randn(2, 3, 3, 64, 96)
    with torch.no_grad():
        together = net.sentences(net.look(before, after)[1])
        assert net.sentences(net.look(before[1:2], after[1:2], mask=False)[1]) == together[1:2]
    assert all(sentence and set(sentence.split()) <= set(WORDS) for sentence in together)
    logits, view = net.train().look(before, after)
    (logits.square().mean() + net.word_logits(view, torch.randint(7, (3, 2, 5))).square().mean()).backward()
    assert all(parameter.grad is not None for parameter in net.parameters())


@pytest.mark.parametrize(
    "settings", [{"backbone": "mit-b9"}, {"widths": [8] * 5}, {"heads": 3}, {"beams": 0}, {"widths": [0]}], ids=str
)
def test_impossible_settings_are_refused(settings):
    with pytest.raises(ModelError, match="cannot be built"):
        stirred("mci", **settings)
