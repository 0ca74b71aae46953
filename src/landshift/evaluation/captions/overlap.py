"""BLEU, ROUGE-L and CIDEr-D, as pycocoevalcap computes them. Each pair has a sentence and its references."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cache, reduce
from operator import or_
from statistics import fmean

from landshift.evaluation.captions.words import Words, ngrams

_ORDERS = (1, 2, 3, 4)
_ROUGE_BETA = 1.2
_CIDER_SIGMA = 6.0


def bleu(sentences: Sequence[Words], references: Sequence[Sequence[Words]]) -> list[float]:
    """BLEU-1 to 4 of the whole corpus, with the brevity penalty of the closest reference lengths."""
    pairs = list(zip(sentences, references, strict=True))
    written = sum(map(len, sentences))
    wanted = sum(min((abs(len(one) - len(words)), len(one)) for one in given)[1] for words, given in pairs)
    brevity = math.exp(min(0, 1 - wanted / written)) if written else 0
    scores, product = [], 1.0
    for order in _ORDERS:
        matched = sum(
            (ngrams(words, order) & reduce(or_, (ngrams(one, order) for one in given))).total()
            for words, given in pairs
        )
        # pycocoevalcap's guards against 0 / 0, which show in the higher roots.
        product *= (matched + 1e-15) / (sum(max(0, len(words) - order + 1) for words in sentences) + 1e-9)
        scores.append(brevity * product ** (1 / order))
    return scores


def rouge_l(sentences: Sequence[Words], references: Sequence[Sequence[Words]]) -> float:
    def score(words: Words, given: Sequence[Words]) -> float:
        common = [_longest_common(words, one) for one in given]
        if not any(common):
            return 0.0
        precision = max(common) / len(words)
        recall = max(length / len(one) for length, one in zip(common, given, strict=True) if length)
        return (1 + _ROUGE_BETA**2) * precision * recall / (recall + _ROUGE_BETA**2 * precision)

    return fmean(score(*pair) for pair in zip(sentences, references, strict=True))


def cider_d(sentences: Sequence[Words], references: Sequence[Sequence[Words]]) -> float:
    """An n-gram weighs by its rarity among these references, so the score is 0 if all pairs have the same."""
    holders = Counter(
        gram for given in references for gram in {g for one in given for n in _ORDERS for g in ngrams(one, n)}
    )

    @cache
    def weights(words: Words, order: int) -> dict[Words, float]:
        counts = ngrams(words, order)
        return {gram: count * math.log(len(references) / max(1, holders[gram])) for gram, count in counts.items()}

    def similarity(words: Words, reference: Words) -> float:
        cosines = (_clipped_cosine(weights(words, order), weights(reference, order)) for order in _ORDERS)
        return fmean(cosines) * math.exp(-((len(words) - len(reference)) ** 2) / (2 * _CIDER_SIGMA**2))

    pairs = zip(sentences, references, strict=True)
    return 10 * fmean(fmean(similarity(words, one) for one in given) for words, given in pairs)


def _clipped_cosine(ours: dict[Words, float], theirs: dict[Words, float]) -> float:
    shared = sum(min(weight, theirs[gram]) * theirs[gram] for gram, weight in ours.items() if gram in theirs)
    return shared and shared / (math.hypot(*ours.values()) * math.hypot(*theirs.values()))


def _longest_common(first: Words, second: Words) -> int:
    """The length of the longest common subsequence."""
    above = [0] * (len(second) + 1)
    for word in first:
        row = [0]
        for column, other in enumerate(second):
            row.append(above[column] + 1 if word == other else max(above[column + 1], row[-1]))
        above = row
    return above[-1]
