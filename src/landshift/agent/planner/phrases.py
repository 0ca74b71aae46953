"""Tokens that mean something only together: corners, ranks and negations."""

from collections.abc import Callable

from landshift.agent.planner.lexicon import Token as T  # noqa: N817
from landshift.agent.planner.quantities import Rewrite, bounds, numbers, settings

_PAIRING = ("versus", "join", "side")
_OPPOSITE = {"over": "at_most", "at_least": "under", "under": "at_least", "at_most": "over"}
_VERTICAL, _HORIZONTAL = ("north", "south", "top", "bottom"), ("east", "west", "left", "right")
_SEVERITIES = ("low", "moderate low", "moderate high", "high")
_COMPASS = {"top": "north", "bottom": "south", "left": "west", "right": "east"}


def combined(tokens: list[T]) -> list[T]:
    """Each rule passes over the tokens in turn. Words that only mark a full sentence would stand in their way."""
    marks = [token for token in tokens if token.slot == "sentence"]
    tokens = [token for token in tokens if token.slot != "sentence"]
    rule: Callable[[list[T]], Rewrite]
    for rule in (numbers, settings, _sides, bounds, _picks, _negations, _leftovers):
        at = 0
        while at < len(tokens):
            if rewrite := rule(tokens[at : at + 6]):
                size, new = rewrite
                typed = " ".join(dict.fromkeys(token.typed for token in tokens[at : at + size]))
                tokens[at : at + size] = [t if t.typed else t._replace(typed=typed, lead=tokens[at].lead) for t in new]
            else:
                at += 1
    return tokens + marks


def _sides(tokens: list[T]) -> Rewrite:
    match tokens:
        case [T("side", "top"), T("number") as number, *_]:
            return 2, [T("degree", "most", "top"), number]
        case [T("degree", _, typed), T("side" | "group" | "ordinal", v, _, ()) as after, *_] if (
            typed.lower() == "top" and v not in ("zone", "class")
        ):
            return 2, [T("side", "top"), after]
        case [T("degree", _, "top" | "Top"), T("join" | "versus") as link, T("side") as other, *_]:
            return 3, [T("side", "top"), link, other]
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
        case [T("side"), T("side", _, _, ("of", *_)), *_]:
            return 2, [T("unknown")]
        # "North of Kibara" lies outside it.
        case [T("side", _, _, lead), T("zone" | "cover", _, _, ("of", *_)), *_] if "the" not in lead or "to" in lead:
            return 2, [T("unknown")]
        case [T("side", "left" | "right", _, lead), *rest] if "the" not in lead and not (
            rest and rest[0].slot in _PAIRING
        ):
            return None if len(lead) == 0 and tokens[0].typed.endswith("hand") else (1, _not_a_side(tokens[0]))
        case [T("zone") as zone, T("group", "zone", _, ()), *_] | [T("group", "zone"), T("zone", _, _, ()) as zone, *_]:
            return 2, [zone]
    return None


def _not_a_side(token: T) -> list[T]:
    return [T("unknown")] if token.value == "left" or token.lead else []


def _picks(tokens: list[T]) -> Rewrite:
    match tokens:
        case [T("setting", "id"), T("number", n), *_]:
            return 2, [T("region", int(n))]
        case [T("noun", "patch", typed), T("number", n, digits, ()), *_] if not typed.endswith("s") and digits != "one":
            return 2, [T("region", int(n))]
        case [T("ask", "count", "number"), T("number", n, _, ()), *_] | [T("number", n, _, (*_, "region")), *_]:
            return 1 + (tokens[0].slot == "ask"), [T("region", int(n))]
        case [T("number", 1, "one" | "One"), *_]:
            return 1, [T("link", "one")]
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
        case [T("number", _, _, lead), T("group", _, _, ()) as group, *_] if lead[-1:] in ((), ("the",)):
            return 2, [group]
        case [T("number", 2), T("noun", "scene") | T("about") | T("model") | T("group") as noun, *_]:
            return 2, [noun]
        case [T("ordinal", 3), T("noun", "scene", _, ("of", *_)) as scene, *_]:
            return 2, [T("group", "third"), scene]
        case [T("ask", "which") | T("each") as word, T("ordinal", 3, _, ()), *_]:
            return 2, [word, T("group", "third")]
        case [T("ordinal", n)] | [T("ordinal", n), T("extreme" | "degree" | "link") | T("noun", "patch"), *_]:
            return 1, [T("skip", int(n) - 1)] if n > 1 or "the" in tokens[0].lead else []
        case [T("ordinal", n), *_]:
            return 1, [T("unknown")] * (n > 1 or "the" in tokens[0].lead)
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
        case [T("limit", limit), T("severity", level), *_] if limit in _OPPOSITE:
            return 2, _severities(limit, level)
        case [T("severity", level), T("join"), T(_, _, "worse" | "higher" | "above" | "more"), *_]:
            return 3, _severities("at_least", level)
        case [T("topic", "perimeter", _, lead), *_] if {"inside", "within"} & set(lead):
            return 1, [T("unknown")]
        case [T("limit", _, typed), *_]:
            return 1, [T("versus", "versus")] if " th" in typed or typed.startswith("exceed") else []
        case [T("zone") as zone, T("topic", "perimeter", typed, ()), *_] if typed.startswith("boundar"):
            return 2, [zone]
    return None


def _severities(limit: str, level: str) -> list[T]:
    """Those of "at least moderate"."""
    named = [at for at, name in enumerate(_SEVERITIES) if name == level or name.startswith(f"{level} ")]
    first, last = named[0], named[-1] + 1
    kept = {"at_least": slice(first, None), "over": slice(last, None), "at_most": slice(last), "under": slice(first)}
    return [T("severity", name) for name in _SEVERITIES[kept[limit]]] or [T("unknown")]
