"""One map, with all that has been measured on it so far, so that nothing is read twice."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import pairwise, product

import numpy as np
import shapely
from numpy.typing import NDArray

from landshift.agent.parts import Cut, Part, Side, cuts
from landshift.agent.zoning import Zoning
from landshift.analysis.classes import UNCHANGED, UNOBSERVED
from landshift.analysis.patches import Patches
from landshift.analysis.tally import Tally
from landshift.analysis.zones import Zones, window_around
from landshift.captions.mapped import Mapped
from landshift.errors import ResultError, SettingError
from landshift.imagery.areas import PolygonArea
from landshift.imagery.grid import Window
from landshift.imagery.ground import M2_PER_HA, pixel_areas_m2
from landshift.imagery.raster import open_raster
from landshift.pipeline.resources import worker_count
from landshift.results.result import Result, stored_aoi
from landshift.results.vectors import read_centres, read_polygons
from landshift.threads import ordered_map

_TILE_PX = 1024
_EVEN = 1e-4
_MOST_NAMED = 5000
"""More outlines are not asked for by number, but picked from all."""
Tile = tuple[Window, NDArray[np.uint8], NDArray[np.float64] | None, NDArray[np.bool_] | None]
"""A window, the map in it, its pixels' areas, and which of them are in the area of interest."""


class Survey:
    def __init__(self, result: Result, zoning: Zoning | None = None, pixel_size_m: float | None = None) -> None:
        """`pixel_size_m` stands in where the result has none."""
        self.result, self.summary, self._zoning = result, result.summary, zoning
        mapped = Mapped(result)
        self.pixel_size_m = self.summary.grid.pixel_size_m or pixel_size_m
        self.grid = mapped.grid if mapped.grid.crs else replace(mapped.grid, stated_pixel_m=self.pixel_size_m)
        self.frame = mapped.frame
        self._size_is_assumed = self.pixel_size_m != self.summary.grid.pixel_size_m
        self._zone_tallies: dict[Window, dict[str, Tally]] = {}

    @property
    def zone_names(self) -> list[str]:
        return self._zoning.distinct if self._zoning else []

    @property
    def zoning(self) -> Zoning:
        if self._zoning is None:
            raise SettingError("This map has no zones. Name a file of polygons, as in 'use the zones in parcels.gpkg'.")
        return self._zoning

    def tally(self, part: Part | None = None, zone: str | None = None, *, in_pixels: bool = False) -> Tally:
        """`zone` is a name as `zoning.named` gives it."""
        if zone is None:
            if part is None:
                return self._whole
            return sum((tally for cell, tally in self._cells.items() if cell & part.window == cell), Tally())
        by_class = not in_pixels or len(self.summary.classes) == 1
        if part is None and self.zoning.stored and by_class and not self._size_is_assumed:
            return self._stored_zones[zone]
        window = part.window if part else self.frame
        if window not in self._zone_tallies:
            self._zone_tallies[window] = self._count_zones(window)
        return self._zone_tallies[window][zone]

    @cached_property
    def patches(self) -> Patches:
        patches = self.result.patches()
        if not (self._size_is_assumed and (size := self.pixel_size_m)):
            return patches
        lengths = {f"{name}_m": patches[f"{name}_px"] * size for name in ("perimeter", "length", "width")}
        return Patches({**patches.fields, **lengths, "area_ha": patches["area_px"] * size**2 / M2_PER_HA}, size)

    def outlines(self, positions: NDArray[np.intp]) -> NDArray[np.object_]:
        """Of those patches, in pixels."""
        numbers = self.patches["region"][positions]
        where = f"region IN ({','.join(map(str, numbers.tolist()))})" if len(numbers) <= _MOST_NAMED else None
        shapes, fields = read_polygons(self.result.regions_path, self.grid, ["region"], where)
        order = fields["region"].argsort()
        return shapes[order[np.searchsorted(fields["region"], numbers, sorter=order)]]

    def patch_at(self, col: float, row: float) -> Patches:
        _, fields = read_polygons(self.result.regions_path, self.grid, ["region"], at=(col, row))
        return self.patches.where(np.isin(self.patches["region"], fields["region"]))

    @cached_property
    def centres(self) -> NDArray[np.float64]:
        """(patch, 2): column and row."""
        return read_centres(self.result.regions_path, self.grid)

    def centred_in(self, zone: str) -> NDArray[np.bool_]:
        inside = np.zeros(len(self.centres), bool)
        polygons, patches = self._zones_of_patches
        inside[patches[np.isin(polygons, self._polygons_of[zone])]] = True
        return inside

    def part(self, side: Side, cut: Cut, zone: str | None = None) -> Part:
        """Of the scene, or of the rectangle around a zone."""
        if zone is None:
            return Part.of(side, cut, self.grid, self.frame)
        outline = shapely.union_all(self._zones.area.shapes[self._polygons_of[zone]])
        return Part.of(side, cut, self.grid, self.frame if outline.is_empty else window_around(outline))

    def tiles(self, window: Window) -> Iterator[Tile]:
        with open_raster(self.result.change_path) as change:
            for whole in self.grid.window.tiles(_TILE_PX):
                if not (tile := whole & window).empty:
                    inside = self._aoi.read(tile) if self._aoi else None
                    yield tile, change.read([1], tile)[0], pixel_areas_m2(self.grid, tile), inside

    @cached_property
    def _whole(self) -> Tally:
        s, tally = self.summary, Tally()
        amounts = [(UNCHANGED, s.unchanged_px, s.unchanged_ha), (UNOBSERVED, s.unobserved_px, s.unobserved_ha)]
        for value, px, ha in (*amounts, *((item.value, item.px, item.ha) for item in s.classes)):
            tally.px[value] = px
            tally.m2[value] = px * (self.pixel_size_m or 0) ** 2 if ha is None else ha * M2_PER_HA
        return tally

    @cached_property
    def _cells(self) -> dict[Window, Tally]:
        """Every part of the scene is a sum of these, so one reading serves them all."""
        rows, cols = (
            pairwise(sorted(set(cuts(*span))))
            for span in ((self.frame.row, self.frame.height), (self.frame.col, self.frame.width))
        )
        cells = {Window(a, c, b - a, d - c): Tally() for (a, b), (c, d) in product(rows, cols)}

        def count(strip: Window) -> list[tuple[Window, Tally]]:
            # A handle for each strip, so that threads decode at the same time.
            with open_raster(self.result.change_path) as change:
                tiles = ((tile, change.read([1], tile)[0]) for tile in strip.tiles(_TILE_PX))
                pieces = ((cell, cell & tile, tile, values) for tile, values in tiles for cell in cells)
                return [
                    (cell, self._tally_of(at, values[at.within(tile)]))
                    for cell, at, tile, values in pieces
                    if not at.empty
                ]

        strips = [
            strip
            for whole in self.grid.window.tiles(_TILE_PX, self.grid.width)
            if not (strip := whole & self.frame).empty
        ]
        for counted in ordered_map(count, strips, worker_count(None)):
            for cell, tally in counted:
                cells[cell] += tally
        return cells

    def _tally_of(self, window: Window, change: NDArray[np.uint8]) -> Tally:
        if self._aoi or self._even_pixel_m2 is None:
            return Tally.of(change, pixel_areas_m2(self.grid, window), self._aoi.read(window) if self._aoi else None)
        px = np.zeros(256, np.int64)
        for value in np.flatnonzero(self._whole.px[1:]) + 1:
            px[value] = np.count_nonzero(change == np.uint8(value))
        px[UNCHANGED] = change.size - px.sum()
        return Tally(px, px * np.float64(self._even_pixel_m2))

    @cached_property
    def _even_pixel_m2(self) -> float | None:
        """The area of every pixel, where they are so alike that counting them is enough; 0 if it is unknown."""
        if self.pixel_size_m is None:
            return 0
        rows, cols = (cuts(start, size - 1)[::2] for start, size in ((0, self.grid.height), (0, self.grid.width)))
        areas = np.array([pixel_areas_m2(self.grid, Window(row, col, 1, 1)) for row, col in product(rows, cols)])
        return float(areas.mean()) if np.ptp(areas) <= _EVEN * areas.mean() else None

    @cached_property
    def _aoi(self) -> PolygonArea | None:
        return stored_aoi(self.result, self.grid)

    @cached_property
    def _zones(self) -> Zones:
        features = self.zoning.outlines()
        if len(features.shapes) != len(self.zoning.names):
            raise ResultError(f"{features.label} has changed since the map was made. Run detect again with --zones.")
        return Zones(self.zoning.names, PolygonArea(features.on(self.grid)), None, features.skipped)

    @cached_property
    def _polygons_of(self) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for position, name in enumerate(self.zoning.names):
            positions[name].append(position)
        return positions

    @cached_property
    def _stored_zones(self) -> dict[str, Tally]:
        stored = self.zoning.stored or []
        return {name: sum((stored[at] for at in positions), Tally()) for name, positions in self._polygons_of.items()}

    @cached_property
    def _zones_of_patches(self) -> NDArray[np.intp]:
        return shapely.STRtree(shapely.points(self.centres)).query(self._zones.area.shapes, "intersects")

    def _count_zones(self, window: Window) -> dict[str, Tally]:
        classes = [item.value for item in self.summary.classes]
        values, tallies = [UNCHANGED, UNOBSERVED, *classes], {name: Tally() for name in self.zoning.names}
        for tile in self.tiles(window):
            for position, (px, m2) in self._zones.count(*tile, classes):
                tally = tallies[self.zoning.names[position]]
                tally.px[values] += px.astype(np.int64)
                tally.m2[values] += m2
        return tallies


def sizes(tally: Tally, *, in_pixels: bool) -> np.ndarray:
    """By value, in pixels or hectares."""
    return tally.px if in_pixels else tally.m2 / M2_PER_HA
