"""Cutting one scene into blocks that lie apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np
from numpy.typing import NDArray

from landshift.datasets.labels import Label
from landshift.datasets.scene import UNLABELLED
from landshift.datasets.survey import PIECE_PX, Survey
from landshift.datasets.traces import Trace
from landshift.imagery.grid import Window

Cut = list[tuple[Window, int]]
"""Blocks, each with the position of its split."""

_MOST_CELLS_A_SIDE = 2048
_LEAST_SIDE_PX = 16


@dataclass(frozen=True)
class LabelledGround:
    """A coarse picture of where a frame has labels, and change."""

    frame: Window
    step_px: int
    planes: NDArray[np.bool_]
    """(labelled or changed, row, col)"""

    @classmethod
    def read(cls, survey: Survey, group: Sequence[Trace]) -> "LabelledGround":
        """For examples with one grid and frame."""
        frame, files = group[0].frame, survey.files
        step = -(-max(frame.shape) // _MOST_CELLS_A_SIDE)
        planes = np.zeros((2, *(-(-side // step) for side in frame.shape)), bool)
        for trace in group:
            with files.open(trace.example) as pair, Label(trace.example, files.about.class_field) as label:
                read = label.on(pair, survey.coding)
                for piece in frame.tiles(PIECE_PX // step * step):
                    classes = read(piece)[::step, ::step]
                    at = Window((piece.row - frame.row) // step, (piece.col - frame.col) // step, *classes.shape)
                    labelled = classes != UNLABELLED
                    planes[:, *at.within(Window(0, 0, 0, 0))] |= np.array([labelled, labelled & (classes != 0)])
        return cls(frame, step, planes)

    def sums(self, block: Window) -> NDArray[np.int64]:
        """The labelled and the changed cells in a block."""
        rows, cols = (slice(part.start // self.step_px, part.stop // self.step_px) for part in block.within(self.frame))
        return np.count_nonzero(self.planes[:, rows, cols], axis=(1, 2))


def strips(ground: LabelledGround, wanted: NDArray[np.float64], gap_px: int) -> Cut:
    """One strip for each split, laid whichever way comes nearest to their shares of the labels and of the change."""
    totals = np.maximum(ground.sums(ground.frame), 1)

    def misfit(cut: Cut) -> float:
        got = np.array([ground.sums(block) for block, _ in cut]) / totals
        return float(np.abs(np.log(np.maximum(got, 1e-6) / wanted[[split for _, split in cut], None])).sum())

    forwards = list(range(len(wanted)))
    tried = (
        _strips(ground, axis, order, wanted[order], weight, gap_px)
        for axis, order, weight in product((0, 1), (forwards, forwards[::-1]), (0.0, 0.5, 0.9))
    )
    usable = [cut for cut in tried if all(min(block.shape) >= _LEAST_SIDE_PX for block, _ in cut)]
    return min(usable, key=misfit, default=[(ground.frame, 0)])


def squares(ground: LabelledGround, block_px: int, gap_px: int) -> list[Window]:
    """Those that hold labels."""
    corners = ground.frame.tiles(block_px + gap_px)
    blocks = (Window(corner.row, corner.col, block_px, block_px) & corner for corner in corners)
    return [block for block in blocks if min(block.shape) >= _LEAST_SIDE_PX and ground.sums(block)[0]]


def _strips(
    ground: LabelledGround, axis: int, order: list[int], shares: NDArray[np.float64], change_weight: float, gap_px: int
) -> Cut:
    frame, profiles = ground.frame, np.count_nonzero(ground.planes, axis=2 - axis)
    mass = np.array([1 - change_weight, change_weight]) @ (
        profiles / np.maximum(profiles.sum(axis=1, keepdims=True), 1)
    )
    start, end = frame.ranges[axis]
    borders = start + np.searchsorted(np.cumsum(mass), np.cumsum(shares)[:-1] * mass.sum()) * ground.step_px
    edges = [start - (gap_px - gap_px // 2), *borders.tolist(), end + gap_px // 2]
    spans = [(low + gap_px - gap_px // 2, high - low - gap_px) for low, high in pairwise(edges)]
    blocks = [
        Window(frame.row, first, frame.height, length) if axis else Window(first, frame.col, length, frame.width)
        for first, length in spans
    ]
    return [(block & frame, split) for block, split in zip(blocks, order, strict=True)]
