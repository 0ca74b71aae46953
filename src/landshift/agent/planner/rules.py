"""From a query to tool calls. Every qualifier must find its place in them, or the step is declined."""

from collections.abc import Iterator
from pathlib import PurePath

from landshift.agent.kinds import traits
from landshift.agent.planner.lexicon import Token
from landshift.agent.planner.measures import grouping, measures
from landshift.agent.planner.query import ASKS, KIND, PICK, PLACE, STATE, Query
from landshift.agent.planner.replies import DeclinedError, quoted
from landshift.agent.planner.selecting import Arguments, grounds, kinds, patch_choices
from landshift.agent.session import Session
from landshift.agent.turn import Call
from landshift.detectors.registry import model_names
from landshift.imagery.vectors import SUFFIXES

_FORMATS = {"csv": "csv", "geojson": "geojson", "gpkg": "gpkg", "shp": "shp", "kml": "kml", "tif": "tif", "tiff": "tif"}
_FORMATS |= {"html": "html", "json": "json", "zip": "shp"}
_CHOOSING = (*KIND, *PLACE, *PICK, "bound", "linear")
_MEASURED = (*_CHOOSING, *STATE, "ask", "stat", "topic", "unit", "group", "versus", "degree", "order", "see")


def calls(query: Query, session: Session) -> Iterator[Call]:
    """Lazily, since a call may change the map that the next is about."""
    _refuse_the_unclear(query)
    if query.has("versus") and (
        query.has("model", "file") or query.says("about", "model", "models") or _compares_maps(query)
    ):
        yield _comparison(query, session)
        return
    if query.says("act", "files"):
        yield Call("files", query.argument("file", "folder"))
        return
    prepared = list(_preparations(query, session))
    yield from prepared
    if prepared:
        query = query.without("model", "threshold", "pixel_size", "point", "setting").less(
            "act", "detect", "open", "inspect", "similar"
        )
        query = query.less("about", "model", "threshold", "resolution", "images")
        query = query if query.says("act", "export") else query.without("file")
        query = (
            query.less("group", "zone")
            if prepared[0].tool == "assume" and not query.has("change", "ask", *KIND)
            else query
        )
        if not query.has(*ASKS, *_MEASURED) or prepared[-1].tool in ("at_point", "inspect"):
            return
    query = _on_this_map(query, session)
    if stray := query.only("number", "not", "years", "point") + (
        () if query.says("act", "export") else query.only("file")
    ):
        raise DeclinedError(f"I cannot tell how {quoted([token.typed for token in stray])} bears on the question.")
    if query.has("why", "driver") and not query.has("about", "reason") and not query.says("state", "unobserved"):
        about = "future" if query.says("why", "future") else "cause"
        chosen = patch_choices(query.less("cover", "burn", "road").without("linear", "degree", "unit"), session)
        yield Call("interpret", {"about": about} | (chosen[0] if len(chosen) == 1 else {}))
    elif subjects := _subjects(query):
        yield from (Call("about", {"subject": subject}) for subject in subjects)
    elif (query.has("picture") and not (query.has("format") and query["picture"] == ["mask"])) or query.says(
        "act", "draw"
    ):
        yield from _drawings(query, session)
    elif query.says("act", "export") or query.has("format"):
        yield from _exports(query, session)
    elif query.says("act", "caption", "refine") and not query.has(*PLACE, *PICK, "bound", "unit"):
        yield Call("caption", {"refine": True} if query.says("act", "refine") else {})
        yield from measures(query, session) if query.has("trend") else ()
    elif query.says("act", "caption", "refine") and not query.of_patches:
        yield from measures(query.plus([Token("change", "change")]), session)
        yield from (Call("regions", ground) for ground in grounds(query))
    elif query.has(*_MEASURED, "change", "each") or query.says("noun", "patch"):
        if (
            query.says("act", "show")
            and not query.has("ask", "stat", "topic", "group", "unit", "each", "versus", *STATE)
            and not query.of_patches
        ):
            yield from _drawings(query, session)
        yield from measures(query, session)
    elif query.says("act", "show") and query.has("noun", "link"):
        yield Call("draw", {})
    else:
        raise DeclinedError("I cannot tell what you are asking.")


def _refuse_the_unclear(query: Query) -> None:
    if foreign := query.only("foreign"):
        raise DeclinedError(f"I cannot answer that: the map says nothing about {quoted([t.typed for t in foreign])}.")
    speculates = query.has("why", "driver") and query.has("change", "link", "driver", "noun", *KIND)
    unknown = query.only("unknown") + (query.only("aside") if query.says("link", "it", "them") else ())
    if unknown and not (speculates and not any(token.typed[:1].isupper() for token in unknown)):
        raise DeclinedError(f"I cannot answer that, since I do not understand {quoted([t.typed for t in unknown])}.")
    if (
        (
            query.has("driver")
            or (
                query.says("why", "cause")
                and query.has("cover")
                and query.says("cover", "burn", "road", "building")
                and query.has("trend")
            )
        )
        and (
            query.says("ask", "count", "percent")
            or query.has("unit")
            or any(t.typed.lower().startswith("how") for t in query.only("ask"))
        )
        and not query.says("why", "future")
    ):
        raise DeclinedError("I cannot divide the change by its cause: the map shows where the ground changed, not why.")


def _compares_maps(query: Query) -> bool:
    return (
        not query.has(*_CHOOSING, *STATE, "group", "picture")
        and (query.has("link") or not query.has("noun", "change"))
        and not query.says("versus", "net")
    )


def _comparison(query: Query, session: Session) -> Call:
    if query.has(*PLACE, *PICK, "bound"):
        raise DeclinedError("I can compare two maps only as a whole.")
    names = [*(_model(name, query, session) for name in query["model"]), *query["file"]][-2:]
    return Call("compare", dict(zip(("other", "first"), reversed(names), strict=False)) | query.argument("unit"))


def _model(name: str, query: Query, session: Session) -> str:
    if name != "supervised":
        return name
    built = "building" in traits(" ".join(kinds(query))) or (
        not query.has(*KIND) and session.result and session.result.summary.model.name == "buildings"
    )
    return "forest" if "forest" in model_names() and not built else "buildings"


def _preparations(query: Query, session: Session) -> Iterator[Call]:
    """Whatever must be opened, assumed or run before the question can be answered."""
    files = [] if query.says("act", "export") else query["file"]
    polygons = [name for name in files if name.lower().endswith(SUFFIXES)]
    images = [name for name in files if name not in polygons]
    if query.says("act", "inspect") and images:
        yield Call("inspect", dict(zip(("image", "other"), images, strict=False)))
        return
    run: Arguments = {"model": _model(query["model"][-1], query, session)} if query.has("model") else {}
    run |= query.argument("threshold")
    if len(images) == 2:
        run |= {"before": images[0], "after": images[1]} | query.argument("pixel_size")
    elif len(images) == 1:
        yield (
            Call("inspect", {"image": images[0]}) if PurePath(images[0]).suffix else Call("open", {"result": images[0]})
        )
    elif images:
        raise DeclinedError("I cannot take more than two images at once.")
    if polygons and query.says("setting", "aoi"):
        run["aoi"] = polygons.pop()
    elif polygons and query.says("state", "forest"):
        run["within"] = polygons.pop()
    if query.has("point") and (
        query.says("act", "similar", "detect") or run.get("model") == "anychange" or len(query["point"]) > 1
    ):
        yield from [Call("detect", run | {"model": "anychange"})] * ("before" in run)
        date = {"date": "before"} if query.says("setting", "before") else {}
        spots = [_spot(point, session) for point in query["point"]]
        points = [{"x": spot["x"], "y": spot["y"]} | date for spot in spots]
        yield Call("point_query", {"points": points} | ({"degrees": True} if "degrees" in spots[0] else {}))
        return
    if query.says("act", "similar"):
        raise DeclinedError("I cannot tell which object you mean. Give its point, as x and y.")
    if run or (query.says("act", "detect") and not (polygons or query.has("pixel_size"))):
        for model in query["model"][:-1]:
            yield Call("detect", run | {"model": _model(model, query, session)})
        yield Call("detect", run)
    assumed = ({"zones": polygons[0]} if polygons else {}) | (
        {} if "before" in run else query.argument("pixel_size", "pixel_size_m")
    )
    yield from [Call("assume", assumed)] * bool(assumed)
    yield from (Call("at_point", _spot(point, session)) for point in query["point"])


def _spot(point: tuple[float, float, bool | None], session: Session) -> Arguments:
    x, y, degrees = point
    if degrees is None and session.result and (grid := session.survey.grid).crs and max(abs(x), abs(y)) <= 180:
        # Two bare numbers in degrees are given in either order; the scene's own place says which.
        lon, lat = map(float, grid.to_lonlat(grid.width / 2, grid.height / 2))
        x, y = min((x, y), (y, x), key=lambda spot: abs(spot[0] - lon) + abs(spot[1] - lat))
        degrees = True
    return {"x": x, "y": y} | ({"degrees": True} if degrees else {})


def _on_this_map(query: Query, session: Session) -> Query:
    """Words whose sense depends on the map: roads, and years."""
    if query.says("cover", "road") and not any("road" in traits(item.name) for item in session.survey.summary.classes):
        query = (
            query.less("cover", "road")
            .less("hint", "building")
            .less("trend", "gain")
            .without("new")
            .plus([Token("linear", "linear")])
        )
    for first, last in query["years"]:
        inputs = session.survey.summary.inputs
        known = [{date.year for date in image.dates} for image in (inputs.before, inputs.after)]
        if first is None and last > max(known[1], default=2030):
            query = query.plus([Token("why", "future")])
        elif not ((first or last) in known[0] and (last is None or last in known[1])):
            raise DeclinedError(
                "I cannot divide the change by year: the map compares two dates, and knows nothing between or beyond them."
            )
    if query.has("why"):
        query = query.without("number", "not")
    return query.without("years")


def _subjects(query: Query) -> list[str]:
    if query.has("about"):
        if query.has(*PLACE, *PICK, "bound") or (
            query.has("change", "trend") and query.says("about", "dates") and not query.says("noun", "scene")
        ):
            raise DeclinedError("I cannot tell that for a patch or a part of the change, only for the map as a whole.")
        return (
            []
            if query.says("about", "model")
            and query.has("change", *KIND)
            and query.says("ask", "area", "count", "percent")
            else query["about"]
        )
    if query.has(
        *_CHOOSING, *STATE, "degree", "order", "versus", "each", "unit", "picture", "format", "stat", "topic"
    ) or query.says("noun", "patch"):
        return []
    if query.says("ask", "area", "percent") or query.says("act", "export", "draw"):
        return []
    if query["group"] == ["class"] and (query.says("ask", "count") or not query.has("change")):
        return ["classes"]
    if query["group"] == ["zone"] and not query.has("change"):
        return ["zones"]
    if query.says("ask", "where") and query.says("noun", "scene") and not query.has("change"):
        return ["location"]
    return ["images"] * query.says("act", "inspect")


def _drawings(query: Query, session: Session) -> Iterator[Call]:
    pictures, by = query["picture"], grouping(query)
    if "histogram" in pictures or "chart" in pictures:
        if query.has("topic", *STATE):
            raise DeclinedError(
                "I cannot chart that. I can chart areas by class, zone or part, and the patches' sizes."
            )
        sizes = not by and (query.says("stat", "histogram") or (query.says("noun", "patch") and not query.has(*PICK)))
        drawn: Arguments = (
            {"picture": "histogram"}
            if sizes
            else {"picture": "chart", "by": by or ("patch" if query.of_patches else "class")}
        )
        query = query.without(*{"class": KIND, "zone": ("zone",)}.get(by, ("side", "cut"))) if by else query
    else:
        drawn = {"picture": next((name for name in ("dates", "mask") if name in pictures), "overlay")}
        query = query.without(*KIND) if len(kinds(query)) > 1 else query
    for choice in patch_choices(query.without("degree"), session):
        yield Call("draw", drawn | choice)
    if drawn["picture"] in ("overlay", "mask") and (
        query.says("ask", "count", "percent") or (query.has("unit") and query.has("ask"))
    ):
        yield from measures(query, session)


def _exports(query: Query, session: Session) -> Iterator[Call]:
    if query.has(*STATE):
        raise DeclinedError("I cannot export that alone. The map, as a GeoTIFF, marks it.")
    name = next(iter(query["file"]), None)
    formats = query["format"] or [_FORMATS.get(PurePath(name or "").suffix[1:].lower())]
    if formats == [None]:
        words = " ".join(token.typed.lower() for token in query.only("noun", "act"))
        formats = [
            "tif" if "map" in words else "json" if "summary" in words else "gpkg" if "polygon" in words else "csv"
        ]
    by = grouping(query) if query.has("group") and not query.has(*PICK) else None
    for kind in formats:
        table = {"by": by} if by else {}
        for choice in patch_choices(query.without("degree"), session):
            yield Call("export", {"format": kind} | table | choice | ({"file": name} if name else {}))
