"""Where in the scene the change lies, in words."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from landshift.imagery.grid import Grid, Window
from landshift.imagery.ground import east_and_north

_COMPASS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")
_ON_THE_PAGE = ("top", "top right", "right", "bottom right", "bottom", "bottom left", "left", "top left")
_NOTABLE_SHARE = 0.15

Cell = tuple[int, int]
"""A row and column of a 3 × 3 division of the scene."""


@dataclass(frozen=True)
class Place:
    """Forest-Chat's rule: one ninth if it has over half of the change, none if four are notable, else the top two."""

    cells: tuple[Cell, ...]
    """The fullest first."""
    share: float
    """Of all the change, in those."""

    @classmethod
    def of(cls, ninths: NDArray[np.int64]) -> "Place":
        order = np.argsort(-ninths, axis=None, kind="stable")
        ranked, total = ninths.ravel()[order], ninths.sum()
        named = 1 if 2 * ranked[0] > total else 0 if ranked[3] > _NOTABLE_SHARE * total else 2
        share = float(ranked[:named].sum() / total)
        if share <= 0.5 and ranked[1] == ranked[2]:
            return cls((), 0.0)
        return cls(tuple(divmod(int(cell), 3) for cell in order[:named]), share)


def count_by_ninth(changed: NDArray[np.bool_], window: Window, frame: Window) -> NDArray[np.int64]:
    """A tile's changed pixels in each cell of a 3 × 3 division of the frame."""
    rows = np.maximum(_thirds(frame.row, frame.height) - window.row, 0).tolist()
    cols = np.maximum(_thirds(frame.col, frame.width) - window.col, 0).tolist()
    return np.array([[np.count_nonzero(changed[a:b, c:d]) for c, d in pairwise(cols)] for a, b in pairwise(rows)])


def ninth_of(rows: NDArray[np.float64], cols: NDArray[np.float64], frame: Window) -> tuple[np.ndarray, np.ndarray]:
    """The cell in which each position lies."""
    return (
        np.searchsorted(_thirds(frame.row, frame.height)[1:3], rows, "right"),
        np.searchsorted(_thirds(frame.col, frame.width)[1:3], cols, "right"),
    )


def names_of_ninths(grid: Grid) -> NDArray[np.object_]:
    return np.array([[direction(col, row, grid) for col in (-1, 0, 1)] for row in (-1, 0, 1)], object)


def describe_place(ninths: NDArray[np.int64], grid: Grid) -> str | None:
    """The word "mostly" always means more than half of the change."""
    if not ninths.any():
        return None
    place, names = Place.of(ninths), names_of_ninths(grid)
    if len(place.cells) == 1:
        return f"{'in' if place.share == 1 else 'mostly in'} the {names[place.cells[0]]}"
    sides = {(0, 1): ninths[0].sum(), (2, 1): ninths[2].sum(), (1, 0): ninths[:, 0].sum(), (1, 2): ninths[:, 2].sum()}
    side = max(sides, key=sides.__getitem__)
    if sides[side] > max(np.sort(ninths, axis=None)[-2:].sum(), 2 / 3 * ninths.sum()):
        return f"mostly in the {names[side]}"
    if place.share > 0.5:
        return f"mostly in the {names[place.cells[0]]} and the {names[place.cells[1]]}"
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


def describe_axis(degrees: float, grid: Grid) -> str:
    """A line at that bearing: "north-east to south-west"."""
    names = _COMPASS if grid.placed else _ON_THE_PAGE
    step = round(degrees / 45) % 4
    return " to ".join(names[end % 8] for end in (step, step + 4)[:: 1 if step < 2 else -1])


def _thirds(start: int, size: int) -> NDArray[np.int64]:
    return np.array([start + round(size * third / 3) for third in range(4)])
