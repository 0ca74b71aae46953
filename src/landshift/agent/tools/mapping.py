"""Making maps, and setting one against another."""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from landshift.agent.job import Job
from landshift.agent.session import Session
from landshift.agent.survey import Survey, sizes
from landshift.agent.tools.tool import Name, Outcome, Tool, sentences
from landshift.agent.units import AreaUnit, Units, number, percent, share
from landshift.analysis.classes import UNCHANGED, UNOBSERVED
from landshift.analysis.tally import Tally
from landshift.errors import SettingError
from landshift.imagery.areas import open_area
from landshift.imagery.grid import LONLAT, Window, reproject
from landshift.imagery.pairing import Reading, open_pair
from landshift.imagery.raster import open_raster
from landshift.results.result import SUMMARY_FILE

_FILES = ("aoi", "zones", "within")


class Detect(Tool):
    """Map the change between two images. Without them, map the open pair again with other settings."""

    name = "detect"
    writes = True
    before: Name | None = None
    after: Name | None = None
    model: Name | None = None
    """auto, spectral, dndvi, dnbr, buildings, forest, anychange, or a bundle's folder."""
    threshold: Annotated[float | None, Field(gt=0, le=1)] = None
    min_area: Annotated[float | None, Field(ge=0)] = None
    """Hectares; smaller patches count as unchanged."""
    bands: Name | None = None
    """The files' band order, such as "red,green,blue,nir"."""
    pixel_size: Annotated[float | None, Field(gt=0)] = None
    """Metres, for images without georeferencing."""
    aoi: Name | None = None
    zones: Name | None = None
    within: Name | None = None
    """A baseline forest map."""

    def run(self, session: Session) -> Outcome:
        workspace = session.workspace
        options: dict[str, Any] = self.model_dump(exclude={"before", "after"}, exclude_none=True)
        options |= {name: workspace.path(options[name]) for name in _FILES if name in options}
        if self.model:
            options["model"] = workspace.model(self.model)
        if self.before and self.after:
            job = Job(workspace.path(self.before), workspace.path(self.after), options)
        elif self.before or self.after:
            raise SettingError("Change lies between two images. Name both, the earlier first.")
        elif not options and session.result:
            return _reported(session, session.survey)
        else:
            job = session.pair().changed(**options)
            job = replace(job, typed_by_user=job.typed_by_user and not options.keys() & _FILES)
        return _reported(session, session.map(job))


class Click(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    x: float
    y: float
    date: Literal["before", "after"] = "after"


class PointQuery(Tool):
    """Map, with AnyChange, only the changes that are like the objects at some points."""

    name = "point_query"
    writes = True
    points: Annotated[list[Click], Field(min_length=1, max_length=100)]
    """In map coordinates, or the columns and rows of a plain picture."""
    degrees: bool = False
    """Whether x and y are longitude and latitude."""

    def run(self, session: Session) -> Outcome:
        job = session.pair()
        xs, ys = np.array([(click.x, click.y) for click in self.points]).T
        if self.degrees:
            with (
                session.reading(job),
                open_pair(job.before, job.after, Reading(bands=job.options.get("bands"))) as pair,
            ):
                if pair.grid.crs is None:
                    raise SettingError("The images are not georeferenced, so give each point as a column and a row.")
                xs, ys = reproject(LONLAT, pair.grid.crs, xs, ys)
        points = [(x, y, click.date) for x, y, click in zip(xs.tolist(), ys.tolist(), self.points, strict=True)]
        return _reported(session, session.map(job.changed(model="anychange", point=points)))


class Compare(Tool):
    """How far two maps agree: of two models, or against a result folder or a reference mask."""

    name = "compare"
    writes = True
    other: Name | None = None
    """A model, a result folder or a mask; by default the map before the current one."""
    first: Name | None = None
    """A model or a result folder; by default the current map."""
    unit: AreaUnit | None = None

    def run(self, session: Session) -> Outcome:
        current = session.survey if session.result or not self.first else None
        first = _survey_named(session, self.first) if self.first else session.survey
        if self.other is None and len(session.surveys) < 2:
            raise SettingError("There is only one map so far. Name another model, as in 'compare with dndvi'.")
        if self.other and session.workspace.path(self.other).is_file():
            with session.workspace.confined():
                mask = open_area(session.workspace.path(self.other), first.grid)
            names, tally = (_called(first), self.other), _agreement(first, mask.read)
            mask.close()
        else:
            other = _survey_named(session, self.other) if self.other else session.surveys[-2]
            if other.grid.window != first.grid.window or other.grid.offset_in(first.grid) != (0, 0):
                raise SettingError("Those two maps lie on different grids. Make both from the same images.")
            if other.result == first.result:
                raise SettingError(f"Both are the map of {_called(first)}. Name another model to compare it with.")
            with open_raster(other.result.change_path) as change:
                tally = _agreement(first, lambda tile: change.read([1], tile)[0])
            names = _called(first, other), _called(other, first)
        session.use_result((current or first).result)
        return _compared(names, tally, Units.asked(self.unit, first.pixel_size_m))


def _reported(session: Session, survey: Survey) -> Outcome:
    summary, folder = survey.summary, session.workspace.name_of(survey.result.folder)
    model = summary.model
    made = f"The map is by {model.name}, at a threshold of {model.threshold:g}, and is in {folder}."
    keys = {"caption", "changed_ha", "changed_px", "changed_percent", "unobserved_ha", "regions", "classes", "warnings"}
    text = "\n".join(
        filter(
            None, [sentences(summary.caption, made), *map("Warning: {}".format, summary.warnings), model.licence_notice]
        )
    )
    return Outcome(text, summary.model_dump(mode="json", include=keys) | {"result": folder})


def _survey_named(session: Session, name: str) -> Survey:
    if (session.workspace.path(name) / SUMMARY_FILE).is_file():
        return session.survey_of(session.workspace.result(name))
    made = (survey for survey in reversed(session.surveys) if survey.summary.model.name == name.lower())
    return next(made, None) or session.map(session.pair().changed(model=session.workspace.model(name)))


def _called(survey: Survey, other: Survey | None = None) -> str:
    model = survey.summary.model
    if other is None or other.summary.model.name != model.name:
        return model.name
    if other.summary.model.threshold != model.threshold:
        return f"{model.name} at {model.threshold:g}"
    return f"{model.name} in {survey.result.folder.name}"


def _agreement(survey: Survey, read_other: Callable[[Window], np.ndarray]) -> Tally:
    """By value: 0 neither, 1 only the first, 2 only the other, 3 both; on ground that both observed."""
    tally = Tally()
    for tile, change, areas, _ in survey.tiles(survey.frame):
        other = read_other(tile).view(np.uint8)
        code = (change != UNCHANGED).view(np.uint8) | (other != UNCHANGED).view(np.uint8) << 1
        code[(change == UNOBSERVED) | (other == UNOBSERVED)] = UNOBSERVED
        tally += Tally.of(code, areas)
    return tally


def _compared(names: tuple[str, str], tally: Tally, units: Units) -> Outcome:
    neither, first, other, both = map(float, sizes(tally, in_pixels=units.in_pixels)[:4])
    iou, iou_unchanged = (share(part, part + first + other) / 100 for part in (both, neither))
    agreement = share(both + neither, both + neither + first + other)
    overlap = f"Their IoU is {number(iou)}, and the mean IoU with unchanged ground {number((iou + iou_unchanged) / 2)}."
    text = sentences(
        f"The map of {names[0]} marks {units(first + both)} as changed, and {names[1]} {units(other + both)}.",
        f"They share {units(both)}; {units(first)} is only in the first, and {units(other)} only in the second.",
        overlap * bool(both + first + other),
        f"They agree on {percent(agreement)} of the ground that both observed.",
        units.note,
    )
    areas = {"both": both, "only_first": first, "only_other": other}
    figures = {name: units.value(size) for name, size in areas.items()}
    return Outcome(text, figures | {"unit": units.area, "iou": iou, "agreement_percent": agreement})
