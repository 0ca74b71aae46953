"""Deciding a coding once, from the values in all of a data set's labels."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from landshift.datasets.coding import (
    CHANGE,
    COLOUR,
    MISSING,
    NO_CHANGE,
    SAY_THE_CODING,
    Coding,
    Key,
    brightness,
    means_no_change,
    means_unlabelled,
    parse_coding,
    show,
)
from landshift.datasets.scene import UNLABELLED
from landshift.errors import DatasetError

_MOST_LEVELS = 16
_LEAST_CLASS_SHARE = 0.02
_NEAR_GREYS = 16
_MOST_MIDTONES = 0.4


def decide_coding(
    found: Mapping[Path, Counter[Key]], classes: Sequence[str] | None = None, stated: str | None = None
) -> Coding:
    """`found` counts the pixels of each key in each label. `classes` are the data set's own names by value."""
    total: Counter[Key] = Counter()
    for counts in found.values():
        total.update(counts)
    return _with_strays(parse_coding(stated) if stated else _inferred(total, found, classes), total)


def _with_strays(coding: Coding, total: Counter[Key]) -> Coding:
    """Where classes are greys far apart, a grey near one belongs to it, and any other is unlabelled if it is rare."""
    levels = sorted(key for key in coding.table if isinstance(key, int) and 0 <= key < COLOUR)
    strays = [key for key in total if isinstance(key, int) and 0 < key < COLOUR and coding.value_of(key) is None]
    if len(levels) < 2 or any(high - low <= 2 * _NEAR_GREYS for low, high in pairwise(levels)):
        return coding
    near: dict[Key, int] = {
        key: coding.table[level] for key in strays for level in levels if abs(key - level) <= _NEAR_GREYS
    }
    far = [key for key in strays if key not in near]
    rare = sum(total[key] for key in far) < _LEAST_CLASS_SHARE * (total.total() - total[0])
    return replace(coding, table={**coding.table, **near, **dict.fromkeys(far * rare, UNLABELLED)})


def _inferred(total: Counter[Key], found: Mapping[Path, Counter[Key]], classes: Sequence[str] | None) -> Coding:
    names = sorted(key for key in total if isinstance(key, str) and not (means_no_change(key) or means_unlabelled(key)))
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
    peak = max(map(brightness, marks), default=255)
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
    midtones = sum(total[key] for key in marks if peak / 4 < brightness(key) < peak * 3 / 4)
    photograph = not few and midtones > _MOST_MIDTONES * sum(total.values())
    if (
        peak >= 128
        and not photograph
        and not (few and any(total[key] >= _LEAST_CLASS_SHARE * marked for key in between))
    ):
        return Coding(binary, {}, cut=peak // 2)
    if len(keys) > 4 * _MOST_LEVELS:
        file = max(found, key=lambda file: len(found[file]))
        raise DatasetError(
            f"{file} has {len(found[file])} values, which is no coding that landshift knows. {SAY_THE_CODING}"
        )
    if peak >= 128:
        marks = [
            key
            for key in marks
            if not any(abs(key - other) <= _NEAR_GREYS and total[other] > total[key] for other in keys)
        ]
    return _each_a_class(marks)


def _each_a_class(marks: list[int]) -> Coding:
    names = [CHANGE] if len(marks) == 1 else [f"class {show(key)}" for key in marks]
    return Coding((NO_CHANGE, *names), {key: value for value, key in enumerate([0, *marks])})
