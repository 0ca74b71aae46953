"""Tracing and measuring every region: those within one tile by its worker, and the others once they are joined."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from landshift.analysis.outlines import CORNER, trace
from landshift.analysis.regions import Joined, Pieces, Regions
from landshift.analysis.shapes import Ruler
from landshift.imagery.grid import Window
from landshift.imagery.ground import pixel_size_m
from landshift.pipeline.ledger import ROW, Ledger
from landshift.pipeline.mapping import Mapper
from landshift.pipeline.workers import Workers
from landshift.progress import Progress

_CORNERS_PER_BATCH = 150_000


def outline_regions(mapper: Mapper, tiles: list[Window], workers: Workers, progress: Progress) -> Ledger:
    scratch, outliner = mapper.scratch, _Outliner(replace(mapper, zones=None))
    ledger = Ledger(scratch.folder, ranked_by="px" if pixel_size_m(mapper.grid) is None else "m2")
    at_borders = []
    for done, (tile, found) in enumerate(zip(tiles, workers.map(outliner, tiles), strict=True), 1):
        if found is not None:
            pieces, has_inner = found
            at_borders.append(pieces)
            if has_inner:
                ledger.add(scratch.take("rows", tile, ROW), scratch.take("outlines", tile, np.uint8))
        progress("Joining regions", done, len(tiles))
    joined = mapper.joined(at_borders)
    for corners in filter(len, _whole_regions(mapper, joined)):
        ledger.add(*outliner.finished(corners, joined.regions))
    return ledger


@dataclass(frozen=True)
class _Outliner:
    mapper: Mapper

    def __call__(self, tile: Window) -> tuple[Pieces, bool] | None:
        """Also says whether it saved any finished region."""
        if (found := self.mapper.regions_in(tile)) is None:
            return None
        self.mapper.scratch.save("corners", tile, found.border_corners)
        if has_inner := len(found.inner_corners) > 0:
            rows, outlines = self.finished(found.inner_corners, found.regions)
            self.mapper.scratch.save("rows", tile, rows)
            self.mapper.scratch.save("outlines", tile, outlines)
        return found.border, has_inner

    def finished(self, corners: NDArray[np.void], regions: Regions) -> tuple[NDArray[np.void], NDArray[np.uint8]]:
        """What the ledger keeps of the regions that have all their corners here."""
        shapes = self._ruler.measure(corners, regions.region_of_part)
        numbers, outlines = trace(corners, regions.region_of_part)
        x, y = self.mapper.grid.to_map(outlines.x, outlines.y)
        rows, outlines = np.empty(len(numbers), ROW), replace(outlines, x=x, y=y)
        data, rows["outline_bytes"] = outlines.wkb()
        for name in ("m2", "px", "score", "commonest"):
            rows[name] = getattr(regions, name)[numbers]
        for name, values in shapes._asdict().items():
            rows[name] = values
        return rows, data

    @cached_property
    def _ruler(self) -> Ruler:
        return Ruler(self.mapper.grid, self.mapper.frame)


def _whole_regions(mapper: Mapper, joined: Joined) -> Iterator[NDArray[np.void]]:
    """Batches of corners, each with all those of its regions. Only unfinished regions are held over."""
    held, new = [joined.seam_corners], 0
    bottom_of_part = joined.bottom[joined.regions.region_of_part]
    for _, row in groupby(joined.parts, key=lambda tile: tile.row):
        for tile in row:
            held.append(joined.in_parts(tile, mapper.scratch.take("corners", tile, CORNER)))
            new += len(held[-1])
        if new >= _CORNERS_PER_BATCH:
            corners = np.concatenate(held)
            finished = (bottom_of_part <= tile.row + tile.height).take(corners["first"])
            held, corners, new = [corners.compress(~finished)], corners.compress(finished), 0
            yield corners
    corners = np.concatenate(held)
    del held
    yield corners
