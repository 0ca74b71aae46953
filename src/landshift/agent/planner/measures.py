"""The rules for questions about figures: of ground, of patches, or of several things side by side."""

from collections.abc import Iterator

from landshift.agent.planner.lexicon import Token
from landshift.agent.planner.query import KIND, PICK, PLACE, STATE, Query
from landshift.agent.planner.rankings import breakdowns, for_each, grouping
from landshift.agent.planner.replies import DeclinedError
from landshift.agent.planner.selecting import grounds, patch_choices
from landshift.agent.session import Session
from landshift.agent.tools.regions import MOST_LISTED
from landshift.agent.turn import Call

_LISTED = 10
_HIDING = {"affect", "affects", "affected", "impact", "impacted", "hit"}
"""Words for change that are also said of cloud."""


def measures(query: Query, session: Session) -> Iterator[Call]:
    query = _with_state_settled(query)
    by = grouping(query)
    if by == "zone" and _is_of_their_own_size(query):
        return (Call("area", ground | {"state": "total"}) for ground in grounds(for_each(by, query, session)))
    if by and query.says("extreme", "largest", "smallest") and not _is_one_patch(query):
        query = query.without("extreme").plus(
            [Token("degree", "least" if query.says("extreme", "smallest") else "most")]
        )
    if query.has("group") and not query.names_patches:
        query = query.less("stat", "mean", "histogram")
    measures_patches = query.has("stat", "topic", "linear", "extreme", "region")
    if query.has(*STATE):
        if measures_patches or (not by and (query.has("bound") or query.says("ask", "count"))):
            raise DeclinedError("I cannot count or measure patches of that, since only change has patches.")
        is_ranked = _is_unobserved(query) or (by == "zone" and not query.says("ask", "area", "percent"))
        if by and is_ranked and not query.says("state", "observed", "forest"):
            return breakdowns(by, query, session)
        return _areas(for_each(by, query, session) if by else query)
    if by and (measures_patches or (query.says("ask", "list") and query.names_patches)):
        return _patches(query if query.has(*PICK) and not query.has("each") else for_each(by, query, session), session)
    if by:
        return breakdowns(by, query, session)
    # "How big are the cleared areas?" is about ground; "how big are they?" is about patches.
    sums = query.says("ask", "area", "percent") and query.has(*KIND, *PLACE) and not query.has("link", "each", "degree")
    if (
        measures_patches
        or query.has("bound", *PICK)
        or query.says("ask", "count", "list")
        or (query.names_patches and not sums)
    ):
        return _patches(query, session)
    return _areas(query)


def _is_one_patch(query: Query) -> bool:
    return query.names_patches or "clearing" in query.typed("trend")


def _is_of_their_own_size(query: Query) -> bool:
    """ "Which zone is the largest?" names no change."""
    sizes = {"largest", "biggest", "smallest", "larger", "bigger", "smaller"} & {
        *query.typed("extreme"),
        *query.typed("versus"),
    }
    return bool(sizes) and not (query.has("change", "bound", "stat", "topic", *KIND, *STATE) or query.names_patches)


def _is_unobserved(query: Query) -> bool:
    return query.has("reason") or query.says("state", "unobserved")


def _with_state_settled(query: Query) -> Query:
    """Whether it is about change, or about ground that is unchanged, seen, unseen or forest."""
    of_change = query.has("change", "trend", "class", "new", "severity", "linear") or query.says("cover", "burn")
    of_change |= query.says("versus", "net")
    if of_change or query.of_patches or query.has("stat", "topic"):
        if query.has("trend", "class") and (_is_unobserved(query) or query.says("state", "unchanged")):
            raise DeclinedError("I cannot tell what changed on ground that was unobserved or unchanged.")
        # In "percent of the observed area", that is the whole and not the part.
        return query.less("state", "observed", "forest")
    if query["cover"] == ["forest"] and not (_is_unobserved(query) or query.says("ask", "count")):
        return query.without("cover", "state").plus([Token("state", "forest")])
    if query.has("cover"):
        raise DeclinedError("I cannot tell what covers the ground: the map shows only what changed.")
    if query.says("state", "unchanged", "unobserved", "observed") or query.has("reason"):
        return query.less("state", "forest")
    return query.plus([Token("state", "observed")]) if query.has("see") and not query.has(*STATE) else query


def _areas(query: Query) -> Iterator[Call]:
    states = list(dict.fromkeys(query["state"] + ["unobserved"] * query.has("reason")))
    if (states == ["unchanged"] and not query.has("ask", "unit")) or (
        states and query.has("change") and query.has("join", "versus")
    ):
        states = ["changed", *states]
    elif "unobserved" in states and query.has("change") and not _HIDING & set(query.typed("change")):
        raise DeclinedError(
            "I cannot tell what changed on ground that was not observed. I can give that ground's area."
        )
    if query.has("versus") and len(states) < 2 and len(grounds(query)) < 2:
        raise DeclinedError("I cannot tell what to compare. Name two classes, zones, parts of the scene or models.")
    units = [{"unit": unit} for unit in query["unit"]] or [{}]
    for chosen in (ground | unit for ground in grounds(query) for unit in units):
        for state in states or _unsaid_states(query):
            if state == "unobserved":
                yield Call("unobserved", chosen | (query.argument("reason") if len(query["reason"]) == 1 else {}))
            elif state != "changed":
                yield Call("area", chosen | {"state": state})
            else:
                yield Call("area", chosen | _percent_of(query))


def _unsaid_states(query: Query) -> list[str]:
    """The ground's own size for "how big is Kibara?", and the change for "how much in Kibara?"."""
    places = query.only("side", "zone")
    if (
        query.has("change", *KIND)
        or query["ask"] != ["area"]
        or any({"in", "for", "inside"} & set(t.lead) for t in places)
    ):
        return ["changed"]
    if places or query.says("noun", "scene"):
        return ["total"]
    return ["total", "changed"] if "area" in query.typed("ask") else ["changed"]


def _percent_of(query: Query) -> dict[str, str]:
    if query.has("degree"):
        # "Is most of the change loss?"
        return {"percent_of": "kind" if query.has(*PLACE) and query.has(*KIND) else "change"}
    if not query.says("ask", "percent") or (query.has("unit") and query.says("ask", "area") and not query.has("join")):
        return {}
    whole = query.argument("share").get("share", "observed")
    if whole == "kind" and not query.has(*PLACE):
        # "What share of the burn is severe?"
        whole = "change" if query.has("severity") else "observed"
    return {"percent_of": whole}


def _patches(query: Query, session: Session) -> Iterator[Call]:
    if query.says("ask", "count") and not query.names_patches and {"trees", "plants"} & set(query.typed("cover")):
        raise DeclinedError(
            "I cannot count trees or plants: the map shows ground that changed. I can count its patches."
        )
    if query.has("topic") and query.says("stat", "median"):
        raise DeclinedError("I cannot give the median of that, only its mean.")
    if query.has("topic") and query.says("ask", "count") and not query.has("join", "linear"):
        raise DeclinedError("I cannot choose patches by that, only by size, class, place or being road-like.")
    topics = (query.less("topic", "length") if query.says("topic", "perimeter") else query)["topic"] or query["stat"]
    lists = query.says("ask", "list", "where", "which") or query.says("act", "show") or query.has("order", "each")
    if query.has("linear") and "shape" in topics:
        query, topics = query.without("linear"), [*topics, "linear"]
    elif query.has("linear") and not (lists or query.has(*PICK) or set(topics) - {"length"}):
        query, topics = query.without("linear", "ask"), ["linear"]
    # "The largest and the average" are two figures; "the average of the five largest" is one.
    apart = (
        query.has("extreme") and not query.has("first", "topic") and (query.has("stat") or query.says("ask", "count"))
    )
    if query.says("ask", "count") and (apart or (topics and query.has("join"))):
        yield from (Call("regions", choice) for choice in patch_choices(query, session, picked=False))
    if not topics or apart or (lists and query.has(*PICK)):
        show = MOST_LISTED if query.says("whole", "all") else _LISTED
        for choice in patch_choices(query, session):
            listed = {"show": show} if lists and not choice.keys() & {"first", "region"} else {}
            yield Call("regions", choice | listed | ({"with_zone": True} if query.says("group", "zone") else {}))
    for topic in topics:
        for choice in patch_choices(query, session, picked=not apart):
            yield Call("patch_statistics", choice | {"topic": topic} | query.argument("length_unit"))
