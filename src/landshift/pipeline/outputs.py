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
from landshift.analysis.regions import Regions
from landshift.imagery.grid import Window
from landshift.imagery.ground import M2_PER_HA, pixel_size_m
from landshift.pipeline.mapping import Counts, Mapper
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


def write_map(
    folder: Path, mapper: Mapper, tiles: list[Window], overview: Overview, workers: int, progress: Progress
) -> WrittenMap:
    regions = mapper.find_regions(tiles, workers, progress)
    counts = Counts()
    with ExitStack() as stack:
        change = change_writer(folder / CHANGE_FILE, mapper.scratch.folder, mapper.grid, mapper.classes)
        stack.callback(change.dataset.close)
        score = score_writer(folder / SCORE_FILE, mapper.scratch.folder, mapper.grid)
        stack.callback(score.dataset.close)
        drawn = ordered_map(partial(mapper.draw, look=overview.add_map), tiles, workers)
        for done, (tile, mapped) in enumerate(zip(tiles, drawn, strict=True), 1):
            change.write(tile, mapped.change)
            score.write(tile, mapped.score)
            counts.add(mapped.counts)
            progress("Measuring", done, len(tiles))

        progress("Writing", 0, 1)
        # GDAL compresses on its own threads while the outlines are traced.
        with ThreadPoolExecutor(1) as background:
            outlined = background.submit(_write_regions, folder / REGIONS_FILE, mapper, regions)
            score.finish(workers)
            change.finish(workers)
            largest = outlined.result()
        progress("Writing", 1, 1)
    return WrittenMap(counts, regions, [largest[number] for number in sorted(largest)])


def _write_regions(path: Path, mapper: Mapper, regions: Regions) -> dict[int, shapely.Geometry]:
    values = np.array([item.value for item in mapper.classes], np.int32)
    names = np.array([item.name for item in mapper.classes], object)
    ha_per_m2 = np.nan if pixel_size_m(mapper.grid) is None else 1 / M2_PER_HA
    largest: dict[int, shapely.Geometry] = {}
    for corners in _whole_regions(mapper, regions):
        numbers, shapes = (
            trace(corners, regions.region_of_part) if len(corners) else (np.zeros(0, np.int32), np.zeros(0, object))
        )
        fields = {
            "region": numbers + 1,
            "class": values[regions.commonest[numbers]],
            "class_name": names[regions.commonest[numbers]],
            "area_ha": regions.m2[numbers] * ha_per_m2,
            "area_px": regions.px[numbers],
            "score": regions.score[numbers] / SCORE_STEPS,
        }
        append_polygons(path, shapes, fields, mapper.grid)
        largest |= {
            int(number): shape
            for number, shape in zip(numbers[:LARGEST_SHOWN], shapes, strict=False)
            if number < LARGEST_SHOWN
        }
    return largest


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
