"""From scores to a map: the threshold and the minimum area, the same for every detector."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from landshift.analysis.classes import FOREST_LOSS, UNOBSERVED, VEGETATION_LOSS, ChangeClass
from landshift.analysis.outlines import CORNER
from landshift.analysis.place import count_by_ninth
from landshift.analysis.regions import Pieces, Regions, find_pieces, join, label
from landshift.analysis.tally import Tally
from landshift.analysis.zones import Zones
from landshift.imagery.areas import Area
from landshift.imagery.grid import Grid, Window
from landshift.imagery.ground import M2_PER_HA, pixel_areas_m2
from landshift.pipeline.scratch import Scratch
from landshift.pipeline.tiler import OUTSIDE
from landshift.results.rasters import stored_threshold


@dataclass
class Counts:
    """Everything that is summed over the tiles."""

    change: Tally = field(default_factory=Tally)
    reasons: Tally = field(default_factory=Tally)
    """Of what was not observed, by `Cover`."""
    baseline: Tally = field(default_factory=Tally)
    ninths: NDArray[np.int64] = field(default_factory=lambda: np.zeros((3, 3), np.int64))
    zones: dict[int, NDArray[np.float64]] = field(default_factory=dict)
    """As `Zones.count` gives them."""

    def add(self, other: "Counts") -> None:
        self.change += other.change
        self.reasons += other.reasons
        self.baseline += other.baseline
        self.ninths += other.ninths
        for zone, counts in other.zones.items():
            self.zones[zone] = self.zones.get(zone, 0) + counts


@dataclass(frozen=True)
class MappedTile:
    change: NDArray[np.uint8]
    score: NDArray[np.uint8]
    counts: Counts


@dataclass(frozen=True, kw_only=True)
class Mapper:
    """Goes over the scored tiles twice: to find the regions, then to draw and count those that stay."""

    grid: Grid
    frame: Window
    """What "the north" and "the centre" are of."""
    scratch: Scratch
    tile_px: int
    classes: tuple[ChangeClass, ...]
    threshold: float
    min_area_ha: float
    baseline: Area | None
    zones: Zones | None

    def pieces(self, tile: Window) -> Pieces | None:
        score, kind = self.scratch.scores(tile)
        changed = self._changed(score)
        if not changed.any():
            return None
        if self.baseline is not None:
            kind = self._with_forest_loss(kind, changed & self.baseline.read(tile))
        pieces, corners = find_pieces(tile, changed, score, kind, self._values, pixel_areas_m2(self.grid, tile))
        self.scratch.save("corners", tile, corners)
        return pieces

    def regions(self, pieces: list[Pieces | None]) -> Regions:
        return join(
            filter(None, pieces),
            self.grid.window,
            self.tile_px,
            len(self.classes),
            self.min_area_ha * M2_PER_HA,
        )

    def corners(self, tile: Window, regions: Regions) -> NDArray[np.void]:
        return regions.in_parts(self.scratch.load("corners", tile, CORNER), regions.offsets[tile])

    def draw(
        self,
        tile: Window,
        regions: Regions,
        look: Callable[[Window, NDArray[np.uint8], NDArray[np.bool_] | None], None],
    ) -> MappedTile:
        score, kind = self.scratch.scores(tile)
        changed = self._changed(score)
        if self.min_area_ha and tile in regions.offsets:
            count, labels = label(changed)
            changed = regions.kept(tile, count).take(labels)
        forest = None if self.baseline is None else self.baseline.read(tile)
        change = (kind if forest is None else self._with_forest_loss(kind, changed & forest)) * changed
        areas = pixel_areas_m2(self.grid, tile)
        counts = Counts(ninths=count_by_ninth(changed, tile, self.frame))
        inside = None
        if (hidden := score == UNOBSERVED).any():
            change[hidden] = UNOBSERVED
            if (outside := hidden & (kind == OUTSIDE)).any():
                inside = ~outside
            counts.reasons = Tally.of(kind * hidden, areas, inside)
        counts.change = Tally.of(change, areas, inside)
        if forest is not None:
            counts.baseline = Tally.of(change, areas, forest if inside is None else forest & inside)
        if self.zones is not None:
            counts.zones = dict(self.zones.count(tile, change, areas, inside, self._values))
        look(tile, change, inside)
        return MappedTile(change, score, counts)

    @cached_property
    def _values(self) -> list[int]:
        return [item.value for item in self.classes]

    def _changed(self, score: NDArray[np.uint8]) -> NDArray[np.bool_]:
        return (score >= stored_threshold(self.threshold)) & (score != UNOBSERVED)

    def _with_forest_loss(self, kind: NDArray[np.uint8], in_forest: NDArray[np.bool_]) -> NDArray[np.uint8]:
        if FOREST_LOSS not in self.classes:
            return kind
        return np.where(in_forest & (kind == VEGETATION_LOSS.value), np.uint8(FOREST_LOSS.value), kind)
