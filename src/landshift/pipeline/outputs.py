"""Writing the map: both rasters and the regions' outlines."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np
import shapely
from numpy.typing import NDArray

from landshift.analysis.outlines import trace
from landshift.analysis.patches import Patches, PatchFigures
from landshift.analysis.regions import Regions
from landshift.analysis.shapes import Ruler, blank_shape_fields
from landshift.imagery.grid import Window
from landshift.imagery.ground import M2_PER_HA, pixel_size_m
from landshift.pipeline.mapping import Counts, Mapper
from landshift.pipeline.workers import Workers
from landshift.progress import Progress
from landshift.results.pictures import Overview
from landshift.results.rasters import SCORE_STEPS, change_writer, score_writer
from landshift.results.result import CHANGE_FILE, REGIONS_FILE, SCORE_FILE
from landshift.results.vectors import append_polygons
from landshift.threads import ordered_map

LARGEST_SHOWN = 6
_CORNERS_PER_BATCH = 150_000


@dataclass(frozen=True)
class WrittenMap:
    counts: Counts
    regions: Regions
    largest: list[shapely.Geometry]
    """Outlines of the first few regions, in pixels."""
    patches: PatchFigures | None


def write_map(
    folder: Path, mapper: Mapper, tiles: list[Window], overview: Overview, workers: Workers, progress: Progress
) -> WrittenMap:
    regions = mapper.find_regions(tiles, workers, progress)
    counts = Counts()
    with ExitStack() as stack:
        change = change_writer(folder / CHANGE_FILE, mapper.scratch.folder, mapper.grid, mapper.classes)
        stack.callback(change.dataset.close)
        score = score_writer(folder / SCORE_FILE, mapper.scratch.folder, mapper.grid)
        stack.callback(score.dataset.close)
        drawn = ordered_map(partial(mapper.draw, look=overview.add_map), tiles, workers.threads)
        for done, (tile, mapped) in enumerate(zip(tiles, drawn, strict=True), 1):
            change.write(tile, mapped.change)
            score.write(tile, mapped.score)
            counts.add(mapped.counts)
            progress("Measuring", done, len(tiles))

        progress("Writing", 0, 1)
        # GDAL compresses on its own threads while the outlines are traced.
        with ThreadPoolExecutor(1) as background:
            outlined = background.submit(_write_regions, folder / REGIONS_FILE, mapper, regions)
            score.finish(workers.threads)
            change.finish(workers.threads)
            largest, patches = outlined.result()
        progress("Writing", 1, 1)
    return WrittenMap(counts, regions, largest, patches)


def _write_regions(path: Path, mapper: Mapper, regions: Regions) -> tuple[list[shapely.Geometry], PatchFigures | None]:
    size_m = pixel_size_m(mapper.grid)
    values = np.array([item.value for item in mapper.classes], np.int32)
    names = np.array([item.name for item in mapper.classes], object)
    ruler = Ruler(mapper.grid, mapper.frame)
    # In the order of the regions, not of the batches, so that their sums do not depend on the tiles.
    measured = blank_shape_fields(len(regions.px), size_m)
    sizes = {"area_ha": regions.m2 * (np.nan if size_m is None else 1 / M2_PER_HA), "area_px": regions.px}

    def append(numbers: NDArray[np.int32], shapes: NDArray[np.object_]) -> None:
        fields = {
            "region": numbers + 1,
            "class": values[regions.commonest[numbers]],
            "class_name": names[regions.commonest[numbers]],
            **{name: column[numbers] for name, column in sizes.items()},
            "score": regions.score[numbers] / SCORE_STEPS,
            **{name: column[numbers] for name, column in measured.items()},
        }
        append_polygons(path, shapes, fields, mapper.grid)

    largest: dict[int, shapely.Geometry] = {}
    for corners in filter(len, _whole_regions(mapper, regions)):
        numbers, shapes = trace(corners, regions.region_of_part)
        for column, found in zip(measured.values(), ruler.measure(corners, regions.region_of_part), strict=True):
            column[numbers] = found
        append(numbers, shapes)
        largest |= dict(zip(numbers[numbers < LARGEST_SHOWN].tolist(), shapes, strict=False))
    if not len(regions.px):
        append(np.zeros(0, np.int32), np.zeros(0, object))
    return [largest[number] for number in sorted(largest)], Patches(sizes | measured, size_m).figures()


def _whole_regions(mapper: Mapper, regions: Regions) -> Iterator[NDArray[np.void]]:
    """Batches of corners, each with all those of its regions. Only unfinished regions are held over."""
    held = [regions.in_parts(regions.border_corners, 0)]
    new = 0
    for _, row in groupby(regions.offsets, key=lambda tile: tile.row):
        for tile in row:
            held.append(mapper.corners(tile, regions))
            new += len(held[-1])
        if new >= _CORNERS_PER_BATCH:
            corners = np.concatenate(held)
            finished = regions.bottom[regions.region_of_part[corners["first"]]] <= tile.row + tile.height
            held, new = [corners[~finished]], 0
            yield corners[finished]
    yield np.concatenate(held)
