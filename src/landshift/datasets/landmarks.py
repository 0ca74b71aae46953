"""Marks around spots that the picture itself picks out, so that crops which overlap anyhow share some."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from landshift.datasets.marks import CELLS, Marks, cells_of, marks_of, matches

_SIDE_PX = 4 * CELLS
_LEAST_APART_PX = 32
_BLOCK = 512
_BRIGHTNESS_TOLERANCE = 1.0


def find_landmarks(picture: NDArray[np.float32], most: int) -> tuple[Marks, NDArray[np.float32]]:
    """For a grey picture: marks around its locally brightest spots, and the mean brightness under each."""
    reach = _SIDE_PX // 2
    spots = cv2.blur(cv2.blur(picture, (3, 3)), (3, 3))
    # A large picture keeps fewer, and those are among the spots of any small crop of it.
    apart = max(_LEAST_APART_PX, min(picture.shape) // 10) | 1
    peaks = spots == cv2.dilate(spots, np.ones((apart, apart), np.uint8))
    peaks[:, 1:] &= spots[:, 1:] > spots[:, :-1]  # not all over a flat
    peaks[1:] &= spots[1:] > spots[:-1]
    inner = np.s_[reach:-reach, reach:-reach]
    corners = np.argwhere(peaks[inner])[np.argsort(-spots[inner][peaks[inner]])[:most]].tolist()
    pieces = [cells_of(picture[row : row + _SIDE_PX, col : col + _SIDE_PX]) for row, col in corners]
    cells = np.array(pieces, np.float32).reshape(-1, CELLS, CELLS)
    marks, usable = marks_of(cells)
    return marks, cells[usable].mean(axis=(1, 2))


def shared_landmarks(
    sought: Marks, sought_brightness: NDArray[np.float32], known: Marks, known_brightness: NDArray[np.float32]
) -> Iterator[NDArray[np.int64]]:
    """As `matches`, in batches. Only marks of about the same brightness are compared, which saves most of the work."""
    sought_order, known_order = np.argsort(sought_brightness), np.argsort(known_brightness)
    levels = known_brightness[known_order]
    for start in range(0, len(sought), _BLOCK):
        block = sought_order[start : start + _BLOCK]
        span = sought_brightness[block[[0, -1]]] + np.array([-1, 1]) * _BRIGHTNESS_TOLERANCE
        near = known_order[slice(*np.searchsorted(levels, span))]
        first, second = matches(sought[block], known[near])
        yield np.array([block[first], near[second]])
