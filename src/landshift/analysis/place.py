"""Where in the scene the change lies, in words."""

import math
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from landshift.imagery.grid import Grid, Window
from landshift.imagery.ground import east_and_north

_COMPASS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")
_ON_THE_PAGE = ("top", "top right", "right", "bottom right", "bottom", "bottom left", "left", "top left")
_NOTABLE_SHARE = 0.15


def count_by_ninth(changed: NDArray[np.bool_], window: Window, frame: Window) -> NDArray[np.int64]:
    """A tile's changed pixels in each cell of a 3 × 3 division of the frame."""
    rows = [max(frame.row + round(frame.height * third / 3) - window.row, 0) for third in range(4)]
    cols = [max(frame.col + round(frame.width * third / 3) - window.col, 0) for third in range(4)]
    return np.array([[np.count_nonzero(changed[a:b, c:d]) for c, d in pairwise(cols)] for a, b in pairwise(rows)])


def describe_place(ninths: NDArray[np.int64], grid: Grid) -> str | None:
    """The word "mostly" always means more than half of the change."""
    if not ninths.any():
        return None
    shares = ninths / ninths.sum()
    ranked = [divmod(int(cell), 3) for cell in np.argsort(-shares, axis=None, kind="stable")]

    def name(row: int, col: int) -> str:
        return direction(col - 1, row - 1, grid)

    first, second = ranked[:2]
    if np.count_nonzero(ninths) == 1:
        return f"in the {name(*first)}"
    if shares[first] > 0.5:
        return f"mostly in the {name(*first)}"
    sides = {(0, 1): shares[0], (2, 1): shares[2], (1, 0): shares[:, 0], (1, 2): shares[:, 2]}
    side = max(sides, key=lambda key: sides[key].sum())
    if sides[side].sum() > max(shares[first] + shares[second], 2 / 3):
        return f"mostly in the {name(*side)}"
    if shares[first] + shares[second] > 0.5 and np.count_nonzero(shares > _NOTABLE_SHARE) < 4:
        return f"mostly in the {name(*first)} and the {name(*second)}"
    return "spread across the area"


def direction(cols: float, rows: float, grid: Grid) -> str:
    """The name of a step from the centre: by the compass if the grid is on a map, else by the page."""
    if not cols and not rows:
        return "centre"
    if not grid.placed:
        return _ON_THE_PAGE[round(math.atan2(cols, -rows) / (math.pi / 4)) % 8]
    axes = east_and_north(grid)
    east, north = axes / np.linalg.norm(axes, axis=0) @ [cols, rows]
    return _COMPASS[round(math.atan2(east, north) / (math.pi / 4)) % 8]
