"""Words about a map: its caption, and how it was made."""

from typing import Literal

from landshift.agent.session import Session
from landshift.agent.survey import Survey
from landshift.agent.tools.statistics import PatchStatistics
from landshift.agent.tools.tool import Name, Outcome, Tool, sentences
from landshift.agent.units import NO_GROUND_SIZE, number
from landshift.analysis.sentence import as_sentence, coordinates, counted, listed
from landshift.captions.describe import can_caption, describe
from landshift.detectors.registry import model_names
from landshift.pipeline.figures import position
from landshift.results.estimate import stored_estimate
from landshift.results.report import describe_shift
from landshift.results.summary import ImageRecord

# fmt: off
Subject = Literal[
    "images", "dates", "sensor", "bands", "resolution", "location", "alignment",
    "model", "models", "threshold", "licence", "accuracy", "warnings", "classes", "zones",
]
# fmt: on


class Caption(Tool):
    """A sentence on what changed: the map's own, or a trained captioner's."""

    name = "caption"
    refine: bool = False
    """Give a fuller one."""
    captioner: Name | None = None
    """The folder of a bundle that writes sentences."""

    def run(self, session: Session) -> Outcome:
        survey, job = session.survey, session.job
        model = session.workspace.model(self.captioner) if self.captioner else "auto"
        if not self.captioner and job and job.model != "auto" and can_caption(job.options["model"]):
            model = job.options["model"]
        endpoint = session.endpoint if self.refine and session.sends_images else None
        said = [survey.summary.caption]
        if model != "auto" or endpoint:
            with session.reading(job):
                found = describe(survey.result.folder, model=model, endpoint=endpoint, progress=session.progress)
            said = [as_sentence(found.caption), f"The map: {found.map_caption}" * (found.source != "map")]
            said += [f"In the {place.place}: {as_sentence(place.caption)}" for place in found.places]
            said += [warning for warning in found.warnings if warning not in survey.summary.warnings]
        if self.refine and not endpoint and len(survey.patches):
            said += [PatchStatistics(topic=topic).run(session).text for topic in ("fragmentation", "linear")]
        return Outcome(sentences(*said), {"caption": said[0]})


class About(Tool):
    """How the current map was made: its images, dates, pixel size, model, warnings, classes and zones."""

    name = "about"
    subject: Subject = "images"

    def run(self, session: Session) -> Outcome:
        if self.subject == "models":
            return Outcome(f"The models at hand are {listed(model_names())}.", {"models": model_names()})
        survey = session.survey
        told = _of_the_images(survey) | _of_the_map(survey)
        told["images"] = sentences(
            *(told[subject] for subject in ("dates", "sensor", "resolution", "bands", "location"))
        )
        return Outcome(told[self.subject])


def _of_the_images(survey: Survey) -> dict[str, str]:
    summary, grid = survey.summary, survey.grid
    before, after = summary.inputs.before, summary.inputs.after
    dates = "The images carry no dates, so I cannot tell when they were taken."
    if before.dates or after.dates:
        dates = f"The earlier image is from {_dates(before)}, and the later from {_dates(after)}."
    if before.dates and after.dates:
        dates += f" That is {counted(abs((after.dates[-1] - before.dates[0]).days), 'day')} apart."
    sensors = list(dict.fromkeys(scene.sensor for scene in before.scenes + after.scenes if scene.sensor))
    extent = f"The map is {grid.width:,} by {grid.height:,} pixels."
    centre = coordinates(**position(grid, grid.width / 2, grid.height / 2))
    return {
        "dates": dates,
        "sensor": f"The images are from {listed(sensors)}." if sensors else "The images do not name their sensor.",
        "bands": f"The bands used are {listed(summary.inputs.bands)}.",
        "resolution": sentences(
            f"A pixel is {size:.3g} m wide, or {number(size**2)} m²."
            if (size := survey.pixel_size_m)
            else NO_GROUND_SIZE,
            extent,
        ),
        "location": f"The scene's centre is at {centre}, and its CRS is {summary.grid.crs}."
        if grid.crs
        else "The images have no CRS, so I cannot tell where they are.",
        "alignment": describe_shift(summary.shift),
    }


def _of_the_map(survey: Survey) -> dict[str, str]:
    summary, model, zones = survey.summary, survey.summary.model, survey.zone_names
    names = [item.name for item in summary.classes]
    because = f", chosen because {model.chosen_because}" * bool(model.chosen_because)
    trained = f"It was trained on {model.training_data}" if model.training_data else "It needs no training"
    dropped = f"Patches under {number(summary.min_area_ha)} ha were dropped." * bool(summary.min_area_ha)
    return {
        "model": f"The map is by the model {model.name}{because}. {model.sees} {as_sentence(trained)}",
        "threshold": sentences(f"A pixel counts as changed from a score of {model.threshold:g}.", dropped),
        "licence": f"The licence of {model.name}: {as_sentence(model.licence)}",
        "accuracy": _accuracy(survey),
        "warnings": "\n".join(f"Warning: {warning}" for warning in summary.warnings) or "The map has no warnings.",
        "classes": f"The map has {len(names)} {'class' if len(names) == 1 else 'classes'} of change: {listed(names)}.",
        "zones": f"The map has {counted(len(zones), 'zone')}: {survey.zoning.listing()}."
        if zones
        else "The map has no zones. Name a file of polygons, and I will use them.",
    }


def _accuracy(survey: Survey) -> str:
    if (found := stored_estimate(survey.result)) is None:
        return (
            "I cannot tell how accurate this map is without reference data: its figures are mapped area, "
            "errors included. If you have a reference mask, I can compare the map with it. "
            "For an interval, label a sample of points: see `landshift sample`, or the Check page of the web app."
        )
    *_, users, producers = found.change.cells
    scores = f"For all change, the user's accuracy is {users}, and the producer's {producers}."
    known = found.change.users_accuracy is not None and found.change.producers_accuracy is not None
    return sentences(found.caption, scores * known, f"Overall accuracy is {found.overall}.", *found.warnings)


def _dates(image: ImageRecord) -> str:
    return " to ".join(dict.fromkeys(str(date) for date in image.dates[:1] + image.dates[-1:])) or "an unknown date"
