"""One label, be it a raster, polygons or a result: the keys that it holds, and their classes on a pair's grid."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray

from landshift.datasets.coding import CHANGE, COLOUR, MISSING, NO_CHANGE, Coding, Key, means_no_change, unknown_value
from landshift.datasets.scene import UNLABELLED
from landshift.errors import DatasetError
from landshift.imagery.areas import PolygonArea, open_features
from landshift.imagery.grid import Grid, Window
from landshift.imagery.overlap import overlap_grid
from landshift.imagery.pair import Pair
from landshift.imagery.raster import FLOAT_FILL_FROM, open_raster
from landshift.imagery.resample import Pixels, resample

ReadLabel = Callable[[Window], NDArray[np.uint8]]
"""A window of the pair's grid, as 0, a class of change, or `UNLABELLED`."""

_CHUNK_PX = 1 << 22
_CLASS_FIELDS = ("class", "class_name", "label", "change", "category")


class RasterLabel:
    def __init__(self, file: Path, names: dict[int, str] | None = None) -> None:
        """`names` are those of the stored values, where the file is a result's map."""
        self.file, self.raster, self._names = file, open_raster(file), names

    def count(self) -> Counter[Key]:
        grid, counts = self.raster.grid, Counter[Key]()
        for window in grid.window.tiles(max(_CHUNK_PX // grid.width, 1), grid.width):
            for key, count in zip(*distinct(self._keys(window)), strict=True):
                counts[self._named(key)] += count
        if self._names:  # classes that this map lacks are classes of the data set all the same
            counts.update(dict.fromkeys(self._names.values(), 0))
        return counts

    def on(self, pair: Pair, coding: Coding) -> ReadLabel:
        source, target = self._grids(pair)
        if source.window == target.window and (source is target or target.offset_in(source) == (0, 0)):
            return lambda window: self.classes(window, coding)
        values = np.array([*range(len(coding.classes)), UNLABELLED], np.uint8)

        def memberships(window: Window) -> Pixels:
            return (self.classes(window, coding) == values[:, None, None]).view(np.uint8), np.zeros(
                window.shape, np.uint8
            )

        def read(window: Window) -> NDArray[np.uint8]:
            if (pixels := resample(memberships, source, target, window)) is None:
                return np.full(window.shape, UNLABELLED, np.uint8)
            return np.where(pixels[1] == 0, values[pixels[0].argmax(axis=0)], np.uint8(UNLABELLED))

        return read

    def classes(self, window: Window, coding: Coding) -> NDArray[np.uint8]:
        """A window of the file's own grid."""
        keys = self._keys(window)
        present = distinct(keys)[0]
        values = [coding.value_of(self._named(key)) for key in present]
        if None in values:
            raise unknown_value(self.file, self._named(present[values.index(None)]), coding)
        if keys.dtype != np.uint8:
            return np.array(values, np.uint8)[np.searchsorted(present, keys)]
        table = np.zeros(256, np.uint8)
        table[present] = np.array(values)
        return np.asarray(cv2.LUT(keys, table), np.uint8)

    def close(self) -> None:
        self.raster.close()

    def _grids(self, pair: Pair) -> tuple[Grid, Grid]:
        own, grid = self.raster.grid, pair.grid
        if own.placed and grid.placed:
            own = replace(own, crs=grid.crs and (own.crs or grid.crs))
            if overlap_grid(grid, own) is None:
                raise DatasetError(f"{self.file} does not overlap its images. Check that it is of the same place.")
            return own, grid
        # Where the dates have different grids, a label without georeferencing follows one of them.
        for like in (grid, pair.before.grid, pair.after.grid):
            if like.window == own.window:
                return like, grid
        raise DatasetError(
            f"{self.file} is {own.width} × {own.height} pixels, but its images give {grid.width} × {grid.height}. "
            "Put the two dates and the label on one grid, or georeference them all."
        )

    def _named(self, key: int) -> Key:
        return key if self._names is None else self._names.get(key, MISSING)

    def _keys(self, window: Window) -> NDArray[Any]:
        raster = self.raster
        # A second or fourth band is transparency.
        bands = raster.read([1, 2, 3] if raster.count >= 3 else [1], window)
        if raster.palette is not None and self.file.suffix.lower() not in (".tif", ".tiff"):
            # A picture's palette may be in any order; one that starts with black and goes on in colour lists classes.
            colours = raster.palette[:3]
            if colours[:, 0].any() or not np.ptp(colours[:, distinct(bands[0])[0]], axis=0).any():
                bands = colours[:, bands[0]]
        if len(bands) == 3 and bands.dtype == np.uint8 and ((bands[0] != bands[1]) | (bands[0] != bands[2])).any():
            red, green, blue = bands.astype(np.int32)
            return np.where((red == green) & (red == blue), red, COLOUR + (red << 16) + (green << 8) + blue)
        stored, nodata = bands[0], raster.nodata[0]
        # Masks are often saved with their 0 or 255 tagged as no data, and mean it as a value all the same.
        if stored.dtype == np.uint8 and nodata in (None, 0, 255):
            return stored
        missing = ~(np.abs(stored) < FLOAT_FILL_FROM) | (stored == (nodata or np.nan))
        return np.where(missing, MISSING, np.rint(stored, dtype=np.float64).clip(MISSING, COLOUR - 1)).astype(np.int32)


class PolygonLabel:
    def __init__(self, file: Path, field: str | None, names: dict[int, str] | None = None) -> None:
        """`names` are those of the class values, where the file is a result's regions."""
        self.file, self.features = file, open_features(file, may_be_empty=True)
        columns = {key.lower(): key for row in self.features.fields[:1] for key in row}
        field = field or next((name for name in _CLASS_FIELDS if name in columns), None)
        self.keys = [CHANGE] * len(self.features.shapes)
        if field is not None and self.keys:
            texts, rows = self.features.names(field), self.features.fields
            filled = [(value := row.get(columns[field.lower()])) not in (None, "") and value == value for row in rows]
            texts = [(names or {}).get(int(text), text) if text.isdigit() else text for text in texts]
            # A polygon that was drawn and not classed is change of the commonest kind.
            kinds = Counter(text for text, has in zip(texts, filled, strict=True) if has and not means_no_change(text))
            usual = max(kinds, key=kinds.__getitem__, default=CHANGE)
            self.keys = [text if has else usual for text, has in zip(texts, filled, strict=True)]

    def count(self) -> Counter[Key]:
        """Polygons, since pixels need a grid."""
        return Counter[Key](self.keys or [NO_CHANGE])

    def shapes(self, grid: Grid) -> NDArray[np.object_]:
        if not self.keys:
            return self.features.shapes
        shapes = self.features.on(grid)
        if not shapely.intersects(shapes, shapely.box(0, 0, grid.width, grid.height)).any():
            raise DatasetError(f"{self.file} does not overlap its images. Check that it is of the same place.")
        return shapes

    def burnt(self, shapes: NDArray[np.object_], coding: Coding, background: int) -> ReadLabel:
        """Change is drawn over no change, and what is unlabelled over both."""
        found = [coding.value_of(key) for key in self.keys]
        if None in found:
            raise unknown_value(self.file, self.keys[found.index(None)], coding)
        values = np.array(found, np.uint8)
        areas = {value: PolygonArea(shapes[values == value]) for value in np.unique(values)}

        def read(window: Window) -> NDArray[np.uint8]:
            label = np.full(window.shape, background, np.uint8)
            for value, area in areas.items():
                label[area.read(window)] = value
            return label

        return read


def distinct(keys: NDArray[Any]) -> tuple[list[int], list[int]]:
    """The values in ascending order, and how often each occurs."""
    if keys.dtype != np.uint8 or keys.size > 1 << 24:  # OpenCV counts in float32
        values, counts = np.unique(keys, return_counts=True)
        return values.tolist(), counts.tolist()
    counts = cv2.calcHist([np.ascontiguousarray(keys)], [0], None, [256], [0, 256]).ravel().astype(np.int64)
    return np.flatnonzero(counts).tolist(), counts[counts > 0].tolist()
