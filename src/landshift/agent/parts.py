"""Parts of the scene, such as "north half", as windows of its grid."""

from dataclasses import dataclass
from typing import Literal

from landshift.analysis.place import direction
from landshift.errors import SettingError
from landshift.imagery.grid import Grid, Window
from landshift.results.pictures import is_mirrored

# fmt: off
Side = Literal[
    "north", "south", "east", "west", "north-east", "north-west", "south-east", "south-west", "centre",
    "top", "bottom", "left", "right", "top-left", "top-right", "bottom-left", "bottom-right",
]
# fmt: on
Cut = Literal["half", "third", "ninth"]
"""Cut in half, a corner is a quarter. Cut in thirds, a side is a strip; in ninths, only the middle of that strip."""

SIDES: tuple[Side, ...] = ("north", "south", "east", "west")
CORNERS: tuple[Side, ...] = ("north-west", "north-east", "south-west", "south-east")

_ON_THE_PAGE = {"top": (0, -1), "bottom": (0, 1), "left": (-1, 0), "right": (1, 0)}
_PAGE_WORD = {"north": "top", "south": "bottom", "west": "left", "east": "right"}


@dataclass(frozen=True)
class Part:
    name: str
    window: Window

    @classmethod
    def of(cls, side: Side, cut: Cut, grid: Grid, frame: Window) -> "Part":
        words = [] if side == "centre" else side.split("-")
        steps = [_step(word, grid) for word in words]
        across, down = (sum(step[axis] for step in steps) for axis in (0, 1))
        if not words or (cut == "third" and len(words) == 2):
            cut = "ninth"
        (row, bottom), (col, right) = (
            _span(frame.row, frame.height, down, cut),
            _span(frame.col, frame.width, across, cut),
        )
        piece = "quarter" if cut == "half" and len(words) == 2 else cut
        name = f"{'central' if side == 'centre' else side} {piece}"
        if not grid.placed and words and words[0] in _PAGE_WORD:
            name += f" (the picture's {' '.join(map(_PAGE_WORD.__getitem__, words))})"
        return cls(name, Window(row, col, bottom - row, right - col))


def cuts(start: int, size: int) -> list[int]:
    """Every place at which a part can begin or end along one axis, in order but for the tiniest frames."""
    return [start + step for step in (0, round(size / 3), size // 2, round(size * 2 / 3), size)]


def _span(start: int, size: int, step: int, cut: Cut) -> tuple[int, int]:
    first, third, half, two_thirds, last = cuts(start, size)
    if not step:
        return (third, two_thirds) if cut == "ninth" else (first, last)
    if cut == "half":
        return (first, half) if step < 0 else (half, last)
    return (first, third) if step < 0 else (two_thirds, last)


def _step(word: str, grid: Grid) -> tuple[int, int]:
    """The step in columns and rows that goes that way."""
    if word in _ON_THE_PAGE or not grid.placed:
        cols, rows = _ON_THE_PAGE[_PAGE_WORD.get(word, word)]
        return cols, -rows if is_mirrored(grid) else rows
    for step in _ON_THE_PAGE.values():
        if direction(*step, grid) == word:
            return step
    raise SettingError(f"No side of this scene faces {word}, since it is turned. Ask by top, bottom, left or right.")
