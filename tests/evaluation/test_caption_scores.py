import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nltk.stem.snowball import EnglishStemmer
from nltk.translate.meteor_score import meteor_score
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge

from landshift.errors import ModelError
from landshift.evaluation.captions.scores import score_by_group, score_captions
from landshift.evaluation.captions.words import split_words

SAME = ["there is no difference", "The scene is the same as before."]
WORDS = ["a", "the", "road", "roads", "house", "houses", "appears", "appeared", "top-left"]
sentences = st.lists(st.sampled_from(WORDS), min_size=1, max_size=12).map(" ".join)
corpora = st.lists(st.tuples(sentences, st.lists(sentences, min_size=1, max_size=5)), min_size=1, max_size=6)


class NoSynonyms:
    def synsets(self, word):
        return []


@settings(max_examples=60, deadline=None, derandomize=True)
@given(corpora)
def test_scores_equal_those_of_pycocoevalcap_and_nltk(corpus):
    written, references = zip(*corpus, strict=True)
    both = dict(enumerate(references)), {index: [sentence] for index, sentence in enumerate(written)}
    meteors = [
        meteor_score([one.split() for one in given], sentence.split(), stemmer=EnglishStemmer(), wordnet=NoSynonyms())
        for sentence, given in corpus
    ]
    assert score_captions(written, references) == pytest.approx(
        {
            **{f"bleu{n}": score for n, score in enumerate(Bleu().compute_score(*both, verbose=0)[0], 1)},
            "rouge_l": Rouge().compute_score(*both)[0],
            "cider": Cider().compute_score(*both)[0],
            "meteor": sum(meteors) / len(meteors),
        },
        abs=1e-7,
    )


def test_case_and_punctuation_do_not_count_but_every_word_does():
    assert split_words(' "Forest loss, 12.5% (1,200 ha), in the Top-Left;isn\u2019t café." ') == (
        *("forest", "loss", "12.5%", "1,200", "ha", "in", "the", "top-left", "isn't", "café"),
    )
    assert score_captions(["A road."], [[" a road ."]])["bleu1"] == pytest.approx(1)
    assert score_captions(["a serpentine unpaved road"], [["a road"]])["bleu1"] == pytest.approx(0.5)


def test_an_empty_sentence_scores_nothing():
    assert set(score_captions(["", "..."], [["a road"], ["a house"]]).values()) == {0}


def test_a_constant_sentence_is_shown_up_on_the_changed_pairs():
    references = [SAME, SAME, ["one road appears"], ["two houses appear"]]
    # The road is not among the mask's classes, so its label is empty.
    groups = score_by_group([SAME[1]] * 4, references, [False, False, False, True], bertscores=[1, 1, 0.5, 0.1])
    assert {name: (group.pairs, round(group.scores["bleu1"], 6)) for name, group in groups.items()} == {
        "all": (4, 0.5),
        "changed": (2, 0),
        "unchanged": (2, 1),
    }
    assert groups["changed"].scores["bertscore"] == pytest.approx(0.3)


def test_without_stock_sentences_the_labels_tell_the_groups():
    groups = score_by_group(["loss", "loss"], [["loss"], ["much loss"]], [True, True])
    assert (groups["changed"].pairs, groups["unchanged"].pairs, groups["unchanged"].scores) == (2, 0, {})


def test_bertscore_matches_each_token_with_its_nearest(tmp_path):
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    from landshift.evaluation.captions.bertscore import bertscores

    # With no layers and no positions, tokens are fixed vectors: equal, or at a cosine of -1/7.
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "road", "house", "tree"]
    model = BertModel(BertConfig(vocab_size=8, hidden_size=8, num_hidden_layers=1, num_attention_heads=1))
    with torch.no_grad():
        for name, parameter in model.named_parameters():
            parameter.fill_("LayerNorm.weight" in name)
        model.embeddings.word_embeddings.weight.copy_(torch.eye(8))
    model.save_pretrained(tmp_path)
    BertTokenizer({word: index for index, word in enumerate(words)}).save_pretrained(tmp_path)

    found = bertscores(["Road, house.", "road", ""], [["road"], ["tree", "road"], ["road"]], str(tmp_path))
    precision = (1 - 1 / 7) / 2
    assert found == pytest.approx([2 * precision / (precision + 1), 1, 0], abs=1e-5)
    with pytest.raises(ModelError, match="cannot be loaded"):
        bertscores(["road"], [["road"]], str(tmp_path / "config.json" / "absent"))
