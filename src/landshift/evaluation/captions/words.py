"""How a sentence is split into words, for scoring and for training alike."""

import re
from collections import Counter
from collections.abc import Sequence

Words = tuple[str, ...]

_WORD = re.compile(r"\w+(?:(?:[-']|(?<=\d)[.,](?=\d))\w+)*%?")
_TYPOGRAPHIC = str.maketrans("\N{RIGHT SINGLE QUOTATION MARK}\N{HYPHEN}\N{NON-BREAKING HYPHEN}", "'--")


def split_words(sentence: str) -> Words:
    """In lower case and without punctuation. "top-left" and "12.5%" stay whole, and no word is dropped."""
    return tuple(_WORD.findall(sentence.lower().translate(_TYPOGRAPHIC)))


def ngrams(words: Sequence[str], order: int) -> Counter[Words]:
    return Counter(zip(*(words[start:] for start in range(order)), strict=False))
