"""The images of a series in order of date, and the one grid that holds what any two of them share."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace

from landshift.errors import ImageryError, SettingError
from landshift.imagery.bands import parse_band_list
from landshift.imagery.grid import Grid
from landshift.imagery.header import MAX_PIXELS
from landshift.imagery.image import Image, open_image
from landshift.imagery.matching import match_bands
from landshift.imagery.overcast import screened_like
from landshift.imagery.overlap import overlap_grid, union_grid
from landshift.imagery.pair import Pair
from landshift.imagery.pairing import Reading, Source
from landshift.pipeline.series.dating import Period, contradiction, periods_of

MOST_DATES = 255
"""Numbered from 0, so that a byte is left for no data."""


@dataclass(frozen=True)
class Date:
    source: Source
    image: Image
    period: Period
    overcast: bool


@dataclass(frozen=True)
class Stack:
    dates: list[Date]
    whole: Pair
    """The first and last images, on the series' grid and with the bands that all have: what a model must suit."""

    @property
    def notes(self) -> list[str]:
        return [note for date in self.dates if (note := contradiction(date.image, date.period))]


def open_stack(sources: Sequence[Source], dates: str | Sequence[object] | None, reading: Reading) -> Stack:
    if isinstance(sources, str | os.PathLike) or not all(isinstance(item, str | os.PathLike) for item in sources):
        raise SettingError("A series takes a list of paths. Save any array as a GeoTIFF first.")
    if not 3 <= len(sources) <= MOST_DATES:
        raise SettingError(f"A series has 3 to {MOST_DATES} images, not {len(sources)}. For two, use detect.")
    named = None if reading.bands is None else parse_band_list(reading.bands)
    images = [open_image(source, bands=named) for source in sources]
    ordered = sorted(
        map(Date, sources, images, periods_of(images, dates), _overcast(images)), key=lambda date: date.period
    )
    first, *later = (date.image for date in ordered)
    shared = [match_bands(first, image)[2] for image in later]
    bands = tuple(name for name in shared[0] if all(name in names for names in shared))
    grid = _shared_grid(first, later)
    grid = grid if grid.crs else replace(grid, stated_pixel_m=reading.pixel_size)
    return Stack(ordered, Pair(first, later[-1], grid, bands))


def _overcast(images: Sequence[Image]) -> list[bool]:
    """Such a date is left out: a step between two of them would go unscreened, and hide all change that follows."""
    return [
        all(new is not old for new, old in zip(screened_like(image, images).scenes, image.scenes, strict=True))
        for image in images
    ]


def _shared_grid(first: Image, later: Sequence[Image]) -> Grid:
    """Not the overlap of all: a date that covers only part of the ground is no worse than a cloudy one."""
    covered, overlaps = first.grid, []
    for image in later:
        grid = image.grid
        if (grid.placed, grid.crs is None) != (first.grid.placed, first.grid.crs is None):
            raise ImageryError(
                f"Only one of {first.label} and {image.label} is fully georeferenced. Georeference every image."
            )
        if not grid.placed and grid.window != first.grid.window:
            raise ImageryError(
                f"{first.label} and {image.label} differ in size, and have no georeferencing to line them up by. "
                "Georeference them, or crop them to the same ground and size."
            )
        if (overlap := overlap_grid(covered, grid)) is None:
            raise ImageryError(f"{image.label} overlaps none of the earlier images. Give images of one place.")
        overlaps.append(overlap)
        covered = _union([covered, grid])
    grid = _union(overlaps)
    if grid.height * grid.width > MAX_PIXELS:
        raise ImageryError(f"The images span over {MAX_PIXELS:,} pixels, which is the limit. Cut them into parts.")
    return grid


def _union(grids: Sequence[Grid]) -> Grid:
    return grids[0] if len(set(grids)) == 1 else union_grid(grids)
