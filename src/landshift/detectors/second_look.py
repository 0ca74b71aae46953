"""A network errs differently on a picture that is upside down and a little larger, so the mean of both looks errs less.

Only ground near possible change is looked at again: elsewhere a second opinion seldom turns the first.
"""

from collections.abc import Callable, Mapping
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from landshift.detectors.boxes import cover
from landshift.detectors.engines import Picture
from landshift.detectors.feed import STRIDE_PX
from landshift.imagery.grid import Window

Look = Callable[[Picture, Picture], Mapping[str, NDArray[Any]]]
"""As `Engine.run`."""

_CELL_PX = 8
_CONTEXT_CELLS = 2
_ZOOM = 1.25
_POSSIBLE = 0.35
"""The score from which a cell is looked at again."""


def look_twice(look: Look, before: Picture, after: Picture, wanted: Window | None = None) -> Mapping[str, NDArray[Any]]:
    """Outside `wanted`, as in a tile's margin, one look is enough."""
    answers = look(before, after)
    score = answers["score"][0]
    whole = Window(0, 0, *score.shape)
    possible, part = np.zeros(score.shape, np.uint8), ((wanted or whole) & whole).within(whole)
    possible[part] = score[part] >= _POSSIBLE
    near = cv2.dilate(possible, np.ones((_CELL_PX,) * 2, np.uint8), anchor=(0, 0))
    for cells in cover(near[::_CELL_PX, ::_CELL_PX] > 0, margin=_CONTEXT_CELLS):
        box = Window(*(_CELL_PX * side for side in (cells.row, cells.col, cells.height, cells.width)))
        seen = box.grown(_CONTEXT_CELLS * _CELL_PX) & whole
        rows, cols = seen.within(whole)
        again = _from_the_other_side(look, before[0, :, rows, cols], after[0, :, rows, cols])
        score[box.within(whole)] = (score[box.within(whole)] + again[box.within(seen)]) / 2
    return answers


def _from_the_other_side(look: Look, *dates: NDArray[np.uint8]) -> NDArray[np.float32]:
    size = dates[0].shape[:0:-1]
    larger = [max(1, round(side * _ZOOM / STRIDE_PX)) * STRIDE_PX for side in size]
    before, after = (np.array([[cv2.resize(cv2.flip(band, -1), larger) for band in date]]) for date in dates)
    return np.asarray(cv2.resize(look(before, after)["score"][0], size), np.float32)[::-1, ::-1]
