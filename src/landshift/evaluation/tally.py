"""One pair's map against its label, counted tile by tile."""

from collections import Counter
from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.typing import NDArray

from landshift.analysis.classes import UNCHANGED, UNOBSERVED
from landshift.datasets.example import Example
from landshift.datasets.label_files import ReadLabel
from landshift.datasets.scene import UNLABELLED
from landshift.evaluation.maps import PairMap, Planes
from landshift.imagery.grid import Window
from landshift.results.rasters import SCORE_STEPS
from landshift.threads import ordered_map

_LONGEST_MASK_PX = 4096


@dataclass(frozen=True)
class Masks:
    """An example's label and map, each 0, a class of change, or 255 where unlabelled or not observed."""

    example: Example
    truth: NDArray[np.uint8]
    mapped: NDArray[np.uint8]
    step_px: int
    """Of a scene over 4,096 px, only every so many pixels are kept."""

    def errors(self) -> tuple[NDArray[np.bool_], NDArray[np.bool_], NDArray[np.bool_]]:
        """Hits, false alarms and misses."""
        changed, found = ((plane != UNCHANGED) & (plane != UNLABELLED) for plane in (self.truth, self.mapped))
        return changed & found, found & (self.truth == UNCHANGED), changed & ~found


@dataclass
class PairTally:
    model: str
    classes: tuple[str, ...]
    notes: tuple[str, ...]
    pixels: Counter[tuple[int, str | None]] = field(default_factory=Counter)
    """By the label's value, and the name of the mapped class or None."""
    unobserved_px: int = 0
    histogram: NDArray[np.int64] | None = None
    """Unchanged and changed pixels by stored score."""
    masks: Masks | None = None


def tally_pair(
    example: Example, frame: Window, pair_map: PairMap, label: ReadLabel, *, keep_masks: bool, workers: int
) -> PairTally:
    def work(tile: Window) -> tuple[Window, NDArray[np.uint8], Planes] | None:
        part = tile & frame
        if part.empty or ((truth := label(part)) == UNLABELLED).all():
            return None
        change, score = pair_map.read(tile)
        return part, truth, (change[part.within(tile)], None if score is None else score[part.within(tile)])

    tally = PairTally(pair_map.model, tuple(pair_map.classes.values()), pair_map.notes)
    step = -(-max(frame.shape) // _LONGEST_MASK_PX)
    if keep_masks:
        truths, maps = np.full((2, *(-(-side // step) for side in frame.shape)), UNLABELLED, np.uint8)
        tally.masks = Masks(example, truths, maps, step)
    results = ordered_map(work, pair_map.tiles, workers) if workers > 1 else map(work, pair_map.tiles)
    for part, truth, (change, score) in filter(None, results):
        joint = _joint(truth, change)
        tally.unobserved_px += int(joint[:, UNOBSERVED].sum())
        for value, mapped in np.argwhere(joint).tolist():
            tally.pixels[value, pair_map.classes.get(mapped)] += int(joint[value, mapped])
        if score is not None:
            by_class = _joint(truth, score)[:, : SCORE_STEPS + 1]
            histogram = np.stack([by_class[0], by_class[1:].sum(axis=0)])
            tally.histogram = histogram if tally.histogram is None else tally.histogram + histogram
        if tally.masks:
            rows, cols = part.within(frame)
            kept = np.s_[-rows.start % step :: step, -cols.start % step :: step]
            at = Window(-(-rows.start // step), -(-cols.start // step), *truth[kept].shape).within(Window(0, 0, 0, 0))
            tally.masks.truth[at], tally.masks.mapped[at] = truth[kept], change[kept]
    return tally


def _joint(truth: NDArray[np.uint8], plane: NDArray[np.uint8]) -> NDArray[np.int64]:
    """Labelled pixels by (true value, the plane's value). OpenCV's float32 counts are exact in any tile."""
    values = int(truth.max(initial=0, where=truth != UNLABELLED)) + 1
    planes = [np.ascontiguousarray(truth), np.ascontiguousarray(plane)]
    return cv2.calcHist(planes, [0, 1], None, [values, 256], [0, values, 0, 256]).reshape(values, 256).astype(np.int64)
