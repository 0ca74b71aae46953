"""A change map as a see-through picture to lay over imagery."""

import math
from collections.abc import Mapping

import cv2
import numpy as np
from numpy.typing import NDArray

from landshift.analysis.classes import UNCHANGED, UNOBSERVED

BACKGROUND = 58
"""The grey where there is nothing to show."""
OUTSIDE_STATE = 2
_UNOBSERVED_STATE = 1


def shrunk(plane: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    return plane if plane.shape == shape else cv2.resize(plane, shape[::-1], interpolation=cv2.INTER_AREA)


def shrunk_map(change: NDArray[np.uint8], inside: NDArray[np.bool_] | None, step: int) -> NDArray[np.uint8]:
    """Three planes, for each square of `step` pixels: its highest class, its changed share, and its state."""
    unobserved = change == UNOBSERVED
    classes = change * ~unobserved
    strongest = cv2.dilate(classes, np.ones((step, step), np.uint8), anchor=(0, 0))[::step, ::step]
    shape = math.ceil(change.shape[0] / step), math.ceil(change.shape[1] / step)
    states = unobserved[::step, ::step] * np.uint8(_UNOBSERVED_STATE)
    if inside is not None:
        states[~inside[::step, ::step]] = OUTSIDE_STATE
    return np.stack([strongest, shrunk((classes != UNCHANGED) * np.uint8(255), shape), states])


def paint_map(
    planes: NDArray[np.uint8], colours: Mapping[int, str], *, zoom: int, hatch_px: int, outside_alpha: int = 255
) -> NDArray[np.uint8]:
    """Regions as a see-through fill with a solid rim, and unobserved ground hatched, as (row, col, BGRA)."""
    classes, shares, states = (
        cv2.resize(plane, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_NEAREST_EXACT) for plane in planes
    )
    table = np.zeros((3, 256), np.uint8)
    for value, colour in colours.items():
        table[:, value] = tuple(bytes.fromhex(colour[1:]))[::-1]
    rim = (classes != cv2.erode(classes, np.ones((3, 3), np.uint8))) & (shares > 127)
    # Where a picture pixel is only partly changed it is fainter, but never so faint as to hide a small patch.
    alpha = (np.clip(shares, 70, 130) | rim * np.uint8(255)) * (classes != UNCHANGED)
    overlay = np.asarray(cv2.merge([*(cv2.LUT(classes, channel) for channel in table), alpha]), np.uint8)
    if states.any():
        states = states * (classes == UNCHANGED)
        rows, cols = (np.arange(side, dtype=np.int16) for side in states.shape)
        stripes = np.add.outer(rows, cols) % hatch_px < hatch_px / 4
        overlay[states == _UNOBSERVED_STATE] = (150, 150, 150, 100)
        overlay[(states == _UNOBSERVED_STATE) & stripes] = (60, 60, 60, 190)
        overlay[states == OUTSIDE_STATE] = (BACKGROUND, BACKGROUND, BACKGROUND, outside_alpha)
    return overlay
