"""A map's true areas and its accuracy, from a sample of labelled points."""

import os
from collections import Counter
from pathlib import Path

from landshift.analysis.classes import UNCHANGED
from landshift.analysis.sample_size import FEWEST_POINTS
from landshift.assessment import wording
from landshift.assessment.census import Census
from landshift.assessment.class_map import ClassMap, NamedZones, ZoneSource
from landshift.assessment.evidence import Evidence
from landshift.assessment.figures import Figures
from landshift.assessment.reference import Reference
from landshift.assessment.strata import BUFFER_PX, Stratifier
from landshift.errors import ResultError, SettingError, TableError
from landshift.imagery.pairing import Source
from landshift.progress import Progress, silent
from landshift.results.estimate import CheckedStratum, Estimate, ZoneEstimate, store_estimate
from landshift.results.result import Result

# Strata with too few points are tolerated up to this share of the mapped change, or of the ground.
_MOST_THIN_SHARE = 0.05


def estimate(
    result: Result | Source,
    reference: Source,
    *,
    zones: Source | None = None,
    zone_field: str | None = None,
    report: bool = True,
    progress: Progress = silent,
) -> Estimate:
    """Each class's area with a 95% interval, and the accuracies. With `report`, they are added to the result.

    `reference` is a CSV with `x`, `y` and `reference`. Without a `stratum` column, the strata are the map's classes.

    Raises:
        LandshiftError: for bad input, with the cause and the way out. Nothing is then written.
    """
    class_map = ClassMap.open(result)
    points = Reference.read(Path(reference).expanduser(), class_map)
    census = census_at(points, class_map, zones, zone_field, progress)
    about_zones, evidence = census.zone_cautions(), Evidence.of(points, census)
    figures = Figures(census, evidence)
    _refuse_too_few(figures, points.table.path)

    change, classes = figures.of_class(None), [figures.of_class(value) for value in figures.values]
    overall, in_zone = figures.overall_accuracy(), Counter(cell.zone for cell in evidence.cells)
    found = Estimate(
        caption=wording.caption(figures, change, classes, len(evidence.cells)),
        change=change,
        classes=classes,
        overall_accuracy=overall.value,
        overall_accuracy_ci95=overall.ci95,
        error_matrix=figures.error_matrix(),
        **figures.unobserved(),
        zones=[
            ZoneEstimate(
                name=census.strata.zone_name(zone),
                points=in_zone[zone],
                **figures.unobserved(zone),
                change=figures.of_class(None, zone),
                classes=[figures.of_class(value, zone) for value in figures.values],
            )
            for zone in figures.zones
        ],
        points=len(evidence.cells),
        left_out=evidence.left_out,
        strata=_checked_strata(figures, evidence),
        method=wording.method(figures),
        warnings=evidence.cautions + wording.cautions(figures, evidence) + about_zones,
        reference=os.fspath(reference),
        map_created=class_map.result.summary.created if class_map.result else None,
    )
    if report and class_map.result:
        try:
            store_estimate(class_map.result, found)
        except ResultError as error:  # the figures stand, though the folder is read-only
            found.warnings.append(f"The estimate is not in the report. {error}")
    return found


def census_at(
    points: Reference, class_map: ClassMap, zones: Source | None, zone_field: str | None, progress: Progress
) -> Census:
    """Points from elsewhere get the usual buffer too, by which it shows whether they crowd around change."""
    source = ZoneSource(os.fspath(zones), zone_field) if zones else _zones_drawn_by(points, class_map, zone_field)
    named = NamedZones.read(source, class_map.grid) if source else None
    strata = Stratifier(class_map, points.design.buffer_px if points.design else BUFFER_PX, named)
    return Census(strata, progress, points.places)


def _zones_drawn_by(points: Reference, class_map: ClassMap, field: str | None) -> ZoneSource | None:
    if not (points.design and points.design.per_zone):
        if field:
            raise SettingError("--zone-field names a field of the zones. Give their file with --zones.")
        return None
    if source := points.zone_source() or class_map.own_zones():
        return ZoneSource(source.file, field or source.field)
    raise SettingError(f"{points.table.path} was drawn by zones, whose file has moved. Name it with --zones.")


def _refuse_too_few(figures: Figures, path: Path) -> None:
    for among in (figures.area > 0, figures.stratum_class != UNCHANGED):
        if figures.area[among & figures.thin].sum() > _MOST_THIN_SHARE * figures.area[among].sum():
            raise TableError(
                f"{path} has too few labelled points in {wording.named_strata(figures, figures.thin)}. "
                f"Each stratum needs at least {FEWEST_POINTS}. Label more, or draw them with `landshift sample`."
            )


def _checked_strata(figures: Figures, evidence: Evidence) -> list[CheckedStratum]:
    codes = figures.sizes.codes(figures.design) if evidence.is_ours else {}
    return [
        CheckedStratum(
            **dict(figures.census.record(stratum, figures.design, figures.sizes, codes.get(stratum), points)),
            errors=errors,
        )
        for stratum, points, errors in zip(
            figures.strata, figures.points.tolist(), figures.errors.tolist(), strict=True
        )
    ]
