"""All the scores of a set of sentences: on the whole, and on changed and unchanged pairs apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from statistics import fmean

from landshift.evaluation.captions.meteor import meteor
from landshift.evaluation.captions.overlap import bleu, cider_d, rouge_l
from landshift.evaluation.captions.words import split_words

CAPTION_TITLES = {
    **{f"bleu{order}": f"BLEU-{order}" for order in (1, 2, 3, 4)},
    "meteor": "METEOR",
    "rouge_l": "ROUGE-L",
    "cider": "CIDEr-D",
    "bertscore": "BERTScore",
}
METEOR_VARIANT = "exact words and Snowball stems, no synonyms; not comparable with METEOR 1.5"
NO_CHANGE = split_words("the scene is the same as before")
"""One of the five sentences that LEVIR-CC and LEVIR-MCI give every pair in which their authors saw no change."""


@dataclass(frozen=True)
class CaptionScores:
    pairs: int
    scores: dict[str, float]
    """Empty if there are no pairs."""


def score_captions(sentences: Sequence[str], references: Sequence[Sequence[str]]) -> dict[str, float]:
    """For at least one pair, each with at least one reference. The scale is pycocoevalcap's."""
    written = [split_words(sentence) for sentence in sentences]
    given = [[split_words(sentence) for sentence in several] for several in references]
    return {
        **{f"bleu{order}": score for order, score in enumerate(bleu(written, given), 1)},
        "meteor": meteor(written, given),
        "rouge_l": rouge_l(written, given),
        "cider": cider_d(written, given),
    }


def says_no_change(references: Sequence[str]) -> bool:
    return NO_CHANGE in map(split_words, references)


def score_by_group(
    sentences: Sequence[str],
    references: Sequence[Sequence[str]],
    labelled_change: Sequence[bool],
    bertscores: Sequence[float] | None = None,
) -> dict[str, CaptionScores]:
    """`all`, `changed` and `unchanged` pairs, each scored as a corpus of its own.

    Where the references mark unchanged pairs, they decide, since they see more than a mask's classes do.
    """
    marked = [says_no_change(several) for several in references]
    changed = [not same for same in marked] if any(marked) else labelled_change
    groups = {"all": [True] * len(changed), "changed": changed, "unchanged": [not one for one in changed]}
    found = {}
    for name, members in groups.items():
        scores = {}
        if any(members):
            scores = score_captions(list(compress(sentences, members)), list(compress(references, members)))
            if bertscores is not None:
                scores["bertscore"] = fmean(compress(bertscores, members))
        found[name] = CaptionScores(sum(members), scores)
    return found
