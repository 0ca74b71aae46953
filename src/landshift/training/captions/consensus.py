"""For each pair, the short sentences of the whole data set that agree best with its references.

People describe one change in many ways, and a few hundred pairs cannot teach them all. Sentences that
say what a pair's references have in common can be learnt from so few, at the price of detail.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from landshift.evaluation.captions.words import Words, ngrams

_MOST_CANDIDATES = 4000
_LENGTH_SIGMA = 6
"""CIDEr-D's."""
_RARITY_POWER = 0.5
_BREVITY_POWER = 1.2


def agreed_sentences(references: Sequence[Sequence[Words]], count: int) -> list[list[Words]]:
    """`count` for each pair, best first. A sentence earns nothing by agreeing with itself."""
    sentences = [sentence for several in references for sentence in several]
    vectors = sparse.hstack([_unit_vectors(sentences, order, len(references)) for order in (1, 2, 3, 4)], "csr")
    lengths = np.array([len(sentence) for sentence in sentences])
    candidates = np.unique(np.linspace(0, len(sentences) - 1, _MOST_CANDIDATES).round().astype(int))
    offered = vectors[candidates].T.tocsr()
    agreed, first = [], 0
    for several in references:
        own = np.arange(first, first := first + len(several))
        gaps = lengths[own, None] - lengths[candidates]
        alike = (vectors[own] @ offered).toarray() * np.exp(-(gaps**2) / (2 * _LENGTH_SIGMA**2))
        others = (own[:, None] != candidates) | (len(own) == 1)
        merit = (alike * others).sum(0) / others.sum(0) / lengths[candidates] ** _BREVITY_POWER
        best = np.argsort(-merit, kind="stable")[:count]
        # With few pairs, or a rare kind of change, the last of the best would speak of something else.
        close = [sentences[candidates[place]] for place in best if merit[place] > merit[best[0]] / 2]
        agreed.append(close or list(several))
    return agreed


def _unit_vectors(sentences: Sequence[Words], order: int, pairs: int) -> sparse.csr_array:
    """A row for each sentence and a column for each n-gram, in which the rare ones weigh more."""
    columns: dict[Words, int] = {}
    held = [[columns.setdefault(gram, len(columns)) for gram in ngrams(sentence, order)] for sentence in sentences]
    rows = np.repeat(np.arange(len(held)), [len(grams) for grams in held])
    grams = np.array([gram for grams in held for gram in grams], int)
    weights = np.log(np.maximum(pairs / np.bincount(grams)[grams], 1.2)) ** _RARITY_POWER
    weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
    return sparse.csr_array((weights, (rows, grams)), shape=(len(sentences), len(columns)))
