"""The areas and accuracies that the evidence gives, for the whole map and for each zone."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from landshift.analysis.classes import UNCHANGED, UNOBSERVED
from landshift.analysis.estimator import Figure, Flags, StratifiedSample
from landshift.analysis.sample_size import FEWEST_POINTS
from landshift.assessment.census import Census
from landshift.assessment.evidence import BY_CLASS, Evidence
from landshift.assessment.labels import NAMES, SOME_CHANGE
from landshift.assessment.strata import Stratum
from landshift.results.estimate import ClassEstimate

ANY_CHANGE = 1
"""The value of all change together, where the labels do not tell its classes apart."""


class Figures:
    """Arrays are over the points or over the strata. A stratum with no point gets one that agrees with the map."""

    def __init__(self, census: Census, evidence: Evidence) -> None:
        self.census, self.design = census, evidence.design
        self.sizes = census.sizes.merged(self.design.stratum)
        self.strata = self.sizes.observed
        numbers = {stratum: number for number, stratum in enumerate(self.strata)}
        counts = Counter(map(self.design.stratum, evidence.cells))
        self.points = np.array([counts[stratum] for stratum in self.strata])
        self.area = np.array([self.sizes.area[stratum] for stratum in self.strata])
        # Points drawn elsewhere may repeat a pixel.
        px = np.array([self.sizes.px[stratum] for stratum in self.strata])
        complete = (self.points >= px) & ((px == 1) | evidence.is_ours)
        self.thin = (self.points < FEWEST_POINTS) & ~complete
        self.sampled = ~self.thin & ~complete
        """The strata whose variance is estimated."""

        cells = evidence.cells + (empty := [stratum for stratum in self.strata if not counts[stratum]])
        stratum = np.array([numbers[self.design.stratum(cell)] for cell in cells])
        pixel_area = np.append(evidence.pixel_area, np.ones(len(empty)))
        self.sample = StratifiedSample(self.area, stratum, pixel_area, self.sampled)
        self.zone = np.array([cell.zone for cell in cells])
        labels = np.append(evidence.labels, [cell.value for cell in empty]).astype(np.intp)
        self.is_binary = bool((labels == SOME_CHANGE).any())
        self.mapped, self.labels = self._classed(np.array([cell.value for cell in cells])), self._classed(labels)
        self.stratum_class = self._classed(np.array([stratum.value for stratum in self.strata]))
        self.errors = np.bincount(stratum[self.mapped != self.labels], minlength=len(self.strata))
        # Points drawn elsewhere get the paper's own interval, unless a stratum would then have no variance at all.
        self.doubted = self.sampled & ((self.errors == 0) | (self.design != BY_CLASS or evidence.is_ours))

        values = {*self.mapped.tolist(), *self.labels.tolist()}
        if values == {UNCHANGED}:
            values |= set(sorted(census.strata.map.names)[1:2])
        self.values: list[int] = sorted(values)
        self._cells: dict[int | None, list[Stratum]] = {None: census.sizes.observed}
        for cell in census.sizes.observed:
            self._cells.setdefault(cell.zone, []).append(cell)
        self._numbers = numbers

    @property
    def zones(self) -> list[int]:
        return [zone for zone in self._cells if zone is not None and zone >= 0]

    def name(self, value: int) -> str:
        return NAMES[SOME_CHANGE] if self.is_binary and value != UNCHANGED else self.census.strata.map.name(value)

    def overall_accuracy(self) -> Figure:
        everything = np.ones(len(self.labels), bool)
        found = self.sample.ratio(self.mapped == self.labels, everything, **self._doubts(np.ones_like(self.thin)))
        assert found is not None
        return found

    def error_matrix(self) -> list[list[float]]:
        matrix = np.zeros((len(self.values),) * 2)
        at = np.searchsorted(self.values, self.mapped), np.searchsorted(self.values, self.labels)
        np.add.at(matrix, at, self.sample.weights / self.area.sum())
        return matrix.tolist()

    def of_class(self, value: int | None, zone: int | None = None) -> ClassEstimate:
        """A `value` of None is all change; a `zone` of None is the whole map."""

        def is_it(values: NDArray[np.intp]) -> Flags:
            return values != UNCHANGED if value is None else values == value

        sizes, cells = self.census.sizes, self._cells[zone]
        px, area = np.array([sizes.px[cell] for cell in cells]), np.array([sizes.area[cell] for cell in cells])
        numbers = [self._numbers[self.design.stratum(cell)] for cell in cells]
        strata, as_mapped = np.isin(np.arange(len(self.strata)), numbers), is_it(self.stratum_class[numbers])
        inside = np.full(len(self.zone), True) if zone is None else self.zone == zone
        mapped, true = is_it(self.mapped) & inside, is_it(self.labels) & inside

        found = self.sample.total(true, **self._doubts(strata))
        users = self.sample.ratio(mapped & true, mapped, **self._doubts(strata & is_it(self.stratum_class)))
        producers = self.sample.ratio(mapped & true, true, **self._doubts(strata))
        whole = float(area.sum())
        # A small zone's share of a sample of the whole can stand for more ground than the zone has.
        estimated = min(found.value, whole)
        ci95 = min(found.ci95, max(estimated, whole - estimated))
        return ClassEstimate(
            value=value,
            name="all change" if value is None else self.name(value),
            mapped_ha=sizes.hectares(area[as_mapped].sum()),
            estimated_ha=sizes.hectares(estimated),
            ci95_ha=sizes.hectares(ci95),
            standard_error_ha=sizes.hectares(found.standard_error),
            mapped_px=px[as_mapped].sum(),
            estimated_px=estimated / whole * px.sum(),
            ci95_px=ci95 / whole * px.sum(),
            standard_error_px=found.standard_error / whole * px.sum(),
            estimated_percent=100 * estimated / whole,
            ci95_percent=100 * ci95 / whole,
            users_accuracy=users.value if users else None,
            users_accuracy_ci95=users.ci95 if users else None,
            producers_accuracy=producers.value if producers else None,
            producers_accuracy_ci95=producers.ci95 if producers else None,
        )

    def unobserved(self, zone: int | None = None) -> dict[str, Any]:
        sizes = self.census.sizes
        cells = [cell for cell in sizes.px if cell.kind == UNOBSERVED] if zone is None else [Stratum(zone, UNOBSERVED)]
        area = sum(sizes.area.get(cell, 0) for cell in cells)
        return {"unobserved_px": sum(sizes.px[cell] for cell in cells), "unobserved_ha": sizes.hectares(area)}

    def _doubts(self, strata: Flags) -> dict[str, Any]:
        return {"doubted": self.doubted & strata, "unknown_area": float(self.area[self.thin & strata].sum())}

    def _classed(self, values: NDArray[np.intp]) -> NDArray[np.intp]:
        return np.where(values == UNCHANGED, UNCHANGED, ANY_CHANGE) if self.is_binary else values
