"""The rules for pictures and exports."""

from collections.abc import Iterator
from pathlib import PurePath

from landshift.agent.planner.query import KIND, PICK, STATE, Query
from landshift.agent.planner.rankings import grouping
from landshift.agent.planner.replies import DeclinedError
from landshift.agent.planner.selecting import Arguments, kinds, patch_choices
from landshift.agent.session import Session
from landshift.agent.turn import Call

_FORMAT_OF_SUFFIX = {".tiff": "tif", ".kmz": "kml", ".zip": "shp"}
_FORMAT_OF_WORD = {"map": "tif", "summary": "json", "polygon": "gpkg", "outline": "gpkg"}


def drawings(query: Query, session: Session) -> Iterator[Call]:
    query = query.without("degree")
    drawn: Arguments
    if query.says("picture", "chart", "histogram"):
        if query.has("topic", *STATE):
            raise DeclinedError("I cannot chart that. I can chart change by class, zone or part, and patch sizes.")
        by = grouping(query.without("ask"))
        of_sizes = query.says("stat", "histogram") or (query.names_patches and not query.has(*PICK))
        by_default = "patch" if query.of_patches else "class"
        drawn = {"picture": "histogram"} if of_sizes and not by else {"picture": "chart", "by": by or by_default}
        query = query.without(*{"class": KIND, "zone": ("zone",)}.get(by, ("side", "cut"))) if by else query
    else:
        drawn = {"picture": next((name for name in ("dates", "mask") if query.says("picture", name)), "overlay")}
        query = query.without(*KIND) if len(kinds(query)) > 1 else query
    return (Call("draw", drawn | choice) for choice in patch_choices(query, session))


def exports(query: Query, session: Session) -> Iterator[Call]:
    if query.has(*STATE):
        raise DeclinedError("I cannot export that alone. The map, as a GeoTIFF, marks it.")
    suffixes = [PurePath(name).suffix.lower() for name in query["file"]]
    words = " ".join([*query.typed("noun"), *query.typed("act"), *query.typed("picture")])
    formats = (
        query["format"]
        or [_FORMAT_OF_SUFFIX.get(suffix, suffix[1:]) for suffix in suffixes if suffix]
        or [next((kind for word, kind in _FORMAT_OF_WORD.items() if word in words), "csv")]
    )
    table = {"by": grouping(query)} if query.has("group") and not query.has(*PICK) else {}
    for kind in formats:
        for choice in patch_choices(query.without("degree"), session):
            yield Call("export", {"format": kind} | table | choice | query.argument("file"))
