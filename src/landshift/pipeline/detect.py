"""The main job: two images in, a result folder out."""

import logging
import math
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from landshift.detectors.anychange.points import Point, spell_points
from landshift.errors import SettingError
from landshift.imagery.pairing import Reading, Source, open_pair
from landshift.pipeline.choice import choose, is_auto
from landshift.pipeline.mapping import check_threshold
from landshift.pipeline.reading_order import block_cache
from landshift.pipeline.resources import library_threads, worker_count
from landshift.pipeline.run import Run
from landshift.pipeline.scope import open_scope
from landshift.progress import Progress, silent
from landshift.results import result as files
from landshift.results.result import Result, staged_result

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
    point: Point | Sequence[Point] = (),
    set: Mapping[str, Any] | None = None,
    workers: int | None = None,
    device: str = "auto",
    overwrite: bool = False,
    notes: Sequence[str] = (),
    progress: Progress = silent,
) -> Result:
    """Map what changed between two images of one place, and write a result folder at `out`.

    The keywords are the flags of `landshift detect`: `pixel_size` is in metres, `min_area` in
    hectares, `threshold` from 0 to 1, and `set` holds the model's own settings. `point` is one
    click or a list of them, each `(x, y)`, `(x, y, "before")` or the flag's text. `notes` are
    sentences of your own, shown with the warnings.

    Raises:
        LandshiftError: for bad input, with the cause and the way out. Nothing is then written.
    """
    workers = worker_count(workers)
    if threshold is not None:
        check_threshold(threshold)
    if not 0 <= min_area < math.inf:
        raise SettingError(f"--min-area is {min_area:g}. Give hectares, 0 or more.")
    if points := spell_points(point):
        model, set = "anychange" if is_auto(model) else model, {**(set or {}), "points": points}
    reading = Reading(
        bands=bands,
        after_bands=after_bands,
        before_offset=before_offset,
        after_offset=after_offset,
        pixel_size=pixel_size,
        mask=mask,
    )
    out = Path(out).expanduser()
    written = [
        *files.ALWAYS_WRITTEN,
        files.KEPT_FILE,
        *[files.ZONES_FILE] * (zones is not None),
        *[files.AOI_FILE] * (aoi is not None),
    ]

    with ExitStack() as stack:
        stack.enter_context(library_threads(workers))
        pair = stack.enter_context(open_pair(before, after, reading))
        stack.enter_context(block_cache(pair))
        if min_area and pair.pixel_size_m is None:
            raise SettingError("--min-area is in hectares, and the images' pixel size is unknown. Add --pixel-size.")
        scope = stack.enter_context(closing(open_scope(pair.grid, aoi, zones, zone_field, within)))
        choice = choose(pair, model, set or {}, device=device, for_forest=within is not None)
        folder = stack.enter_context(staged_result(out, written, overwrite=overwrite))
        log.info("%s", choice)

        progress("Sampling", 0, 1)
        pair, fitted = choice.fit(pair, coregister=coregister, workers=workers, progress=progress)
        progress("Sampling", 1, 1)

        run = Run(folder, pair, scope, choice, fitted, threshold or fitted.plan.threshold, min_area)
        summary = run.write(notes=notes, reading=reading, files=written, workers=workers, progress=progress)
    return Result(out, summary)
