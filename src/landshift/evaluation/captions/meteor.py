"""METEOR as NLTK aligns and weighs it, on exact words and Snowball stems.

It has no synonyms or paraphrases, which need downloads, so it cannot be compared with METEOR 1.5.
"""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from statistics import fmean

import snowballstemmer

from landshift.evaluation.captions.words import Words

_ALPHA, _BETA, _GAMMA = 0.9, 3.0, 0.5


def meteor(sentences: Sequence[Words], references: Sequence[Sequence[Words]]) -> float:
    """The mean over pairs of the score against the best reference."""
    stem = cache(snowballstemmer.stemmer("english").stemWord)
    pairs = zip(sentences, references, strict=True)
    return fmean(max(_score(words, one, stem) for one in given) for words, given in pairs)


def _score(words: Words, reference: Words, stem: Callable[[str], str]) -> float:
    links = _align(words, reference, stem)
    if not links:
        return 0.0
    precision, recall = len(links) / len(words), len(links) / len(reference)
    chunks = 1 + sum(second != (first[0] + 1, first[1] + 1) for first, second in pairwise(links))
    penalty = _GAMMA * (chunks / len(links)) ** _BETA
    return (1 - penalty) * precision * recall / (_ALPHA * precision + (1 - _ALPHA) * recall)


def _align(words: Words, reference: Words, stem: Callable[[str], str]) -> list[tuple[int, int]]:
    """Positions of matching words: the same first, then of one stem, each time from the end backwards."""
    links: dict[int, int] = {}
    for form in (str, stem):
        taken, free = set(links.values()), dict[str, list[int]]()
        for position, word in enumerate(reference):
            if position not in taken:
                free.setdefault(form(word), []).append(position)
        for position in reversed(range(len(words))):
            if position not in links and (places := free.get(form(words[position]))):
                links[position] = places.pop()
    return sorted(links.items())
