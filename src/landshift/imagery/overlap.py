"""The one grid on which two images are compared."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely
from affine import Affine

from landshift.imagery.grid import Grid, Window, same_crs
from landshift.imagery.ground import pixel_size_m

# One pixel size seen through two projections differs by about this; it is not worth resampling for.
_SAME_SIZE = 1.02
_OUTLINE_POINTS = 64


def overlap_grid(before: Grid, after: Grid) -> Grid | None:
    """The overlap, in the CRS of `before`, at the coarser pixel size; None if there is none.

    It keeps to the lattice of one of the images where it can, so that one needs no resampling.
    """
    lattice = before if after.offset_in(before) is not None else _coarser_lattice([before, after])
    # Each image is first cut to the other's surroundings: a global one cannot be projected whole.
    shared = shapely.intersection(
        _footprint(_part_near(before, after), lattice), _footprint(_part_near(after, before), lattice)
    )
    return _covering(lattice, shared)


def union_grid(grids: Sequence[Grid]) -> Grid:
    """A grid that holds them all, in the CRS of the first, at the coarsest pixel size."""
    lattice = _coarser_lattice(grids)
    covering = _covering(lattice, shapely.GeometryCollection([_footprint(grid, lattice) for grid in grids]))
    return covering or grids[0]


def _coarser_lattice(grids: Sequence[Grid]) -> Grid:
    first = coarsest = grids[0]
    for grid in grids[1:]:
        if _size_ratio(grid, coarsest) > (1 + 1e-6 if same_crs(grid.crs, coarsest.crs) else _SAME_SIZE):
            coarsest = grid
    if same_crs(coarsest.crs, first.crs) and coarsest.north_up:
        return replace(coarsest, crs=first.crs)
    t, grow = first.transform, _size_ratio(coarsest, first)
    width, height = _tidy(math.hypot(t.a, t.d) * grow, grow), _tidy(math.hypot(t.b, t.e) * grow, grow)
    x, y = first.to_map([0, first.width, 0, first.width], [0, 0, first.height, first.height])
    transform = Affine(width, 0, float(x.min()), 0, -height, float(y.max()))
    return Grid(first.crs, transform, math.ceil(np.ptp(y) / height), math.ceil(np.ptp(x) / width))


def _tidy(size: float, grow: float) -> float:
    """30 m seen from the next UTM zone is 30.02 m: make it 30 again."""
    rounded = float(f"{size:.2g}")
    return rounded if grow != 1 and abs(rounded / size - 1) < 0.005 else size


def _size_ratio(grid: Grid, other: Grid) -> float:
    if same_crs(grid.crs, other.crs):
        return math.sqrt(abs(grid.transform.determinant / other.transform.determinant))
    return (pixel_size_m(grid) or 1) / (pixel_size_m(other) or 1)


def _footprint(grid: Grid, lattice: Grid) -> shapely.Geometry:
    """The outline of a grid, in the pixels of `lattice`."""
    if grid.window.empty:
        return shapely.Polygon()
    box = shapely.segmentize(shapely.box(0, 0, grid.width, grid.height), max(grid.width, grid.height) / _OUTLINE_POINTS)
    points = np.column_stack(lattice.locate(grid, *shapely.get_coordinates(box).T))
    points = points[np.isfinite(points).all(axis=1)]
    return shapely.make_valid(shapely.Polygon(points)) if len(points) > 3 else shapely.Polygon()


def _part_near(grid: Grid, other: Grid) -> Grid:
    """The part of a grid around another that is smaller, or the whole grid."""
    if _size_ratio(other, grid) ** 2 * other.width * other.height > grid.width * grid.height:
        return grid
    outline = _footprint(other, grid)
    if outline.is_empty:
        return grid.crop(Window(0, 0, 0, 0))
    left, top, right, bottom = outline.bounds
    near = Window(int(top), int(left), int(bottom - top), int(right - left)).grown(3)
    return grid.crop(near & grid.window)


def _covering(lattice: Grid, shape: shapely.Geometry) -> Grid | None:
    """The pixels of the lattice, extended as needed, whose centres lie within the shape's bounds."""
    if shape.is_empty:
        return None
    left, top, right, bottom = (round(edge) for edge in shape.bounds)
    window = Window(top, left, bottom - top, right - left)
    return None if window.empty else lattice.crop(window)
