"""The size of every stratum, and what lies at some pixels, from one pass over the map."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from landshift.analysis.classes import UNCHANGED, UNOBSERVED
from landshift.analysis.tally import Tally
from landshift.assessment.strata import NO_ZONE, Stratifier, Stratum
from landshift.errors import ResultError, SettingError
from landshift.imagery.grid import Window
from landshift.imagery.ground import M2_PER_HA, pixel_areas_m2, pixel_size_m
from landshift.progress import Progress
from landshift.results.estimate import StratumRecord

CODE = re.compile(r"([sz])(\d{1,3})-[0-9a-f]{8}")


@dataclass(frozen=True)
class Design:
    """How the ground is cut into strata, beyond the map's classes."""

    buffer_px: int
    per_zone: bool

    def stratum(self, cell: Stratum) -> Stratum:
        """The one that holds a cell of the census, which may be finer."""
        return Stratum(cell.zone if self.per_zone else NO_ZONE, cell.kind if self.buffer_px else cell.value)


@dataclass(frozen=True)
class Sizes:
    in_m2: bool
    px: Counter[Stratum] = field(default_factory=Counter)
    area: dict[Stratum, float] = field(default_factory=lambda: defaultdict(float))
    """In square metres, or in pixels where the ground size is unknown."""

    def add(self, stratum: Stratum, px: int, area: float) -> None:
        self.px[stratum] += px
        self.area[stratum] += area

    @property
    def observed(self) -> list[Stratum]:
        """Zone by zone: the classes of change, the buffer, and the rest."""
        found = (stratum for stratum in self.px if stratum.kind != UNOBSERVED and self.area[stratum])
        return sorted(found, key=lambda stratum: (stratum.zone, stratum.kind == UNCHANGED, stratum.kind))

    def merged(self, into: Callable[[Stratum], Stratum]) -> "Sizes":
        sizes = Sizes(self.in_m2)
        for stratum, px in self.px.items():
            sizes.add(into(stratum), px, self.area[stratum])
        return sizes

    def hectares(self, area: float) -> float | None:
        return area / M2_PER_HA if self.in_m2 else None

    def codes(self, design: Design) -> dict[Stratum, str]:
        """For each stratum a name that tells the labeller nothing, and tells `estimate` the design and the map."""
        of_map = hashlib.sha256(repr([(*one, self.px[one]) for one in self.observed]).encode()).hexdigest()
        digests = {one: hashlib.sha256(repr((of_map, *one)).encode()).hexdigest() for one in self.observed}
        return {one: f"{'sz'[design.per_zone]}{design.buffer_px}-{digest[:8]}" for one, digest in digests.items()}


class Census:
    def __init__(self, strata: Stratifier, progress: Progress, places: NDArray[np.intp] | None = None) -> None:
        """`places` are (row, col) on the grid."""
        self.strata, self.sizes = strata, Sizes(pixel_size_m(strata.map.grid) is not None)
        self._places = np.zeros((0, 2), np.intp) if places is None else places
        self._found = np.tile([NO_ZONE, UNOBSERVED], (len(self._places), 1))
        self.pixel_area = np.ones(len(self._places))
        self.px_by_tile: dict[Stratum, Counter[int]] = defaultdict(Counter)
        self._shared_px = 0
        tiles = range(len(strata.tiles))
        for tile, (sizes, shared_px) in enumerate(strata.visit(self._count, tiles, "Measuring the strata", progress)):
            self._shared_px += shared_px
            for stratum, px, area in sizes:
                self.px_by_tile[stratum][tile] += px
                self.sizes.add(stratum, px, area)
        if not self.sizes.observed:
            raise ResultError(f"No pixel of {strata.map.label} was observed, so there is nothing to check.")
        self.cells = [Stratum(*pair) for pair in self._found.tolist()]
        """What lies at each place."""

    def record(self, stratum: Stratum, design: Design, sizes: Sizes, code: str | None, points: int) -> StratumRecord:
        return StratumRecord(
            name=self.strata.name(stratum) if design.buffer_px else self.strata.map.name(stratum.value),
            zone=self.strata.zone_name(stratum.zone) if design.per_zone else None,
            code=code,
            px=sizes.px[stratum],
            ha=sizes.hectares(sizes.area[stratum]),
            points=points,
        )

    def zone_cautions(self) -> list[str]:
        if (zones := self.strata.zones) is None:
            return []
        seen = {stratum.zone for stratum in self.sizes.observed} - {NO_ZONE}
        if not seen:
            raise SettingError(f"No zone in {zones.source.file} has observed ground. Check that it is of this place.")
        unseen = f"No ground was observed in {len(zones.names) - len(seen):,} of the zones, which get no figures."
        shared = f"The zones overlap by {self._shared_px:,} px. Shared ground counts only in the file's first zone."
        return [unseen] * (len(seen) < len(zones.names)) + [shared] * bool(self._shared_px)

    def _count(self, position: int) -> tuple[list[tuple[Stratum, int, float]], int]:
        tile, sizes, shared_px = self.strata.tiles[position], [], 0
        areas_m2, here = pixel_areas_m2(self.strata.map.grid, tile), _within(self._places, tile)
        for zone, window, kinds, where, shared in self.strata.pieces(tile):
            areas = None if areas_m2 is None else areas_m2[window.within(tile)]
            tally, shared_px = Tally.of(kinds, areas, where), shared_px + shared
            amounts = tally.px if areas is None else tally.m2
            for kind in np.flatnonzero(tally.px).tolist():
                sizes.append((Stratum(zone, kind), int(tally.px[kind]), float(amounts[kind])))
            points = here[_within(self._places[here], window)]
            if where is not None:
                points = points[where[tuple((self._places[points] - [window.row, window.col]).T)]]
            at = tuple((self._places[points] - [window.row, window.col]).T)
            self._found[points, 0], self._found[points, 1] = zone, kinds[at]
            self.pixel_area[points] = 1 if areas is None else areas[at]
        return sizes, shared_px


def _within(places: NDArray[np.intp], window: Window) -> NDArray[np.intp]:
    offsets = places - [window.row, window.col]
    return np.flatnonzero(((offsets >= 0) & (offsets < window.shape)).all(axis=1))
