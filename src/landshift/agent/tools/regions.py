"""Counting and listing patches, and what lies at one spot."""

from typing import Annotated, Any

import numpy as np
import shapely
from pydantic import Field

from landshift.agent.kinds import class_label
from landshift.agent.session import Session
from landshift.agent.survey import Survey
from landshift.agent.tools.selection import Chosen, OfPatches
from landshift.agent.tools.tool import Outcome, Tool, sentences
from landshift.agent.units import AreaUnit, Units, length, number, percent, share
from landshift.analysis.classes import UNCHANGED, UNOBSERVED
from landshift.analysis.sentence import capitalised, coordinates, counted, listed
from landshift.analysis.tally import CHANGED, OBSERVED
from landshift.errors import SettingError
from landshift.imagery.grid import LONLAT, Window
from landshift.imagery.raster import open_raster
from landshift.pipeline.figures import position
from landshift.results.rasters import SCORE_STEPS

MOST_LISTED = 50


class Regions(OfPatches):
    """Count, sum, list and filter the patches of change. For the largest, give first=1."""

    name = "regions"
    show: Annotated[int, Field(ge=0, le=MOST_LISTED)] = 0
    """How many to list. Those that `first` picks are listed anyway."""
    with_zone: bool = False
    """Name the zones in which each lies."""

    def run(self, session: Session) -> Outcome:
        survey = session.survey
        chosen = self.chosen(survey)
        units, count, size = chosen.ground.units, len(chosen.positions), chosen.sizes.sum()
        shown = chosen.positions[: min(MOST_LISTED, self.show or self.first or bool(self.region))]
        rows = [_record(chosen, *listing) for listing in enumerate(survey.outlines(shown))] if len(shown) else []
        figures = {"count": count, "area": units.value(size), "unit": units.area, "regions": rows}
        lines = [self._stated(row, chosen, index) for index, row in enumerate(rows)]
        everywhere, total = chosen.ground.whole.sizes, len(survey.patches)
        shares = f"{percent(share(size, everywhere[CHANGED].sum()))} of all the change and " * (count < total)
        if not chosen.kind.is_all and count < np.isin(survey.patches["class"], chosen.kind.values).sum():
            whole = Regions(kind=self.kind, unit=self.unit).chosen(survey).sizes.sum()
            shares = f"{percent(share(size, whole))} of the area in patches of {chosen.kind.name}, {shares}"
        shares += f"{percent(share(size, everywhere[OBSERVED].sum()))} of the observed area"
        if not count:
            label = (
                chosen.label if self.first == 1 or self.region else "road-like " * self.linear + "patch" + chosen.terms
            )
            return Outcome(sentences(f"There is no {label} (0 patches).", chosen.notes), figures)
        if self.first == 1 or self.region:
            numbered = f" It is patch {rows[0]['region']}, and makes up {shares}."
            return Outcome(sentences(f"The {chosen.label} covers {lines[0]}.{numbered}", chosen.notes), figures)
        if self.first:
            text = f"The {chosen.label} come to {units(size)}, {shares}."
        else:
            text = f"There {'is' if count == 1 else 'are'} {chosen.label}, covering {units(size)}: {shares}."
            text += f" That is {percent(share(count, total))} of the map's {counted(total, 'patch')}." * (count < total)
        lines = [f"- Patch {row['region']}: {line}" for row, line in zip(rows, lines, strict=True)]
        more = [f"…and {count - len(rows):,} more, which I can export."] * (0 < len(rows) < count)
        if lines:
            return Outcome("\n".join(filter(None, [text, *lines, *more, chosen.notes])), figures)
        return Outcome(sentences(text, _not_a_count_of_buildings(survey), chosen.notes), figures)

    def _stated(self, row: dict[str, Any], chosen: Chosen, index: int) -> str:
        survey, patches = chosen.ground.survey, chosen.patches
        ranked_by = {
            "longest": f"{length(patches[f'length_{patches.length_unit}'][index], None, patches.pixel_size_m)} long",
            "elongated": f"elongation {number(patches['elongation'][index])}",
            "compact": f"compactness {number(patches['compactness'][index])}",
            **dict.fromkeys(("strongest", "weakest"), f"score {number(patches['score'][index])}"),
        }.get(self.order.split()[-1])
        mostly = f", mainly {class_label(row['class'], survey.summary)}," * (len(survey.summary.classes) > 1)
        zones = [
            zone for zone in survey.zone_names if self.with_zone and survey.centred_in(zone)[chosen.positions[index]]
        ]
        zoned = f"in {listed(zones) or 'no zone'}, " * self.with_zone
        where = f"{zoned}in the {row['place']}, around {coordinates(row['x'], row['y'], row['lon'], row['lat'])}"
        return f"{chosen.ground.units(chosen.sizes[index])}{f' ({ranked_by})' * bool(ranked_by)}{mostly} {where}"


class AtPoint(Tool):
    """What the map says at one spot: its class, its score and the patch that holds it."""

    name = "at_point"
    x: float
    """A map coordinate, a longitude, or a column of a plain picture."""
    y: float
    degrees: bool = False
    """Whether x and y are longitude and latitude."""
    unit: AreaUnit | None = None

    def run(self, session: Session) -> Outcome:
        survey = session.survey
        grid, units = survey.grid, Units.asked(self.unit, survey.pixel_size_m)
        if self.degrees and grid.crs is None:
            raise SettingError("The images are not georeferenced, so give the spot as a column and a row.")
        col, row = map(float, grid.from_map(self.x, self.y, LONLAT if self.degrees else grid.crs))
        if not (0 <= col < grid.width and 0 <= row < grid.height):
            raise SettingError("That spot lies outside the map. Give x before y, or say which is latitude.")
        pixel = Window(int(row), int(col), 1, 1)
        with open_raster(survey.result.change_path) as change, open_raster(survey.result.score_path) as scores:
            value, stored = (int(raster.read([1], pixel)[0, 0, 0]) for raster in (change, scores))
        if value == UNOBSERVED:
            return Outcome("That spot was not observed, so I cannot tell whether it changed.", {"class": None})
        score = stored / SCORE_STEPS
        if value == UNCHANGED:
            text = f"No {survey.summary.model.finds} was found at that spot; its score is {number(score)}."
            return Outcome(text, {"class": "no change", "score": score})
        name = next(item.name for item in survey.summary.classes if item.value == value)
        patch = survey.patch_at(pixel.col + 0.5, pixel.row + 0.5)
        size, region = patch["area_px" if units.in_pixels else "area_ha"][0], int(patch["region"][0])
        return Outcome(
            f"{capitalised(class_label(name, survey.summary))} lies at that spot, with a score of {number(score)}. "
            f"It belongs to patch {region}, of {units(size)}.",
            {"class": name, "score": score, "region": region, "area": units.value(size), "unit": units.area},
        )


def _record(chosen: Chosen, index: int, outline: shapely.Geometry) -> dict[str, Any]:
    survey, at = chosen.ground.survey, chosen.positions[index]
    inside = outline.point_on_surface()
    return {
        "region": int(survey.patches["region"][at]),
        "area": chosen.ground.units.value(chosen.sizes[index]),
        "class": survey.patches["class_name"][at],
        "place": survey.patches["place"][at],
        "score": float(np.round(survey.patches["score"][at], 3)),
        **position(survey.grid, inside.x, inside.y),
    }


def _not_a_count_of_buildings(survey: Survey) -> str:
    return "Buildings that touch make one patch." if "building" in survey.summary.model.finds else ""
