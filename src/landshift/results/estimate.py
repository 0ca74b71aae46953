"""estimate.json: a map's area and accuracy as a sample of checked points gives them, and their part of the report."""

import datetime
import math
import re
from typing import Literal

from pydantic import BaseModel, ValidationError

from landshift.analysis.sentence import capitalised, hectares
from landshift.errors import ResultError
from landshift.results.claim import claimed
from landshift.results.pages import page_templates
from landshift.results.result import ESTIMATE_FILE, Result, holds_estimate, refuse_if_replaced
from landshift.results.staging import write_whole

_EARLIER = re.compile(r"<!-- estimate -->.*?<!-- /estimate -->\n", re.DOTALL)
_UNCHECKED = ", and this one has not been checked against the ground."
_MAPPED_AREAS = re.compile(r'<p class="small">\s*These are mapped areas.*?</p>\s*?\n', re.DOTALL)


class StratumRecord(BaseModel):
    name: str
    zone: str | None
    code: str | None
    """As in the file's stratum column."""
    px: int
    ha: float | None
    points: int


class CheckedStratum(StratumRecord):
    """Its points are those that were used."""

    errors: int


class AreaEstimate(BaseModel):
    """Each ci95 is half the width of a 95% interval. Percentages are of the observed ground."""

    mapped_ha: float | None
    estimated_ha: float | None
    ci95_ha: float | None
    standard_error_ha: float | None
    """By the paper's formula alone."""
    mapped_px: int
    estimated_px: float
    ci95_px: float
    standard_error_px: float
    estimated_percent: float
    ci95_percent: float

    @property
    def mapped(self) -> str:
        return f"{self.mapped_px:,} pixels" if self.mapped_ha is None else f"{hectares(self.mapped_ha)} ha"

    @property
    def estimated(self) -> str:
        if self.estimated_ha is None or self.ci95_ha is None:
            return f"{self.estimated_px:,.0f} ± {self.ci95_px:,.0f} pixels"
        return f"{with_margin(self.estimated_ha, self.ci95_ha)} ha"


class ClassEstimate(AreaEstimate):
    """An accuracy is null where nothing was mapped, or labelled, as this class."""

    value: int | None
    name: str
    users_accuracy: float | None
    users_accuracy_ci95: float | None
    producers_accuracy: float | None
    producers_accuracy_ci95: float | None

    @property
    def cells(self) -> list[str]:
        users = accuracy_in_words(self.users_accuracy, self.users_accuracy_ci95)
        producers = accuracy_in_words(self.producers_accuracy, self.producers_accuracy_ci95)
        return [capitalised(self.name), self.mapped, self.estimated, users, producers]


class ZoneEstimate(BaseModel):
    name: str
    points: int
    unobserved_px: int
    unobserved_ha: float | None
    change: ClassEstimate
    classes: list[ClassEstimate]


class Estimate(BaseModel):
    format: Literal["landshift estimate 1"] = "landshift estimate 1"
    caption: str
    change: ClassEstimate
    """All classes of change together."""
    classes: list[ClassEstimate]
    overall_accuracy: float
    overall_accuracy_ci95: float
    error_matrix: list[list[float]]
    """Shares of the observed ground, in the order of `classes`: a row for the map's, a column for the reference's."""
    unobserved_px: int
    unobserved_ha: float | None
    """Left out of every figure."""
    zones: list[ZoneEstimate]
    points: int
    """Those used."""
    left_out: dict[str, int]
    """The others, by reason."""
    strata: list[CheckedStratum]
    method: str
    warnings: list[str]
    reference: str
    map_created: datetime.datetime | None

    @property
    def table(self) -> list[list[str]]:
        """With its header. All change has a row where that is more than one class."""
        rows = [self.change] * (sum(bool(item.value) for item in self.classes) > 1) + self.classes
        header = ["Class", "Mapped", "Estimated, 95%", "User's accuracy", "Producer's accuracy"]
        return [header, *(item.cells for item in rows)]

    @property
    def zone_table(self) -> list[list[str]]:
        rows = ([zone.name, *zone.change.cells[1:3], f"{zone.points:,}"] for zone in self.zones)
        return [["Zone", "Mapped change", "Estimated, 95%", "Points"], *rows]

    @property
    def overall(self) -> str:
        return accuracy_in_words(self.overall_accuracy, self.overall_accuracy_ci95)

    def __str__(self) -> str:
        return self.caption

    def __repr__(self) -> str:
        return f"<Estimate: {self.caption}>"


def accuracy_in_words(share: float | None, ci95: float | None) -> str:
    if share is None or ci95 is None:
        return "–"
    return f"{100 * share:.1f} ± {max(100 * ci95, 0.1 * bool(ci95)):.1f}%"


def with_margin(value: float, margin: float) -> str:
    """Both to the margin's second digit, or to whole numbers."""
    decimals = max(1 - math.floor(math.log10(margin or value or 10)), 0)
    return f"{value:,.{decimals}f} ± {margin:,.{decimals}f}"


def stored_estimate(result: Result) -> Estimate | None:
    """The latest that was made of this map, if any."""
    try:
        found = Estimate.model_validate_json((result.folder / ESTIMATE_FILE).read_bytes())
    except (OSError, ValidationError):
        return None
    return found if found.map_created == result.summary.created else None


def store_estimate(result: Result, estimate: Estimate) -> None:
    """Keep it in the folder, and put it into the report in place of any earlier one."""
    with claimed(result.folder):
        refuse_if_replaced(result)
        _store(result, estimate)


def _store(result: Result, estimate: Estimate) -> None:
    file = result.folder / ESTIMATE_FILE
    # An empty one is what a shell leaves while this command's output is sent there.
    if file.exists() and file.stat().st_size and not holds_estimate(result.folder):
        raise ResultError(f"{file} was not written by landshift, and is not replaced. Move it away.")
    try:
        page = _EARLIER.sub("", result.report_path.read_text(encoding="utf-8"))
    except (OSError, UnicodeError) as error:
        raise ResultError(f"{result.report_path} cannot be read. Run detect again with --overwrite.") from error
    write_whole(file, estimate.model_dump_json(indent=2) + "\n")
    # The report is edited, since making it anew would need the images.
    if (note := _MAPPED_AREAS.search(page)) is None:
        raise ResultError(f"{result.report_path} was edited, and cannot take the estimate. Run detect again.")
    parts = page_templates().get_template("estimate.html").make_module({"e": estimate})
    headline, section = (
        f"<!-- estimate -->\n{vars(parts)[name]()}<!-- /estimate -->\n" for name in ("headline", "section")
    )
    above = page[: note.start()].replace("<figure>", f"{headline}<figure>", 1)
    write_whole(result.report_path, above + note[0].replace(_UNCHECKED, ".") + section + page[note.end() :])
