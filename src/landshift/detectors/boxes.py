"""A few rectangles that hold all the marked cells of a grid, and little else."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from landshift.imagery.grid import Window

_WORTH_A_TRY = 1.25
"""A cut that costs up to so much more may still open the way to better ones."""


def cover(marked: NDArray[np.bool_], margin: int) -> list[Window]:
    """Each rectangle costs its area with `margin` cells around it."""
    return _cover(marked, 0, 0, 2 * margin)[1] if marked.any() else []


def _cover(marked: NDArray[np.bool_], top: int, left: int, border: int) -> tuple[int, list[Window]]:
    rows, cols = (np.flatnonzero(marked.any(axis)).tolist() for axis in (1, 0))
    marked = marked[rows[0] : rows[-1] + 1, cols[0] : cols[-1] + 1]
    box = Window(top + rows[0], left + cols[0], *marked.shape)
    whole = (box.height + border) * (box.width + border)
    if marked.mean() > 0.75:
        return whole, [box]
    cost, axis, at = min(_cuts(marked, border))
    if cost > _WORTH_A_TRY * whole:
        return whole, [box]
    first, second = np.split(marked, [at], axis)
    parts = (
        _cover(first, box.row, box.col, border),
        _cover(second, box.row + at * (1 - axis), box.col + at * axis, border),
    )
    return min((whole, [box]), (parts[0][0] + parts[1][0], parts[0][1] + parts[1][1]), key=lambda way: way[0])


def _cuts(marked: NDArray[np.bool_], border: int) -> Iterator[tuple[float, int, int]]:
    """Along each axis, the cut whose two sides have the cheapest bounding boxes."""
    for axis, lines in enumerate((marked, marked.T)):
        if len(lines) > 1:
            costs = _growing(lines, border)[:-1] + _growing(lines[::-1], border)[-2::-1]
            # Of cuts that are nearly as good, one near the middle leaves the most to gain.
            costs = costs * (1 + 0.15 * np.linspace(-1, 1, len(costs)) ** 2)
            yield float(costs.min()), axis, int(costs.argmin()) + 1


def _growing(lines: NDArray[np.bool_], border: int) -> NDArray[np.int64]:
    """The cost of the box around the first line, the first two, and so on."""
    used = lines.any(1)
    across = np.logical_or.accumulate(lines)
    widths = lines.shape[1] - across.argmax(1) - across[:, ::-1].argmax(1)
    heights = np.maximum.accumulate(used * np.arange(1, len(lines) + 1))
    return (heights + border) * (widths + border)
