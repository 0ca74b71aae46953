"""A short code for a piece of a picture, which survives JPEG and is shared by no other ground.

The piece is averaged down to a few cells, and each bit is the sign of a - b - c + d over four that
touch. Unlike brightness and its slopes, those signs are nearly independent, and as often set as not.
"""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

CELLS = 12
BITS = (CELLS - 1) ** 2

Marks = NDArray[np.int8]
"""(mark, bit): 1, -1, or 0 where the picture is too flat for the sign to be trusted."""

_LEAST_CONTRAST = 0.3  # grey levels
# Unrelated ground agrees on so many bits by a chance below one in 10¹¹.
_LEAST_TRUSTED_BITS = 64
_MOST_WRONG_SHARE = 0.1
_BLOCK = 2048


def grey(picture: NDArray[np.uint8]) -> NDArray[np.float32]:
    """From (band, row, col). The weights are JPEG's, whose colour channels keep much less."""
    if len(picture) < 3:
        return picture[0].astype(np.float32)
    return picture[0] * np.float32(0.299) + picture[1] * np.float32(0.587) + picture[2] * np.float32(0.114)


def cells_of(piece: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(cv2.resize(piece, (CELLS, CELLS), interpolation=cv2.INTER_AREA), np.float32)


def marks_of(cells: NDArray[np.float32]) -> tuple[Marks, NDArray[np.bool_]]:
    """From (piece, row, col), the marks of the pieces that have detail enough, and which those are."""
    twist = np.diff(np.diff(cells, axis=1), axis=2).reshape(-1, BITS)
    marks = (np.sign(twist) * (np.abs(twist) > _LEAST_CONTRAST)).astype(np.int8)
    usable = np.count_nonzero(marks, axis=1) >= _LEAST_TRUSTED_BITS
    return marks[usable], usable


def turned(marks: Marks) -> Iterator[Marks]:
    """As they would be after each flip and quarter turn of the picture, beginning with none."""
    square = marks.reshape(-1, CELLS - 1, CELLS - 1)
    for view in (square, square.transpose(0, 2, 1)):
        for flipped in (view, -view[:, ::-1], -view[:, :, ::-1], view[:, ::-1, ::-1]):
            yield flipped.reshape(-1, BITS)


def matches(sought: Marks, known: Marks) -> NDArray[np.int64]:
    """(sought or known, match): the positions of marks of the same ground, judged by the bits that `sought` trusts."""
    found = [np.zeros((2, 0), np.int64)]
    needed = np.count_nonzero(sought, axis=1) * np.float32(1 - 2 * _MOST_WRONG_SHARE)
    for start in range(0, len(known), _BLOCK):
        signs = np.where(known[start : start + _BLOCK] > 0, np.float32(1), np.float32(-1))
        for first in range(0, len(sought), _BLOCK):
            agreement = sought[first : first + _BLOCK].astype(np.float32) @ signs.T
            rows = np.flatnonzero(agreement.max(axis=1) >= needed[first : first + _BLOCK])
            among, cols = np.nonzero(agreement[rows] >= needed[first + rows, None])
            found.append(np.array([first + rows[among], start + cols]))
    return np.hstack(found)
