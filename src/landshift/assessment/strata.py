"""The observed ground, cut into strata: each class of change, a buffer around change, and the rest; in each zone."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from landshift.analysis.classes import UNCHANGED
from landshift.analysis.zones import window_around
from landshift.assessment.class_map import ClassMap, NamedZones
from landshift.errors import ResultError, SettingError
from landshift.imagery.areas import burn
from landshift.imagery.grid import Window
from landshift.imagery.raster import cache_of
from landshift.pipeline.resources import worker_count
from landshift.progress import Progress
from landshift.threads import ordered_map

NEAR = 254
"""Stands for the buffer among a map's values, which are then called kinds."""
NO_ZONE = -1
BUFFER_PX = 8
WIDEST_BUFFER_PX = 256
_TILE_PX = 2048
_CACHE_BYTES = 64 * 2**20

Answer = TypeVar("Answer")


class Stratum(NamedTuple):
    zone: int
    kind: int

    @property
    def value(self) -> int:
        """Its class in the map."""
        return UNCHANGED if self.kind == NEAR else self.kind


class Piece(NamedTuple):
    """The part of a tile that lies in one zone."""

    zone: int
    window: Window
    kinds: NDArray[np.uint8]
    where: NDArray[np.bool_] | None
    """None for all of the window."""
    shared_px: int = 0
    """Those that an earlier zone took."""


@dataclass(frozen=True)
class Stratifier:
    map: ClassMap
    buffer_px: int
    zones: NamedZones | None

    def __post_init__(self) -> None:
        if not 0 <= self.buffer_px <= WIDEST_BUFFER_PX:
            raise SettingError(f"--buffer is {self.buffer_px}. Give a number of pixels from 0 to {WIDEST_BUFFER_PX}.")

    @cached_property
    def tiles(self) -> list[Window]:
        return list(self.map.grid.window.tiles(_TILE_PX))

    def visit(
        self, work: Callable[[int], Answer], tiles: Sequence[int], stage: str, progress: Progress
    ) -> list[Answer]:
        """Call `work` with the position of each of those tiles."""
        answers = []
        with cache_of(_CACHE_BYTES), self.map.raster:
            for answer in ordered_map(work, tiles, worker_count(None)):
                answers.append(answer)
                progress(stage, len(answers), len(tiles))
        return answers

    def pieces(self, tile: Window) -> Iterator[Piece]:
        """They share no pixel, and hold all of the tile that is in the area of interest."""
        kinds, free = self._kinds(tile), self.map.aoi.read(tile) if self.map.aoi else None
        if self.zones is not None:
            free = np.ones(tile.shape, bool) if free is None else free
            owner = np.full(tile.shape, NO_ZONE, np.int16)
            for position, shape in self.zones.polygons.pieces(tile):
                if not (window := window_around(shape) & tile).empty:
                    zone, at, inside = self.zones.zone_of_polygon[position], window.within(tile), burn([shape], window)
                    shared_px = np.count_nonzero(inside & (owner[at] != NO_ZONE) & (owner[at] != zone))
                    inside &= free[at]
                    free[at] &= ~inside
                    owner[at][inside] = zone
                    yield Piece(zone, window, kinds[at], inside, int(shared_px))
        yield Piece(NO_ZONE, tile, kinds, free)

    def zone_name(self, zone: int) -> str:
        return "outside the zones" if self.zones is None or zone == NO_ZONE else self.zones.names[zone]

    def name(self, stratum: Stratum) -> str:
        if self.buffer_px and stratum.value == UNCHANGED:
            near = f"within {self.buffer_px} px of change" if stratum.kind == NEAR else "further off"
            return f"{self.map.name(UNCHANGED)}, {near}"
        return self.map.name(stratum.value)

    def _kinds(self, tile: Window) -> NDArray[np.uint8]:
        wide = tile.grown(self.buffer_px) & self.map.grid.window
        values = self.map.read(wide)
        # Adding 1 turns unobserved into 0 and unchanged into 1.
        changed = values + np.uint8(1) > 1
        if self.buffer_px and changed.any():
            if (values == NEAR).any():
                raise ResultError(
                    f"{self.map.label} has a class {NEAR}, which stands for the buffer here. Renumber it."
                )
            square = np.ones((2 * self.buffer_px + 1,) * 2, np.uint8)
            values[cv2.dilate(changed.view(np.uint8), square).view(bool) & (values == UNCHANGED)] = NEAR
        return values[tile.within(wide)]
