"""Shapes in longitude and latitude, as RFC 7946 wants them."""

import numpy as np
import shapely
from numpy.typing import NDArray

from landshift.imagery.grid import Grid
from landshift.imagery.ground import pixel_size_m

_DECIMALS = 8  # a millimetre, which even a drone's pixels dwarf
_LONGEST_EDGE_M = 1000


def in_degrees(shapes: NDArray[np.object_], grid: Grid, longest_edge_px: float = 1) -> NDArray[np.object_]:
    """Polygons in the pixels of a grid with a CRS, on WGS 84: cut at 180°, and with outer rings anticlockwise.

    Straight edges bend when projected, so they are cut into kilometres, or `longest_edge_px` if that is more.
    """
    longest_px = max(_LONGEST_EDGE_M / (pixel_size_m(grid) or 1), longest_edge_px)
    shapes, long = shapes.copy(), shapely.length(shapes) > 2 * longest_px
    shapes[long] = shapely.segmentize(shapes[long], longest_px)
    shapes = shapely.transform(shapes, lambda xy: np.column_stack(grid.to_lonlat(*xy.T)).round(_DECIMALS))
    west, _, east, _ = shapely.bounds(shapes).T
    for index in np.flatnonzero((east - west > 180) | (west < -180) | (east > 180)):
        # A map's corners can lie off the edge of the world.
        known = np.isfinite(shapely.get_coordinates(shapes[index])).all()
        shapes[index] = _cut_at_180(shapes[index]) if known else None
    return shapely.orient_polygons(shapes)


def on_map(shapes: NDArray[np.object_], grid: Grid) -> NDArray[np.object_]:
    """The same polygons in the grid's own coordinates."""
    return shapely.orient_polygons(shapely.transform(shapes, lambda xy: np.column_stack(grid.to_map(*xy.T))))


def bounding_box(shape: shapely.Geometry) -> list[float]:
    """West, south, east and north of one piece of ground from `in_degrees`. Across 180°, west is the greater."""
    west, south, east, north = shape.bounds
    if east - west == 360:
        wests, _, easts, _ = shapely.bounds(shapely.get_parts(shape)).T
        if (start := wests[easts == 180].min()) > (end := easts[wests == -180].max()):
            west, east = float(start), float(end)
    return [west, south, east, north]


def _cut_at_180(shape: shapely.Geometry) -> shapely.Geometry:
    pieces = []
    for polygon in shapely.get_parts(shape):
        outer, *holes = map(_enclosed, shapely.get_rings(polygon))
        pieces.append(shapely.difference(outer, shapely.union_all(holes)) if holes else outer)
    return shapely.union_all(pieces)


def _enclosed(ring: shapely.Geometry) -> shapely.Geometry:
    """The ground inside a ring, between -180° and 180°."""
    points = shapely.get_coordinates(ring)
    points[:, 0] = np.unwrap(points[:, 0], period=360)
    if abs(points[-1, 0] - points[0, 0]) > 180:  # it goes round a pole
        pole = np.copysign(90, points[:, 1].mean())
        points = np.vstack([points, [points[-1, 0], pole], [points[0, 0], pole]])
    whole = shapely.make_valid(shapely.Polygon(points.round(_DECIMALS)), method="structure", keep_collapsed=False)
    pieces = []
    for turn in np.unique((points[:, 0] + 180) // 360) * 360:
        moved = shapely.transform(whole, lambda xy, turn=turn: (xy - [turn, 0]).round(_DECIMALS))
        parts = shapely.get_parts(moved & shapely.box(-180, -90, 180, 90))
        pieces += list(parts[shapely.area(parts) > 0])
    return shapely.union_all(pieces)
