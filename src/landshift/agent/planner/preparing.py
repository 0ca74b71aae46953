"""The rules for what must be opened, assumed, run or compared before a question can be answered."""

from collections.abc import Iterator
from pathlib import PurePath

from landshift.agent.kinds import traits
from landshift.agent.planner.query import KIND, PICK, PLACE, STATE, Query
from landshift.agent.planner.replies import DeclinedError
from landshift.agent.planner.selecting import Arguments, kinds
from landshift.agent.session import Session
from landshift.agent.turn import Call
from landshift.imagery.vectors import SUFFIXES


def compares_maps(query: Query) -> bool:
    if not query.says("versus", "versus") or (len(_images(query)) == 2 and not query.has("model")):
        return False
    of_ground = (
        query.has(*KIND, *PLACE, *STATE, "group", "picture", "change", "noun", "why", "topic", "stat")
        or query.of_patches
    )
    return query.has("model", "file", "threshold") or query.says("about", "model", "models") or not of_ground


def comparison(query: Query, session: Session) -> Iterator[Call]:
    if query.has(*PLACE, *PICK, "bound"):
        raise DeclinedError("I cannot compare two maps in part, only as a whole.")
    yield from (Call("detect", {"threshold": threshold}) for threshold in query["threshold"])
    names = [*(_model(name, query, session) for name in query["model"]), *query["file"]][-2:]
    yield Call("compare", dict(zip(("other", "first"), reversed(names), strict=False)) | query.argument("unit"))


def preparations(query: Query, session: Session) -> Iterator[Call]:
    images = _images(query)
    polygons = [] if query.says("act", "export") else [name for name in query["file"] if name not in images]
    if len(images) > 2:
        raise DeclinedError("I cannot take more than two images at once.")
    if images and (query.says("act", "inspect") or (len(images) == 1 and PurePath(images[0]).suffix)):
        yield Call("inspect", dict(zip(("image", "other"), images, strict=False)))
        return
    run, assumed = query.argument("threshold"), query.argument("pixel_size", "pixel_size_m")
    if len(images) == 1:
        yield Call("open", {"result": images[0]})
    elif images:
        run, assumed = run | {"before": images[0], "after": images[1]} | query.argument("pixel_size"), {}
    for name in polygons:
        role = "aoi" if query.says("setting", "aoi") else "within" if query.says("state", "forest") else "zones"
        (assumed if role == "zones" else run)[role] = name
    if query.says("act", "similar") or (query.has("point") and (query.has("model") or query.says("act", "detect"))):
        yield from [Call("detect", run | {"model": "anychange"})] * bool(images)
        yield _point_query(query, session)
        return
    for name in query["model"]:
        yield Call("detect", run | {"model": _model(name, query, session)})
    if not query.has("model") and (run or (query.says("act", "detect") and not assumed)):
        yield Call("detect", run)
    yield from [Call("assume", assumed)] * bool(assumed)
    yield from (Call("at_point", _spot(point, session)) for point in query["point"])


def _images(query: Query) -> list[str]:
    return (
        [] if query.says("act", "export") else [name for name in query["file"] if not name.lower().endswith(SUFFIXES)]
    )


def _model(name: str, query: Query, session: Session) -> str:
    if name != "supervised":
        return name
    asked = " ".join(kinds(query)) or (session.result.summary.model.finds if session.result else "")
    return "buildings" if "building" in traits(asked) else "forest"


def _point_query(query: Query, session: Session) -> Call:
    if not query.has("point"):
        raise DeclinedError("I cannot tell which object you mean. Give its point, as x and y.")
    spots = [_spot(point, session) for point in query["point"]]
    date = {"date": "before"} if query.says("setting", "before") else {}
    points = [{"x": spot["x"], "y": spot["y"]} | date for spot in spots]
    return Call("point_query", {"points": points} | ({"degrees": True} if "degrees" in spots[0] else {}))


def _spot(point: tuple[float, float, bool | None], session: Session) -> Arguments:
    x, y, degrees = point
    if degrees is None and session.result and (grid := session.survey.grid).crs and max(abs(x), abs(y)) <= 180:
        # Degrees are given in either order; the scene's own place says which.
        lon, lat = map(float, grid.to_lonlat(grid.width / 2, grid.height / 2))
        x, y = min((x, y), (y, x), key=lambda spot: abs(spot[0] - lon) + abs(spot[1] - lat))
        degrees = True
    return {"x": x, "y": y} | ({"degrees": True} if degrees else {})
