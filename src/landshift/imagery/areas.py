"""Ground that the user marks with polygons or a raster: areas of interest, masks, baseline forest."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import shapely
from affine import Affine
from numpy.typing import NDArray
from rasterio.features import rasterize

from landshift.errors import ImageryError
from landshift.imagery import vectors
from landshift.imagery.grid import Grid, Window
from landshift.imagery.overlap import overlap_grid
from landshift.imagery.raster import FLOAT_FILL_FROM, Raster, open_raster
from landshift.imagery.resample import Pixels, resample

_VALUES = re.compile(r"\s*\d+(\.\d+)?(\s*-\s*\d+(\.\d+)?)?(\s*,\s*\d+(\.\d+)?(\s*-\s*\d+(\.\d+)?)?)*\s*")


class Area(Protocol):
    def read(self, window: Window) -> NDArray[np.bool_]:
        """Which pixels of a window of the pair's grid have their centre in the area."""

    def close(self) -> None: ...


@dataclass(frozen=True, eq=False)
class PolygonArea:
    shapes: NDArray[np.object_]
    """In the grid's pixels."""

    @cached_property
    def _index(self) -> shapely.STRtree:
        return shapely.STRtree(self.shapes)

    def pieces(self, window: Window) -> Iterator[tuple[int, shapely.Geometry]]:
        """Each shape that reaches into the window, by position, cut down to it."""
        wide = window.grown(1)
        box = (wide.col, wide.row, wide.col + wide.width, wide.row + wide.height)
        for position in np.sort(self._index.query(shapely.box(*box))):
            if not (piece := shapely.clip_by_rect(self.shapes[position], *box)).is_empty:
                yield int(position), piece

    def read(self, window: Window) -> NDArray[np.bool_]:
        return burn([piece for _, piece in self.pieces(window)], window)

    def close(self) -> None:
        pass


def burn(shapes: list[shapely.Geometry], window: Window) -> NDArray[np.bool_]:
    """The pixels whose centres the shapes hold. Two shapes that share an edge share no pixel."""
    return _rasterized([(polygon, 1) for polygon, _ in _numbered(shapes)], window, np.uint8).view(bool)


def owners(shapes: list[shapely.Geometry], window: Window) -> NDArray[np.int32]:
    """For each pixel the number, from 1, of the shape that holds it: 0 if none does, and -1 if several do."""
    polygons = _numbered(shapes)
    last, first = (_rasterized(order, window, np.int32) for order in (polygons, polygons[::-1]))
    last[last != first] = -1
    return last


def _numbered(shapes: list[shapely.Geometry]) -> list[tuple[Any, int]]:
    parts, positions = shapely.get_parts(np.array(shapes, object), return_index=True)
    found = zip(parts, positions.tolist(), strict=True)
    return [(part.__geo_interface__, position + 1) for part, position in found if part.geom_type.endswith("Polygon")]


def _rasterized(polygons: list[tuple[Any, int]], window: Window, dtype: type) -> NDArray[Any]:
    if not polygons:
        return np.zeros(window.shape, dtype)
    # GDAL gives a row of centres that lies exactly on an edge to both sides, hence the nudge.
    transform = Affine.translation(window.col + 1e-6, window.row + 1e-6)
    return rasterize(polygons, window.shape, transform=transform, dtype=dtype)


@dataclass(frozen=True)
class RasterArea:
    raster: Raster
    source: Grid
    grid: Grid
    ranges: tuple[tuple[float, float], ...]
    """The stored values that are in the area; any but zero, if there are none."""
    with_missing: bool
    """Whether 8-bit no-data is in it: masks are often saved with their 255 tagged so."""

    def read(self, window: Window) -> NDArray[np.bool_]:
        pixels = resample(self._membership, self.source, self.grid, window)
        return np.zeros(window.shape, bool) if pixels is None else (pixels[0][0] >= 0.5) & (pixels[1] == 0)

    def close(self) -> None:
        self.raster.close()

    def _membership(self, window: Window) -> Pixels:
        stored = self.raster.read([1], window)
        if self.ranges:
            inside = np.logical_or.reduce([(stored >= low) & (stored <= high) for low, high in self.ranges])
        else:
            inside = _marked(self.raster, stored, with_missing=self.with_missing)
        return inside.view(np.uint8), np.zeros(window.shape, np.uint8)


@dataclass(frozen=True)
class MayLieElsewhere:
    """A source for `open_area` that need not overlap the grid, as when that is one part of a larger job."""

    source: str | os.PathLike[str]

    def __fspath__(self) -> str:
        return os.fspath(self.source)


def open_features(source: str | os.PathLike[str], *, may_be_empty: bool = False) -> vectors.Features:
    """Polygons from 'FILE' or 'FILE#LAYER'."""
    return vectors.read_features(*split_source(source), may_be_empty=may_be_empty)


def open_area(source: str | os.PathLike[str], grid: Grid, *, one_class: bool = False) -> Area:
    """Polygons, or a raster's non-zero pixels. 'FILE#1,30-100' takes those values instead.

    With `one_class`, a raster that has several non-zero values must say which are meant.
    """
    path, choice = split_source(source)
    must_overlap = not isinstance(source, MayLieElsewhere)
    if path.suffix.lower() in vectors.SUFFIXES:
        shapes = vectors.read_features(path, choice).on(grid)
        if must_overlap and not shapely.intersects(shapes, shapely.box(0, 0, grid.width, grid.height)).any():
            raise _elsewhere(path)
        return PolygonArea(shapes)
    if choice is not None and not _VALUES.fullmatch(choice):
        raise ImageryError(f"'{choice}' is not a list of values for {path}. Write them as in '{path}#1,30-100'.")
    ends = [part.split("-") for part in choice.split(",")] if choice else []
    raster = open_raster(path)
    area = RasterArea(raster, raster.grid, grid, tuple((float(end[0]), float(end[-1])) for end in ends), not one_class)
    if not (raster.grid.placed and grid.placed):
        if raster.grid.window != grid.window:
            raise ImageryError(
                f"{path} cannot be placed: without georeferencing on both sides it must be {grid.width} × "
                f"{grid.height} pixels, like the images, and it is {raster.grid.width} × {raster.grid.height}."
            )
        area = replace(area, source=grid)
    elif must_overlap and overlap_grid(grid, replace(raster.grid, crs=raster.grid.crs or grid.crs)) is None:
        raise _elsewhere(path)
    if raster.count >= 3 and np.ptp(raster.glimpse([1, 2, 3]), axis=0).any():
        raise ImageryError(
            f"{path} is in colour, or has several bands. Save it as one band, with 1 on the ground meant."
        )
    if one_class and not area.ranges:
        stored = raster.glimpse([1])
        if len(classes := np.unique(stored[_marked(raster, stored, with_missing=False)])) > 1:
            shown = ", ".join(f"{value:g}" for value in classes[:8]) + ("…" if len(classes) > 8 else "")
            raise ImageryError(
                f"{path} has several values ({shown}). Say which mean forest, as in '{path}#1' or '{path}#30-100'."
            )
    return area


def _elsewhere(path: Path) -> ImageryError:
    return ImageryError(f"{path} does not overlap the images. Check that it is of the same place.")


def _marked(raster: Raster, stored: np.ndarray, *, with_missing: bool) -> NDArray[np.bool_]:
    """Pixels that are not zero."""
    missing = ~(np.abs(stored) < FLOAT_FILL_FROM) | (stored == raster.nodata[0])
    return (stored != 0) & (~missing | (with_missing and stored.dtype == np.uint8))


def split_source(source: str | os.PathLike[str]) -> tuple[Path, str | None]:
    """A file that exists, and what follows its '#'."""
    text = os.fspath(source)
    name, _, choice = text.rpartition("#")
    if Path(text).expanduser().exists():
        return Path(text).expanduser(), None
    if name and Path(name).expanduser().exists():
        return Path(name).expanduser(), choice
    raise ImageryError(f"{text} does not exist. Check the path.")
