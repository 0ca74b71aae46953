"""The main job: two images in, a result folder out."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from affine import Affine

from landshift.detectors.anychange.points import Point
from landshift.imagery.arrays import Imagery, arrays_as_files
from landshift.imagery.pairing import Reading, Source, open_pair
from landshift.pipeline.request import Request
from landshift.pipeline.workers import open_workers
from landshift.progress import Progress, silent
from landshift.results.claim import claimed
from landshift.results.result import Result


def detect(
    before: Imagery,
    after: Imagery,
    out: Source,
    *,
    model: Source = "auto",
    bands: str | Sequence[str] | None = None,
    after_bands: str | Sequence[str] | None = None,
    before_offset: float | None = None,
    after_offset: float | None = None,
    pixel_size: float | None = None,
    crs: object = None,
    transform: Affine | None = None,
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
    scheduler: str | None = None,
    device: str = "auto",
    overwrite: bool = False,
    notes: Sequence[str] = (),
    progress: Progress = silent,
) -> Result:
    """Map what changed between two images of one place, and write a result folder at `out`.

    The keywords are the flags of `landshift detect`: `pixel_size` is in metres, `min_area` in
    hectares, `threshold` from 0 to 1, and `set` holds the model's own settings. `point` is one
    click or a list of them, each `(x, y)`, `(x, y, "before")` or the flag's text. `notes` are
    sentences of your own, shown with the warnings. A run that was killed continues when it is
    called again with the same inputs and settings.

    An image may be an array: (height, width), (height, width, bands) or (bands, height, width), with
    masked values and NaN as no data. `crs` and `transform` place it. The result keeps a copy of it.

    Raises:
        LandshiftError: for bad input, with the cause and the way out. Nothing is then written.
    """
    reading = Reading(
        bands=bands,
        after_bands=after_bands,
        before_offset=before_offset,
        after_offset=after_offset,
        pixel_size=pixel_size,
        mask=mask,
    )
    request = Request(
        reading=reading,
        model=model,
        coregister=coregister,
        aoi=aoi,
        zones=zones,
        zone_field=zone_field,
        within=within,
        min_area=min_area,
        threshold=threshold,
        point=point,
        set=set,
        device=device,
        notes=notes,
    )
    with (
        open_workers(workers, scheduler) as team,
        claimed(Path(out).expanduser()) as claim,
        arrays_as_files([before, after], reading, crs, transform, out=claim.out, within=claim.folder) as (
            first,
            second,
        ),
        open_pair(first, second, reading) as pair,
    ):
        return request.run(pair, claim, team, overwrite=overwrite, progress=progress)[0]
