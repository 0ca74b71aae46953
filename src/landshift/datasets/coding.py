"""What the values in a data set's labels mean, decided once from all of them."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from landshift.datasets.listing import plain
from landshift.datasets.scene import UNLABELLED
from landshift.errors import DatasetError

Key = int | str
"""A stored value, `COLOUR` plus a colour's 24 bits, `MISSING`, or the name that polygons or a result give."""

COLOUR = 1 << 24
MISSING = -(1 << 30)
NO_CHANGE, CHANGE, NOT_LABELLED = "no change", "change", "unlabelled"

_MOST_LEVELS = 16
_LEAST_CLASS_SHARE = 0.02
_OTHERS = "*"
_WAY_OUT = "Say what the values mean, as in --coding '0=no change,1=change,255=unlabelled'."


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
            return 0 if means_no_change(key) else UNLABELLED if _means_unlabelled(key) else self.table.get(_OTHERS)
        return self.table.get(_OTHERS) if self.cut is None else int(_brightness(key) > self.cut)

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
        return ", ".join(f"{show(key)} {name}" for key, name in sorted(meanings)[:_MOST_LEVELS]) or "by name"


def means_no_change(name: Key) -> bool:
    return isinstance(name, str) and plain(name) in (
        "0",
        "nochange",
        "unchanged",
        "background",
        "stable",
        "false",
        "no",
    )


def show(key: Key) -> str:
    return (
        key
        if isinstance(key, str)
        else "no data"
        if key == MISSING
        else f"#{key - COLOUR:06x}"
        if key >= COLOUR
        else str(key)
    )


def parse_coding(text: str) -> Coding:
    """Zero is no change unless it is said to be something else; * stands for every other value."""
    classes, table = [NO_CHANGE], dict[Key, int]({0: 0})
    for item in filter(str.strip, re.split("[,;]", text)):
        key, _, name = (part.strip() for part in item.partition("="))
        if not key or not name:
            raise DatasetError(f"The coding has '{item.strip()}' where VALUE=CLASS should be. {_WAY_OUT}")
        if name not in classes and not (means_no_change(name) or _means_unlabelled(name)):
            classes.append(name)
        value = 0 if means_no_change(name) else UNLABELLED if _means_unlabelled(name) else classes.index(name)
        table |= {key: value, _parsed(key): value}
    if not 1 < len(classes) <= UNLABELLED:
        raise DatasetError(f"The coding '{text}' must name from 1 to 254 classes of change. {_WAY_OUT}")
    return Coding(tuple(classes), table)


def infer_coding(found: Mapping[Path, Counter[Key]], classes: Sequence[str] | None) -> Coding:
    """`found` counts the pixels of each key in each label. `classes` are the data set's own names by value."""
    total: Counter[Key] = Counter()
    for counts in found.values():
        total.update(counts)
    names = sorted(
        key for key in total if isinstance(key, str) and not (means_no_change(key) or _means_unlabelled(key))
    )
    numbers = {key: count for key, count in total.items() if isinstance(key, int) and key != MISSING}
    if classes is not None:
        values = dict[Key, int]({key: value for value, name in enumerate(classes) for key in (value, str(value), name)})
        if len(classes) > 2:
            return Coding(tuple(classes), {UNLABELLED: UNLABELLED} | values)
    if names:
        if len(names) >= UNLABELLED:
            raise DatasetError("The polygons have over 254 classes. Choose another attribute with --class-field.")
        shown = [CHANGE if len(names) == 1 else f"class {name}" for name in names]
        shown = [other if name.isdigit() or name == "True" else name for name, other in zip(names, shown, strict=True)]
        coding = Coding((NO_CHANGE, *shown), {0: 0} | {name: value for value, name in enumerate(names, 1)})
    else:
        coding = _of_numbers(numbers, found)
    if classes is not None:
        return replace(coding.merged(), classes=tuple(classes))
    # A label that marks only change may call all else "no data", as PRODES does.
    only_change = MISSING in total and numbers and all(coding.value_of(key) for key in numbers)
    return replace(coding, table={**coding.table, MISSING: 0}) if only_change else coding


def _of_numbers(total: dict[int, int], found: Mapping[Path, Counter[Key]]) -> Coding:
    keys, binary = sorted(total), (NO_CHANGE, CHANGE)
    if keys == [1, 2] and not any(
        MISSING in counts and counts[MISSING] > counts[1] + counts[2] for counts in found.values()
    ):
        return Coding(binary, {1: 0, 2: 1})
    marks = [key for key in keys if key]
    peak = max(map(_brightness, marks), default=255)
    if len(marks) <= 1:
        return Coding(binary, {key: int(key != 0) for key in [0, *marks]}, cut=peak // 2 if peak > 0 else None)
    few = len(keys) <= _MOST_LEVELS
    if few and marks[0] == 1 and marks[-1] == UNLABELLED and marks[-2] < 2 * _MOST_LEVELS:
        if not any(counts.keys() >= {key, UNLABELLED} for counts in found.values() for key in marks[:-1]):
            one, other = (next(file for file, counts in found.items() if key in counts) for key in (1, UNLABELLED))
            raise DatasetError(
                f"{one} marks change with 1, but {other.name} with 255. "
                "Save them alike, or add --coding '1=change,255=change'."
            )
        coding = _each_a_class(marks[:-1])
        return replace(coding, table={**coding.table, UNLABELLED: UNLABELLED})
    if 0 not in total and keys[-1] >= COLOUR and UNLABELLED in total and few:  # colours on white, as in SECOND
        coding = _each_a_class([key for key in marks if key != UNLABELLED])
        return replace(coding, table={**coding.table, UNLABELLED: 0})
    # JPEG, resizing and stray clicks leave greys; a class of its own is neither near black nor near white, nor rare.
    marked = sum(total[key] for key in marks)
    between = [key for key in marks if key >= COLOUR or peak / 8 < key < peak * 7 / 8]
    if peak >= 128 and not (few and any(total[key] >= _LEAST_CLASS_SHARE * marked for key in between)):
        return Coding(binary, {}, cut=peak // 2)
    if len(keys) > 4 * _MOST_LEVELS:
        file = max(found, key=lambda file: len(found[file]))
        raise DatasetError(f"{file} has {len(found[file])} values, which is no coding that landshift knows. {_WAY_OUT}")
    return _each_a_class(marks)


def _each_a_class(marks: list[int]) -> Coding:
    names = [CHANGE] if len(marks) == 1 else [f"class {show(key)}" for key in marks]
    return Coding((NO_CHANGE, *names), {key: value for value, key in enumerate([0, *marks])})


def unknown_value(file: Path, key: Key, coding: Coding) -> DatasetError:
    return DatasetError(
        f"{file} has the value {show(key)}, which is none of {', '.join(coding.classes)} in this data set. {_WAY_OUT}"
    )


def _parsed(key: str) -> Key:
    if re.fullmatch("#[0-9a-fA-F]{6}", key):
        red, green, blue = bytes.fromhex(key[1:])
        return red if red == green == blue else COLOUR + int(key[1:], 16)
    return int(key) if re.fullmatch(r"-?\d+", key) else MISSING if plain(key) == "nodata" else key


def _means_unlabelled(name: Key) -> bool:
    return name == MISSING or plain(str(name)) in ("unlabelled", "unlabeled", "ignore", "unknown", "notobserved")


def _brightness(key: int) -> int:
    return max((key - COLOUR).to_bytes(3)) if key >= COLOUR else key
