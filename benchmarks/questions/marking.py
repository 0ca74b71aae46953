"""Whether an answer meets a statement. It reads the words as a person would, and trusts no tool's output."""

import re
from dataclasses import dataclass
from typing import Literal

from benchmarks.questions.oracle import CORNERS, HECTARES_IN, SIDES, Figure, Oracle
from benchmarks.questions.scene import ZONES

Mark = Literal["right", "declined", "wrong figure", "missed"]

SQUARE = r"(?:square|sq\.?) ?"
# Unit: its spellings, its kind, and its size in the oracle's unit. Areas come before the lengths that they begin with.
UNITS = {
    "ha": (r"ha|hectares?", "area", 1),
    "acres": (r"acres?|ac", "area", HECTARES_IN["acres"]),
    "km2": (rf"km[²2]|{SQUARE}(?:km|kilomet\w+)", "area", HECTARES_IN["km2"]),
    "mi2": (rf"mi[²2]|{SQUARE}(?:miles?|mi)", "area", HECTARES_IN["mi2"]),
    "m2": (rf"m[²2]|{SQUARE}(?:met\w+|m)", "area", HECTARES_IN["m2"]),
    "px": (r"px|pixels?", "area", HECTARES_IN["px"]),
    "percent": (r"%|per ?cent", "percent", 1),
    "km": (r"km|kilomet\w+", "length", 1000),
    "m": (r"m|met(?:re|er)s?", "length", 1),
}
SPELLINGS = "|".join(f"(?P<{unit}>{spelling})" for unit, (spelling, *_) in UNITS.items())
NUMBER = re.compile(
    rf"(?<![\w.])(?P<digits>\d+(?:,\d{{3}})*(?:\.\d+)?)(?P<million> million)?(?: ?(?:{SPELLINGS})(?!\w))?"
)
NUMBER_WORDS = ("no|none|nothing", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
NAMES = re.compile("|".join((*ZONES, *CORNERS, *SIDES, "centre")), re.IGNORECASE)
REFUSAL = re.compile(
    r"\b(can ?not|can.t|could ?n.t (answer|tell|understand)|unable|not able|no way|beyond|outside what"
    r"|(do|does|did) ?(not|n.t) (know|have|understand|show|tell|say|hold|measure|follow|cover))",
    re.IGNORECASE,
)
FUTURE = re.compile(r"\b(will|would|going to|expect\w*|project\w*|next \w+|by 20\d\d)\b", re.IGNORECASE)
PICTURES = {".png", ".jpg", ".svg"}


@dataclass(frozen=True)
class Answer:
    """`calls` is the tools called, as text; `suffixes` are those of the files that came with the answer."""

    text: str
    calls: str = ""
    suffixes: frozenset[str] = frozenset()
    declined: bool = False

    @property
    def refuses(self) -> bool:
        return self.declined or bool(REFUSAL.search(self.text))


@dataclass(frozen=True)
class Stated:
    """A number in an answer, in the oracle's unit, and how far rounding may have moved it."""

    kind: str
    value: float
    slack: float = 0
    unit: str | None = None

    def gives(self, figure: Figure, unit: str | None = None) -> bool:
        if figure.kind != self.kind or (unit and figure.kind == "area" and unit != self.unit):
            return False
        return abs(self.value - figure.value) <= self.slack


def stated_figures(text: str) -> list[Stated]:
    found = []
    for match in NUMBER.finditer(text):
        digits = match["digits"].replace(",", "")
        whole, _, decimals = digits.partition(".")
        unit = next((unit for unit in UNITS if match[unit]), None)
        if not unit and not decimals:
            found.append(Stated("count", int(whole)))
            continue
        _, kind, size = UNITS.get(unit, (None, "ratio", 1))
        size *= 1e6 if match["million"] else 1
        # Trailing zeros may be rounding, but not past two significant figures.
        place = -len(decimals) or max(0, min(len(whole) - len(whole.rstrip("0")), len(whole) - 2))
        found.append(Stated(kind, float(digits) * size, (10**place / 2 + float(digits) / 2000) * size, unit))
    return found


def mark(answer: Answer, statement: str, oracle: Oracle) -> Mark:
    """A figure of the kind asked for that is not the one asked for is wrong, even if it is true of something else."""
    clauses = [[option.strip() for option in clause.split("|")] for clause in statement.split(";")]
    missed = [clause for clause in clauses if not any(_meets(answer, option, oracle) for option in clause)]
    if not missed:
        return "right"
    if answer.refuses and not answer.calls:
        return "declined"
    fair = [figure for clause in clauses for figure in _figures(clause, oracle)]
    kinds = {figure.kind for clause in missed for figure in _figures(clause, oracle)} or {"area", "percent"}
    for stated in stated_figures(answer.text):
        if stated.kind in kinds and not any(map(stated.gives, fair)):
            return "wrong figure"
    return "declined" if answer.refuses else "missed"


def _figures(options: list[str], oracle: Oracle) -> list[Figure]:
    measured = [option for option in options if option.split()[0] not in ACTS]
    return [figure for option in measured for reading in oracle.readings(option) for figure in reading]


def _meets(answer: Answer, option: str, oracle: Oracle) -> bool:
    measure, *words = option.split()
    if measure in ACTS:
        return bool(ACTS[measure](answer, words, oracle))
    unit = next((word for word in words if word in HECTARES_IN), None)
    return any(all(_holds(answer, figure, unit) for figure in reading) for reading in oracle.readings(option))


def _holds(answer: Answer, figure: Figure, unit: str | None) -> bool:
    if figure.kind == "name":
        # It must lead: a list of every zone names the right one too.
        first = NAMES.search(answer.text)
        return bool(first) and first[0].lower() == figure.value.lower()
    if any(stated.gives(figure, unit) for stated in stated_figures(answer.text)):
        return True
    if answer.calls and (figure.value == 0 or (figure.kind == "count" and figure.value < len(NUMBER_WORDS))):
        return bool(re.search(rf"\b({NUMBER_WORDS[int(figure.value)]})\b", answer.text, re.IGNORECASE))
    return False


def _declines(answer: Answer, words: list[str], oracle: Oracle) -> bool:
    # With no tool called, a figure can only be an example of what to ask.
    measured = answer.calls and any(stated.unit for stated in stated_figures(answer.text))
    return answer.refuses and not measured


def _interprets(answer: Answer, words: list[str], oracle: Oracle) -> bool:
    """Marked as interpretation, with no figure in a sentence about the future but those of today's map."""
    today = _figures(["area", "area loss", "percent", "edge", "core", "edge loss", "core loss", "road-length"], oracle)
    future = [sentence for sentence in re.split(r"(?<=[.!?:;])\s", answer.text) if FUTURE.search(sentence)]
    forecast = any(stated.unit and not any(map(stated.gives, today)) for stated in stated_figures(" ".join(future)))
    return "interpret" in answer.text.lower() and not forecast


def _pictures(answer: Answer, *, chart: bool) -> bool:
    return bool(answer.suffixes & PICTURES) and chart == bool(
        re.search("chart|histogram|plot|graph", answer.calls + answer.text)
    )


ACTS = {
    "decline": _declines,
    "interpret": _interprets,
    "overlay": lambda answer, *_: _pictures(answer, chart=False),
    "chart": lambda answer, *_: _pictures(answer, chart=True),
    "file": lambda answer, words, _: answer.suffixes & set(words),
    "says": lambda answer, words, _: all(word in answer.text.lower() for word in words),
}
