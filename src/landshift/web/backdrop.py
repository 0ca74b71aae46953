"""Both dates as map tiles. The map is drawn in the pair's own pixels, so it needs no CRS and warps nothing."""

import math
import secrets
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Self

import cv2
import numpy as np

from landshift.agent.workspace import Workspace
from landshift.errors import LandshiftError
from landshift.imagery.grid import Grid, Window
from landshift.imagery.pair import Pair
from landshift.imagery.pairing import Reading, prepare
from landshift.pipeline.reading_order import reading_order
from landshift.pipeline.reopening import reopen_pair, stored_shift_px
from landshift.pipeline.resources import worker_count
from landshift.progress import Progress
from landshift.results.kept import has_kept, open_kept
from landshift.results.overlay import BACKGROUND
from landshift.results.pictures import Overview, decoded, encoded, is_mirrored, overview_layout
from landshift.results.report import period
from landshift.results.result import Result, stored_grid
from landshift.results.thumbnails import Picture
from landshift.threads import ordered_map

TILE_PX = 256
_READING_PX = 1024
# Beyond this many pixels to one of the screen's, a tile would take seconds to read.
_COARSEST_READ = 8


def tile_window(zoom: int, col: int, row: int) -> Window:
    """At zoom 0 a pixel is one of the screen's, and each step down halves it."""
    side = round(TILE_PX / 2**zoom)
    return Window(row * side, col * side, side, side)


def as_tile(picture: Picture, grid: Grid, fill: int) -> Picture:
    """Padded where the grid ends, and upright."""
    tile = np.full((TILE_PX, TILE_PX, picture.shape[2]), fill, np.uint8)
    tile[: picture.shape[0], : picture.shape[1]] = picture
    return tile[::-1] if is_mirrored(grid) else tile


class Backdrop:
    """From afar it shows an overview that it holds; close up it reads the images."""

    def __init__(
        self,
        grid: Grid,
        frame: Window,
        pictures: Sequence[Picture],
        pair: Pair | None,
        prepared: Callable[[], Pair] | None,
    ) -> None:
        """`pictures` are upright overviews of `frame`. `prepared` is called when a close view is first wanted."""
        self.id, self.grid, self.pair = secrets.token_hex(6), grid, pair
        self.labels = ["", ""] if pair is None else [period(image.dates) for image in (pair.before, pair.after)]
        self._step, self._frame = overview_layout(frame)
        self._pictures = [np.ascontiguousarray(one[::-1]) if is_mirrored(grid) else one for one in pictures]
        self._prepared, self._preparing = prepared, threading.Lock()
        self._close_view: tuple[Pair, Overview] | None = None
        # The browser asks for both dates of a tile, and they are read together.
        self._read = lru_cache(256)(self._read_both)

    @classmethod
    def read(cls, pair: Pair, progress: Progress, least_shift_px: float = 0) -> Self:
        """From the images, which are read through once."""
        workers = worker_count(None)
        progress("Sampling", 0, 1)
        ready = prepare(pair, least_shift_px=least_shift_px, workers=workers)
        overview, tiles = Overview(ready, pair.grid.window, ()), reading_order(ready, _READING_PX)
        for done, _ in enumerate(ordered_map(lambda tile: overview.add_imagery(ready.read(tile)), tiles, workers), 1):
            progress("Reading", done, len(tiles))
        return cls(pair.grid, pair.grid.window, overview.dates(), ready, lambda: ready)

    @classmethod
    def behind(cls, result: Result, workspace: Workspace, progress: Progress) -> Self:
        """At once from the result's own pictures, if they cover it or the images are not to be had."""
        grid, shift_px, pair = stored_grid(result), stored_shift_px(result), None
        frame, pictures = result.summary.frame or grid.window, []
        with suppress(LandshiftError):
            pair = reopen_pair(result, Reading())
        if pair is not None and not (has_kept(result) and frame == grid.window):
            return cls.read(pair, progress, shift_px)
        if has_kept(result):
            with open_kept(result) as kept:
                pictures = [decoded(jpeg) for jpeg in kept.jpegs]

        def prepared() -> Pair:
            assert pair is not None
            with workspace.confined():
                return prepare(pair, least_shift_px=shift_px, workers=worker_count(None))

        return cls(grid, frame, pictures, pair, None if pair is None else prepared)

    def shows(self, result: Result) -> bool:
        inputs, pair = result.summary.inputs, self.pair
        return pair is not None and (pair.before.label, pair.after.label) == (inputs.before.path, inputs.after.path)

    def tile(self, date: int, zoom: int, col: int, row: int) -> bytes | None:
        window, scale = tile_window(zoom, col, row), 2**-zoom
        if zoom > 0 or not self._pictures or (window & self.grid.window).empty:
            return None
        beyond = (window & self.grid.window) != (window & self._frame)
        if self._prepared and (scale < self._step or beyond) and scale <= _COARSEST_READ:
            return self._read(window, scale)[date]
        return encoded(as_tile(self._from_overview(date, window, scale), self.grid, BACKGROUND), "jpeg")

    def close(self) -> None:
        """Release the files. A later tile opens them again."""
        self._read.cache_clear()
        if self.pair is not None:
            self.pair.close()

    def _read_both(self, window: Window, scale: int) -> list[bytes]:
        with self._preparing:
            if self._close_view is None and self._prepared:
                pair = self._prepared()
                self._close_view = pair, Overview(pair, Window(0, 0, 1, 1), ())
        assert self._close_view is not None
        (pair, overview), part = self._close_view, window & self.grid.window
        pictures = overview.lens.render(
            pair.read(part), (math.ceil(part.height / scale), math.ceil(part.width / scale))
        )
        return [encoded(as_tile(picture, self.grid, BACKGROUND), "jpeg") for picture in pictures]

    def _from_overview(self, date: int, window: Window, scale: int) -> Picture:
        picture, step = self._pictures[date], self._step
        while step < scale:
            height, width = (math.ceil(side / 2) for side in picture.shape[:2])
            picture, step = np.asarray(cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA)), step * 2
        ratio = scale / step
        left, top = (window.col - self._frame.col) / step, (window.row - self._frame.row) / step
        # From the centres of the tile's pixels to those of the overview's.
        onto = np.array([[ratio, 0, left + (ratio - 1) / 2], [0, ratio, top + (ratio - 1) / 2]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return np.asarray(cv2.warpAffine(picture, onto, (TILE_PX,) * 2, flags=flags, borderValue=[BACKGROUND] * 3))
