"""Writing the map: both rasters and the regions' outlines."""

from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from landshift.analysis.patches import PatchFigures
from landshift.imagery.grid import Window
from landshift.pipeline.mapping import Counts, Mapper
from landshift.pipeline.outlining import outline_regions
from landshift.pipeline.region_file import LargeRegion, RegionFile
from landshift.pipeline.workers import Workers
from landshift.progress import Progress
from landshift.results.pictures import Overview
from landshift.results.rasters import change_writer, score_writer
from landshift.results.result import CHANGE_FILE, REGIONS_FILE, SCORE_FILE
from landshift.threads import meanwhile, ordered_map


@dataclass(frozen=True)
class WrittenMap:
    counts: Counts
    regions: int
    largest: list[LargeRegion]
    patches: PatchFigures | None


def write_map(
    folder: Path, mapper: Mapper, tiles: list[Window], overview: Overview, workers: Workers, progress: Progress
) -> WrittenMap:
    regions = RegionFile(outline_regions(mapper, tiles, workers, progress), mapper)
    # One thread writes the GeoPackage, so the others are left the rasters.
    with meanwhile(partial(regions.write, folder / REGIONS_FILE), workers.threads) as written:
        counts = _write_rasters(folder, mapper, tiles, overview, workers.threads, progress)
        patches = regions.patch_figures()
        largest = written()
    progress("Writing", 1, 1)
    return WrittenMap(counts, regions.ledger.count, largest, patches)


def _write_rasters(
    folder: Path, mapper: Mapper, tiles: list[Window], overview: Overview, threads: int, progress: Progress
) -> Counts:
    counts = Counts()
    with ExitStack() as stack:
        change = change_writer(folder / CHANGE_FILE, mapper.scratch.folder, mapper.grid, mapper.classes)
        stack.callback(change.dataset.close)
        score = score_writer(folder / SCORE_FILE, mapper.scratch.folder, mapper.grid)
        stack.callback(score.dataset.close)
        drawn = ordered_map(partial(mapper.draw, look=overview.add_map), tiles, threads)
        for done, (tile, mapped) in enumerate(zip(tiles, drawn, strict=True), 1):
            change.write(tile, mapped.change)
            score.write(tile, mapped.score)
            counts.add(mapped.counts)
            progress("Measuring", done, len(tiles))
        progress("Writing", 0, 1)
        score.finish(threads)
        change.finish(threads)
    return counts
