"""Thresholds that come from the whole scene. Each is in degrees, and is found in bounded memory."""

from collections.abc import Iterable, Sequence

import numpy as np

from landshift.detectors.anychange.rules import Example, Rules, Tile
from landshift.imagery.grid import Window

STEP_DEGREES = 0.5
_EDGES = np.arange(0, 180 + STEP_DEGREES, STEP_DEGREES)


def by_otsu(tiles: Iterable[tuple[Window, Tile]], rules: Rules) -> float:
    """The split of the observed pixels' cosines, as in the official code, with the most variance between its sides."""
    counts = np.zeros(len(_EDGES) - 1)
    for core, tile in tiles:
        inner = core.within(tile.patch.window)
        counts += np.histogram(rules.otsu_levels(tile)[inner][tile.view.observed[inner]], _EDGES)[0]
    sums = counts * np.cos(np.radians(_EDGES[1:] - STEP_DEGREES / 2))
    below, sum_below = counts.cumsum()[:-1], sums.cumsum()[:-1]
    between = (sum_below * counts.sum() - sums.sum() * below) ** 2 / np.maximum(below * (counts.sum() - below), 1)
    return float(_EDGES[1 + between.argmax()])


def by_rank(tiles: Iterable[tuple[Window, Tile]], rules: Rules, query: Sequence[Example], count: int) -> float:
    """The confidence of the last of the `count` surest objects. Each counts in the tile that holds its middle."""
    best = np.zeros(0, np.float32)
    for core, tile in tiles:
        numbers, confidence = rules.objects(tile, query)
        boxes, start = tile.survey.box[numbers], [part.start for part in core.within(tile.patch.window)]
        middles = boxes[:, :2] + boxes[:, 2:] // 2 - start
        counted = ((middles >= 0) & (middles < core.shape)).all(axis=1) & (confidence >= STEP_DEGREES)
        counted &= np.isin(numbers, tile.survey.distinct(numbers))
        best = np.sort(np.concatenate([best, confidence[counted]]))[-count:]
    return float(best[0]) if len(best) else STEP_DEGREES
