"""Whether each number that a language model wrote was measured, or follows from what was."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from landshift.analysis.stated import Stated, stated

_MOST_ROUNDING = 0.05
# Among many figures, some sum or ratio lies near any number. So only the latest take part, and must fit closely.
_MOST_OPERANDS = 12
_MOST_DERIVED_ROUNDING = 0.01
_UNITLESS = ("plain", "count", "ratio")
_SENTENCE_END = re.compile(r"(?<=[^\d\s][.!?])\s+|\n")
_SIDES = re.compile(r"\b(north|south)|(east|west)(?:ern)?\b")
_TRENDS = re.compile(r"\b(los)[st]\b|\b(gain)")


@dataclass(frozen=True)
class _Sentence:
    figures: list[Stated]
    zones: set[str]
    sides: set[str]
    trends: set[str]

    def could_be_about(self, other: "_Sentence") -> bool:
        subjects = ((self.zones, other.zones), (self.sides, other.sides), (self.trends, other.trends))
        return all(own & theirs or not (own and theirs) for own, theirs in subjects)


def unmeasured(
    answer: str, results: Sequence[str], zones: Sequence[str] = (), classes: Sequence[str] = ()
) -> list[str]:
    """The numbers in the answer that the tools' results, the latest last, do not bear out.

    A sentence about a zone, a side, or loss or gain cannot take its numbers from one about another; nor any at all,
    if no result speaks of its place.
    """
    told = [sentence for result in reversed(results) for sentence in _sentences(result, zones, classes)]
    faults = []
    for said in _sentences(answer, zones, classes):
        unmeasured_zone = said.zones and not any(said.zones & one.zones for one in told)
        unmeasured_side = said.sides and not any(said.sides & one.sides for one in told)
        sources = [] if unmeasured_zone or unmeasured_side else told
        own = [figure for source in filter(said.could_be_about, sources) for figure in source.figures]
        every = [figure for source in sources for figure in source.figures]
        faults += [figure.text for figure in said.figures if not (_is_one_of(figure, own) or _follows(figure, every))]
    return faults


def _sentences(text: str, zones: Sequence[str], classes: Sequence[str]) -> list[_Sentence]:
    """A number in the name of a zone or class is no figure, nor is the "North" in it a side."""
    text = text.lower()
    numbered = [name for name in classes if any(map(str.isdigit, name))]
    names = [name for name in map(str.lower, [*zones, *numbered]) if name in text and name[1:] and not name.isdigit()]
    naming = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, sorted(names, key=len, reverse=True))) or '(?!)'})(?!\w)")
    sentences = []
    for sentence in _SENTENCE_END.split(text):
        rest = naming.sub("…", sentence)
        # "One" is also a pronoun, and there are always two dates.
        figures = [figure for figure in stated(rest) if figure.text not in ("one", "two")]
        sides, trends = (set(map("".join, words.findall(rest))) for words in (_SIDES, _TRENDS))
        sentences.append(_Sentence(figures, set(naming.findall(sentence)), sides, trends))
    return sentences


def _is_one_of(said: Stated, known: Sequence[Stated]) -> bool:
    alike = _UNITLESS if said.dimension in _UNITLESS else (said.dimension,)
    return _near(said, _values(known, *alike, *["pixels"] * (said.dimension == "plain")), _MOST_ROUNDING)


def _follows(said: Stated, known: Sequence[Stated]) -> bool:
    operands = {
        name: _values(known, name)[:_MOST_OPERANDS] for name in ("area", "pixels", "length", "count", "percent")
    }
    return _near(said, _derived(said.dimension, operands), _MOST_DERIVED_ROUNDING)


def _values(figures: Sequence[Stated], *dimensions: str) -> NDArray[np.float64]:
    return np.array(list(dict.fromkeys(figure.value for figure in figures if figure.dimension in dimensions)))


def _near(said: Stated, true: NDArray[np.float64], most: float) -> bool:
    if said.dimension in ("count", "plain") and said.value % 1 == 0 and said.value < 100:
        return said.value in true
    # The second term is for a model that converts with a rounded factor, such as 2.47 acres to the hectare.
    return bool((np.abs(true - said.value) <= np.minimum(said.slack, most * true) + 5e-4 * true).any())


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
