"""The rules for questions that set classes, zones or parts of the scene side by side."""

from collections.abc import Iterator

from landshift.agent.parts import CORNERS, SIDES
from landshift.agent.planner.lexicon import Token
from landshift.agent.planner.query import PICK, PLACE, Query
from landshift.agent.planner.replies import DeclinedError, quoted
from landshift.agent.planner.selecting import Arguments, grounds, kinds, limits
from landshift.agent.session import Session
from landshift.agent.tools.breakdown import MOST_ROWS
from landshift.agent.turn import Call


def grouping(query: Query) -> str | None:
    """What is set side by side, if anything."""
    if len(query["zone"]) > 1:
        return "zone"
    if len(query["side"]) > 1:
        return str(query.argument("cut").get("cut", "half"))
    groups = ["quarter" if group == "part" else group for group in query["group"]]
    # "Which part of the loss is in Kibara?" names its place already.
    groups = [group for group in groups if not (group == "zone" and query.has("zone"))]
    if groups:
        return str(groups[0])
    if len(kinds(query)) > 1:
        return "class"
    if query.has(*PICK, "bound", "stat", "topic", "linear") or (query.names_patches and not query.has("degree")):
        return (
            "quarter"
            if query.says("stat", "histogram") and not query.names_patches and query.says("ask", "where")
            else None
        )
    if (
        (query.has("trend") and query.has("degree") and not query.has("change", *PLACE))
        or query.says("ask", "where")
        or (query.names_patches and query.says("ask", "which"))
    ):
        return "quarter"
    breaks_down = bool(set(query.typed("each")) - {"by", "per", "each", "every"})
    return (
        "class"
        if (breaks_down or (query.has("degree") and not query.names_patches and not query.has(*PLACE)))
        and not query.has("trend")
        else None
    )


def for_each(by: str, query: Query, session: Session) -> Query:
    """The same question about every member of the group, for figures that a breakdown does not give."""
    if query.has("degree", "order") and query.has("group"):
        raise DeclinedError(f"I cannot rank by that figure. Ask for it in each {by}.")
    rest = query.without("group", "each", "versus")
    if not query.has("group") or len(query["zone"]) > 1 or len(query["side"]) > 1:
        return rest
    if by == "class":
        return rest.plus(Token("class", item.name) for item in session.survey.summary.classes)
    if by == "zone":
        if len(zones := session.survey.zoning.distinct) > MOST_ROWS:
            raise DeclinedError("I cannot give that for so many zones. Name those that you mean.")
        return rest.plus(Token("zone", zone) for zone in zones)
    sides = {"quarter": CORNERS, "ninth": (*CORNERS, *SIDES, "centre")}.get(by, SIDES)
    return rest.plus([*(Token("side", side) for side in sides), *[Token("cut", by)] * (by in ("third", "ninth"))])


def breakdowns(by: str, query: Query, session: Session) -> Iterator[Call]:
    _refuse_what_is_no_group(by, query, session)
    axis, among = {"class": ("kind", kinds(query)), "zone": ("zone", query["zone"])}.get(by, ("part", query["side"]))
    shared = {"by": by} | _measure(by, query, limits(query, session)) | query.argument("first") | query.argument("skip")
    shared |= {"least_first": True} if query["degree"][:1] == ["least"] or query.says("order", "ascending") else {}
    shared |= {"among": among} if len(among) > 1 else {}
    asked = []
    for ground in grounds(query):
        rest = {name: value for name, value in ground.items() if len(among) < 2 or name not in (axis, "cut")}
        if rest not in asked:
            asked.append(rest)
            yield Call("breakdown", shared | rest)


def _refuse_what_is_no_group(by: str, query: Query, session: Session) -> None:
    single = [
        token.typed
        for token in query.only("group")
        if not token.typed.endswith("s") and {"the", "my", "this", "our"} & set(token.lead[-1:])
    ]
    if by == "zone" and single and not query.has("zone", "degree", "order", "each", "first"):
        zones = session.survey.zoning.listing()
        raise DeclinedError(f"I cannot tell which zone {quoted(single)} is. The zones are {zones}.")
    if by == "class" and len(kinds(query)) == 1 and query.has("trend") and query.has("cover") and query.has("group"):
        raise DeclinedError("I cannot tell what sort it was: the map's classes go no finer.")


def _measure(by: str, query: Query, bounds: Arguments) -> Arguments:
    """What is compared, with the limits that go with it."""
    in_percent = bounds.get("size_unit") == "%"
    bounds = {name: value for name, value in bounds.items() if value != "%"}
    if query.has("reason") or query.says("state", "unobserved"):
        if in_percent:
            raise DeclinedError("I cannot apply that limit to unobserved ground. I can list its share in each.")
        return bounds | {"measure": "unobserved"}
    if query.says("state", "unchanged"):
        return {"at_most": 0}
    counts = query.says("ask", "count")
    counts_rows = counts and query.has("group") and not (query.names_patches or query.has("each"))
    # "Which areas changed most?" is about places; "which zone has the most clearings?" counts.
    counts_patches = query.names_patches and query.has("group", *PLACE) and not query.says("ask", "area", "percent")
    if not in_percent and not counts_rows and (counts or counts_patches):
        return bounds | {"measure": "patches"}
    of_own_ground = query.says("ask", "percent") and by != "class" and not query.says("share", "change", "kind")
    if in_percent or (of_own_ground and not bounds):
        return bounds | {"measure": "percent"}
    return bounds or ({"over": 0} if counts_rows else {})
