"""From words to tokens: each is a slot and its value, or a word that is not understood."""

import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import snowballstemmer

from landshift.agent.planner.spelling import Piece, nearest, pieces
from landshift.analysis.stated import NUMBER_WORDS

Words = tuple[str, ...]
Meanings = list[tuple[str, Any]]

_ORDINALS = "first second third fourth fifth sixth seventh eighth"
_ZONE_WORDS = ("zone", "parcel", "plot", "block", "concession", "district", "unit", "compartment")
_COMMONEST = ("many", "much", "what", "were", "area", "loss", "lost", "gain", "size", "zone", "show", "list")
_PLACES = ("north", "south", "east", "west", "left", "centre", "bottom")
_LONGEST_PHRASE = 10


class Token(NamedTuple):
    slot: str
    value: Any = None
    typed: str = ""
    lead: Words = ()
    """The neutral words just before it."""


class Lexicon:
    """The vocabulary, with the names of one map's zones and classes."""

    def __init__(self, zones: Sequence[str] = (), classes: Sequence[str] = ()) -> None:
        self._phrases, self._stems, words = _vocabulary()
        self._names = _names(zones, classes, words)
        own = dict.fromkeys(word for phrase in self._names for word in phrase if word not in words)
        self._own, self._words = list(own), own | words

    def tokens(self, text: str) -> list[Token]:
        found = [word for piece in pieces(text) for word in self._corrected(piece)]
        tokens: list[Token] = []
        lead: Words = ()
        while found:
            size, meanings = self._longest(found)
            taken, found = found[:size], found[size:]
            typed = " ".join(dict.fromkeys(piece.typed for piece in taken))
            for slot, value in meanings:
                tokens.append(Token(slot, value, typed, lead))
            if meanings and meanings[0][0] != "sentence":
                lead = ()
            else:
                lead += tuple(piece.text for piece in taken)
        return tokens

    def _longest(self, found: list[Piece]) -> tuple[int, Meanings]:
        texts = tuple(piece.text for piece in found[:_LONGEST_PHRASE])
        for size in range(len(texts), 0, -1):
            # A zone may be called North; the north half is still the scene's.
            cut = texts[size : size + 1] in (("half",), ("third",), ("quarter",), ("quadrant",))
            for phrases in (self._phrases, self._names) if cut else (self._names, self._phrases):
                if texts[:size] in phrases:
                    return size, phrases[texts[:size]]
        kind, text = found[0].kind, found[0].text
        if kind != "word":
            return 1, [(kind, float(text) if kind in ("number", "ordinal") else text)]
        slot = self._stems.get(text) or self._stems.get(_stem(text), "unknown")
        return 1, [] if slot == "neutral" else [(slot, text)]

    def _corrected(self, piece: Piece) -> list[Piece]:
        word = piece.text
        if piece.kind != "word" or word in self._words or len(word) > 30:
            return [piece]
        if _stem(word) in self._stems and not (len(word) > 4 and nearest(word, self._own)):
            return [piece]
        if inflected := _by_stem().get(_stem(word)):
            return [Piece("word", inflected, piece.typed)]
        if word[-1].isdigit() and word[:-1] in self._words:
            return [Piece("word", word[:-1], word[:-1]), Piece("number", word[-1], word[-1])]
        if meant := nearest(word, self._words, careful=True) or nearest(word, [*_COMMONEST, *self._own]):
            # To take a slip for a neutral word would drop what it said, so a place or a name comes first.
            if self._stems.get(meant) == "neutral":
                meant = nearest(word, [*_PLACES, *self._own]) or meant
            return [Piece("word", meant, piece.typed)]
        for at in range(3, len(word) - 1):
            if word[:at] in ("how", "what", "north", "south", "top", "square") and word[at:] in self._words:
                return [Piece("word", part, piece.typed) for part in (word[:at], word[at:])]
        return [piece]


@cache
def _vocabulary() -> tuple[dict[Words, Meanings], dict[str, str], dict[str, None]]:
    """Phrases with their meanings; neutral and foreign words, also by stem; and every word, those of slots first."""
    slots, words = (
        tomllib.loads((files(__package__) / name).read_text("utf-8")) for name in ("slots.toml", "words.toml")
    )
    numbers = {word: n for word, n in NUMBER_WORDS.items() if n} | {"dozen": 12, "hundred": 100, "thousand": 1000}
    phrases: dict[Words, Meanings] = defaultdict(list)
    for slot, values in slots.items():
        for value, listed in values.items():
            for phrase in dict.fromkeys(_expanded(listed)):
                phrases[phrase].append((slot, value))
    phrases |= {(word,): [("number", float(n))] for word, n in numbers.items()}
    phrases |= {(word,): [("ordinal", float(n))] for n, word in enumerate(_ORDINALS.split(), 1)}
    every = [word for phrase in sorted(phrases, key=len) for word in phrase]
    phrases |= {phrase: [] for phrase in _expanded(words["idle"])}
    loose = {word: slot for slot in ("neutral", "foreign") for word in words[slot].split()}
    stems = {_stem(word): slot for word, slot in loose.items()} | loose
    return dict(phrases), stems, dict.fromkeys([*every, *loose, *(word for phrase in phrases for word in phrase)])


@cache
def _by_stem() -> dict[str, str]:
    """For forms that are not listed, such as "cutted" and "exports"."""
    inflecting = {"trend", "change", "state", "reason", "act", "why", "ask"}
    words = (
        phrase[0] for phrase, means in _vocabulary()[0].items() if len(phrase) == 1 and inflecting & dict(means).keys()
    )
    return {_stem(word): word for word in words}


def _expanded(listed: str) -> Iterator[Words]:
    for pattern in listed.split(","):
        if choice := re.search(r"\(([^()]*)\)", pattern):
            for option in choice[1].split("|"):
                yield from _expanded(pattern[: choice.start()] + option + pattern[choice.end() :])
        elif pattern.strip():
            yield tuple(pattern.split())


def _names(zones: Sequence[str], classes: Sequence[str], known: Mapping[str, None]) -> dict[Words, Meanings]:
    """A zone goes by its whole name, and by any word of it that is no other's and has no other meaning."""
    phrases = _vocabulary()[0]
    spelt = {name: tuple(piece.text for piece in pieces(name) if piece.kind != "comma") for name in (*zones, *classes)}
    uses = Counter(word for name in zones for word in set(spelt[name]))
    names: dict[Words, Meanings] = {}
    for name in zones:
        words = spelt[name]
        own = [word for word in words if uses[word] == 1 and len(words) > 1]
        aliases: list[Words] = [(word,) for word in own if word not in known and len(word) > 2 and word.isalpha()]
        aliases += [("the", word) for word in own if ("group", "zone") in phrases.get((word,), ())]
        aliases += [(noun, *rest) for noun in _ZONE_WORDS for rest in (words, *((word,) for word in own))]
        plain = len(words) == 1 and (words[0] in known or len(words[0]) < 2 or not words[0].isalpha())
        aliases += [words] if not plain or dict(phrases.get(words, ())).keys() == {"side"} else [(*words, "zone")]
        names |= {alias: [("zone", name)] for alias in aliases if alias and (alias == words or alias not in names)}
    for name in classes:
        if not all((word,) in phrases or word in ("other", "strong") for word in spelt[name]):
            names[spelt[name]] = [("class", name)]
    return names


@cache
def _stem(word: str) -> str:
    return str(snowballstemmer.stemmer("english").stemWord(word))
