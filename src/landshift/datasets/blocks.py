"""Cutting one scene into blocks that lie apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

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
        shares = wanted[[split for _, split in cut], None]
        return float((np.sqrt(shares) * np.abs(np.log(np.maximum(got, 1e-6) / shares))).sum())

    tried = (
        _strips(ground, axis, backwards, wanted, weight, gap_px)
        for axis, backwards, weight in product((0, 1), (False, True), (0.0, 0.5, 0.9))
    )
    usable = [cut for cut in tried if all(min(block.shape) >= _LEAST_SIDE_PX for block, _ in cut)]
    return min(usable, key=misfit, default=[(ground.frame, 0)])


def squares(ground: LabelledGround, block_px: int, gap_px: int) -> list[Window]:
    """Those that hold labels."""
    corners = ground.frame.tiles(block_px + gap_px)
    blocks = (Window(corner.row, corner.col, block_px, block_px) & corner for corner in corners)
    return [block for block in blocks if min(block.shape) >= _LEAST_SIDE_PX and ground.sums(block)[0]]


def _strips(
    ground: LabelledGround, axis: int, backwards: bool, wanted: NDArray[np.float64], change_weight: float, gap_px: int
) -> Cut:
    """The smaller splits are measured off from one end, and the training split takes what they and the gaps leave."""
    frame, length = ground.frame, ground.frame.shape[axis]
    profiles = np.count_nonzero(ground.planes, axis=2 - axis).repeat(ground.step_px, axis=1)[:, :length]
    mass = np.array([1 - change_weight, change_weight]) @ (profiles / np.maximum(profiles.sum(axis=1)[:, None], 1))
    passed = np.cumsum(np.r_[0, mass[::-1] if backwards else mass])
    cut, start = [], 0
    for split in reversed(range(len(wanted))):
        reached = int(np.searchsorted(passed, passed[min(start, length)] + wanted[split] * passed[-1]))
        end = max(reached, start + _LEAST_SIDE_PX) if split else length
        first = frame.ranges[axis][0] + (length - end if backwards else start)
        block = (
            Window(frame.row, first, frame.height, end - start)
            if axis
            else Window(first, frame.col, end - start, frame.width)
        )
        cut.append((block & frame, split))
        start = end + gap_px
    return cut
