"""A trained captioner on a whole scene: it knows small pictures, so it is shown the most changed places."""

from collections.abc import Sequence

import cv2
import numpy as np
from pydantic import BaseModel

from landshift.analysis.place import names_of_ninths, ninth_of
from landshift.captions.mapped import Mapped
from landshift.captions.trained import Captioner
from landshift.detectors.feed import STRIDE_PX, Feed
from landshift.imagery.grid import Window
from landshift.imagery.ground import M2_PER_HA, pixel_areas_m2
from landshift.imagery.pair import Pair
from landshift.pipeline.figures import position

_STEPS_PER_SIDE = 4
_TILE_PX = 2048


class PlaceCaption(BaseModel):
    caption: str
    place: str
    """The ninth of the scene that holds the centre of its change."""
    x: float
    y: float
    """That centre, in the result's coordinates."""
    lon: float | None
    lat: float | None
    window: Window
    changed_px: int
    changed_ha: float | None


def side_seen(captioner: Captioner, feed: Feed) -> int:
    """How many of the pair's pixels make the side of the captioner's pictures."""
    return captioner.side_px // STRIDE_PX * feed.unit_px


def caption_windows(captioner: Captioner, feed: Feed, pair: Pair, windows: Sequence[Window]) -> list[str]:
    before, after = zip(*(feed.pictures(pair.read(window)) for window in windows), strict=True)
    return captioner(np.stack(before), np.stack(after))


def caption_places(captioner: Captioner, feed: Feed, pair: Pair, mapped: Mapped, count: int) -> list[PlaceCaption]:
    windows = most_changed(mapped, side_seen(captioner, feed), count)
    if not windows:
        return []
    places = []
    sentences = caption_windows(captioner, feed, pair, windows)
    for sentence, (window, changed) in zip(sentences, mapped.changed(windows), strict=True):
        row, col = np.argwhere(changed).mean(axis=0) + np.array([window.row, window.col]) + 0.5
        areas = pixel_areas_m2(mapped.grid, window)
        places.append(
            PlaceCaption(
                caption=sentence,
                place=names_of_ninths(mapped.grid)[ninth_of(row, col, mapped.frame)],
                window=window,
                changed_px=changed.sum(),
                changed_ha=None if areas is None else areas[changed].sum() / M2_PER_HA,
                **position(mapped.grid, col, row),
            )
        )
    return places


def most_changed(mapped: Mapped, side_px: int, count: int) -> list[Window]:
    """Windows of one size that hold change and do not overlap, the fullest first."""
    frame, step = mapped.frame, side_px // _STEPS_PER_SIDE
    height, width = min(frame.height, side_px), min(frame.width, side_px)
    # The last window along each axis ends with the frame.
    tops, lefts = (np.r_[0:last:step, last] for last in (frame.height - height, frame.width - width))
    held = np.zeros((len(tops), len(lefts)), np.int64)
    for tile, changed in mapped.changed(list(frame.tiles(_TILE_PX))):
        (rows, top, bottom), (cols, left, right) = map(_overlaps, (tops, lefts), (height, width), tile.within(frame))
        summed = cv2.integral(changed.view(np.uint8))
        strips = summed[bottom] - summed[top]
        held[np.ix_(rows, cols)] += strips[:, right] - strips[:, left]

    windows: list[Window] = []
    while len(windows) < count and held.any():
        # Of the neighbours that hold the same change, the middle one shows it with most around it.
        fullest = np.argwhere(held == held.max())
        fullest = fullest[(np.abs(fullest - fullest[0]) < _STEPS_PER_SIDE).all(axis=1)]
        down, across = fullest[np.abs(fullest - fullest.mean(axis=0)).sum(axis=1).argmin()]
        windows.append(Window(frame.row + int(tops[down]), frame.col + int(lefts[across]), height, width))
        held[np.ix_(np.abs(tops - tops[down]) < height, np.abs(lefts - lefts[across]) < width)] = 0
    return windows


def _overlaps(starts: np.ndarray, size: int, tile: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Along one axis: which windows reach into a tile, and where in it they begin and end."""
    which = np.flatnonzero((starts < tile.stop) & (starts + size > tile.start))
    first, last = (np.clip(edge, tile.start, tile.stop) - tile.start for edge in (starts[which], starts[which] + size))
    return which, first, last
