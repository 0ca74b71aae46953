"""A network errs differently on a picture that is upside down, so the mean of both looks errs less.

Only ground near possible change is looked at again: elsewhere a second opinion all but never turns the first.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from landshift.detectors.boxes import cover
from landshift.detectors.engines import Engine, Picture
from landshift.detectors.feed import STRIDE_PX
from landshift.imagery.grid import Window

_CELL_PX = 16
_POSSIBLE_SHARE = 0.4
"""Of the threshold."""


@dataclass(frozen=True)
class SecondLook:
    engine: Engine
    threshold: float

    @property
    def settled(self) -> Mapping[str, str]:
        return self.engine.settled

    def run(self, before: Picture, after: Picture) -> Mapping[str, NDArray[Any]]:
        answers = self.engine.run(before, after)
        score = answers["score"][0]
        whole = Window(0, 0, *score.shape)
        possible = (score >= _POSSIBLE_SHARE * self.threshold).astype(np.uint8)
        cells = cv2.dilate(possible, np.ones((_CELL_PX,) * 2, np.uint8), anchor=(0, 0))[::_CELL_PX, ::_CELL_PX]
        for found in cover(cells > 0, margin=1):
            box = Window(*(_CELL_PX * side for side in (found.row, found.col, found.height, found.width)))
            seen = _in_whole_strides(box.grown(_CELL_PX) & whole, whole)
            dates = (_upside_down(date[(..., *seen.within(whole))]) for date in (before, after))
            again = self.engine.run(*dates)["score"][0, ::-1, ::-1]
            score[box.within(whole)] = (score[box.within(whole)] + again[box.within(seen)]) / 2
        return answers


def _in_whole_strides(window: Window, whole: Window) -> Window:
    height, width = (side + -side % STRIDE_PX for side in window.shape)
    return Window(min(window.row, whole.height - height), min(window.col, whole.width - width), height, width)


def _upside_down(picture: Picture) -> Picture:
    return np.stack([cv2.flip(band, -1) for band in picture[0]]).astype(np.uint8, copy=False)[None]
