"""What is known of each pixel so far. It waits on disk, a tile to a file, while the steps are entered one by one."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from landshift.analysis.classes import UNCHANGED, UNOBSERVED
from landshift.analysis.tally import Tally
from landshift.imagery.cover import Cover
from landshift.imagery.grid import Window
from landshift.imagery.ground import pixel_areas_m2
from landshift.imagery.raster import Raster, open_raster
from landshift.imagery.resample import Pixels, resample
from landshift.pipeline.series.sight import Sight
from landshift.results.result import Result
from landshift.threads import ordered_map


class Page(NamedTuple):
    """A tile's planes. Dates are numbered from 0; all are 255 until a step has observed the pixel."""

    first_change: NDArray[np.uint8]
    """0 while it has not changed."""
    first_class: NDArray[np.uint8]
    last_unchanged: NDArray[np.uint8]
    first_seen: NDArray[np.uint8]

    def last_seen_by(self, date: int) -> NDArray[np.bool_]:
        """Pixels that have not changed, and that no step has seen after that date."""
        return (self.first_change == UNOBSERVED) | ((self.first_change == UNCHANGED) & (self.last_unchanged <= date))

    def awaits(self, before: int) -> NDArray[np.bool_]:
        """The pixels to be compared with that date."""
        waiting = self.last_seen_by(before)
        # Ground last seen earlier waits for that date, or a change in between would be lost. A mere rim does not.
        if (behind := waiting & (self.last_unchanged < before)).any():
            waiting &= ~_solid(behind)
        return waiting


@dataclass(frozen=True)
class History:
    sight: Sight
    tiles: list[Window]
    threads: int
    _saved: set[Window] = field(default_factory=set)

    def page(self, tile: Window) -> Page:
        shape = (len(Page._fields), *tile.shape)
        if tile not in self._saved:
            return Page(*np.full(shape, UNOBSERVED, np.uint8))
        return Page(*self.sight.scratch.load("page", tile, np.uint8).reshape(shape))

    def worth_comparing(self, after: int) -> Iterator[int]:
        """The earlier dates, in order, that were the last to see some ground which `after` sees.

        Each is to be entered before the next is asked for.
        """

        def has_gap(tile: Window) -> bool:
            behind = self.page(tile).last_seen_by(after - 2)
            return bool(behind.any() and (behind & self.sight.saw(after, tile)).any())

        tiles = self.tiles if after > 1 else []
        with closing(self.sight):
            gaps = list(compress(tiles, ordered_map(has_gap, tiles, self.threads)))
        for before in range(after):
            with closing(self.sight):
                found = any(self._needs(before, after, tile) for tile in (gaps if before < after - 1 else self.tiles))
            if found:
                yield before

    def enter(self, before: int, after: int, step: Result) -> Tally:
        """Take a step's word for the pixels that await it, and count those by the step's value."""
        grid, aoi = self.sight.stack.whole.grid, self.sight.aoi
        values = np.array([item.value for item in step.summary.classes], np.uint8)

        def enter_tile(tile: Window) -> Tally:
            page = self.page(tile)
            if not (taken := page.awaits(before)).any():
                return Tally()
            change = self._on_grid(raster, values, self.sight.window(before, tile))
            taken &= change != UNOBSERVED
            if aoi is not None:
                taken &= aoi.read(tile)
            if not taken.any():
                return Tally()
            changed = taken & (change != UNCHANGED)
            np.copyto(page.first_seen, before, where=taken & (page.first_seen == UNOBSERVED))
            np.copyto(page.first_class, change, where=taken)
            np.copyto(page.first_change, changed * np.uint8(after), where=taken)
            np.copyto(page.last_unchanged, after, where=taken)
            np.copyto(page.last_unchanged, before, where=changed)
            self.sight.scratch.save("page", tile, np.stack(page))
            self._saved.add(tile)
            return Tally.of(change, pixel_areas_m2(grid, tile), None if taken.all() else taken)

        self.sight.follow(before, after, step)
        with open_raster(step.change_path) as raster:
            return sum(ordered_map(enter_tile, self.tiles, self.threads), Tally())

    def _needs(self, before: int, after: int, tile: Window) -> bool:
        page = self.page(tile)
        pending = (page.first_change == UNOBSERVED) | (page.first_change == UNCHANGED) & (page.last_unchanged == before)
        for date in (after, before):
            if not pending.any():
                return False
            pending &= self.sight.saw(date, tile)
        # Where a date in between seemed clear, and yet its step did not observe the ground, that is either
        # shadow, or a rim that resampling lost. Most steps lose some rim, and it is not worth another.
        if _solid(pending).any():
            return True
        for between in range(before + 1, after):
            if pending.any():
                pending &= ~self.sight.saw(between, tile)
        return bool(pending.any())

    def _on_grid(self, raster: Raster, values: NDArray[np.uint8], window: Window) -> NDArray[np.uint8]:
        """A step's map. Where it is finer than the series' grid, a pixel has changed if most of it has."""
        grid = self.sight.stack.whole.grid
        aligned = grid.offset_in(raster.grid) is not None

        def read(part: Window) -> Pixels:
            change = raster.read([1], part)
            cover = (change[0] == UNOBSERVED) * np.uint8(Cover.NO_DATA)
            return change if aligned else (change == values[:, None, None]).view(np.uint8), cover

        if (pixels := resample(read, raster.grid, grid, window)) is None:
            return np.full(window.shape, UNOBSERVED, np.uint8)
        planes, cover = pixels
        change = planes[0] if aligned else values[planes.argmax(axis=0)] * (planes.sum(axis=0) >= 0.5)
        return np.where(cover, np.uint8(UNOBSERVED), change)


def _solid(mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The parts that are at least three pixels wide."""
    return cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8), borderValue=[0]) > 0
