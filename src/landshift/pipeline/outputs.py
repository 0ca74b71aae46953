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
    counts, scratch = Counts(), mapper.scratch.folder
    for done, (counted, thumbnail) in enumerate(workers.map(partial(mapper.count, lens=overview.lens), tiles), 1):
        counts.add(counted)
        overview.paste_map(*thumbnail)
        progress("Measuring", done, len(tiles))

    with ExitStack() as stack:
        change = change_writer(folder / CHANGE_FILE, scratch, mapper.grid, mapper.classes)
        stack.callback(change.dataset.close)
        # The scores do not depend on the threshold, so `remap` brings its own copy.
        score = None if (folder / SCORE_FILE).exists() else score_writer(folder / SCORE_FILE, scratch, mapper.grid)
        if score:
            stack.callback(score.dataset.close)
        progress("Writing", 0, 1)
        for tile, (classes, scores) in zip(tiles, ordered_map(mapper.draw, tiles, workers.threads), strict=True):
            change.write(tile, classes)
            if score:
                score.write(tile, scores)

        def compress() -> None:
            for writer in filter(None, (score, change)):
                writer.finish(workers.threads)

        # Of the two, only compressing lets go of Python's lock.
        with meanwhile(compress, workers.threads) as compressed:
            largest, patches = regions.write(folder / REGIONS_FILE), regions.patch_figures()
            compressed()
    progress("Writing", 1, 1)
    return WrittenMap(counts, regions.ledger.count, largest, patches)
