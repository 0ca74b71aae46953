"""series.html: one offline page."""

import base64
from collections.abc import Sequence
from pathlib import Path

from landshift.analysis.sentence import Amount, hectares, percent
from landshift.imagery.grid import Grid
from landshift.pipeline.scope import Scope
from landshift.pipeline.series.record import CHART_FILE, FIRST_CHANGE_FILE, PAGE_FILE, SeriesSummary
from landshift.pipeline.series.steps import Step
from landshift.results.glance import Glance
from landshift.results.pages import page_templates
from landshift.results.result import REPORT_FILE
from landshift.results.thumbnails import Picture

_MAP_PX, _THUMBNAIL_PX = 1000, 320


def write_page(folder: Path, summary: SeriesSummary, grid: Grid, scope: Scope, steps: Sequence[Step]) -> None:
    large, small = (Glance(grid, scope.frame, side) for side in (_MAP_PX, _THUMBNAIL_PX))
    # A step shows only the overlap of its two dates, so each date is shown by its step that observed most.
    ranked = sorted(steps, key=_observed)
    shown_by = {number: (step, side) for step in ranked for side, number in enumerate((step.before, step.after))}

    def picture(glance: Glance, number: int) -> Picture | None:
        step, side = shown_by[number]
        return next(iter(glance.dates(step.result)[side:]), None)

    clearest = ranked[-1]
    colours = {date.value: date.colour for date in summary.dates[1:]}
    mapped = large.with_map(picture(large, clearest.after), folder / FIRST_CHANGE_FILE, colours, scope.aoi, solid=True)
    templates = page_templates(__package__)
    templates.filters.update(figure=hectares, percent=percent)
    page = templates.get_template(PAGE_FILE).render(
        s=summary,
        map=large.url(mapped),
        ground=summary.dates[clearest.after].date,
        chart=base64.b64encode((folder / CHART_FILE).read_bytes()).decode(),
        thumbnails={n: small.url(shown) for n in shown_by if (shown := picture(small, n)) is not None},
        amount=lambda px, ha: Amount("", px, ha),
        report=REPORT_FILE,
    )
    (folder / PAGE_FILE).write_text(page, encoding="utf-8", errors="replace")


def _observed(step: Step) -> int:
    summary = step.result.summary
    return round((summary.changed_px + summary.unchanged_px) * (summary.grid.pixel_size_m or 1) ** 2)
