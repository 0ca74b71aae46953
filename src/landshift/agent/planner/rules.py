"""From a query to tool calls. Every qualifier must find its place in them, or the step is declined."""

from collections.abc import Iterator

from landshift.agent.kinds import traits
from landshift.agent.planner.lexicon import Token
from landshift.agent.planner.measures import measures
from landshift.agent.planner.outputs import drawings, exports
from landshift.agent.planner.preparing import compares_maps, comparison, preparations
from landshift.agent.planner.query import ASKS, GROUPING, KIND, PICK, PLACE, STATE, Query
from landshift.agent.planner.replies import DeclinedError, quoted
from landshift.agent.planner.selecting import grounds, patch_choices
from landshift.agent.session import Session
from landshift.agent.turn import Call

_CHOOSING = (*KIND, *PLACE, *PICK, "bound", "linear")
_FIGURES = (*STATE, *GROUPING, "ask", "stat", "topic", "unit")


def calls(query: Query, session: Session) -> Iterator[Call]:
    """Lazily, since a call may change the map that the next is about."""
    _refuse_the_unclear(query)
    if compares_maps(query):
        yield from comparison(query, session)
    elif query.says("act", "files"):
        yield Call("files", query.argument("file", "folder"))
    elif not (prepared := list(preparations(query, session))):
        yield from _answers(_on_this_map(query, session), session)
    else:
        yield from prepared
        rest = _after_preparing(query)
        if rest.has(*ASKS, *_CHOOSING, *_FIGURES) and prepared[-1].tool not in ("at_point", "inspect"):
            yield from _answers(_on_this_map(rest, session), session)


def _answers(query: Query, session: Session) -> Iterator[Call]:
    exporting = query.says("act", "export") or query.has("format")
    if stray := query.only("number", "not", "point", *["file"] * (not exporting)):
        raise DeclinedError(f"I cannot tell how {quoted([token.typed for token in stray])} bears on the question.")
    if query.has("why", "driver") and not query.has("about", "reason") and not query.says("state", "unobserved"):
        subject = query.less("cover", "burn", "road") if query.has("trend") else query.without("cover")
        subject = subject if query.names_patches or "clearing" in query.typed("trend") else subject.without(*PICK)
        chosen = patch_choices(subject.without("linear", "degree", "unit"), session)
        about = "future" if query.says("why", "future") else "cause"
        yield Call("interpret", {"about": about} | (chosen[0] if len(chosen) == 1 else {}))
    elif subjects := _subjects(query):
        yield from (Call("about", {"subject": subject}) for subject in subjects)
    elif (query.has("picture") or query.says("act", "draw")) and not (exporting and query.has("format")):
        yield from drawings(query, session)
        if query.says("ask", "count", "where") and query.of_patches:
            yield from measures(query, session)
    elif exporting:
        yield from exports(query, session)
    elif query.says("act", "caption", "refine"):
        yield from _descriptions(query, session)
    elif (
        query.says("act", "show")
        and query.has("noun", "link", "change", *KIND)
        and not (query.has(*_FIGURES) or query.of_patches)
    ):
        yield from drawings(query, session)
        yield from measures(query, session) if query.has("change", *KIND) else ()
    elif query.has(*_CHOOSING, *_FIGURES, "change") or query.names_patches:
        yield from measures(query, session)
    else:
        raise DeclinedError("I cannot tell what you are asking.")


def _descriptions(query: Query, session: Session) -> Iterator[Call]:
    if not query.has(*PLACE, *PICK, "bound", "unit"):
        yield Call("caption", {"refine": True} if query.says("act", "refine") else {})
        yield from measures(query, session) if query.has("trend") else ()
        return
    yield from measures(query.plus([Token("change", "change")]), session)
    if not query.of_patches and not query.has(*KIND):
        yield from (Call("breakdown", {"by": "class"} | ground) for ground in grounds(query))


def _refuse_the_unclear(query: Query) -> None:
    if foreign := query.only("foreign"):
        raise DeclinedError(f"I cannot answer that: the map says nothing about {quoted([t.typed for t in foreign])}.")
    if query.has("vague"):
        raise DeclinedError(
            f"I cannot tell what size counts as {quoted(query.typed('vague'))}. Give a limit in hectares."
        )
    # People suggest causes in any words. An interpretation confirms none of them, so those need not be known.
    speculates = query.has("why", "driver") and query.has("change", "link", "driver", "noun", *KIND)
    if unknown := [token.typed for token in query.only("unknown") if not speculates or token.typed[:1].isupper()]:
        raise DeclinedError(f"I cannot answer that, since I do not understand {quoted(unknown)}.")
    blames = query.has("driver") or (query.says("why", "cause") and query.says("cover", "burn", "road", "building"))
    measured = query.says("ask", "count", "percent") or query.has("unit") or "how much" in query.typed("ask")
    measured |= query.says("ask", "which", "where", "list") and not query.has("why")
    if blames and measured and not query.says("why", "future"):
        raise DeclinedError("I cannot divide the change by its cause: the map shows where the ground changed, not why.")


def _after_preparing(query: Query) -> Query:
    rest = query.without("model", "threshold", "pixel_size", "point", *["file"] * (not query.says("act", "export")))
    rest = rest.less("act", "detect", "open", "inspect", "similar").less("about", "model", "threshold", "images")
    rest = rest.less("state", "forest").without("versus") if query.has("file") else rest
    return rest if rest.has("change", "ask", *KIND) else rest.less("group", "zone")


def _on_this_map(query: Query, session: Session) -> Query:
    """Words whose sense depends on the map: roads, fires, clearings and years."""
    if query.says("cover", "road") and not _maps("road", session):
        query = query.less("cover", "road").less("hint", "building").less("trend", "gain").without("new")
        query = query.plus([Token("linear", "linear")])
    if query.says("cover", "burn") and not (query.has("ask", "unit") or _maps("burn", session)):
        query = query.less("cover", "burn").plus([Token("why", "cause")])
    of_plants = query.says("hint", "vegetation") or query.says("cover", "vegetation")
    if of_plants and (query.has("trend") or query.says("versus", "net")) and _maps("forest", session):
        # Forest is vegetation too, though the class "vegetation loss" then leaves it out.
        query = query.less("hint", "vegetation").less("cover", "vegetation")
    for first, last in query["years"]:
        inputs = session.survey.summary.inputs
        before, after = ({date.year for date in image.dates} for image in (inputs.before, inputs.after))
        if query.says("why", "future") or (
            first is None and last > max(after, default=session.survey.summary.created.year)
        ):
            query = query.plus([Token("why", "future")])
        elif (first or last) not in before or (last and last not in after):
            raise DeclinedError("I cannot divide the change by year: the map compares just its two dates.")
    return query.without("years", *["number", "not"] * query.has("why"))


def _maps(cover: str, session: Session) -> bool:
    return any(cover in traits(item.name) for item in session.survey.summary.classes)


def _subjects(query: Query) -> list[str]:
    """Of a question about the map itself, not about the change in it."""
    if query.has("about"):
        when_it_changed = (
            query.has("change", "trend") and query.says("about", "dates") and not query.says("noun", "scene")
        )
        if query.has(*PLACE, *PICK, "bound") or when_it_changed:
            raise DeclinedError("I cannot tell that of the change or of a part of it, only of the map as a whole.")
        in_passing = query.has("change", *KIND, *STATE) and query.says("ask", "area", "count", "percent")
        return (
            []
            if (in_passing and query.says("about", "model", "warnings", "sensor")) or query.has(*STATE)
            else query["about"]
        )
    if query.without("group", "ask").has(*_CHOOSING, *_FIGURES, "picture", "format") or query.names_patches:
        return []
    if query.says("ask", "area", "percent") or query.says("act", "export", "draw") or "totals" in query.typed("whole"):
        return []
    if query["group"] == ["class"] and (query.says("ask", "count") or not query.has("change")):
        return ["classes"]
    if query["group"] == ["zone"] and not query.has("change"):
        return ["zones"]
    if query.says("ask", "where") and query.says("noun", "scene") and not query.has("change"):
        return ["location"]
    return ["images"] * query.says("act", "inspect")
