"""Words whose sense depends on the rest of their step."""

from collections.abc import Callable

from landshift.agent.planner.lexicon import Token
from landshift.agent.planner.quantities import Bound
from landshift.agent.planner.query import ASKS, KIND, PICK, PLACE, STATE, UNITS, Query

_AUXILIARIES = ("is", "are", "was", "were", "did", "does", "has", "have", "whether")
_SPANS = ("year", "month", "week", "decade", "century", "season", "rate", "pace", "speed", "fast")


def understood(tokens: list[Token]) -> Query:
    query = Query(tuple(token for at in range(len(tokens)) for token in _by_what_follows(tokens[at], tokens[at + 1 :])))
    rule: Callable[[Query], Query]
    for rule in (_yes_or_no, _negations, _pictures, _areas_and_places, _worst, _vague_sizes, _time_to_come, _commands):
        query = rule(query)
    return query


def _by_what_follows(token: Token, rest: list[Token]) -> list[Token]:
    following = [later for later in rest if later.slot not in ("whole", "link", "sentence")]
    if rest and rest[0].slot == "whole" and following:
        # "Of all change" is "of the change".
        following[0] = following[0]._replace(lead=(*rest[0].lead, "the"))
    if token[:2] == ("ask", "count"):
        # "How many hectares" asks for an area.
        counted = next(
            (t for t in following if t.slot in (*UNITS, "noun", "group") or t[:2] == ("ask", "percent")), token
        )
        if counted.slot == "length_unit":
            return [Token("topic", "length", token.typed)]
        if counted is not token and counted.slot in ("unit", "ask") and "in" not in counted.lead:
            return [token._replace(value="area")]
    if token[:2] == ("ask", "percent") and following and "of" in (*following[0].lead, token.typed.split()[-1]):
        return [token, Token("share", _whole_of(*following[:2]))]
    return [token]


def _whole_of(first: Token, second: Token | None = None) -> str:
    """What a percentage is of: "of the forest" and "of the forest loss" differ."""
    if first[:2] == ("cover", "forest") and not (second and second.typed.lower().endswith(("loss", "tion"))):
        return "forest"
    if first.slot not in ("change", *KIND) or not {"the", "that", "this"} & set(first.lead):
        return "change" if first.slot == "change" and second and second.slot in KIND else "observed"
    return "change" if first.slot == "change" else "kind"


def _yes_or_no(query: Query) -> Query:
    """In "was over 100 ha lost?" and "is the largest over 5 ha?" the limit chooses nothing: the figure answers."""
    bounds, opening = query.only("bound"), next(iter(query.typed("sentence")), "")
    if not bounds or opening not in _AUXILIARIES or query.has("group", "each", "linear", "link"):
        return query
    if query.less("ask", "area", "percent").has("ask") or any("any" in token.lead for token in query.tokens):
        return query
    if query.names_patches or {"clearing", "cut"} & set(query.typed("trend")):
        last = [token for token in query.tokens if token.slot not in ("sentence", "courtesy", *PLACE)][-1]
        if last.slot != "bound" or not query.has("stat", "extreme", "region"):
            return query
    unit = bounds[0].value.unit
    if unit in ("mean", "median"):
        return query
    asked = [Token("ask", "percent")] if unit == "%" else [Token("unit", unit)] * bool(unit)
    return query.without("bound").plus(asked)


def _negations(query: Query) -> Query:
    """ "Which zones have no loss?", and "what share of the scene couldn't you see?" """
    if query.says("not", "not") and query.says("group", "zone") and query.has("trend") and not query.has("bound"):
        return query.less("not", "not").plus([Token("bound", Bound("at_most", 0, None))])
    if (
        query.says("not", "not")
        and (query.has("see") or query.says("state", "observed"))
        and not query.has("change", *KIND)
    ):
        return query.less("not", "not").less("state", "observed").plus([Token("state", "unobserved")])
    return query


def _pictures(query: Query) -> Query:
    """ "On the map" and "both dates" ask for a picture only after a word such as "show"."""
    shows = query.says("act", "show", "draw", "export") or query.says("picture", "overlay", "chart")
    shows |= any({"put", "get"} & set(token.lead) for token in query.tokens)
    if query.says("picture", "there"):
        query = query.less("picture", "there").plus([Token("picture", "overlay") if shows else Token("noun", "scene")])
        query = query.less("picture", "chart") if "plot" in query.typed("picture") else query
    if query.says("picture", "dates") and not shows and query.has("ask", "change", "stat", "about", *KIND, *STATE):
        query = query.less("picture", "dates")
    if query.says("act", "show") and query.says("ask", "where") and not query.has("degree", "group"):
        query = query.plus([Token("picture", "overlay")])
    return query


def _areas_and_places(query: Query) -> Query:
    """ "What area changed?" asks how much; "what area changed most?" asks where."""
    if query.says("about", "location") and query.has("change", *KIND):
        return query.less("about", "location").plus([Token("ask", "where")])
    if query.has(*PICK) and query.says("join", "or") and len(query["trend"]) > 1:
        # "Is the largest loss or gain?"
        return query.without(*KIND)
    if any(token.value == "part" and "any" in token.lead for token in query.only("group")):
        return query.without("group")
    if "what area" in query.typed("group") and not query.has("degree", "extreme"):
        return query.without("group", "each").plus([Token("ask", "area", "how much")])
    return query


def _worst(query: Query) -> Query:
    """ "The worst clearing" is a patch, and "the worst hit" is a place."""
    is_one = query.names_patches or any(word in ("clearing", "cut") for word in query.typed("trend"))
    if (
        is_one
        and {"worst", "top", "main", "most severe", "most serious"} & set(query.typed("degree"))
        and not query.has("group", "change")
    ):
        return query.without("degree").plus([Token("extreme", "largest")])
    return query


def _vague_sizes(query: Query) -> Query:
    """ "Are they big or small?" is about the sizes; "how many are big?" needs a limit that was not given."""
    if not query.has("vague") or query.has("bound", "why", *PICK):
        return query.without("vague")
    if query.says("ask", "count", "area", "percent", "list", "where") or query.has("act", "format", "picture", "stat"):
        return query
    return query.without("vague", "degree", "versus").plus([Token("stat", "histogram")])


def _time_to_come(query: Query) -> Query:
    """ "The next one" is a patch and "where next?" a forecast, in which a span of time narrows nothing."""
    if query.has("next") and not query.has("link", "extreme") and query.has("ask", "change", *KIND):
        query = query.without("next").plus([Token("why", "future")])
    if not query.says("why", "future"):
        return query
    spans = [word for word in query["foreign"] if word.removesuffix("s") in _SPANS]
    return query.less("foreign", *spans).less("about", "dates")


def _commands(query: Query) -> Query:
    """ "Find" asks for a run, and "tell me about" for a caption, only if nothing more exact is asked."""
    if query.says("act", "caption") and "better" in query.typed("versus"):
        query = query.without("versus").plus([Token("act", "refine")])
    rest = query.without("act")
    if rest.has(*ASKS, *STATE, "group") or rest.of_patches or query.says("cover", "road"):
        query = query.less("act", "detect")
    if rest.has("ask", "stat", "topic", "why", "about", "group", "linear", *STATE, *PICK) or query.says(
        "cover", "road"
    ):
        query = query.less("act", "caption", "refine")
    if query.says("act", "caption") and query.names_patches:
        query = query.less("act", "caption").plus([Token("stat", "fragmentation")])
    return query
