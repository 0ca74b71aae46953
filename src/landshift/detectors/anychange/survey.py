"""All that SAM found in one tile. Thresholds and clicks need nothing more, and so no torch."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

Plane = NDArray[np.float32]
Numbers = NDArray[np.intp]
"""Positions among a survey's objects."""

_SAME_BOX_IOU = 0.7


@dataclass(frozen=True)
class Outline:
    """One of SAM's masks, cut to its box, in the pixels of the tile with its margin."""

    date: int
    row: int
    col: int
    mask: NDArray[np.bool_]
    quality: float
    stability: float

    @property
    def box(self) -> tuple[int, int, int, int]:
        return self.row, self.col, self.mask.shape[0], self.mask.shape[1]


@dataclass(frozen=True, eq=False)
class Survey:
    """The objects of both dates, as one array for each property."""

    date: NDArray[np.uint8]
    box: NDArray[np.int32]
    """Row, column, height and width."""
    bits: NDArray[np.uint8]
    """The masks, packed one after another."""
    area_px: NDArray[np.int32]
    quality: Plane
    stability: Plane
    vector: NDArray[np.float16]
    """The mean embedding on the object's own date."""
    angle: Plane
    """Degrees between that and the mean on the other date."""
    mean_angle: Plane
    """The mean over the object of `angles`."""
    novelty: Plane
    """See `Pattern`; its root mean square over the object."""
    angles: Plane
    """Degrees between the dates at each place in the tile, as a plane that may be coarser than its pixels."""

    def mask(self, number: int) -> NDArray[np.bool_]:
        height, width = self.box[number, 2:].tolist()
        packed = self.bits[self._starts[number] : self._starts[number + 1]]
        return np.unpackbits(packed, count=height * width).view(bool).reshape(height, width)

    def place(self, number: int) -> tuple[slice, slice]:
        row, col, height, width = self.box[number].tolist()
        return slice(row, row + height), slice(col, col + width)

    def paint(self, plane: Plane, numbers: Numbers, values: Plane) -> None:
        """Raise the plane under each object to the object's value."""
        for number, value in zip(numbers.tolist(), values, strict=True):
            part = plane[self.place(number)]
            np.maximum(part, value, out=part, where=self.mask(number))

    def touching(self, numbers: Numbers, row: int, col: int, side_px: int) -> Numbers:
        """Those with a pixel in that square."""
        starts = (row, col) - self.box[numbers, :2]
        near = ((starts > -side_px) & (starts < self.box[numbers, 2:])).all(axis=1)
        hit = [
            self.mask(number)[max(top, 0) : top + side_px, max(left, 0) : left + side_px].any()
            for number, (top, left) in zip(numbers[near], starts[near], strict=True)
        ]
        return numbers[near][np.array(hit, bool)]

    def distinct(self, numbers: Numbers) -> Numbers:
        # The official boxes run from the first pixel to the last, which makes them one short.
        return numbers[distinct(self.box[numbers] - (0, 0, 1, 1), self.quality[numbers])]

    @cached_property
    def _starts(self) -> NDArray[np.int64]:
        return np.concatenate([[0], np.cumsum((self.box[:, 2] * self.box[:, 3] + 7) // 8)])


def measure(
    outlines: Sequence[Outline], cells: Sequence[Plane], spread: Sequence[Plane], novelty: Plane, angles: Plane
) -> Survey:
    """`cells` are the dates' embeddings, as (row, col, channel). See `cell_weights` for `spread`."""
    weights = cell_weights(outlines, spread)
    means = np.stack([weights @ date.reshape(weights.shape[1], -1) for date in cells])
    dates = np.array([outline.date for outline in outlines], np.uint8)
    squares = np.square(novelty)
    mean_squares = [squares[o.row :, o.col :][: o.mask.shape[0], : o.mask.shape[1]][o.mask].mean() for o in outlines]
    return Survey(
        date=dates,
        box=np.array([outline.box for outline in outlines], np.int32).reshape(-1, 4),
        bits=np.concatenate([np.zeros(0, np.uint8), *(np.packbits(outline.mask) for outline in outlines)]),
        area_px=np.array([np.count_nonzero(outline.mask) for outline in outlines], np.int32),
        quality=np.array([outline.quality for outline in outlines], np.float32),
        stability=np.array([outline.stability for outline in outlines], np.float32),
        vector=means[dates, np.arange(len(dates))].astype(np.float16),
        angle=degrees_between(*means),
        mean_angle=weights @ degrees_between(*cells).ravel(),
        novelty=np.sqrt(np.array(mean_squares, np.float32)),
        angles=angles,
    )


def cell_weights(outlines: Sequence[Outline], spread: Sequence[Plane]) -> Plane:
    """Each cell's part in each object's mean, as (object, cell).

    `spread` holds the matrices that resize cells to pixels, down and across. Resizing is linear, so shrinking the
    mask by them gives the mean of an embedding that is never enlarged.
    """
    down, across = spread
    weights = np.empty((len(outlines), down.shape[1], across.shape[1]), np.float32)
    for outline, out in zip(outlines, weights, strict=True):
        row, col, height, width = outline.box
        mask = outline.mask / np.float32(np.count_nonzero(outline.mask))
        np.matmul(down[row : row + height].T, mask @ across[col : col + width], out=out)
    return weights.reshape(len(outlines), down.shape[1] * across.shape[1])


def resizing(count: int, new_count: int, *, corners: bool = False) -> Plane:
    """Linear interpolation as a matrix (new_count, count); `corners` is torch's `align_corners`."""
    steps = np.arange(new_count)
    at = np.linspace(0, count - 1, new_count) if corners else (steps + 0.5) * count / new_count - 0.5
    return np.maximum(1 - np.abs(at.clip(0, count - 1)[:, None] - np.arange(count)), 0).astype(np.float32)


def spread_over(cells: Plane, shape: Sequence[int]) -> list[Plane]:
    """The matrices with which the official code resizes an embedding to an image."""
    return [resizing(count, side, corners=True) for count, side in zip(cells.shape, shape, strict=False)]


def resized(cells: Plane, spread: Iterable[Plane]) -> Plane:
    """From (row, col, channel) in cells to (row, col, channel) in pixels."""
    down, across = spread
    return across @ np.tensordot(down, cells, 1)


def degrees_between(first: np.ndarray, second: np.ndarray) -> Plane:
    """Along the last axis."""
    first, second = first.astype(np.float32, copy=False), second.astype(np.float32, copy=False)
    lengths = np.sqrt(np.vecdot(first, first) * np.vecdot(second, second))
    return np.degrees(np.arccos(np.clip(np.vecdot(first, second) / np.maximum(lengths, 1e-12), -1, 1)))


def stability_of(logits: Plane) -> float:
    return int(np.count_nonzero(logits > 1)) / max(int(np.count_nonzero(logits > -1)), 1)


def distinct(boxes: ArrayLike, quality: ArrayLike) -> Numbers:
    """Non-maximum suppression: of boxes that are much the same, the best. A box is a corner and a size."""
    kept = cv2.dnn.NMSBoxes(np.asarray(boxes, np.float64), np.asarray(quality, np.float32), 0, _SAME_BOX_IOU)  # type: ignore[arg-type]
    return np.array(kept, np.intp)


def outline_of(
    mask: NDArray[np.bool_], date: int, quality: float, stability: float, row: int = 0, col: int = 0
) -> list[Outline]:
    """None of an empty mask. `row` and `col` are where the array begins."""
    left, top, width, height = cv2.boundingRect(np.ascontiguousarray(mask).view(np.uint8)) if mask.size else (0,) * 4
    cut = mask[top : top + height, left : left + width].copy()
    return [Outline(date, row + top, col + left, cut, quality, stability)] if width else []
