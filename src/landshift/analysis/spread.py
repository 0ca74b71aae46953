"""How values are spread, where there may be more of them than memory holds."""

import math
from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

Parts = Callable[[], Iterable[NDArray[np.float64]]]
"""Gives all the values, a part at a time, as often as it is asked."""

_MOST_HELD = 4_000_000
_DIGIT_BITS = 16


class Spread(BaseModel):
    mean: float
    median: float
    least: float
    greatest: float
    variation: float
    """The standard deviation over the mean."""

    @classmethod
    def of(cls, parts: Parts) -> "Spread":
        """For at least one value, and none below zero."""
        found = [(len(part), part.sum(), part.min(), part.max()) for part in parts() if len(part)]
        counts, sums, lows, highs = zip(*found, strict=True)
        count = sum(counts)
        mean = sum(sums) / count
        middle = [_ranked(parts, rank, count) for rank in {(count - 1) // 2, count // 2}]
        return cls(
            mean=mean,
            median=sum(middle) / len(middle),
            least=min(lows),
            greatest=max(highs),
            variation=math.sqrt(sum(np.square(part - mean).sum() for part in parts()) / count) / mean,
        )


def _ranked(parts: Parts, rank: int, count: int) -> float:
    """Such floats are in the order of their bits, which are settled from the top until few values have them."""
    known, open_bits = 0, 64

    def candidates() -> Iterable[NDArray[np.uint64]]:
        for part in parts():
            bits = np.asarray(part, np.float64).view(np.uint64)
            yield bits if open_bits == 64 else bits[bits >> open_bits == known]

    while count > _MOST_HELD and open_bits:
        digits = ((bits >> open_bits - _DIGIT_BITS).astype(np.uint16) for bits in candidates())
        counts = sum((np.bincount(part, minlength=2**_DIGIT_BITS) for part in digits), np.zeros(2**_DIGIT_BITS, int))
        digit = int(np.searchsorted(np.cumsum(counts), rank, "right"))
        rank, count = rank - int(counts[:digit].sum()), int(counts[digit])
        known, open_bits = known << _DIGIT_BITS | digit, open_bits - _DIGIT_BITS
    found = np.partition(np.concatenate(list(candidates())), rank)[rank] if open_bits else np.uint64(known)
    return float(found.view(np.float64))
