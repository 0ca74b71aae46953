"""An example's label: which files make it, and which ground it covers."""

from collections import Counter
from pathlib import Path
from typing import Self

import numpy as np
import shapely
from numpy.typing import NDArray

from landshift.datasets import listing
from landshift.datasets.coding import NO_CHANGE, Coding, Key
from landshift.datasets.example import Example
from landshift.datasets.label_files import PolygonLabel, RasterLabel, ReadLabel
from landshift.datasets.layout import WHOLE_AREA
from landshift.datasets.scene import UNLABELLED
from landshift.imagery.areas import Area, PolygonArea, open_area
from landshift.imagery.grid import Window
from landshift.imagery.pair import Pair
from landshift.results.result import CHANGE_FILE, REGIONS_FILE, SUMMARY_FILE, open_result

_POLYGON_REACH_PX = 256
_COPYING_SECONDS = 30


class Label:
    def __init__(self, example: Example, class_field: str | None = None) -> None:
        self._example, self._areas = example, list[Area]()
        self.raster: RasterLabel | None = None
        self.polygons: PolygonLabel | None = None
        file = example.label
        result = None if file is None else _result_of(file)
        self.model_labelled = result is not None
        if file is not None and result is not None:
            names = {0: NO_CHANGE} | {
                item.value: item.name for item in open_result(result).summary.classes if item.value
            }
            self.raster = RasterLabel(result / CHANGE_FILE, names)
            if file.name == REGIONS_FILE or (file == result and _was_corrected(result)):
                self.polygons = PolygonLabel(result / REGIONS_FILE, class_field, names)
        elif file is not None and Path(file.name.partition("#")[0]).suffix.lower() in (
            *listing.POLYGON_SUFFIXES,
            ".zip",
            ".json",
        ):
            self.polygons = PolygonLabel(file, class_field)
        elif file is not None:
            self.raster = RasterLabel(file)

    def count(self) -> Counter[Key]:
        counts = Counter[Key]()
        for source in (self.raster, self.polygons):
            counts.update(source.count() if source else ())
        return counts

    def on(self, pair: Pair, coding: Coding, notes: list[str] | None = None) -> ReadLabel:
        """`notes` is told what was assumed."""
        example, grid = self._example, pair.grid
        stated = example.labelled_area
        area = None if stated in (None, WHOLE_AREA) else open_area(stated, grid)
        unchanged = None if example.unchanged is None else open_area(example.unchanged, grid)
        self._areas += filter(None, (area, unchanged))
        mapped, drawn = self.raster and self.raster.on(pair, coding), None
        if self.polygons is not None:
            shapes = self.polygons.shapes(grid)
            unbounded = stated is None and mapped is None and len(shapes) > 0
            # Whoever draws "no change" has said all that they know.
            only_drawn = unbounded and 0 in map(coding.value_of, self.polygons.keys)
            drawn = self.polygons.burnt(shapes, coding, UNLABELLED if only_drawn else 0)
            if unbounded and not only_drawn:
                area = _around(shapes, grid.window)
                if area is not None and notes is not None:
                    notes.append(
                        f"{self.polygons.file.name} lies in one part of its images, so ground over "
                        f"{_POLYGON_REACH_PX} px beyond its polygons' bounds counts as unlabelled. "
                        "Say what was labelled with --labelled-area."
                    )

        def read(window: Window) -> NDArray[np.uint8]:
            source = drawn or mapped
            label = source(window) if source else np.full(window.shape, UNLABELLED, np.uint8)
            if drawn and mapped:
                label[mapped(window) == UNLABELLED] = UNLABELLED
            if unchanged is not None:
                label[(label == 0) & ~unchanged.read(window)] = UNLABELLED
            if area is not None:
                label[~area.read(window)] = UNLABELLED
            return label

        return read

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for opened in filter(None, (self.raster, *self._areas)):
            opened.close()


def _around(shapes: NDArray[np.object_], whole: Window) -> Area | None:
    bounds = shapely.total_bounds(shapes) + np.array([-1, -1, 1, 1]) * _POLYGON_REACH_PX
    box = shapely.box(*bounds)
    return None if box.contains(shapely.box(0, 0, whole.width, whole.height)) else PolygonArea(np.array([box]))


def _result_of(label: Path) -> Path | None:
    folder = label.parent if label.name in (CHANGE_FILE, REGIONS_FILE) else label
    return folder if listing.is_result(folder) else None


def _was_corrected(result: Path) -> bool:
    """`detect` writes the summary last, so regions that are newer were saved by someone else."""
    regions, summary = ((result / name).stat().st_mtime for name in (REGIONS_FILE, SUMMARY_FILE))
    return regions > summary + _COPYING_SECONDS
