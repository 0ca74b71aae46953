"""report.html: one offline page for someone who will not open a GIS."""

import datetime
import math
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

import shapely
from jinja2 import Template

from landshift.analysis.patches import LINEAR_ELONGATION, SHAPELESS_PX
from landshift.analysis.place import describe_axis
from landshift.analysis.sentence import Amount, coordinates, counted, figure, hectares, listed, percent
from landshift.imagery.bands import RGB
from landshift.imagery.grid import Grid
from landshift.results.pages import page_templates
from landshift.results.pictures import Overview, as_shown
from landshift.results.summary import ShiftRecord, Summary
from landshift.results.zones_table import ZoneRow

MOST_ZONES_SHOWN = 200


def write_report(
    path: Path,
    summary: Summary,
    grid: Grid,
    overview: Overview,
    largest: Sequence[shapely.Geometry],
    zones: Sequence[ZoneRow],
) -> None:
    metres_across, squash, north = as_shown(grid)
    frame, bands = overview.frame, overview.lens.bands
    page = _template().render(
        s=summary,
        pictures=overview.data_urls(),
        aspect=frame.width / (frame.height * squash),
        scale_bar=_scale_bar(frame.width * metres_across) if metres_across else None,
        north=north,
        colours="natural colour" if bands == RGB else "false colour" if len(bands) == 3 else "grey",
        shown_bands=listed(bands),
        close_ups=[overview.close_up(shape) for shape in largest],
        metres_across=metres_across,
        zones=sorted(zones, key=lambda row: -(row.ha or row.px)[0])[:MOST_ZONES_SHOWN],
        axis=partial(describe_axis, grid=grid),
        shapeless_px=SHAPELESS_PX,
        linear_elongation=LINEAR_ELONGATION,
        zone_count=len(zones),
        alignment=describe_shift(summary.shift),
    )
    path.write_text(page, encoding="utf-8", errors="replace")


@cache
def _template() -> Template:
    """Compiling it takes a fifth of a small run, which a long-lived process need not repeat."""
    templates = page_templates()
    templates.filters.update(figure=hectares, percent=percent, counted=counted, day=_day, period=period, listed=listed)
    templates.globals.update(
        amount=lambda px, ha: str(Amount("", px, ha)), length=_length, rounded=figure, coordinates=coordinates
    )
    return templates.get_template("report.html")


def describe_shift(shift: ShiftRecord | None) -> str:
    if shift is None:
        return "Not measured: the dates share too little detail. The images were left as they are."
    if not shift.reliable:
        return (
            f"No common shift ({shift.agreeing} of {shift.windows} windows agreed). The images were left as they are."
        )
    across = f"{abs(shift.cols_px):.2f} px {'left' if shift.cols_px < 0 else 'right'}"
    down = f"{abs(shift.rows_px):.2f} px {'up' if shift.rows_px < 0 else 'down'}"
    outcome = "It was moved back." if shift.applied else "It was left as it is."
    return f"The later image lay {across} and {down} ({shift.agreeing} of {shift.windows} windows agreed). {outcome}"


def _scale_bar(width_m: float) -> tuple[str, float]:
    """A round length, and its share of the picture's width in percent."""
    power = 10 ** math.floor(math.log10(width_m / 4))
    metres = max(step * power for step in (1, 2, 5) if step * power <= width_m / 4 * 1.000001)
    return _length(metres), 100 * metres / width_m


def _length(metres: float) -> str:
    return f"{figure(metres / 1000)} km" if metres >= 1000 else f"{figure(metres)} m"


def _day(date: datetime.date) -> str:
    return f"{date.day} {date:%B %Y}"


def period(dates: Sequence[datetime.date]) -> str:
    return " – ".join(dict.fromkeys(_day(date) for date in (*dates[:1], *dates[-1:])))
