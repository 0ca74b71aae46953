"""The rules for questions about figures."""

from collections.abc import Iterator

from landshift.agent.parts import CORNERS, SIDES
from landshift.agent.planner.lexicon import Token
from landshift.agent.planner.query import KIND, PICK, PLACE, STATE, Query
from landshift.agent.planner.replies import DeclinedError, quoted
from landshift.agent.planner.selecting import Arguments, grounds, kinds, limits, patch_choices
from landshift.agent.session import Session
from landshift.agent.tools.breakdown import MOST_ROWS
from landshift.agent.turn import Call

_LISTED = 10


def measures(query: Query, session: Session) -> Iterator[Call]:
    by = grouping(query)
    query = _with_state_settled(query)
    ranks = query.has("degree", "order") or query.says("ask", "which") or not query.says("noun", "patch")
    if by and ranks and query.says("extreme", "largest", "smallest") and not query.says("noun", "patch"):
        query = query.plus([Token("degree", "least" if query.says("extreme", "smallest") else "most")]).without(
            "extreme"
        )
    of_each_patch = query.has("stat", "topic", "linear", "extreme", "region") or (
        query.says("ask", "list") and query.of_patches
    )
    if query.has(*STATE) and (
        of_each_patch or (query.has("bound") and not by) or (query.says("ask", "count") and not by)
    ):
        raise DeclinedError("I cannot count or measure patches of that: only change has patches. I can give its area.")
    if (
        by
        and of_each_patch
        and not (query.says("stat", "mean", "histogram") and not query.says("noun", "patch") and query.has("group"))
    ):
        yield from _patches_by(by, query, session)
    elif (
        by
        and not query.says("state", "observed", "forest")
        and (not query.says("state", "unchanged") or (by == "zone" and not query.says("ask", "area", "percent")))
    ):
        yield from _breakdown(by, query, session)
    elif by and not query.has("group"):
        yield from _areas(query)
    elif by:
        yield from _areas(query.plus(_members(by, query, session)))
    elif query.has(*STATE):
        yield from _areas(query)
    elif of_each_patch or query.has("bound", "first", "skip") or query.says("ask", "count") or _is_about_patches(query):
        yield from _patches(query, session)
    else:
        yield from _areas(query)


def grouping(query: Query) -> str | None:
    """What is set side by side, if anything."""
    groups = ["quarter" if group == "part" else group for group in query["group"]]
    if len(query["zone"]) > 1:
        return "zone"
    if len(query["side"]) > 1:
        return next(iter(query["cut"]), "half")
    if groups and not (
        groups[0] == "class" and query.has(*PICK) and query.says("noun", "patch") and not query.has("each")
    ):
        return str(groups[0])
    if len(kinds(query)) > 1:
        return "class"
    if query.has("extreme", "first", "skip", "region", "bound", "stat", "topic", "linear") or (
        query.says("noun", "patch") and not query.has("degree")
    ):
        return None
    if query.says("ask", "where") or (
        query.has("degree") and query.says("ask", "which") and query.says("noun", "patch")
    ):
        return "quarter"
    breaks_down = any(token.typed.lower() not in ("by", "per", "each", "every") for token in query.only("each"))
    return (
        "class"
        if breaks_down or (query.has("degree") and not query.has(*PLACE) and not query.says("noun", "patch"))
        else None
    )


def _is_about_patches(query: Query) -> bool:
    """ "How big are the cleared areas?" is a question about area; "any patches?" is one about patches."""
    sums = query.says("ask", "area", "percent") and query.has(*KIND, *PLACE) and not query.says("link", "them", "it")
    return (query.says("noun", "patch") and not sums) or query.says("ask", "list")


def _with_state_settled(query: Query) -> Query:
    changes = query.has("change", "trend", "class", "new", "severity", "linear") or query.says("cover", "burn")
    if query.has("see") and not (changes or query.has(*STATE, "cover") or query.of_patches):
        return query.plus([Token("state", "observed")])
    if changes or query.of_patches or (query.has(*STATE) and query.says("state", "unobserved", "unchanged")):
        # "Percent of the observed area" and "of the baseline forest" name the whole, not the part.
        query = (
            query.less("state", "observed", "forest") if changes or query.of_patches else query.less("state", "forest")
        )
    if query.has("cover") and not changes and not query.has(*PICK, "bound", "stat", "topic"):
        if (
            query["cover"] == ["forest"]
            and not query.says("ask", "count")
            and not query.says("state", "unchanged", "unobserved")
            and not query.has("reason")
        ):
            return query.without("cover", "state").plus([Token("state", "forest")])
        if not query.says("noun", "patch"):
            raise DeclinedError("The map shows only change, so I cannot tell what else covers the ground.")
    counts_cover = query.says("ask", "count") and not query.says("noun", "patch") and not query.has("group")
    if counts_cover and (
        query.says("cover", "forest", "vegetation") and any(t.typed.endswith("s") for t in query.only("cover"))
    ):
        raise DeclinedError(
            "I cannot count trees or plants: the map shows ground that changed. I can count its patches."
        )
    if query.has(*STATE) and query.has("trend", "class"):
        raise DeclinedError("I cannot tell what changed on ground that was not observed, or ask both at once.")
    return query


def _areas(query: Query) -> Iterator[Call]:
    states = query["state"] + ["unobserved"] * query.has("reason")
    sizes_ground = (
        query.says("ask", "area")
        and not query.has("change", *KIND)
        and (query.says("noun", "scene") or query.has(*PLACE))
    )
    sizes_ground &= not any(token.typed.lower().startswith("how much") for token in query.only("ask")) or (
        query.says("noun", "scene") and not query.has(*PLACE)
    )
    if query.has("versus") and len(states) < 2 and len(grounds(query)) < 2 and not (states and query.has("change")):
        raise DeclinedError("I cannot tell what to compare. Name two classes, zones, parts of the scene or models.")
    if states == ["unchanged"] and query.has("change"):
        states = ["changed", "unchanged"]
    elif "unobserved" in states and query.has("change") and not query.has("join", "versus"):
        raise DeclinedError(
            "I cannot tell what changed on ground that was not observed. I can give that ground's area."
        )
    elif "unobserved" in states and query.has("change"):
        states = ["changed", *states]
    for ground in grounds(query):
        for unit in query["unit"] or [None]:
            chosen = ground | ({"unit": unit} if unit else {})
            for state in dict.fromkeys(states or ["total" if sizes_ground else "changed"]):
                if state == "unobserved":
                    yield Call(
                        "unobserved",
                        chosen | (query.argument("reason") if len(query["reason"]) == 1 else {}),
                    )
                elif state != "changed":
                    yield Call("area", chosen | {"state": state})
                elif query.says("ask", "percent") and not (unit and not query.has("join", "link")):
                    whole = next(iter(query["share"]), "observed")
                    yield Call(
                        "area",
                        chosen | {"percent_of": "observed" if whole == "kind" and not query.has(*PLACE) else whole},
                    )
                else:
                    yield Call("area", chosen)


def _patches(query: Query, session: Session) -> Iterator[Call]:
    topics = query["stat"] + query["topic"]
    if query.has("topic"):
        topics = [topic for topic in topics if topic not in ("mean", "spread", "histogram")]
        if "median" in topics:
            raise DeclinedError("I cannot give the median of that, only its mean.")
    lists = query.says("ask", "list", "where", "which") or query.says("act", "show") or query.has("order", "each")
    if query.has("linear") and not (lists or query.has(*PICK) or set(topics) - {"length"}):
        topics = ["linear"]
        query = query.without("linear").less("ask", "count")
    # "The largest and the average" are two figures; "the average of the five largest" is one.
    apart = query.has("extreme") and not query.has("first") and (query.has("stat") or query.says("ask", "count"))
    if query.says("ask", "count") and apart:
        yield from (Call("regions", choice) for choice in patch_choices(query, session, picked=False))
    if not topics or (apart and not query.has("topic")) or (query.says("ask", "count", "list") and query.has("join")):
        for choice in patch_choices(query, session):
            few = query.has("bound") and query.has("sentence") and not query.has("ask")
            shown = {"show": _LISTED} if (lists or few) and "first" not in choice and "region" not in choice else {}
            shown = {"show": 50} if shown and query.says("whole", "all") else shown
            yield Call("regions", choice | shown | ({"with_zone": True} if query.says("group", "zone") else {}))
    unit = query.argument("length_unit")
    for topic in topics:
        for choice in patch_choices(query, session, picked=not apart or topic in query["topic"]):
            yield Call("patch_statistics", choice | {"topic": topic} | unit)


def _patches_by(by: str, query: Query, session: Session) -> Iterator[Call]:
    if (query.has("each") and not query.says("ask", "which")) or not query.has("group"):
        return _patches(query.plus(_members(by, query, session)).without("group", "each"), session)
    if query.has(*PICK):
        return _patches(query, session)
    if query.has("degree", "order"):
        raise DeclinedError(f"I cannot rank by that figure. Ask for it in each {by}.")
    return _patches(query.plus(_members(by, query, session)).without("group", "each"), session)


def _members(by: str, query: Query, session: Session) -> list[Token]:
    if not query.has("group") or len(query["zone"]) > 1 or len(query["side"]) > 1:
        return []
    if by == "class":
        return [Token("class", item.name) for item in session.survey.summary.classes]
    if by == "zone":
        if len(zones := session.survey.zoning.distinct) > MOST_ROWS:
            raise DeclinedError("There are too many zones to give that for each. Name the zones that you mean.")
        return [Token("zone", zone) for zone in zones]
    sides = {"quarter": CORNERS, "ninth": (*CORNERS, *SIDES, "centre")}.get(by, SIDES)
    return [*(Token("side", side) for side in sides), *[Token("cut", by)] * (by in ("third", "ninth"))]


def _breakdown(by: str, query: Query, session: Session) -> Iterator[Call]:
    singles = [
        token.typed
        for token in query.only("group")
        if not token.typed.endswith("s") and token.lead[-1:] in (("the",), ("my",), ("this",), ("our",))
    ]
    if by == "zone" and singles and not query.has("zone", "degree", "order", "each", "first"):
        raise DeclinedError(
            f"I cannot tell which zone {quoted(singles)} is. The zones are {session.survey.zoning.listing()}."
        )
    axis, among = {"class": ("kind", kinds(query)), "zone": ("zone", query["zone"])}.get(by, ("part", query["side"]))
    among = among if len(among) > 1 else []
    shared: Arguments = limits(query, session)
    counts = query.says("noun", "patch") and (
        query.says("ask", "count")
        or (query.has("degree", "versus") and not query.says("ask", "which"))
        or (query.has("degree", "versus") and query.has("group", "side", "zone"))
    )
    counts |= (query.says("ask", "count") and not query.has("group")) or (query.says("noun", "patch") and bool(shared))
    counts |= query.says("noun", "patch") and query.has("group") and not query.says("ask", "area", "percent")
    in_percent = shared.get("size_unit") == "%" or (
        query.says("ask", "percent") and by != "class" and not query.says("share", "change", "kind")
    )
    shared = {name: value for name, value in shared.items() if value != "%"}
    if in_percent and query.has("bound") and not any(bound.unit == "%" for bound in query["bound"]):
        in_percent = False
    measure = (
        "unobserved"
        if query.has("reason") or query.says("state", "unobserved")
        else "patches"
        if counts
        else "percent"
        if in_percent
        else None
    )
    if query.says("state", "unchanged"):
        shared |= {"at_most": 0}
    elif query.says("ask", "count") and not counts and not shared and not query.has("each"):
        shared |= {"over": 0}
    shared |= {"measure": measure} if measure else {}
    shared |= {"least_first": True} if query["degree"][:1] == ["least"] or query.says("order", "ascending") else {}
    shared |= query.argument("first") | ({"among": among} if among else {})
    shared |= query.argument("skip")
    seen = []
    for ground in grounds(query):
        ground = {name: value for name, value in ground.items() if not (among and name in (axis, "cut"))}
        if ground not in seen:
            seen.append(ground)
            yield Call("breakdown", {"by": by} | ground | shared)
