"""From scores to a map: the threshold and the minimum area, the same for every detector."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from landshift.analysis.classes import FOREST_LOSS, UNCHANGED, UNOBSERVED, VEGETATION_LOSS, ChangeClass
from landshift.analysis.pieces import TileRegions, find_regions, label
from landshift.analysis.place import count_by_ninth
from landshift.analysis.regions import Joined, Pieces, join
from landshift.analysis.tally import Tally
from landshift.analysis.zones import Zones
from landshift.errors import SettingError
from landshift.imagery.areas import Area
from landshift.imagery.grid import Grid, Window
from landshift.imagery.ground import M2_PER_HA, pixel_areas_m2
from landshift.pipeline.scratch import Scratch
from landshift.pipeline.tiler import OUTSIDE
from landshift.pipeline.workers import Workers
from landshift.progress import Progress
from landshift.results.rasters import stored_threshold
from landshift.results.thumbnails import Lens


def check_threshold(threshold: float) -> None:
    if not 0 < threshold <= 1:
        raise SettingError(f"--threshold is {threshold:g}. Give a score above 0 and at most 1.")


def is_changed(score: NDArray[np.uint8], kind: NDArray[np.uint8], threshold: float) -> NDArray[np.bool_]:
    """From a tile's stored scores and classes."""
    return (score >= stored_threshold(threshold)) & (score != UNOBSERVED) & (kind != UNCHANGED)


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


@dataclass(frozen=True, kw_only=True)
class Mapper:
    """Goes over the scored tiles to drop small regions, to find the rest, and to draw and count them."""

    grid: Grid
    frame: Window
    """What "the north" and "the centre" are of."""
    scored: Scratch
    """It is only read, so that a run that is killed can start from it again."""
    scratch: Scratch
    tile_px: int
    classes: tuple[ChangeClass, ...]
    threshold: float
    baseline: Area | None
    zones: Zones | None

    def regions_in(self, tile: Window) -> TileRegions | None:
        score, kind = self.scored.scores(tile)
        changed = self._changed(score, kind)
        if not changed.any():
            return None
        if self.baseline is not None:
            kind = self._with_forest_loss(kind, changed & self.baseline.read(tile))
        areas = pixel_areas_m2(self.grid, tile)
        return find_regions(tile, changed, score, kind, self._values, areas, only_tile=tile == self.grid.window)

    def joined(self, pieces: Iterable[Pieces]) -> Joined:
        return join(pieces, self.grid.window, self.tile_px, len(self.classes))

    def drop_small(
        self, tiles: list[Window], least_ha: float, aoi: Area | None, workers: Workers, progress: Progress
    ) -> "Mapper":
        """Over tiles whose small regions have lost their class, and which only then are cut to the area of interest."""
        light, pieces = replace(self, zones=None), []
        for done, found in enumerate(workers.map(light._save_areas, tiles), 1):
            pieces.append(found)
            progress("Joining regions", done, len(tiles))
        joined = self.joined(filter(None, pieces))
        with_areas = [(tile, joined.m2_of_pieces(tile) if tile in joined.parts else None) for tile in tiles]
        # A region of exactly the least area stays, however its sum was rounded.
        for _ in workers.map(partial(light._sieve, least_ha * M2_PER_HA * (1 - 1e-9), aoi), with_areas):
            pass
        return replace(self, scored=self.scratch)

    def draw(self, tile: Window) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
        """A tile of the map, and of the scores."""
        score, kind = self.scored.scores(tile)
        return self._drawn(score, kind, self._forest(tile))[0], score

    def count(self, tile: Window, lens: Lens) -> tuple[Counts, tuple[Window, NDArray[np.uint8]]]:
        """Also gives the map's thumbnail."""
        (score, kind), forest = self.scored.scores(tile), self._forest(tile)
        change, changed = self._drawn(score, kind, forest)
        areas = pixel_areas_m2(self.grid, tile)
        counts = Counts(ninths=count_by_ninth(changed, tile, self.frame))
        inside = None
        if (hidden := score == UNOBSERVED).any():
            if (outside := hidden & (kind == OUTSIDE)).any():
                inside = ~outside
            counts.reasons = Tally.of(kind * hidden, areas, inside)
        counts.change = Tally.of(change, areas, inside)
        if forest is not None:
            counts.baseline = Tally.of(change, areas, forest if inside is None else forest & inside)
        if self.zones is not None:
            counts.zones = dict(self.zones.count(tile, change, areas, inside, self._values))
        return counts, lens.map_thumbnail(tile, change, inside)

    def _forest(self, tile: Window) -> NDArray[np.bool_] | None:
        return None if self.baseline is None else self.baseline.read(tile)

    def _drawn(
        self, score: NDArray[np.uint8], kind: NDArray[np.uint8], forest: NDArray[np.bool_] | None
    ) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
        changed = self._changed(score, kind)
        change = (kind if forest is None else self._with_forest_loss(kind, changed & forest)) * changed
        if (hidden := score == UNOBSERVED).any():
            change[hidden] = UNOBSERVED
        return change, changed

    def _save_areas(self, tile: Window) -> Pieces | None:
        """By label, the area of the piece's region: NaN where that is not yet known."""
        if (found := self.regions_in(tile)) is None:
            return None
        m2 = found.regions.m2[found.regions.region_of_part]
        self.scratch.save("areas", tile, np.where(found.at_border, np.nan, m2))
        return found.border

    def _sieve(self, least_m2: float, aoi: Area | None, item: tuple[Window, NDArray[np.float64] | None]) -> None:
        tile, m2_at_border = item
        score, kind = planes = self.scored.scores(tile)
        if m2_at_border is not None:
            m2, changed = self.scratch.load("areas", tile, np.float64), self._changed(score, kind)
            m2[np.isnan(m2)] = m2_at_border
            kind[changed & (m2 < least_m2).take(label(changed)[1])] = UNCHANGED
        if aoi is not None:
            outside = ~aoi.read(tile)
            score[outside], kind[outside] = UNOBSERVED, OUTSIDE
        self.scratch.save("scores", tile, planes)

    @cached_property
    def _values(self) -> list[int]:
        return [item.value for item in self.classes]

    def _changed(self, score: NDArray[np.uint8], kind: NDArray[np.uint8]) -> NDArray[np.bool_]:
        return is_changed(score, kind, self.threshold)

    def _with_forest_loss(self, kind: NDArray[np.uint8], in_forest: NDArray[np.bool_]) -> NDArray[np.uint8]:
        if FOREST_LOSS not in self.classes:
            return kind
        return np.where(in_forest & (kind == VEGETATION_LOSS.value), np.uint8(FOREST_LOSS.value), kind)
