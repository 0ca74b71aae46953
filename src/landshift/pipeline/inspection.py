"""What landshift understands of an image or a pair, without mapping anything."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from affine import Affine
from pydantic import BaseModel

from landshift.imagery.arrays import Imagery, arrays_as_files
from landshift.imagery.bands import usual_bands
from landshift.imagery.cover import Cover
from landshift.imagery.grid import Grid
from landshift.imagery.ground import M2_PER_HA, pixel_size_m
from landshift.imagery.image import Image
from landshift.imagery.pair import Pair
from landshift.imagery.pairing import Reading, open_pair, prepare
from landshift.imagery.sampling import with_sample
from landshift.pipeline.choice import choose
from landshift.pipeline.reading_order import block_cache
from landshift.pipeline.records import grid_record, image_record, pair_warnings, shift_record
from landshift.pipeline.resources import library_threads, worker_count
from landshift.results.summary import GridRecord, ImageRecord, ShiftRecord


class BandFacts(BaseModel):
    name: str
    type: str
    scale: float
    offset: float
    pixel_size_m: float | None


class ImageFacts(ImageRecord):
    bands: list[BandFacts]
    """Of its first scene."""
    grid: GridRecord
    cover_percent: dict[str, float]
    """From a sample; of the overlap, in a pair."""


class Overlap(BaseModel):
    grid: GridRecord
    ha: float | None
    """At the size of its central pixel."""
    percent_of_before: float
    percent_of_after: float
    bands: list[str]


class AutoModel(BaseModel):
    name: str
    because: str | None
    sees: str


class Inspection(BaseModel):
    images: list[ImageFacts]
    overlap: Overlap | None
    shift: ShiftRecord | None
    model: AutoModel
    warnings: list[str]


def inspect(
    image: Imagery, other: Imagery | None = None, *, crs: object = None, transform: Affine | None = None, **said: Any
) -> Inspection:
    """Read one image, or two as before and after, as `detect` would with the same keywords: those of `Reading`."""
    reading = Reading(**said)
    workers = worker_count(None)
    with (
        library_threads(workers),
        arrays_as_files([image, other], reading, crs, transform) as (first, second),
        open_pair(first, second, reading) as opened,
        block_cache(opened),
    ):
        choice = choose(opened, "auto", {})
        if other is None:
            pair = with_sample(replace(opened, bands=usual_bands(opened.bands)), workers)
        else:
            pair = prepare(opened, least_shift_px=choice.least_shift_px, workers=workers)
    images = [opened.before] if other is None else [opened.before, opened.after]
    info = choice.detector.info
    return Inspection(
        images=[_image_facts(each, cover, pair.grid) for each, cover in zip(images, pair.sample_cover, strict=False)],
        overlap=None if other is None else _overlap(pair),
        shift=shift_record(pair),
        model=AutoModel(name=info.name, because=choice.because, sees=info.sees),
        warnings=list(pair.notes) if other is None else pair_warnings(pair, choice.least_shift_px),
    )


def _image_facts(image: Image, cover: Sequence[float], pair_grid: Grid) -> ImageFacts:
    bands = [
        BandFacts(
            name=band.name,
            type=layer.raster.dtypes[0],
            scale=band.scale,
            offset=band.offset,
            pixel_size_m=pixel_size_m(layer.raster.grid),
        )
        for layer in image.scenes[0].layers
        for band in layer.bands
    ]
    return ImageFacts(
        **dict(image_record(image)),
        bands=bands,
        grid=grid_record(replace(image.grid, stated_pixel_m=pair_grid.stated_pixel_m)),
        cover_percent={kind.label: round(100 * cover[kind], 2) for kind in Cover},
    )


def _overlap(pair: Pair) -> Overlap:
    def area(grid: Grid) -> float:
        pixel = (pixel_size_m(grid) or 0) ** 2 if grid.crs else abs(grid.transform.determinant)
        return grid.height * grid.width * pixel

    grid, size = pair.grid, pair.pixel_size_m
    before, after = (min(round(100 * area(grid) / area(image.grid), 1), 100) for image in (pair.before, pair.after))
    return Overlap(
        grid=grid_record(grid),
        ha=None if size is None else grid.height * grid.width * size**2 / M2_PER_HA,
        percent_of_before=before,
        percent_of_after=after,
        bands=list(pair.bands),
    )
