"""series.json, and the folder that holds it. Hectares are null where unknown."""

import base64
import os
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from html import escape
from pathlib import Path

from pydantic import BaseModel, ValidationError

from landshift.errors import ResultError
from landshift.results.claim import Claim
from landshift.results.staging import not_ours, staged_folder
from landshift.results.styles import is_restyled
from landshift.results.summary import ClassFigures, MapRecord

FIRST_CHANGE_FILE = "first_change.tif"
FIRST_CLASS_FILE = "first_class.tif"
LAST_UNCHANGED_FILE = "last_unchanged.tif"
STYLE_FILE = "first_change.qml"
TABLE_FILE = "series.csv"
ZONES_FILE = "series-zones.csv"
CHART_FILE = "series.png"
PAGE_FILE = "series.html"
SUMMARY_FILE = "series.json"
STEPS_FOLDER = "steps"
_ALWAYS = (FIRST_CHANGE_FILE, FIRST_CLASS_FILE, LAST_UNCHANGED_FILE, TABLE_FILE, CHART_FILE, PAGE_FILE, SUMMARY_FILE)


class Extent(BaseModel):
    px: int
    ha: float | None

    @property
    def size(self) -> float:
        return self.px if self.ha is None else self.ha


class DateFigures(BaseModel):
    value: int
    """Its number in the rasters."""
    date: str
    path: str
    colour: str
    new: Extent
    """Ground first seen to have changed on this date."""
    classes: list[ClassFigures]
    """Of `new`."""
    after_gap: Extent
    """The part of `new` that was hidden on the date before, so that this date is an upper bound."""
    cumulative: Extent
    cumulative_at_most: Extent
    """With the change found later on ground that was hidden on this date."""
    not_compared: Extent | None
    """Ground not yet changed that this date, or every earlier one, did not see. Null for the first date."""


class StepRecord(BaseModel):
    before: str
    after: str
    folder: str
    """Within the series' folder."""
    compared: Extent
    """The ground for which the series takes this step's word."""
    changed: Extent
    reused: bool


class SeriesSummary(MapRecord):
    partly_watched: Extent
    """Unchanged ground that was hidden on the first or the last date."""
    dates: list[DateFigures]
    steps: list[StepRecord]
    zones: str | None


@dataclass(frozen=True)
class Series:
    folder: Path
    summary: SeriesSummary

    @property
    def first_change_path(self) -> Path:
        return self.folder / FIRST_CHANGE_FILE

    @property
    def chart_path(self) -> Path:
        return self.folder / CHART_FILE

    @property
    def report_path(self) -> Path:
        return self.folder / PAGE_FILE

    def _repr_html_(self) -> str:
        chart = base64.b64encode(self.chart_path.read_bytes()).decode()
        notices = filter(None, [*self.summary.warnings, self.summary.model.licence_notice])
        warnings = "".join(f"<li>{escape(notice)}</li>" for notice in notices)
        return (
            f'<p>{escape(self.summary.caption)}</p><img src="data:image/png;base64,{chart}" width="900" '
            f'alt="The changed area over time"><ul>{warnings}</ul>'
        )

    def __repr__(self) -> str:
        return f"<Series {str(self.folder)!r}: {self.summary.caption}>"


def staged_series(
    claim: Claim, dates: Sequence[str], zones: str | None, *, overwrite: bool
) -> tuple[list[str], AbstractContextManager[Path]]:
    """The files to write, and a folder for them. An earlier series is replaced unasked only if this one extends it."""
    out = claim.out
    earlier = _stored(out)
    ours = {name for name in (earlier.files if earlier else ()) if not is_restyled(out / name)}
    foreign = [name for name in (STYLE_FILE, ZONES_FILE, *_ALWAYS) if name not in ours and os.path.lexists(out / name)]
    files = [*[STYLE_FILE] * (STYLE_FILE not in foreign), *[ZONES_FILE] * (zones is not None), *_ALWAYS]
    if clashing := [name for name in files if name in foreign]:
        raise not_ours(out, clashing)
    if (
        earlier
        and not overwrite
        and not ({d.date for d in earlier.dates} <= {*dates} and earlier.zones in (None, zones))
    ):
        raise ResultError(f"{out} holds a series of other dates or zones. Add --overwrite to replace it.")
    owned = [name for name in (STYLE_FILE, ZONES_FILE, *_ALWAYS) if name in {*files, *ours}]
    return files, staged_folder(out, overwrite=True, owned=owned, is_ours=lambda _: bool(ours), within=claim.folder)


def _stored(folder: Path) -> SeriesSummary | None:
    try:
        return SeriesSummary.model_validate_json((folder / SUMMARY_FILE).read_bytes())
    except (OSError, ValidationError):
        return None
