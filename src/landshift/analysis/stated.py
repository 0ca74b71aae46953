"""Units, and the figures that a text states in them."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

HECTARES_IN: dict[str, float] = {
    "ha": 1,
    "acres": 0.40468564224,
    "km2": 100,
    "m2": 1e-4,
    "mi2": 258.9988110336,
    "ft2": 9.290304e-6,
    "pitches": 105 * 68 / 10_000,
}
METRES_IN: dict[str, float] = {"m": 1, "km": 1000, "ft": 0.3048, "mi": 1609.344}

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
NUMBER_WORDS = {word: n for n, word in enumerate([*_SMALL.split(), "seventeen", "eighteen", "nineteen"])}
NUMBER_WORDS |= {word: 10 * n for n, word in enumerate(_TENS, 2)}

_SQUARE = r"(?:square|sq\.?) ?"
# Each spelling, with its dimension and size. Areas stand before the lengths that they begin with.
_UNITS = {
    r"ha|hectares?": ("area", 1.0),
    r"acres?|ac": ("area", HECTARES_IN["acres"]),
    rf"km\^?[2²]|{_SQUARE}(?:km|kilomet\w+)": ("area", HECTARES_IN["km2"]),
    rf"mi\^?[2²]|{_SQUARE}(?:miles?|mi)": ("area", HECTARES_IN["mi2"]),
    rf"m\^?[2²]|{_SQUARE}(?:met\w+|m)": ("area", HECTARES_IN["m2"]),
    rf"ft\^?[2²]|{_SQUARE}(?:feet|foot|ft)": ("area", HECTARES_IN["ft2"]),
    r"(?:football|soccer) (?:pitch|field)\w*": ("area", HECTARES_IN["pitches"]),
    r"px|pixels?": ("pixels", 1.0),
    r"%|per ?cent(?:age points?)?": ("percent", 1.0),
    r"km|kilomet\w+": ("length", METRES_IN["km"]),
    r"mi|miles?": ("length", METRES_IN["mi"]),
    r"ft|feet|foot": ("length", METRES_IN["ft"]),
    r"m|met(?:re|er)s?": ("length", 1.0),
    r"times|x|×|fold": ("ratio", 1.0),
    r"(?:[a-z-]+ ){0,2}?(?:patch|region|clearing|zone|site)(?:e?s)?": ("count", 1.0),
}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 1e3, "k": 1e3, "million": 1e6, "billion": 1e9}
_FRACTIONS = {"half": 50, "third": 100 / 3, "quarter": 25, "fifth": 20, "tenth": 10}
_PLACING = r"(?:north|south|east|west)\w*|top|upper|bottom|lower|left|right|central|middle|the|this|each|other|which"
_NUMBER = re.compile(
    rf"(?:(?P<digits>\d+(?:,\d{{3}})*(?:\.\d+)?|\.\d+)"
    rf"|\b(?P<words>(?:(?:{'|'.join(_TENS)})[ -])?(?:{'|'.join(NUMBER_WORDS)})|an?(?= (?:{'|'.join(_SCALES)})\b))\b"
    rf"|\b(?P<vague>(?:dozen|hundred|thousand|million)s?|(?:third|fifth|tenth)s of)\b)"
    rf"(?: ?(?P<scale>{'|'.join(_SCALES)})\b)?"
    rf"(?:[ -]?(?:{'|'.join(f'(?P<u{at}>{spelling})' for at, spelling in enumerate(_UNITS))})(?!\w))?"
    rf"|\b(?P<place>(?:{_PLACING})[ -])?(?P<fraction>{'|'.join(_FRACTIONS)}) of\b"
)


@dataclass(frozen=True)
class Stated:
    text: str
    dimension: str
    value: float
    """In hectares or metres, where it has such a unit. NaN for "hundreds"."""
    slack: float
    """Half of the last digit shown."""
    following: str


def stated(text: str) -> Iterator[Stated]:
    # Markers of lists and of emphasis are no part of a figure.
    plain = re.sub(r"(?m)^\s*\d{1,2}[.)] |[*_`]", "", text.lower())
    for match in _NUMBER.finditer(plain):
        dimension, size = next((unit for at, unit in enumerate(_UNITS.values()) if match[f"u{at}"]), ("plain", 1.0))
        size *= _SCALES.get(match["scale"], 1)
        if match["place"]:  # as in "the northern half of"
            continue
        if match["fraction"]:
            dimension, value, slack = "percent", _FRACTIONS[match["fraction"]], 5.0
        elif match["digits"]:
            whole, _, decimals = match["digits"].replace(",", "").partition(".")
            place = -len(decimals) or len(whole) - len(whole.rstrip("0") or "0")
            value, slack = float(f"{whole}.{decimals}0"), 10.0**place / 2
        elif match["words"]:
            value, slack = sum(NUMBER_WORDS.get(word, 1) for word in re.split("[ -]", match["words"])), 0.5
        else:
            value, slack = math.nan, 0
        yield Stated(match[0], dimension, value * size, slack * size, plain[match.end() :])
