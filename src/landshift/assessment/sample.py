"""Draw the points at which a map is to be checked."""

import math
import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from landshift.analysis.classes import UNCHANGED
from landshift.analysis.sample_size import FEWEST_POINTS, Sizing
from landshift.analysis.sentence import Amount, counted
from landshift.assessment.census import Census, Design
from landshift.assessment.class_map import ClassMap, NamedZones, ZoneSource
from landshift.assessment.drawing import Point, draw_points
from landshift.assessment.reference import MOST_POINTS, refuse_to_lose_labels
from landshift.assessment.strata import BUFFER_PX, NEAR, NO_ZONE, Stratifier, Stratum
from landshift.errors import SettingError
from landshift.imagery.pairing import Source
from landshift.progress import Progress, silent
from landshift.results.estimate import StratumRecord
from landshift.results.result import Result
from landshift.results.staging import refuse_to_replace_file, write_whole
from landshift.tables import table_text

ERROR_PERCENT = 10.0
# Unless more is asked for, a proposal stays within about three hours of labelling.
USUAL_MOST_POINTS = 2000
USUAL_MOST_POINTS_PER_ZONE = 200
SECONDS_PER_POINT = 5


class Expectation(BaseModel):
    """What the interval of all change should come to, for a map of the accuracy that the plan assumes."""

    zone: str | None
    points: int
    ci95_ha: float | None
    ci95_px: float
    error_percent: float | None
    """Of the changed area; null where none is mapped."""
    points_for_target: int | None
    """Null if over the limit."""

    @property
    def margin(self) -> str:
        share = "" if self.error_percent is None else f" ({self.error_percent:.0f}%)"
        return f"± {Amount('', round(self.ci95_px), self.ci95_ha)}{share}"


class Sample(BaseModel):
    file: str
    points: int
    minutes: float
    """To label them."""
    seed: int
    buffer_px: int
    target_error_percent: float
    strata: list[StratumRecord]
    expected: list[Expectation]
    """For the whole map, or for each zone."""
    warnings: list[str]

    @property
    def time(self) -> str:
        return counted(math.ceil(self.minutes), "minute") if self.minutes < 90 else f"{self.minutes / 60:,.1f} hours"


def sample(
    result: Result | Source,
    out: Source,
    *,
    error: float | None = None,
    points: int | None = None,
    seed: int = 0,
    buffer: int = BUFFER_PX,
    per_zone: bool = False,
    zones: Source | None = None,
    zone_field: str | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Sample:
    """Write at `out` a CSV of random points, whose `reference` column is then to be filled in for `estimate`.

    The keywords are the flags of `landshift sample`.

    Raises:
        LandshiftError: for bad input, with the cause and the way out. Nothing is then written.
    """
    _check(error, points, seed)
    out, class_map = Path(out).expanduser(), ClassMap.open(result)
    refuse_to_replace_file(out, overwrite=overwrite)
    refuse_to_lose_labels(out)
    source = ZoneSource(os.fspath(zones), zone_field) if zones else class_map.own_zones() if per_zone else None
    if source is None and (per_zone or zone_field):
        raise SettingError(f"No zones are given for {class_map.label}. Name a file of polygons with --zones.")
    named = NamedZones.read(ZoneSource(source.file, zone_field or source.field), class_map.grid) if source else None
    strata = Stratifier(class_map, buffer, named)
    census = Census(strata, progress)
    warnings = census.zone_cautions()

    counts, expected = _Plan(census, error, points).make()
    if (total := sum(counts.values())) > MOST_POINTS:
        raise SettingError(
            f"That takes more than {MOST_POINTS:,} points, which is the limit. "
            f"Allow a larger --error, or give fewer --points{' or zones' if named else ''}."
        )
    design = Design(buffer, per_zone=named is not None)
    drawn, codes = draw_points(census, counts, seed, progress), census.sizes.codes(design)
    write_whole(out, table_text(_rows(strata, drawn, codes, out)))
    return Sample(
        file=str(out),
        points=total,
        minutes=total * SECONDS_PER_POINT / 60,
        seed=seed,
        buffer_px=buffer,
        target_error_percent=error or ERROR_PERCENT,
        strata=[census.record(one, design, census.sizes, codes[one], count) for one, count in counts.items()],
        expected=expected,
        warnings=warnings,
    )


def _check(error: float | None, points: int | None, seed: int) -> None:
    if error is not None and points is not None:
        raise SettingError("--error and --points both set the size of the sample. Give one of them.")
    if error is not None and not 1 <= error <= 100:
        raise SettingError(f"--error is {error:g}. Give a percentage of the changed area from 1 to 100, such as 10.")
    if points is not None and not 1 <= points <= MOST_POINTS:
        raise SettingError(f"--points is {points}. Give a number from 1 to {MOST_POINTS:,}.")
    if seed < 0:
        raise SettingError(f"--seed is {seed}. Give a whole number, 0 or more.")


@dataclass(frozen=True)
class _Plan:
    census: Census
    error: float | None
    points: int | None

    def make(self) -> tuple[dict[Stratum, int], list[Expectation]]:
        zonal, expected = self.census.strata.zones is not None, []
        counts: dict[Stratum, int] = {}
        groups = {
            zone: list(group) for zone, group in groupby(self.census.sizes.observed, lambda stratum: stratum.zone)
        }
        usual = max(USUAL_MOST_POINTS // max(len(groups) - (NO_ZONE in groups), 1), USUAL_MOST_POINTS_PER_ZONE)
        for zone, group in groups.items():
            sizing = self._sizing(group)
            if self.points and self.points < (fewest := np.minimum(sizing.px, FEWEST_POINTS).sum()):
                raise SettingError(f"--points is {self.points}. These strata need at least {fewest}.")
            needed = sizing.needed((self.error or ERROR_PERCENT) / 100, MOST_POINTS)
            # Where no change is mapped, an error in proportion to it means nothing.
            total = self.points or (needed if self.error and sizing.changed.any() else min(needed, usual))
            if zonal and zone == NO_ZONE:  # it is sampled only so that the whole has an estimate
                share = sizing.area.sum() / sum(map(self.census.sizes.area.__getitem__, self.census.sizes.observed))
                total = round(share * min(total, usual))
            allocated = sizing.allocate(total)
            counts |= dict(zip(group, allocated.tolist(), strict=True))
            ci95, mapped = sizing.expected_ci95(allocated), sizing.changed.any()
            expectation = Expectation(
                zone=self.census.strata.zone_name(zone) if zonal else None,
                points=allocated.sum(),
                ci95_ha=self.census.sizes.hectares(ci95),
                ci95_px=ci95 / sizing.area.sum() * sizing.px.sum(),
                error_percent=100 * ci95 / sizing.expected_area if mapped else None,
                points_for_target=needed if mapped and needed <= MOST_POINTS else None,
            )
            expected += [] if zonal and zone == NO_ZONE else [expectation]
        return counts, expected

    def _sizing(self, group: list[Stratum]) -> Sizing:
        return Sizing(
            area=np.array([self.census.sizes.area[stratum] for stratum in group]),
            px=np.array([self.census.sizes.px[stratum] for stratum in group]),
            changed=np.array([stratum.value != UNCHANGED for stratum in group]),
            near=np.array([stratum.kind == NEAR for stratum in group]),
        )


def _rows(strata: Stratifier, points: list[Point], codes: dict[Stratum, str], out: Path) -> Iterator[list[object]]:
    grid, zones = strata.map.grid, strata.zones
    rows, cols = np.array([place for _, *place in points]).T + 0.5
    # To a hundredth of a pixel: a spreadsheet saves only the ten or so digits that it shows.
    decimals = max(math.ceil(-math.log10(math.sqrt(abs(grid.transform.determinant)) / 100)), 1)
    x, y = ([f"{value:.{decimals}f}" for value in axis] for axis in grid.to_map(cols, rows))
    columns: dict[str, list] = {"point": list(range(1, len(points) + 1)), "x": x, "y": y}
    if grid.crs:
        lon, lat = grid.to_lonlat(cols, rows)
        columns |= {"lat": [f"{one:.7f}" for one in lat], "lon": [f"{one:.7f}" for one in (lon + 180) % 360 - 180]}
    columns |= {"reference": [""] * len(points), "stratum": [codes[stratum] for stratum, _, _ in points]}
    if zones is not None:
        columns["zone"] = [strata.zone_name(stratum.zone) for stratum, _, _ in points]
        columns["zones_file"] = [os.path.relpath(Path(zones.source.file).expanduser(), out.parent)] * len(points)
        columns["zone_field"] = [zones.source.field] * len(points)
    yield list(columns)
    yield from map(list, zip(*columns.values(), strict=True))
