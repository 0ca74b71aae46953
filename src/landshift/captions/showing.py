"""Both dates of a whole scene, at a size that a vision language model takes."""

import cv2
import numpy as np

from landshift.imagery.grid import Window
from landshift.imagery.pair import Pair
from landshift.progress import Progress
from landshift.results.pictures import Overview
from landshift.results.thumbnails import Picture
from landshift.threads import ordered_map

_TILE_PX = 1024
_LONGEST_SIDE_PX = 1024


def whole_scene(pair: Pair, frame: Window, workers: int, progress: Progress) -> list[Picture]:
    overview = Overview(pair, frame, ())
    tiles = [part for tile in pair.grid.window.tiles(_TILE_PX) if not (part := tile & overview.frame).empty]
    for done, _ in enumerate(ordered_map(lambda tile: overview.add_imagery(pair.read(tile)), tiles, workers), 1):
        progress("Drawing", done, len(tiles))
    return [_within_limit(picture) for picture in overview.dates()]


def _within_limit(picture: Picture) -> Picture:
    scale = _LONGEST_SIDE_PX / max(picture.shape[:2])
    if scale >= 1:
        return picture
    size = [max(round(side * scale), 1) for side in picture.shape[1::-1]]
    return np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_AREA), np.uint8)
