"""Whether each number that a language model wrote was measured, or follows from what was."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from landshift.agent.units import HECTARES_IN, METRES_IN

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
_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_WORDS = {word: float(n) for n, word in enumerate([*_SMALL.split(), "seventeen", "eighteen", "nineteen"])}
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_WORDS |= {word: 10.0 * n for n, word in enumerate(_TENS, 2)}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 1e3, "k": 1e3, "million": 1e6, "billion": 1e9}
_FRACTIONS = {"half": 50, "third": 100 / 3, "quarter": 25, "fifth": 20, "tenth": 10}
_NUMBER = re.compile(
    rf"(?:(?P<digits>\d+(?:,\d{{3}})*(?:\.\d+)?|\.\d+)"
    rf"|\b(?P<words>(?:(?:{'|'.join(_TENS)})[ -])?(?:{'|'.join(_WORDS)})|an?(?= (?:{'|'.join(_SCALES)})\b))\b"
    rf"|\b(?P<vague>(?:dozen|hundred|thousand|million)s)\b)"
    rf"(?: ?(?P<scale>{'|'.join(_SCALES)})\b)?"
    rf"(?:[ -]?(?:{'|'.join(f'(?P<u{at}>{spelling})' for at, spelling in enumerate(_UNITS))})(?!\w))?"
    rf"|(?<!the )\b(?:a|one|about|nearly|almost|roughly|over|under|than)[ -](?P<fraction>{'|'.join(_FRACTIONS)}) of\b"
)
_MOST_ROUNDING = 0.05
# Among many figures, some sum or ratio lies near any number. So only the latest take part, and must fit closely.
_MOST_OPERANDS = 12
_MOST_DERIVED_ROUNDING = 0.01


@dataclass(frozen=True)
class Stated:
    text: str
    dimension: str
    value: float
    slack: float
    """Half of the last digit shown."""


def stated(text: str) -> Iterator[Stated]:
    # Markers of lists and of emphasis are no part of a figure.
    plain = re.sub(r"(?m)^\s*\d{1,2}[.)] |[*_`]", "", text.lower())
    for match in _NUMBER.finditer(plain):
        dimension, size = next((unit for at, unit in enumerate(_UNITS.values()) if match[f"u{at}"]), ("plain", 1.0))
        size *= _SCALES.get(match["scale"], 1)
        if match["fraction"]:
            yield Stated(match[0], "percent", _FRACTIONS[match["fraction"]], 5)
        elif match["digits"]:
            whole, _, decimals = match["digits"].replace(",", "").partition(".")
            place = -len(decimals) or len(whole) - len(whole.rstrip("0") or "0")
            yield Stated(match[0], dimension, float(f"{whole}.{decimals}0") * size, 10.0**place / 2 * size)
        elif match["vague"]:
            yield Stated(match[0], dimension, np.nan, 0)
        # "One" is also a pronoun, and there are always two dates.
        elif dimension != "plain" or match["scale"] or match["words"] not in ("one", "two"):
            yield Stated(
                match[0],
                dimension,
                sum(_WORDS.get(word, 1) for word in re.split("[ -]", match["words"])) * size,
                size / 2,
            )


def unmeasured(answer: str, results: Sequence[str]) -> list[str]:
    """The numbers in the answer that the tools' results, the latest last, do not bear out."""
    known = [figure for result in reversed(results) for figure in stated(result)]

    def values(*dimensions: str) -> NDArray[np.float64]:
        return np.array(list(dict.fromkeys(figure.value for figure in known if figure.dimension in dimensions)))

    faults = []
    for said in stated(answer):
        direct = values(
            *(("plain", "count", "ratio") if said.dimension in ("plain", "count", "ratio") else (said.dimension,))
        )
        if said.dimension == "plain":
            direct = np.append(direct, values("pixels"))
        whole = said.dimension in ("count", "plain") and said.value % 1 == 0 and said.value < 100
        operands = {name: values(name)[:_MOST_OPERANDS] for name in ("area", "pixels", "length", "count", "percent")}
        if not (
            _near(said, direct, 0 if whole else _MOST_ROUNDING)
            or _near(said, _derived(said.dimension, operands), 0 if whole else _MOST_DERIVED_ROUNDING)
        ):
            faults.append(said.text)
    return faults


def _near(said: Stated, true: NDArray[np.float64], most: float) -> bool:
    # The tools' own figures are rounded to four digits.
    return bool((np.abs(true - said.value) <= np.minimum(said.slack, most * true) + 5e-4 * true * bool(most)).any())


def _derived(dimension: str, operands: dict[str, NDArray[np.float64]]) -> NDArray[np.float64]:
    """What one step of arithmetic gives, where that step makes sense."""
    own = operands.get(dimension, np.zeros(0))
    first, second = np.triu_indices(len(own), 1)
    found = [own[first] + own[second], np.abs(own[first] - own[second])]
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = np.concatenate([np.divide.outer(v, v)[~np.eye(len(v), dtype=bool)] for v in operands.values()])
        if dimension == "percent":
            amounts = [v for name, v in operands.items() if name != "percent"]
            shares = np.concatenate([np.divide.outer(v, v).ravel() for v in amounts])
            found += [100 - own, 100 * shares[shares < 1]]
        elif dimension == "ratio":
            found.append(ratios)
        elif dimension in ("area", "pixels", "length"):
            found.append(np.divide.outer(own, operands["count"]).ravel())
    every = np.concatenate(found)
    return every[np.isfinite(every)]
