"""What the values in a data set's labels mean."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from landshift.datasets.scene import UNLABELLED
from landshift.errors import DatasetError
from landshift.imagery.bands import plain

Key = int | str
"""A stored value, `COLOUR` plus a colour's 24 bits, `MISSING`, or the name that polygons or a result give."""

COLOUR = 1 << 24
MISSING = -(1 << 30)
NO_CHANGE, CHANGE, NOT_LABELLED = "no change", "change", "unlabelled"

_MOST_SHOWN = 16
_OTHERS = "*"
_NO_CHANGE_NAMES = ("0", "nochange", "unchanged", "background", "stable", "false", "no", "none")
SAY_THE_CODING = "Say what the values mean, as in --coding '0=no change,1=change,255=unlabelled'."


@dataclass(frozen=True)
class Coding:
    classes: tuple[str, ...]
    """Names by value; the first is "no change"."""
    table: Mapping[Key, int]
    cut: float | None = None
    """A key that is not in the table is change if it is brighter than this."""

    def value_of(self, key: Key) -> int | None:
        if key in self.table:
            return self.table[key]
        if isinstance(key, str) or key == MISSING:
            return 0 if means_no_change(key) else UNLABELLED if means_unlabelled(key) else self.table.get(_OTHERS)
        return self.table.get(_OTHERS) if self.cut is None else int(brightness(key) > self.cut)

    def merged(self) -> "Coding":
        if len(self.classes) == 2:
            return self
        table = {key: value if value in (0, UNLABELLED) else 1 for key, value in self.table.items()}
        return replace(self, classes=(NO_CHANGE, CHANGE), table=table)

    def describe(self, present: Sequence[Key]) -> str:
        """Of the keys that occur."""
        if self.cut is not None and len(present) > 2:
            return f"0 to {self.cut:g} no change, brighter {self.classes[1]}"
        names = dict(enumerate(self.classes)) | {UNLABELLED: NOT_LABELLED}
        meanings = [(key, names[self.value_of(key) or 0]) for key in present if not isinstance(key, str)]
        return ", ".join(f"{show(key)} {name}" for key, name in sorted(meanings)[:_MOST_SHOWN]) or "by name"


def means_no_change(name: Key) -> bool:
    return isinstance(name, str) and plain(name) in _NO_CHANGE_NAMES


def show(key: Key) -> str:
    if key == MISSING:
        return "no data"
    return f"#{key - COLOUR:06x}" if isinstance(key, int) and key >= COLOUR else str(key)


def parse_coding(text: str) -> Coding:
    """Zero is no change unless it is said to be something else; * stands for every other value."""
    classes, table = [NO_CHANGE], dict[Key, int]({0: 0})
    for item in filter(str.strip, re.split("[,;]", text)):
        key, _, name = (part.strip() for part in item.partition("="))
        if not key or not name:
            raise DatasetError(f"The coding has '{item.strip()}' where VALUE=CLASS should be. {SAY_THE_CODING}")
        if name not in classes and not (means_no_change(name) or means_unlabelled(name)):
            classes.append(name)
        value = 0 if means_no_change(name) else UNLABELLED if means_unlabelled(name) else classes.index(name)
        table |= {key: value, _parsed(key): value}
    if not 1 < len(classes) <= UNLABELLED:
        raise DatasetError(f"The coding '{text}' must name from 1 to 254 classes of change. {SAY_THE_CODING}")
    if 0 not in table.values() and table[0] != UNLABELLED:
        raise DatasetError(f"The coding '{text}' makes every value a change. Call one of them 'no change'.")
    return Coding(tuple(classes), table)


def unknown_value(file: Path, key: Key, coding: Coding) -> DatasetError:
    return DatasetError(
        f"{file} has the value {show(key)}, which is none of {', '.join(coding.classes)} in this data set. "
        f"{SAY_THE_CODING}"
    )


def _parsed(key: str) -> Key:
    if re.fullmatch("#[0-9a-fA-F]{6}", key):
        red, green, blue = bytes.fromhex(key[1:])
        return red if red == green == blue else COLOUR + int(key[1:], 16)
    return int(key) if re.fullmatch(r"-?\d+", key) else MISSING if plain(key) == "nodata" else key


def means_unlabelled(name: Key) -> bool:
    return name == MISSING or plain(str(name)) in ("unlabelled", "unlabeled", "ignore", "unknown", "notobserved")


def brightness(key: int) -> int:
    return max((key - COLOUR).to_bytes(3)) if key >= COLOUR else key
