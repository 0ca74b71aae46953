"""From scored tiles to the files of a result: the last steps of `detect`, and all those of `remap`."""

from dataclasses import dataclass
from pathlib import Path

import shapely

from landshift.allocator import give_back
from landshift.imagery.grid import Window
from landshift.imagery.raster import cache_of
from landshift.pipeline.figures import MapFigures
from landshift.pipeline.mapping import Mapper
from landshift.pipeline.outputs import write_map
from landshift.pipeline.scope import Scope
from landshift.pipeline.workers import Workers
from landshift.progress import Progress
from landshift.results.companions import write_companions
from landshift.results.kept import KeptPlan, packed, write_kept
from landshift.results.pictures import Overview
from landshift.results.report import write_report
from landshift.results.result import AOI_FILE, KEPT_FILE, REPORT_FILE, SUMMARY_FILE, ZONES_FILE
from landshift.results.summary import Summary
from landshift.results.vectors import append_polygons
from landshift.results.zones_table import write_zones
from landshift.threads import ordered_map

_WRITING_CACHE_BYTES = 32 * 2**20


@dataclass(frozen=True)
class Finish:
    folder: Path
    mapper: Mapper
    scope: Scope
    overview: Overview
    min_area_ha: float

    def keep(self, tiles: list[Window], workers: Workers) -> None:
        """Save what another threshold needs."""
        mapper, aoi = self.mapper, self.scope.aoi

        def pack(tile: Window) -> dict[str, bytes]:
            score, kind = mapper.scored.scores(tile)
            # Ground beyond the area of interest tells whether a region on its edge is large enough.
            beyond = aoi is not None and self.min_area_ha > 0 and not aoi.read(tile).all()
            return packed(tile, kind, score if beyond else None)

        plan = KeptPlan(classes=mapper.classes, tile_px=mapper.tile_px, tiles=tiles, zone_field=self.scope.zone_field)
        write_kept(self.folder / KEPT_FILE, plan, self.overview.jpegs, ordered_map(pack, tiles, workers.threads))

    def map(self, tiles: list[Window], workers: Workers, progress: Progress) -> MapFigures:
        """Write the rasters and the regions, and clear the scratch away."""
        mapper = self.mapper
        if self.min_area_ha:
            mapper = mapper.drop_small(tiles, self.min_area_ha, self.scope.aoi, workers, progress)
        with cache_of(_WRITING_CACHE_BYTES):
            written = write_map(self.folder, mapper, tiles, self.overview, workers, progress)
        if len(tiles) > 1:
            give_back()
        self.mapper.scratch.remove()
        return MapFigures(self.mapper, written)

    def tell(self, summary: Summary, figures: MapFigures) -> None:
        """Write the tables, the report and the summary."""
        grid, aoi, zone_rows = self.mapper.grid, self.scope.aoi, figures.zone_rows()
        if self.scope.zones is not None:
            write_zones(self.folder / ZONES_FILE, zone_rows, [item.name for item in self.mapper.classes])
        if aoi is not None:
            append_polygons(self.folder / AOI_FILE, aoi.shapes[~shapely.is_empty(aoi.shapes)], {}, grid)
        largest = [region.outline for region in figures.written.largest]
        write_report(self.folder / REPORT_FILE, summary, grid, self.overview, largest, zone_rows)
        write_companions(self.folder, summary, grid)
        (self.folder / SUMMARY_FILE).write_text(summary.model_dump_json(indent=2) + "\n", encoding="utf-8")
