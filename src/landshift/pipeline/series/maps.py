"""The series' rasters, and what is counted while they are written."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from landshift.analysis.classes import UNCHANGED, ChangeClass
from landshift.analysis.tally import Tally
from landshift.imagery.grid import Window
from landshift.imagery.ground import pixel_areas_m2
from landshift.pipeline.mapping import Counts
from landshift.pipeline.scope import Scope
from landshift.pipeline.series.history import History, Page
from landshift.pipeline.series.record import FIRST_CHANGE_FILE, FIRST_CLASS_FILE, LAST_UNCHANGED_FILE
from landshift.progress import Progress
from landshift.results.rasters import RasterWriter, change_writer
from landshift.threads import ordered_map


@dataclass(frozen=True)
class Totals:
    by_date: Tally
    """By the values of first_change.tif."""
    partly_watched: Tally
    zones: dict[int, NDArray[np.float64]]


def write_maps(
    folder: Path,
    history: History,
    scope: Scope,
    legend: Sequence[ChangeClass],
    classes: Sequence[ChangeClass],
    progress: Progress,
) -> Totals:
    """`legend` has an entry for each date."""
    grid, drafts = history.sight.stack.whole.grid, history.sight.scratch.folder
    counts, partly_watched = Counts(), Tally()

    def count(tile: Window) -> tuple[Page, Counts, Tally]:
        page, areas = history.page(tile), pixel_areas_m2(grid, tile)
        inside = None if scope.aoi is None else scope.aoi.read(tile)
        found = Counts(change=Tally.of(page.first_change, areas, inside))
        if scope.zones is not None:
            found.zones = dict(scope.zones.count(tile, page.first_change, areas, inside, range(1, len(legend))))
        partly = (page.first_change == UNCHANGED) & ((page.first_seen != 0) | (page.last_unchanged != len(legend) - 1))
        return page, found, Tally.of(page.first_change, areas, partly)

    with ExitStack() as stack:

        def held(writer: RasterWriter) -> RasterWriter:
            stack.callback(writer.dataset.close)
            return writer

        writers = [
            held(change_writer(folder / FIRST_CHANGE_FILE, drafts, grid, legend[1:])),
            held(change_writer(folder / FIRST_CLASS_FILE, drafts, grid, classes)),
            held(RasterWriter(folder / LAST_UNCHANGED_FILE, drafts, grid, "last date seen unchanged")),
        ]
        writers[0].dataset.set_band_description(1, "date of first change")
        writers[2].dataset.update_tags(1, **{f"CLASS_{date.value}": date.name for date in legend})
        counted = zip(history.tiles, ordered_map(count, history.tiles, history.threads), strict=True)
        for done, (tile, (page, found, partly)) in enumerate(counted, 1):
            for writer, plane in zip(writers, (page.first_change, page.first_class, page.last_unchanged), strict=True):
                writer.write(tile, plane)
            counts.add(found)
            partly_watched += partly
            progress("Writing the series", done, len(history.tiles))
        for writer in writers:
            writer.finish(history.threads)
    return Totals(counts.change, partly_watched, counts.zones)
