"""Tokens that mean something only together: numbers with their units and limits, corners, negations, points."""

from collections.abc import Callable
from typing import NamedTuple

from landshift.agent.planner.lexicon import Token as T  # noqa: N817

Rewrite = tuple[int, list[T]] | None
"""So many tokens at the front are replaced by these."""

_OPPOSITE = {"over": "at_most", "at_least": "under", "under": "at_least", "at_most": "over"}
_VERTICAL, _HORIZONTAL = ("north", "south", "top", "bottom"), ("east", "west", "left", "right")
_COMPASS = {"top": "north", "bottom": "south", "left": "west", "right": "east"}
_YEARS = range(1950, 2101)


class Bound(NamedTuple):
    limit: str
    value: float
    unit: str | None


def combined(tokens: list[T]) -> list[T]:
    """Each rule passes over the tokens in turn. Words that only mark a full sentence would stand in their way."""
    marks = [token for token in tokens if token.slot == "sentence"]
    tokens = [token for token in tokens if token.slot != "sentence"]
    rule: Callable[[list[T]], Rewrite]
    for rule in (_numbers, _settings, _sides, _bounds, _picks, _negations, _leftovers):
        at = 0
        while at < len(tokens):
            if rewrite := rule(tokens[at : at + 6]):
                size, new = rewrite
                typed = " ".join(dict.fromkeys(token.typed for token in tokens[at : at + size]))
                tokens[at : at + size] = [t if t.typed else t._replace(typed=typed, lead=tokens[at].lead) for t in new]
            else:
                at += 1
    return tokens + marks


def _numbers(tokens: list[T]) -> Rewrite:
    match tokens:
        case [T("number", a), T("number", 100 | 1000 as b, "hundred" | "thousand"), *_]:
            return 2, [T("number", a * b)]
        case [T("number", a, typed), T("number", b, unit, ()), *_] if (typed + unit).isalpha() and a % 10 == 0 < b < 10:
            return 2, [T("number", a + b)]
        case [T("number", a), T("join", "and"), T("group", "half", _, ("a",)), *_]:
            return 3, [T("number", a + 0.5)]
        case [T("group", "half" | "quarter" as piece), T("unit", _, _, ("a" | "an",) | ("of", "a" | "an")) as unit, *_]:
            return 2, [T("number", 0.5 if piece == "half" else 0.25), unit._replace(lead=())]
        case [T("limit") as limit, T("unit", _, _, ("a" | "an",)) as unit, *_]:
            return 2, [limit, T("number", 1.0), unit._replace(lead=())]
        case [T("number") as number, T("ask", "percent", _, ()), *_]:
            return 2, [number, T("unit", "%")]
    return None


def _settings(tokens: list[T]) -> Rewrite:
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


_AXES = ({"x", "y"}, {"latitude", "longitude"})


def _per_pixel(tokens: list[T]) -> int:
    match tokens:
        case [T("each"), T("unit", "px"), *_] | [T("join", "or"), T("unit", "px"), *_]:
            return 2
        case [T("unit", "px") | T("about", "resolution"), *_]:
            return 1
    return 0


def _is_unit(tokens: list[T]) -> bool:
    return bool(tokens) and tokens[0].slot == "unit" and not tokens[0].lead


def _sides(tokens: list[T]) -> Rewrite:
    match tokens:
        case [T("side", "top"), T("number") as number, *_]:
            return 2, [T("degree", "most", "top"), number]
        case [T("degree", _, typed), T("side" | "group" | "ordinal", v, _, ()) as after, *_] if (
            typed.lower() == "top" and v not in ("zone", "class")
        ):
            return 2, [T("side", "top"), after]
        case [T("side", a), T("side", b, _, ()), *_] if a in _VERTICAL and b in _HORIZONTAL:
            mixed = (a in _COMPASS) != (b in _COMPASS)
            return 2, [T("side", "-".join(_COMPASS.get(side, side) if mixed else side for side in (a, b)))]
        case [T("side", a), T("side", b, _, ()), *_] if "centre" in (a, b) and a != b:
            return 2, [T("side", b if a == "centre" else a), T("cut", "ninth")]
        case [T("side") as side, T("ordinal", 3, _, ()), *_]:
            return 2, [side, T("cut", "third")]
        case [T("side", "centre"), T("group", "half" | "quarter", _, ()), *_]:
            return 2, [T("unknown")]
        case [T("side", side), T("group", "quarter", typed, ()), *_] if "-" not in side and "corner" not in typed:
            return 2, [T("unknown")]
        case [T("side") as side, T("group", "third" | "ninth" as cut, _, ()), *_]:
            return 2, [side, T("cut", cut)]
        case [T("side") as side, T("group", piece, _, ()), *_] if piece != "class":
            return 2, [side._replace(lead=(*side.lead, "the"))]
        case [T("side") as side, T("ask", "area", "area", ()) | T("noun", "patch", "areas" | "regions", ()), *_]:
            return 2, [side._replace(lead=(*side.lead, "the"))]
        # "North of Kibara" lies outside it.
        case [T("side", _, _, lead), T("zone" | "cover" | "side", _, _, ("of", *_)), *_] if (
            "the" not in lead or "to" in lead
        ):
            return 2, [T("unknown")]
        case [T("side", "left" | "right", _, lead), *rest] if "the" not in lead and not (
            rest and rest[0].slot in _PAIRING
        ):
            return None if len(lead) == 0 and tokens[0].typed.endswith("hand") else (1, _not_a_side(tokens[0]))
        case [T("zone") as zone, T("group", "zone", _, ()), *_] | [T("group", "zone"), T("zone", _, _, ()) as zone, *_]:
            return 2, [zone]
    return None


_PAIRING = ("versus", "join", "side")


def _not_a_side(token: T) -> list[T]:
    return [T("unknown")] if token.value == "left" or token.lead else []


def _bounds(tokens: list[T]) -> Rewrite:
    match tokens:
        case [T("limit", "between"), T("number", low), *rest] if found := _upper_end(rest):
            size, high, unit, other = found
            if unit is None and other is None and low in _YEARS:
                return 2 + size, [T("years", (low, high))]
            return 2 + size, [
                T("bound", Bound("at_least", low, unit or other)),
                T("bound", Bound("at_most", high, other or unit)),
            ]
        case [T("limit", limit), T("number", n), T("unit", unit, _, ()), *_] if limit != "between":
            return 3, [T("bound", Bound(limit, n, unit))]
        case [T("limit", limit), T("number", n), *rest] if limit != "between" and not (
            rest and rest[0].slot in _COUNTED
        ):
            return 2, [T("bound", Bound(limit, n, None))]
        case [T("number", n), T("unit", unit), T("open_end", limit), *_] | [
            T("number", n),
            T("open_end", limit),
            T("unit", unit),
            *_,
        ]:
            return 3, [T("bound", Bound(limit, n, unit))]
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


_COUNTED = ("length_unit", "noun", "foreign")


def _upper_end(tokens: list[T]) -> tuple[int, float, str | None, str | None] | None:
    """The rest of "between 2 ha and 10 ha": its length in tokens, the number, and each end's unit."""
    unit = tokens[0].value if _is_unit(tokens) else None
    rest = tokens[bool(unit) :]
    rest, joined = (rest[1:], 1) if rest and rest[0].slot == "join" else (rest, 0)
    if not rest or rest[0].slot != "number":
        return None
    other = rest[1].value if _is_unit(rest[1:]) else None
    return bool(unit) + joined + 1 + bool(other), rest[0].value, unit, other


def _picks(tokens: list[T]) -> Rewrite:
    match tokens:
        case [T("setting", "id"), T("number", n), *_]:
            return 2, [T("region", int(n))]
        case [T("noun", "patch", typed), T("number", n, digits, ()), *_] if not typed.endswith("s") and digits != "one":
            return 2, [T("region", int(n))]
        case [T("ask", "count", "number"), T("number", n, _, ()), *_] | [T("number", n, _, (*_, "region")), *_]:
            return 1 + (tokens[0].slot == "ask"), [T("region", int(n))]
        case [T("number", 1, "one" | "One"), *_]:
            return 1, []
        case [T("degree", "most", typed), T("number", n, _, ()), *_] if typed.lower() in ("top", "worst"):
            return 2, [T("first", int(n))]
        case [T("side", "bottom"), T("number", n, _, ()), *_]:
            return 2, [T("extreme", "smallest"), T("first", int(n))]
        case [T("extreme") as extreme, T("number", n, _, ()), *_] | [
            T("number", n),
            T("extreme" | "degree") as extreme,
            *_,
        ]:
            return 2, [extreme, T("first", int(n))]
        case [T("ordinal", 1) | T("act", "show") | T("ask", "list") as word, T("number", n), *_]:
            return 2, [word, T("first", int(n))]
        case [T("number", 2), T("noun", "scene") | T("about") | T("model") | T("group") as noun, *_]:
            return 2, [noun]
        case [T("ordinal", 3), T("noun", "scene", _, ("of", *_)) as scene, *_]:
            return 2, [T("group", "third"), scene]
        case [T("ask", "which") | T("each") as word, T("ordinal", 3, _, ()), *_]:
            return 2, [word, T("group", "third")]
        case [T("ordinal", n), *_]:
            return 1, [T("skip", int(n) - 1)] if n > 1 or "the" in tokens[0].lead else []
    return None


def _negations(tokens: list[T]) -> Rewrite:
    match tokens:
        case [T("not", "instead"), T("hint" | "cover"), T("trend"), *_]:
            return 3, []
        case [T("not", "instead"), T(), *_] | [T("not", "not"), T("unit"), *_]:
            return 2, []
        case [T("not", "not"), T("see") | T("state", "observed"), *_]:
            return 2, [T("state", "unobserved")]
        case [T("not", "not"), T("state", "unobserved") | T("reason", "cloud"), *_]:
            return 2, [T("state", "observed")]
        case [T("not", "not"), T("change"), *_] | [T("not", "not"), T("act", "show") | T("see"), T("change"), *_]:
            return 2 + (tokens[1].slot != "change"), [T("state", "unchanged")]
        case [T("not", "except"), T("reason") | T("state", "unobserved"), *_]:
            return 2, []
        case [T("not", "not" | "except"), T("noun", "patch") | T("link") | T("whole") as filler, *rest] if any(
            token.slot == "bound" for token in rest[:2]
        ):
            return 2, [filler, tokens[0]]
        case [T("not", "not" | "except"), T("bound", bound), *rest] if bound.limit in _OPPOSITE and not (
            rest and rest[0].slot == "bound"
        ):
            return 2, [T("bound", bound._replace(limit=_OPPOSITE[bound.limit])), T("link", "narrow")]
        case [T("not", "outside" | "except" | "not"), T("zone") as zone, *_]:
            return 2, [T("outside", True), zone]
    return None


def _leftovers(tokens: list[T]) -> Rewrite:
    """Words that limit a number are prepositions, or comparisons, where no number follows."""
    match tokens:
        case [T("limit", _, typed), *_]:
            return 1, [T("versus", "versus")] if " th" in typed or typed.startswith("exceed") else []
        case [T("open_end"), *_]:
            return 1, [T("versus", "versus")]
    return None
