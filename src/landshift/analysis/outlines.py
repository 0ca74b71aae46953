"""Exact, valid polygons from the corners of labelled pixels, however the map was tiled.

A region's outline is fixed by its corners alone: in order along each row they pair up into
horizontal edges, and along each column into vertical ones.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, connected_components

from landshift.analysis.wkb import Outlines

CORNER = np.dtype([("row", "i4"), ("col", "i4"), ("around", "u1"), ("first", "i4"), ("last", "i4")])
"""A pixel corner where the outline turns.

`around` has a bit for each changed pixel there: 1 upper left, 2 upper right, 4 lower left, 8 lower
right. `first` and `last` are labels of the upper and of the lower of those pixels.
"""

# For the bits of one pixel: its quadrant, 0 to 3 in the order above.
_QUADRANT = np.zeros(16, np.uint8)
_QUADRANT[[1, 2, 4, 8]] = range(4)


def find_corners(labels: NDArray[np.int32], row: int, col: int) -> NDArray[np.void]:
    """The corners between the pixels of a label array, 0 for background, that starts at (row, col)."""
    mask = (labels > 0).view(np.uint8)
    steps = mask[:, 1:].view(np.int8) - mask[:, :-1].view(np.int8)
    rows, cols = np.divmod(np.flatnonzero(steps[1:] != steps[:-1]), max(labels.shape[1] - 1, 1))
    flat, at = labels.ravel(), rows * labels.shape[1] + cols
    a, b, c, d = (flat[step:].take(at) for step in (0, 1, labels.shape[1], labels.shape[1] + 1))
    corners = np.empty(len(rows), CORNER)
    corners["row"], corners["col"] = rows + row + 1, cols + col + 1
    corners["around"] = sum((pixel > 0) * np.uint8(bit) for pixel, bit in ((a, 1), (b, 2), (c, 4), (d, 8)))
    # The two pixels of one row are joined by their sides, and so are of one part.
    upper, lower = np.maximum(a, b), np.maximum(c, d)
    corners["first"], corners["last"] = np.where(upper, upper, lower), np.where(lower, lower, upper)
    return corners


def relabelled(corners: NDArray[np.void], new_labels: NDArray[np.integer]) -> NDArray[np.void]:
    corners = corners.copy()
    for end in ("first", "last"):
        corners[end] = new_labels.take(corners[end])
    return corners


def is_diagonal(corners: NDArray[np.void]) -> NDArray[np.bool_]:
    """Where two changed pixels touch only at the corner."""
    return (corners["around"] == 0b0110) | (corners["around"] == 0b1001)


def trace(corners: NDArray[np.void], region_of_part: NDArray[np.int32]) -> tuple[NDArray[np.int32], Outlines]:
    """Region numbers, ascending, and a MultiPolygon in (col, row) for each, from all their corners.

    The corners' labels must be parts: sets of pixels joined by their sides. Each part is one polygon.
    """
    rows, cols, quadrant, convex, part = _turns(corners)
    # At one corner, the turn that opens left or up ends an edge; the other begins one.
    along_rows = np.argsort((rows << 32) | (cols << 1) | (quadrant & 1))
    along_cols = np.argsort((cols << 32) | (rows << 1) | (quadrant >> 1))
    leaves_sideways = convex != ((quadrant == 0) | (quadrant == 3))
    following = np.where(leaves_sideways, _partners(along_rows), _partners(along_cols))

    count, ring = connected_components(_steps(following), directed=False)
    start = np.empty(count, np.int64)
    start[ring[along_rows[::-1]]] = along_rows[::-1]
    # A ring's topmost turn is convex on a shell, and concave on a hole.
    start = start[np.lexsort((~convex[start], part[start], region_of_part[part[start]]))]
    # Joining each ring's end to the next one's start lets one walk put every turn in order.
    preceding = np.empty_like(following)
    preceding[following] = np.arange(len(following))
    following[preceding[start]] = np.roll(start, -1)
    order = breadth_first_order(_steps(following), start[0], return_predecessors=False)

    shells = np.flatnonzero(convex[start])
    regions, firsts = np.unique(region_of_part[part[start[shells]]], return_index=True)
    return regions, Outlines(cols[order], rows[order], np.bincount(ring)[ring[start]], shells, firsts)


def _turns(corners: NDArray[np.void]) -> tuple[np.ndarray, ...]:
    """Row, column, quadrant, convexity and part of each turn; a diagonal corner holds two.

    The quadrant is the one between the turn's two edges. Where a part touches itself, the outline
    turns around the unchanged pixels, since a valid ring may not touch itself.
    """
    diagonal = is_diagonal(corners)
    around = corners["around"]
    convex = np.where(diagonal, corners["first"] != corners["last"], np.bitwise_count(around) == 1)
    inner = np.where(convex, around, around ^ 0b1111)
    earlier = inner & -inner
    return (
        np.concatenate([corners["row"], corners["row"][diagonal]], dtype=np.int64),
        np.concatenate([corners["col"], corners["col"][diagonal]], dtype=np.int64),
        _QUADRANT[np.concatenate([earlier, (inner ^ earlier)[diagonal]])],
        np.concatenate([convex, convex[diagonal]]),
        np.concatenate([corners["first"], corners["last"][diagonal]]),
    )


def _partners(order: NDArray[np.int64]) -> NDArray[np.int32]:
    partner = np.empty(len(order), np.int32)
    partner[order[0::2]], partner[order[1::2]] = order[1::2], order[0::2]
    return partner


def _steps(following: NDArray[np.int32]) -> csr_array:
    count = len(following)
    return csr_array((np.ones(count), following, np.arange(count + 1, dtype=np.int32)), shape=(count, count))
