"""The maps that are scored: what any source of them gives, and those of `detect`."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from landshift.analysis.classes import UNCHANGED, UNOBSERVED
from landshift.datasets.example import Example
from landshift.errors import ImageryError
from landshift.imagery.grid import Window
from landshift.imagery.pair import Pair
from landshift.imagery.sampling import with_sample
from landshift.pipeline.choice import choose
from landshift.pipeline.mapping import is_changed
from landshift.pipeline.reading_order import reading_order
from landshift.pipeline.tiler import score_tile

Planes = tuple[NDArray[np.uint8], NDArray[np.uint8] | None]
"""A tile's classes, as in change.tif, and its stored scores if there are any."""


@dataclass(frozen=True)
class PairMap:
    """A map of one pair, made a tile at a time as it is asked for, from any thread."""

    model: str
    classes: Mapping[int, str]
    """The names of its classes of change, by value."""
    tiles: Iterable[Window]
    read: Callable[[Window], Planes]
    notes: tuple[str, ...] = ()


class MapSource(Protocol):
    @property
    def protocol(self) -> str:
        """How the maps are made, as it reads after "protocol:"."""

    def map(self, example: Example, pair: Pair, workers: int) -> PairMap: ...


@dataclass(frozen=True)
class DetectedMaps:
    """The steps of `detect` up to its map, without the files that it then writes."""

    model: str | Path
    settings: Mapping[str, Any]
    device: str
    threshold: float | None = None
    coregister: bool = True

    @property
    def protocol(self) -> str:
        return "the maps of detect" if self.coregister else "whole images, no co-registration"

    def map(self, example: Example, pair: Pair, workers: int) -> PairMap:
        choice = choose(pair, self.model, self.settings, device=self.device)
        name = choice.detector.info.name
        try:
            prepared, fitted = choice.fit(pair, coregister=self.coregister, workers=workers)
        except ImageryError:
            if with_sample(pair, workers).sample:
                raise
            # Data sets that were cut from a large scene have tiles of nothing but its collar.
            return PairMap(name, {}, pair.grid.window.tiles(1024), _nothing_observed)
        plan = fitted.plan

        def read(tile: Window) -> Planes:
            score, kind = score_tile(prepared, fitted, tile, None)[1]
            hidden = score == UNOBSERVED
            change = kind * is_changed(score, kind, self.threshold or plan.threshold)
            change[hidden] = UNOBSERVED
            return change, score * (~hidden & (kind != UNCHANGED))

        classes = {item.value: item.name for item in plan.classes}
        return PairMap(name, classes, reading_order(prepared, plan.tile_px), read, plan.notes)


def _nothing_observed(tile: Window) -> Planes:
    return np.full(tile.shape, UNOBSERVED, np.uint8), np.zeros(tile.shape, np.uint8)
