"""Clicks: from what the user typed to pixels of the pair."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

from landshift.errors import SettingError
from landshift.imagery.cover import Cover
from landshift.imagery.grid import Window, crs_name
from landshift.imagery.pair import Pair

DATES = ("before", "after")
MOST_POINTS = 100

Point = str | Sequence[float | str]
"""`"X,Y"`, `"X,Y,before"` or the same as a tuple. Without a date, it is on the later image."""


@dataclass(frozen=True)
class Click:
    text: str
    row: float
    col: float
    date: int

    @property
    def pixel(self) -> Window:
        return Window(int(self.row), int(self.col), 1, 1)


def spell_points(points: Point | Sequence[Point]) -> tuple[str, ...]:
    """One or several points, each as X,Y,DATE."""
    is_one = isinstance(points, str) or (len(points) > 0 and isinstance(points[0], Real))
    several: Sequence[Any] = [points] if is_one else points
    if len(several) > MOST_POINTS:
        raise SettingError(f"--point is given {len(several):,} times. Give at most {MOST_POINTS}.")
    return tuple("{:.15g},{:.15g},{}".format(*read_point(point)) for point in several)


def locate(points: Sequence[str], pair: Pair) -> list[Click]:
    grid, clicks = pair.grid, []
    for text in points:
        x, y, date = read_point(text)
        col, row = map(float, grid.from_map(x, y, grid.crs))
        if not (0 <= row < grid.height and 0 <= col < grid.width):
            xs, ys = grid.to_map([0, grid.width, 0, grid.width], [0, 0, grid.height, grid.height])
            units = f"in {crs_name(grid.crs)}" if grid.crs else "in their own units" if grid.placed else "in pixels"
            raise SettingError(
                f"--point {text} lies outside the images. Give X from {xs.min():.9g} to {xs.max():.9g} and Y from "
                f"{ys.min():.9g} to {ys.max():.9g}, {units}."
            )
        clicks.append(click := Click(text, row, col, DATES.index(date)))
        if cover := int(pair.read(click.pixel).cover[0, 0]):
            raise SettingError(
                f"--point {text} is on ground that was not observed ({Cover(cover).label}). Choose another object."
            )
    return clicks


def read_point(point: Point) -> tuple[float, float, str]:
    parts = [str(part).strip() for part in (point.strip(" ()").split(",") if isinstance(point, str) else point)]
    date = parts[2].lower() if len(parts) == 3 else "after"
    try:
        x, y = map(float, parts[:2] if len(parts) == 3 else parts)
    except ValueError:
        x = y = math.nan
    if not math.isfinite(x + y) or date not in DATES:
        raise SettingError(
            f"--point {','.join(parts)} is not understood. Write X,Y or X,Y,before or X,Y,after, with decimal points."
        )
    return x, y, date
