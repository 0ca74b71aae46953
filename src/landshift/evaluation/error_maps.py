"""Pictures of a pair and of where its map is wrong."""

import cv2
import numpy as np
from numpy.typing import NDArray

from landshift.datasets.example import Example, Split
from landshift.datasets.pictures import fit_feed
from landshift.datasets.scene import UNLABELLED
from landshift.evaluation.tally import Masks
from landshift.imagery.bands import display_bands

Picture = NDArray[np.uint8]
"""(row, col, RGB)"""

# The two errors differ in lightness too, for those who cannot tell red from green.
COLOURS = {
    "hit": (255, 255, 255),
    "false alarm": (225, 0, 0),
    "miss": (0, 255, 0),
    "unlabelled": (110, 110, 110),
}
_PIECE_PX = 2048


def error_map(masks: Masks) -> Picture:
    """Hits white, false alarms red and misses green, on black."""
    picture = np.zeros((*masks.truth.shape, 3), np.uint8)
    for name, where in zip(("hit", "false alarm", "miss"), masks.errors(), strict=True):
        picture[where] = COLOURS[name]
    picture[masks.truth == UNLABELLED] = COLOURS["unlabelled"]
    return picture


def date_pictures(split: Split, example: Example, longest_px: int) -> tuple[Picture, Picture]:
    """Before and after, made smaller by a whole factor where they are longer than that."""
    with split.open(example) as opened:
        pair, feed = fit_feed(example, opened, display_bands(opened.bands), None)
        frame = example.frame(pair)
        step = -(-max(frame.shape) // longest_px)
        dates = np.zeros((2, *(-(-side // step) for side in frame.shape), 3), np.uint8)
        for piece in frame.tiles(max(_PIECE_PX // step, 1) * step):
            top, left = (piece.row - frame.row) // step, (piece.col - frame.col) // step
            height, width = (-(-side // step) for side in piece.shape)
            for date, bands in zip(dates, feed.eight_bit(pair.read(piece)), strict=True):
                small = [cv2.resize(band, (width, height), interpolation=cv2.INTER_AREA) for band in bands]
                date[top : top + height, left : left + width] = np.dstack(small)
    return dates[0], dates[1]
