"""Numbers, and what they belong to: units, limits, settings, points and years."""

from typing import NamedTuple

from landshift.agent.planner.lexicon import Token as T  # noqa: N817

Rewrite = tuple[int, list[T]] | None
"""So many tokens at the front are replaced by these."""

_YEARS = range(1950, 2101)
_AXES = ({"x", "y"}, {"latitude", "longitude"})
_COUNTED = ("length_unit", "noun", "foreign")
_OPEN_ENDS = dict.fromkeys(("more", "larger", "bigger", "greater", "above", "over"), "at_least")
_OPEN_ENDS |= dict.fromkeys(("less", "smaller", "fewer", "below", "under"), "at_most")


class Bound(NamedTuple):
    limit: str
    """As the tools name it; "same" is that of the last question."""
    value: float
    unit: str | None
    """Also "%", or "mean" or "median" in place of a value."""


def numbers(tokens: list[T]) -> Rewrite:
    match tokens:
        case [T("number", a), T("number", 100 | 1000 as b, "hundred" | "thousand"), *_]:
            return 2, [T("number", a * b)]
        case [T("number", a, typed), T("number", b, unit, ()), *_] if (typed + unit).isalpha() and a % 10 == 0 < b < 10:
            return 2, [T("number", a + b)]
        case [T("number", a), T("join", "and"), T("group", "half", _, ("a",)), *_]:
            return 3, [T("number", a + 0.5)]
        case [T("group", "half" | "quarter" as piece), T("unit", _, _, ("a" | "an",) | ("of", "a" | "an")) as unit, *_]:
            return 2, [T("number", 0.5 if piece == "half" else 0.25), unit._replace(lead=())]
        case [T("limit") as limit, T("group", "half" | "quarter" as piece, "half" | "quarter"), *rest] if not (
            rest and rest[0].slot == "unit"
        ):
            return 2, [limit, T("number", 50.0 if piece == "half" else 25.0), T("unit", "%", "%")]
        case [T("limit") as limit, T("unit", _, _, ("a" | "an",)) as unit, *_]:
            return 2, [limit, T("number", 1.0), unit._replace(lead=())]
        case [T("number") as number, T("ask", "percent", _, ()), *_]:
            return 2, [number, T("unit", "%")]
    return None


def settings(tokens: list[T]) -> Rewrite:
    match tokens:
        case [T("about", "threshold"), T("number", n), *rest]:
            in_percent = bool(rest) and rest[0][:2] == ("unit", "%")
            return 2 + in_percent, [T("threshold", n / 100 if in_percent else n)]
        case [T("number", n), T("about", "threshold", _, ()), *_]:
            return 2, [T("threshold", n)]
        case [T("side", "bottom"), T("about", "threshold") as threshold, *_]:
            return 2, [threshold]
        case [T("setting", "min_area"), T("number", n), T("unit", unit), *_]:
            return 3, [T("bound", Bound("at_least", n, unit))]
        case [T("setting", "min_area"), *_]:
            return 1, [T("extreme", "smallest")]
        case [T("about", "resolution") | T("unit", "px"), T("number", n), T("length_unit", "m" | "cm" as unit), *_]:
            return 3, [T("pixel_size", n / 100 if unit == "cm" else n)]
        case [T("number", n), T("length_unit", "m" | "cm" as unit), *rest] if (size := _per_pixel(rest)) > 0:
            return 2 + size, [T("pixel_size", n / 100 if unit == "cm" else n)]
        case [T("setting", a), T("number", m), T("setting", b), T("number", n), *_] if {a, b} in _AXES:
            return 4, [T("point", (*((m, n) if a in ("x", "longitude") else (n, m)), len(a) > 1))]
        case [T("number", a), T("unknown", "n" | "s" as ns), T("number", b), T("unknown", "e" | "w" as ew), *_]:
            return 4, [T("point", (-b if ew == "w" else b, -a if ns == "s" else a, True))]
        case [T("number", x, _, lead), T("number", y, _, ()), *rest] if "from" not in lead and not _is_unit(rest):
            return None if x in _YEARS and y in _YEARS and not lead else (2, [T("point", (x, y, None))])
    return None


def _per_pixel(tokens: list[T]) -> int:
    match tokens:
        case [T("each"), T("unit", "px"), *_] | [T("join", "or"), T("unit", "px"), *_]:
            return 2
        case [T("unit", "px") | T("about", "resolution"), *_]:
            return 1
    return 0


def _is_unit(tokens: list[T]) -> bool:
    return bool(tokens) and tokens[0].slot == "unit" and not tokens[0].lead


def bounds(tokens: list[T]) -> Rewrite:
    match tokens:
        case [T("limit", "between"), T("number", low), *rest] if found := _upper_end(rest):
            size, high, unit, other = found
            if unit is None and other is None and low in _YEARS:
                return 2 + size, [T("years", (low, high))]
            return 2 + size, [
                T("bound", Bound("at_least", low, unit or other)),
                T("bound", Bound("at_most", high, other or unit)),
            ]
        case [T("limit", limit), T("number"), T("noun", "patch", _, ()) as noun, *_] if limit != "between":
            return 3, [T("ask", "count"), noun]
        case [T("limit", limit), T("number", n), T("unit", unit, _, ()), *_] if limit != "between":
            return 3, [T("bound", Bound(limit, n, unit))]
        case [T("limit", limit), T("number", n), *rest] if limit != "between" and not (
            rest and rest[0].slot in _COUNTED
        ):
            return 2, [T("bound", Bound(limit, n, None))]
        case [T("number", n), T("join", _, "+"), T("unit", unit), *_]:
            return 3, [T("bound", Bound("at_least", n, unit))]
        case [T("number", n), T("unit", unit), T("join"), T(_, _, typed), *rest] if (
            typed.lower() in _OPEN_ENDS and not (rest and rest[0].slot == "number")
        ):
            return 4, [T("bound", Bound(_OPEN_ENDS[typed.lower()], n, unit))]
        case [T("number", n), T("join"), T(_, _, typed), T("unit", unit), *_] if typed.lower() in _OPEN_ENDS:
            return 4, [T("bound", Bound(_OPEN_ENDS[typed.lower()], n, unit))]
        case [T("number", n), T("unit", unit), T("join", _, "+" | "plus" | "and up" | "and upwards"), *_]:
            return 3, [T("bound", Bound("at_least", n, unit))]
        case [T("number", low), T("number", high, _, ("to",) | ()), T("unit", unit), *_] if low < high:
            return 3, [T("bound", Bound("at_least", low, unit)), T("bound", Bound("at_most", high, unit))]
        case [T("number", low), T("number", high, _, ("to",)), *_] if low in _YEARS and high in _YEARS:
            return 2, [T("years", (low, high))]
        case [T("number", n), T("unit", unit, _, ()), *_]:
            return 2, [T("bound", Bound("same", n, unit))]
        case [T("number", year, _, lead), *_] if year in _YEARS and lead:
            return 1, [T("years", (year, None) if lead[-1] in ("since", "from", "after") else (None, year))]
        case [T("limit"), T("stat", "mean" | "median" as stat), *_]:
            return 2, [T("bound", Bound(tokens[0].value, float("nan"), stat))]
    return None


def _upper_end(tokens: list[T]) -> tuple[int, float, str | None, str | None] | None:
    """The rest of "between 2 ha and 10 ha": its length in tokens, the number, and each end's unit."""
    unit = tokens[0].value if _is_unit(tokens) else None
    rest = tokens[bool(unit) :]
    rest, joined = (rest[1:], 1) if rest and rest[0].slot == "join" else (rest, 0)
    if not rest or rest[0].slot != "number":
        return None
    other = rest[1].value if _is_unit(rest[1:]) else None
    return bool(unit) + joined + 1 + bool(other), rest[0].value, unit, other
