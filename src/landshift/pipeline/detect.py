"""The main job: two images in, a result folder out."""

import datetime
import logging
import math
import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import shapely

from landshift import __version__
from landshift.analysis.classes import FOREST_LOSS, VEGETATION_LOSS, ChangeClass
from landshift.detectors.protocol import Plan
from landshift.errors import ImageryError, SettingError
from landshift.imagery.pairing import Reading, Source, open_pair, prepare
from landshift.pipeline.choice import Choice, choose, missed_change
from landshift.pipeline.figures import MapFigures
from landshift.pipeline.mapping import Mapper
from landshift.pipeline.outputs import write_map
from landshift.pipeline.reading_order import block_cache
from landshift.pipeline.records import grid_record, image_record, pair_warnings, shift_record
from landshift.pipeline.resources import library_threads, worker_count
from landshift.pipeline.scope import open_scope
from landshift.pipeline.scratch import Scratch
from landshift.pipeline.tiler import score_tiles
from landshift.progress import Progress, silent
from landshift.results import result as files
from landshift.results.pictures import Overview
from landshift.results.rasters import SCORE_STEPS, stored_threshold
from landshift.results.report import write_report
from landshift.results.result import Result, staged_result
from landshift.results.summary import Inputs, ModelRecord, Summary
from landshift.results.vectors import append_polygons
from landshift.results.zones_table import write_zones

log = logging.getLogger("landshift")


def detect(
    before: Source,
    after: Source,
    out: Source,
    *,
    model: Source = "auto",
    bands: str | Sequence[str] | None = None,
    after_bands: str | Sequence[str] | None = None,
    before_offset: float | None = None,
    after_offset: float | None = None,
    pixel_size: float | None = None,
    mask: Source | Sequence[Source] = (),
    coregister: bool = True,
    aoi: Source | None = None,
    zones: Source | None = None,
    zone_field: str | None = None,
    within: Source | None = None,
    min_area: float = 0.0,
    threshold: float | None = None,
    set: Mapping[str, Any] | None = None,
    workers: int | None = None,
    overwrite: bool = False,
    notes: Sequence[str] = (),
    progress: Progress = silent,
) -> Result:
    """Map what changed between two images of one place, and write a result folder at `out`.

    The keywords are the flags of `landshift detect`: `pixel_size` is in metres, `min_area` in
    hectares, `threshold` from 0 to 1, and `set` holds the model's own settings. `notes` are
    sentences of your own, shown with the warnings.

    Raises:
        LandshiftError: for bad input, with the cause and the way out. Nothing is then written.
    """
    workers = worker_count(workers)
    if threshold is not None and not 0 < threshold <= 1:
        raise SettingError(f"--threshold is {threshold:g}. Give a score above 0 and at most 1.")
    if not 0 <= min_area < math.inf:
        raise SettingError(f"--min-area is {min_area:g}. Give hectares, 0 or more.")
    reading = Reading(
        bands=bands,
        after_bands=after_bands,
        before_offset=before_offset,
        after_offset=after_offset,
        pixel_size_m=pixel_size,
        masks=mask,
    )
    out = Path(out).expanduser()
    written = [
        *files.ALWAYS_WRITTEN,
        *[files.ZONES_FILE] * (zones is not None),
        *[files.AOI_FILE] * (aoi is not None),
    ]

    with ExitStack() as stack:
        stack.enter_context(library_threads(workers))
        pair = stack.enter_context(open_pair(before, after, reading))
        stack.enter_context(block_cache(pair))
        if min_area and pair.pixel_size_m is None:
            raise SettingError("--min-area is in hectares, and the images' pixel size is unknown. Add --pixel-size.")
        scope = open_scope(pair.grid, aoi, zones, zone_field, within)
        if scope.baseline is not None:
            stack.callback(scope.baseline.close)
        choice = choose(pair, model, set or {}, for_forest=within is not None)
        info = choice.detector.info
        folder = stack.enter_context(staged_result(out, written, overwrite=overwrite))
        log.info("%s", choice)

        progress("Sampling", 0, 1)
        pair = prepare(
            pair,
            extra_bands=info.bands,
            least_shift_px=choice.least_shift_px if coregister else math.inf,
            workers=workers,
        )
        fitted = choice.detector.fit(pair)
        progress("Sampling", 1, 1)
        scratch = Scratch(folder / "scratch")
        scratch.folder.mkdir()
        mapper = Mapper(
            grid=pair.grid,
            frame=scope.frame,
            scratch=scratch,
            tile_px=fitted.plan.tile_px,
            classes=fitted.plan.classes if within is None else _with_forest(fitted.plan, choice),
            threshold=stored_threshold(threshold or fitted.plan.threshold) / SCORE_STEPS,
            min_area_ha=min_area,
            baseline=scope.baseline,
            zones=scope.zones,
        )
        overview = Overview(pair, scope.frame, mapper.classes)
        scored = score_tiles(
            pair,
            fitted,
            scratch,
            aoi=scope.aoi,
            look=overview.add_imagery,
            workers=workers,
            progress=progress,
        )
        if not scored.used_px[0].any():
            raise ImageryError(f"No pixel in {aoi} was observed on both dates. Choose clearer images, or a wider area.")
        pair.close()  # frees its decoded blocks; the few later reads open the files again
        the_map = write_map(folder, mapper, scored.tiles, overview, workers, progress)
        scratch.remove()

        figures = MapFigures(mapper, the_map)
        missed = missed_change(pair, folder / files.CHANGE_FILE) if choice.because and info.training_data else None
        summary = Summary(
            format=1,
            **figures.summary_fields(info.finds, missed),
            warnings=[*notes, *pair_warnings(pair), *scope.notes, *fitted.plan.notes],
            model=_model_record(choice, mapper.threshold),
            inputs=Inputs(
                before=image_record(pair.before, scored.used_px[0]),
                after=image_record(pair.after, scored.used_px[1]),
                bands=list(pair.bands),
                aoi=_text(aoi),
                zones=_text(zones),
                within=_text(within),
                masks=[os.fspath(source) for source in reading.mask_files],
            ),
            grid=grid_record(pair.grid),
            shift=shift_record(pair),
            min_area_ha=min_area,
            resumed_tiles=0,
            files=sorted(written),
            version=__version__,
            created=datetime.datetime.now(datetime.UTC).replace(microsecond=0),
        )
        zone_rows = figures.zone_rows()
        if zones is not None:
            write_zones(folder / files.ZONES_FILE, zone_rows, [item.name for item in mapper.classes])
        if scope.aoi is not None:
            append_polygons(
                folder / files.AOI_FILE, scope.aoi.shapes[~shapely.is_empty(scope.aoi.shapes)], {}, pair.grid
            )
        write_report(folder / files.REPORT_FILE, summary, pair.grid, overview, the_map.largest, zone_rows)
        (folder / files.SUMMARY_FILE).write_text(summary.model_dump_json(indent=2) + "\n", encoding="utf-8")
    return Result(out, summary)


def _with_forest(plan: Plan, choice: Choice) -> tuple[ChangeClass, ...]:
    if not any(item.removes_plants for item in plan.classes):
        raise SettingError(
            f"--within needs a map of vegetation loss, which {choice.detector.info.name} cannot make from these bands. "
            "Use --model spectral, dndvi or dnbr, and name the bands with --bands."
        )
    return (FOREST_LOSS, *plan.classes) if VEGETATION_LOSS in plan.classes else plan.classes


def _model_record(choice: Choice, threshold: float) -> ModelRecord:
    info = choice.detector.info
    return ModelRecord(
        name=info.name,
        licence=info.licence,
        finds=info.finds,
        sees=info.sees,
        training_data=info.training_data,
        chosen_because=choice.because,
        threshold=threshold,
        settings=dict(info.settings),
    )


def _text(source: Source | None) -> str | None:
    return None if source is None else os.fspath(source)
