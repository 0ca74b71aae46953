"""From what was counted to the figures and the sentence of a result."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from landshift.analysis.classes import UNCHANGED, UNOBSERVED, ChangeClass
from landshift.analysis.place import describe_place
from landshift.analysis.sentence import Amount, Findings, sentence
from landshift.analysis.tally import CHANGED, OBSERVED, Tally
from landshift.imagery.cover import Cover
from landshift.imagery.grid import Grid
from landshift.imagery.ground import M2_PER_HA, pixel_size_m
from landshift.pipeline.mapping import Mapper
from landshift.pipeline.outputs import WrittenMap
from landshift.results.summary import Baseline, ClassFigures, Figures, RegionRecord
from landshift.results.zones_table import ZoneRow, zone_rows


@dataclass(frozen=True)
class MapFigures:
    mapper: Mapper
    written: WrittenMap

    def summary_fields(self, finds: str, missed: str | None) -> dict[str, Any]:
        counts, classes = self.written.counts, self.mapper.classes
        changed, unchanged, unobserved = (
            self._amount(counts.change, part) for part in (CHANGED, UNCHANGED, UNOBSERVED)
        )
        by_class = [self._amount(counts.change, item.value, item.name) for item in classes]
        reasons = [
            self._amount(counts.reasons, cover, cover.label)
            for cover in reversed(Cover)
            if cover and counts.reasons.px[cover]
        ]
        baseline = self._baseline(counts.baseline, classes) if self.mapper.baseline else None
        findings = Findings(
            finds=finds,
            observed=self._amount(counts.change, OBSERVED),
            changed=changed,
            changed_percent=counts.change.percent(CHANGED, OBSERVED),
            classes=by_class,
            regions=self.written.regions,
            place=describe_place(counts.ninths, self.mapper.grid),
            unobserved=unobserved,
            reasons=reasons,
            baseline_percent=baseline.loss_percent if baseline and baseline.observed_px else None,
            missed=missed,
        )
        return {
            "caption": sentence(findings),
            "changed_px": changed.px,
            "unchanged_px": unchanged.px,
            "unobserved_px": unobserved.px,
            "changed_ha": changed.ha,
            "unchanged_ha": unchanged.ha,
            "unobserved_ha": unobserved.ha,
            "changed_percent": findings.changed_percent,
            "regions": findings.regions,
            "patches": self.written.patches,
            "classes": [
                ClassFigures(value=item.value, colour=item.colour, **vars(amount))
                for item, amount in zip(classes, by_class, strict=True)
            ],
            "unobserved": [Figures(**vars(amount)) for amount in reasons],
            "baseline": baseline,
            "frame": self.mapper.frame,
            "largest_regions": [self._region(number) for number in range(len(self.written.largest))],
        }

    def warnings(self) -> list[str]:
        if self.mapper.baseline is None or self.written.counts.baseline.px.any():
            return []
        return ["The baseline map marks no forest here, so no loss is called forest loss. Check its values."]

    def zone_rows(self) -> list[ZoneRow]:
        zones = self.mapper.zones
        return [] if zones is None else zone_rows(zones, self.written.counts.zones, len(self.mapper.classes))

    def _hectares(self, m2: float) -> float | None:
        return None if pixel_size_m(self.mapper.grid) is None else float(m2) / M2_PER_HA

    def _amount(self, tally: Tally, part: slice | list[int] | int, name: str = "") -> Amount:
        return Amount(name, int(tally.px[part].sum()), self._hectares(tally.m2[part].sum()))

    def _baseline(self, tally: Tally, classes: Sequence[ChangeClass]) -> Baseline:
        losses = [item.value for item in classes if item.removes_plants]
        whole, observed, lost = (
            self._amount(tally, slice(None)),
            self._amount(tally, OBSERVED),
            self._amount(tally, losses),
        )
        return Baseline(
            px=whole.px,
            ha=whole.ha,
            observed_px=observed.px,
            observed_ha=observed.ha,
            loss_px=lost.px,
            loss_ha=lost.ha,
            loss_percent=tally.percent(losses, OBSERVED),
        )

    def _region(self, number: int) -> RegionRecord:
        grid, region = self.mapper.grid, self.written.largest[number]
        point = region.outline.point_on_surface()
        return RegionRecord(
            id=number + 1,
            class_name=region.class_name,
            px=region.px,
            area_ha=self._hectares(region.m2),
            **position(grid, point.x, point.y),
        )


def position(grid: Grid, col: float, row: float) -> dict[str, Any]:
    """A point's x and y, and its lon and lat where the grid has a CRS."""
    x, y = map(float, grid.to_map(col, row))
    lon, lat = map(float, grid.to_lonlat(col, row)) if grid.crs else (None, None)
    return {"x": x, "y": y, "lon": None if lon is None else (lon + 180) % 360 - 180, "lat": lat}
