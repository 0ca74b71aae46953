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
_LEAST_UNCHANGED_SHARE = 0.01
_UNNAMED = ("true", "yes")


def decide_coding(
    found: Mapping[Path, Counter[Key]], classes: Sequence[str] | None = None, stated: str | None = None
) -> Coding:
    """`found` counts the pixels of each key in each label. `classes` are the data set's own names by value."""
    total = _summed(found)
    return _with_strays(parse_coding(stated) if stated else _inferred(total, found, classes), total)


def require_background(found: Mapping[Path, Counter[Key]], coding: Coding) -> None:
    """Refuse an inferred coding that has most likely taken the value for no change to be change."""
    total, by_class = _summed(found), Counter[int | None]()
    if not total or any(isinstance(key, str) for key in total):  # polygons and results name their classes
        return
    for key, count in total.items():
        by_class[coding.value_of(key)] += count
    del by_class[UNLABELLED], by_class[None]
    most_of_one_class = max((count for value, count in by_class.items() if value), default=0)
    if by_class[0] < _LEAST_UNCHANGED_SHARE * by_class.total() or (
        len(coding.classes) > 2 and 2 * most_of_one_class > by_class.total()
    ):
        values = ", ".join(show(key) for key, _ in total.most_common(_MOST_LEVELS // 2))
        raise DatasetError(
            f"It is not clear which value means no change in labels such as {next(iter(found))}; "
            f"their commonest values are {values}. {SAY_THE_CODING}"
        )


def refuse_one_and_two(found: Mapping[Path, Counter[Key]], coding: Coding, zero_is_nodata: Sequence[Path]) -> None:
    """Over no-data, 1 and 2 are as often no change and change, drawn on samples, as two classes of change."""
    keys = _summed(found).keys()
    if keys == {0, 1, 2} and zero_is_nodata:
        file, rest = zero_is_nodata[0], "0"
    elif keys == {MISSING, 1, 2} and coding.value_of(1):
        file, rest = next(iter(found)), "nodata"
    else:
        return
    raise DatasetError(
        f"{file} has the values 1 and 2, and no data elsewhere, which can be read in two ways. Add --coding "
        f"'{rest}=unlabelled,1=no change,2=change', or name two classes, as in '{rest}=no change,1=loss,2=gain'."
    )


def _summed(found: Mapping[Path, Counter[Key]]) -> Counter[Key]:
    total = Counter[Key]()
    for counts in found.values():
        total.update(counts)
    return total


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
    if classes is not None and len(classes) > 2:
        values = dict[Key, int]({key: value for value, name in enumerate(classes) for key in (value, str(value), name)})
        return Coding(tuple(classes), {UNLABELLED: UNLABELLED} | values | _by_name(names, classes))
    coding = _of_names(names) if names else _of_numbers(numbers, found)
    if classes is not None:
        return replace(coding.merged(), classes=tuple(classes))
    # A label that marks only change may call all else "no data", as PRODES does.
    only_change = MISSING in total and numbers and all(coding.value_of(key) for key in numbers)
    return replace(coding, table={**coding.table, MISSING: 0}) if only_change else coding


def _of_names(names: list[str]) -> Coding:
    kinds = list({name.casefold(): name for name in names}.values())
    if len(kinds) >= UNLABELLED:
        raise DatasetError("The polygons have over 254 classes. Choose another attribute with --class-field.")

    def shown(name: str) -> str:
        if not (name.isdigit() or name.lower() in _UNNAMED):
            return name
        return CHANGE if len(kinds) == 1 else f"class {name}"

    return Coding((NO_CHANGE, *map(shown, kinds)), {0: 0} | _by_name(names, [NO_CHANGE, *kinds]))


def _by_name(names: Sequence[str], classes: Sequence[str]) -> dict[Key, int]:
    """The value of each name that is one of the classes, in whatever letter case."""
    values = {name.casefold(): value for value, name in enumerate(classes)}
    return {name: values[name.casefold()] for name in names if name.casefold() in values}


def _of_numbers(total: dict[int, int], found: Mapping[Path, Counter[Key]]) -> Coding:
    keys, binary = sorted(total), (NO_CHANGE, CHANGE)
    if keys in ([1, 2], [1, 2, UNLABELLED]) and all(
        counts[MISSING] + counts[UNLABELLED] <= counts[1] + counts[2] for counts in found.values()
    ):
        return Coding(binary, dict(zip(keys, (0, 1, UNLABELLED), strict=False)))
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
    if 0 not in total and keys[-1] >= COLOUR and few:  # colours on white, as in SECOND, or from a colour map
        ground = UNLABELLED if UNLABELLED in total else max(keys, key=total.__getitem__)
        coding = _each_a_class([key for key in marks if key != ground])
        return replace(coding, table={**coding.table, ground: 0})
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
