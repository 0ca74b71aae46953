"""A stored result, mapped again at another threshold. No model runs."""

import datetime
import shutil
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np

from landshift import __version__
from landshift.imagery.arrays import ARRAY_FILES
from landshift.imagery.grid import Window
from landshift.imagery.pairing import Reading, Source, prepare
from landshift.imagery.raster import open_raster
from landshift.pipeline.choice import may_miss_change, missed_change
from landshift.pipeline.finish import Finish
from landshift.pipeline.mapping import Mapper, check_threshold
from landshift.pipeline.reopening import reopen_pair, stored_shift_px
from landshift.pipeline.resources import library_threads, worker_count
from landshift.pipeline.scope import open_scope
from landshift.pipeline.scratch import Scratch
from landshift.pipeline.workers import Workers
from landshift.progress import Progress, silent
from landshift.results import result as files
from landshift.results.claim import claimed
from landshift.results.kept import KeptPlan, open_kept
from landshift.results.pictures import Overview
from landshift.results.rasters import SCORE_STEPS, stored_threshold
from landshift.results.result import AOI_FILE, CHANGE_FILE, KEPT_FILE, SCORE_FILE, Result, open_result, staged_result
from landshift.results.summary import Summary
from landshift.threads import ordered_map


def remap(
    result: Result | Source,
    out: Source,
    *,
    threshold: float,
    workers: int | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Result:
    """Write at `out` the result that `detect` would have given with this threshold, from the stored scores.

    The images, and any masks, zones and baseline, must still be where they were: the report shows them.

    Raises:
        LandshiftError: for bad input, with the cause and the way out. Nothing is then written.
    """
    check_threshold(threshold)
    workers, out = worker_count(workers), Path(out).expanduser()
    result = result if isinstance(result, Result) else open_result(result)
    old, inputs = result.summary, result.summary.inputs
    with open_kept(result) as kept:
        plan, jpegs = kept.plan, kept.jpegs

    with ExitStack() as stack:
        stack.enter_context(library_threads(workers))
        pair = stack.enter_context(reopen_pair(result, Reading(mask=inputs.masks)))
        aoi = inputs.aoi and result.folder / AOI_FILE
        scope = stack.enter_context(closing(open_scope(pair.grid, aoi, inputs.zones, plan.zone_field, inputs.within)))
        claim = stack.enter_context(claimed(out))
        arrays = files.arrays_to_keep(out, pair)
        written = sorted([*{*old.files} - {*files.COMPANIONS, *ARRAY_FILES}, *arrays, *files.free_companions(out)])
        folder = stack.enter_context(staged_result(claim, written, overwrite=overwrite))
        mapper = Mapper(
            grid=pair.grid,
            frame=old.frame or pair.grid.window,
            scored=Scratch(folder / "scored"),
            scratch=Scratch(folder / "scratch"),
            tile_px=plan.tile_px,
            classes=plan.classes,
            threshold=stored_threshold(threshold) / SCORE_STEPS,
            baseline=scope.baseline,
            zones=scope.zones,
        )
        mapper.scratch.folder.mkdir()
        files.refuse_if_replaced(result)
        _unpack(result, plan, mapper.scored, workers, progress)
        for name, source in {KEPT_FILE: result.folder / KEPT_FILE, SCORE_FILE: result.score_path, **arrays}.items():
            shutil.copyfile(source, folder / name)
        files.refuse_if_replaced(result)  # by a run that ended meanwhile
        pair = prepare(pair, extra_bands=inputs.bands, least_shift_px=stored_shift_px(result), workers=workers)
        overview = Overview(pair, mapper.frame, plan.classes)
        overview.restore(jpegs)

        finish = Finish(folder, mapper, scope, overview, old.min_area_ha)
        figures = finish.map(plan.tiles, Workers(workers), progress)
        mapper.scored.remove()
        narrow = may_miss_change(old.model.name, old.model.chosen_because)
        missed = missed_change(pair, folder / CHANGE_FILE) if narrow else None
        made = {
            "model": old.model.model_copy(update={"threshold": mapper.threshold}),
            "made_from": None,
            "files": written,
            "version": __version__,
            "created": datetime.datetime.now(datetime.UTC).replace(microsecond=0),
        }
        summary = Summary.model_validate(dict(old) | figures.summary_fields(old.model.finds, missed) | made)
        finish.tell(summary, figures)
    return Result(out, summary)


def _unpack(result: Result, plan: KeptPlan, scratch: Scratch, workers: int, progress: Progress) -> None:
    """Leave the scratch as the tiler had left it."""
    scratch.folder.mkdir()
    with open_raster(result.score_path) as scores, open_kept(result) as kept:

        def restore(tile: Window) -> None:
            score = kept.score(tile)
            planes = [scores.read([1], tile)[0] if score is None else score, kept.kind(tile)]
            scratch.save("scores", tile, np.stack(planes))

        for done, _ in enumerate(ordered_map(restore, plan.tiles, workers), 1):
            progress("Reading scores", done, len(plan.tiles))
