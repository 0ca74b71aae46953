"""Mirroring a pair, and its sentences with it, so that they stay true."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from torch import Tensor


@dataclass(frozen=True)
class Mirror:
    dimension: int
    opposites: tuple[tuple[str, str], ...]

    def suits(self, words: Collection[str]) -> bool:
        """Sentences that never name both sides may be in another language, whose words would turn false."""
        return any((other := self.word(word)) != word and other in words for word in words)

    def word(self, word: str) -> str:
        other = {a: b for pair in self.opposites for a, b in (pair, pair[::-1])}
        part = rf"(?:\b|(?<=north)|(?<=south))({'|'.join(other)})(?=(?:east|west)?(?:most|ern|wards?)?\b)"
        return re.sub(part, lambda found: other[found[1]], word)

    def images(self, values: Tensor, chosen: Tensor) -> Tensor:
        """Of (N, C, H, W) values, those where `chosen` (N) is true."""
        return values.flip(self.dimension).where(chosen.to(values.device)[:, None, None, None], values)


MIRRORS = (
    Mirror(-1, (("left", "right"), ("west", "east"))),
    Mirror(-2, (("top", "bottom"), ("upper", "lower"), ("above", "below"), ("north", "south"))),
)
