"""The job: several images in, a folder with the date of first change out."""

import datetime
import logging
import os
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from landshift import __version__
from landshift.analysis.classes import ChangeClass
from landshift.errors import NothingObservedError, SettingError
from landshift.imagery.areas import MayLieElsewhere, open_area
from landshift.imagery.pairing import Source
from landshift.pipeline.choice import choose, is_auto
from landshift.pipeline.reading_order import block_cache, reading_order
from landshift.pipeline.records import grid_record
from landshift.pipeline.request import Request
from landshift.pipeline.resources import library_threads
from landshift.pipeline.scope import Scope, open_scope
from landshift.pipeline.scratch import Scratch
from landshift.pipeline.series import record
from landshift.pipeline.series.chart import date_legend, draw_chart, write_dates
from landshift.pipeline.series.figures import SeriesFigures
from landshift.pipeline.series.history import History
from landshift.pipeline.series.maps import write_maps
from landshift.pipeline.series.page import write_page
from landshift.pipeline.series.record import Series, SeriesSummary, staged_series
from landshift.pipeline.series.sight import Sight
from landshift.pipeline.series.stack import open_stack
from landshift.pipeline.series.steps import Step, run_steps
from landshift.pipeline.workers import open_workers
from landshift.progress import Progress, silent
from landshift.results.claim import claimed
from landshift.results.styles import write_raster_style
from landshift.results.zones_table import write_zones, zone_rows

log = logging.getLogger("landshift")

_OF_A_PAIR = ("point", "after_bands", "before_offset", "after_offset")
_TILE_PX = 1024


def series(
    images: Sequence[Source],
    out: Source,
    *,
    dates: str | Sequence[str | int | datetime.date] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
    **options: Any,
) -> Series:
    """Find the date on which each pixel first changed, over three or more images of one place, in any order.

    `dates` has one for each image, where they do not carry their own: a day, a month or a year. `options` are
    keywords of `detect`. Steps that are finished in `out` are reused; `overwrite` replaces those that were made
    from other inputs or settings.

    Raises:
        LandshiftError: for bad input, with the cause and the way out. Only finished steps are then left.
    """
    if given := [name for name in _OF_A_PAIR if options.get(name) not in (None, (), [])]:
        raise SettingError(f"--{given[0].replace('_', '-')} is about one image of a pair. Leave it out of a series.")
    request, out = Request.of(**options), Path(out).expanduser()
    stack = open_stack(images, dates, request.reading)
    whole, labels = stack.whole, [date.period.label for date in stack.dates]
    choice = choose(whole, request.model, request.set or {}, device=request.device, for_forest=bool(request.within))
    model = choice.detector.info.name if is_auto(request.model) else request.model

    with ExitStack() as held:
        scope = open_scope(whole.grid, request.aoi, request.zones, request.zone_field, request.within)
        held.enter_context(closing(scope))
        masks = [open_area(mask, whole.grid) for mask in request.reading.mask_files]
        team = held.enter_context(open_workers(workers, scheduler))
        held.enter_context(library_threads(team.threads))
        held.enter_context(block_cache(whole))
        zones = request.zones and os.fspath(request.zones)
        files, staged = staged_series(held.enter_context(claimed(out)), labels, zones or None, overwrite=overwrite)
        folder = held.enter_context(staged)
        log.info("Dates: %s.\n%s", ", ".join(labels), choice)

        sight = held.enter_context(closing(Sight(stack, scope.aoi, masks, Scratch(folder / "scratch"))))
        sight.scratch.folder.mkdir()
        tiles = [tile for tile in reading_order(whole, _TILE_PX) if not (tile & scope.frame).empty]
        history = History(sight, tiles, team.threads)
        # These have been found to overlap the series, and need not reach every step.
        reading = replace(request.reading, mask=[*map(MayLieElsewhere, request.reading.mask_files)])
        within = request.within and MayLieElsewhere(request.within)
        each = replace(request, model=model, zones=None, zone_field=None, reading=reading, within=within)
        steps = list(run_steps(history, each, out, team, overwrite=overwrite, progress=progress))
        if not steps:
            raise NothingObservedError("No pixel was observed on two dates. Choose clearer images, or a wider area.")
        summary = _write(folder, files, history, scope, steps, choice.because, progress)
        sight.scratch.remove()
    return Series(out, summary)


def _write(
    folder: Path,
    files: list[str],
    history: History,
    scope: Scope,
    steps: list[Step],
    chosen_because: str | None,
    progress: Progress,
) -> SeriesSummary:
    stack, model = history.sight.stack, steps[0].result.summary.model
    periods = [date.period for date in stack.dates]
    legend = date_legend(periods)
    found = {item.value: item for step in steps for item in step.result.summary.classes}
    classes = [ChangeClass(value, item.name, item.colour) for value, item in found.items()]
    totals = write_maps(folder, history, scope, legend, classes, progress)
    figures = SeriesFigures(stack, steps, totals, legend, classes)
    summary = SeriesSummary(
        format=1,
        **figures.summary_fields(),
        warnings=list(dict.fromkeys([*stack.notes, *scope.notes, *figures.warnings()])),
        model=model.model_copy(update={"chosen_because": chosen_because}),
        grid=grid_record(stack.whole.grid),
        zones=scope.files.get("zones"),
        files=sorted(files),
        version=__version__,
        created=datetime.datetime.now(datetime.UTC).replace(microsecond=0),
    )
    if scope.zones is not None:
        rows = zone_rows(scope.zones, totals.zones, len(legend) - 1)
        write_zones(folder / record.ZONES_FILE, rows, [date.name for date in legend[1:]])
    if record.STYLE_FILE in files:
        write_raster_style(folder / record.STYLE_FILE, legend[1:], f"no {model.finds}")
    write_dates(folder / record.TABLE_FILE, summary)
    (folder / record.CHART_FILE).write_bytes(draw_chart(summary, periods))
    write_page(folder, summary, stack.whole.grid, scope, steps)
    (folder / record.SUMMARY_FILE).write_text(summary.model_dump_json(indent=2) + "\n", encoding="utf-8")
    return summary
