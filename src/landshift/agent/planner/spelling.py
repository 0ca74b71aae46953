"""From what was typed to plain words, and from a misspelt word to the one that was meant."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

_SUFFIXES = "tiff?|png|jpe?g|jp2|vrt|img|hdr|zip|tar|tgz|safe|xml|geojson|json|gpkg|shp|km[lz]|fgb|csv|html"
_PIECES = re.compile(
    rf"""(?P<file>
        (?<!\w)(?P<quote>["'`])[^"'`]+(?:\.(?:{_SUFFIXES})|/)(?P=quote)
        | (?<![^\s("'`=,])[^\s,;"'`()=]*[\w\]]\.(?:{_SUFFIXES})\b
        | (?<!\S)(?:\.{{0,2}}|~)/[\w.][^\s,;?]* | (?<!\S)[\w.-]+/(?!\S)  # a folder
    ) | (?P<number>
        (?:(?<![^\s(,=])-)?
        (?: (?<![\d(])(?!0)\d{{1,3}}(?:,\d{{3}})+(?![\d)])(?:\.\d+)?  # thousands, unless it is (x,y)
        | \d+\.\d+ | (?<!\w)\.\d+
        | \d+,\d{{1,3}}(?=\s?(?:ha|hect|ac|km|%))  # a decimal comma
        | \d+ )
    ) (?P<ordinal>(?:st|nd|rd|th)\b)?
    | (?P<word>[^\W\d_]+(?:\d(?!\.?\d))?(?:'[a-z]+)? | [<>]=? | [%&+\#/])
    | (?P<stop>[.?!;\n]+)
    | (?P<comma>[,:()—–]|\s-+\s)""",
    re.VERBOSE | re.IGNORECASE,
)
_CONTRACTED = re.compile(r"(do|does|did|is|are|was|were|has|have|had|could|would|should|ca|wo)n'?t")
_RUN_TOGETHER = {"whats": "what is", "wheres": "where is", "hows": "how is", "thats": "that is", "theres": "there is"}
_RUN_TOGETHER |= {"%": "percent", "lets": "let us", "let's": "let us", "it's": "it is", "i'd": "i would", "im": "i am"}
_KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_ALIKE = {frozenset(pair) for row in _KEY_ROWS for pair in pairwise(row)} | set(
    map(frozenset, ("sz", "cs", "ck", "iy"))
)
_VOWELS = set("aeiou")


@dataclass(frozen=True)
class Piece:
    kind: str
    """word, number, ordinal, file, stop or comma."""
    text: str
    """A word is in lower case, without accents."""
    typed: str


def pieces(text: str) -> list[Piece]:
    for sign, plain in {
        "\N{RIGHT SINGLE QUOTATION MARK}": "'",
        "“": '"',
        "”": '"',
        "≥": ">=",
        "≤": "<=",
        "^2": "2",
        "½": "0.5",
        "sq.": "sq ",
    }.items():
        text = text.replace(sign, plain)
    text = re.sub(r"\b(approx|vs|no|avg|e\.g|i\.e)\.(?= ?[\da-z])", r"\1 ", unicodedata.normalize("NFKC", text))
    found = []
    for match in _PIECES.finditer(text):
        kind, typed = next(k for k in ("file", "ordinal", "number", "word", "stop", "comma") if match[k]), match[0]
        if kind == "word":
            found += [Piece(kind, word, typed) for word in _spelt_out(_folded(typed)).split()]
        elif kind in ("number", "ordinal"):
            digits = match["number"]
            found.append(Piece(kind, digits.replace(",", "" if re.match(r"-?[1-9]\d*,\d{3}", digits) else "."), typed))
        else:
            found.append(Piece(kind, typed.strip("\"'`"), typed))
    return found


def nearest(word: str, known: Iterable[str], *, careful: bool = False) -> str | None:
    """The first of the likeliest. Short words differ by little from other real words, so less is allowed in them."""
    allowed = 0.8 if len(word) < 4 + careful else 1 if len(word) < 7 else 1.8 if len(word) < 9 else 2.4
    near = (other for other in known if abs(len(other) - len(word)) <= 2 and set(word[:2]) & set(other[:2]))
    cost, _, best = min(((_slips(word, other), at, other) for at, other in enumerate(near)), default=(9, 0, None))
    return best if cost <= allowed else None


def _slips(typed: str, meant: str) -> float:
    """An edit distance in which the slips that fingers make cost least."""
    if len(set(typed) ^ set(meant)) > 4:
        return 9
    rows = [[1.5 * at for at in range(len(meant) + 1)]]
    for i, a in enumerate(typed, 1):
        row = [1.5 * i]
        for j, b in enumerate(meant, 1):
            alike = {a, b} in _ALIKE or {a, b} <= _VOWELS
            swap = 0 if a == b else 1 if alike and i > 1 else 1.5
            doubled = i > 1 and a == typed[i - 2]
            costs = [rows[-1][j - 1] + swap, rows[-1][j] + (0.6 if doubled else 1), row[-1] + 0.8]
            if i > 1 and j > 1 and (a, typed[i - 2]) == (meant[j - 2], b):
                costs.append(rows[-2][j - 2] + 0.6)
            row.append(min(costs))
        rows.append(row)
    return rows[-1][-1]


def _folded(word: str) -> str:
    return "".join(
        letter for letter in unicodedata.normalize("NFKD", word.casefold()) if not unicodedata.combining(letter)
    )


def _spelt_out(word: str) -> str:
    if negated := _CONTRACTED.fullmatch(word):
        return {"ca": "can", "wo": "will"}.get(negated[1], negated[1]) + " not"
    stem, _, ending = word.partition("'")
    return _RUN_TOGETHER.get(word) or _RUN_TOGETHER.get(stem + ending) or stem
