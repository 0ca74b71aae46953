"""A result as the map shows it: its tiles, its largest regions and their outlines."""

import math
import secrets
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import rasterio
import shapely
from rio_tiler import reader

from landshift.imagery.areas import burn
from landshift.imagery.grid import Grid, Window
from landshift.results.overlay import paint_map, shrunk_map
from landshift.results.pictures import encoded
from landshift.results.result import AOI_FILE, Result, stored_grid
from landshift.results.vectors import read_fields, read_polygons
from landshift.web.backdrop import as_tile, tile_window

MOST_REGIONS = 500
FINEST_ZOOM = 2
# The map is read finer than it is shown, so that a small patch does not fall between two samples.
_SAMPLES_PER_SIDE = 4
_HATCH_PX = 8
_OUTSIDE_ALPHA = 170
_MOST_CORNERS = 5000


@dataclass(frozen=True)
class Region:
    number: int
    class_name: str
    px: int
    ha: float | None
    score: float
    place: str


@dataclass(frozen=True, eq=False)
class Layer:
    result: Result
    grid: Grid
    aoi: shapely.Geometry | None
    """In pixels."""
    regions: list[Region]
    """Largest first."""
    id: str = field(default_factory=lambda: secrets.token_hex(6))

    @classmethod
    def of(cls, result: Result) -> Self:
        grid, outline = stored_grid(result), result.folder / AOI_FILE
        aoi = shapely.union_all(read_polygons(outline, grid, [])[0]) if result.summary.inputs.aoi else None
        found = read_fields(result.regions_path, f"region <= {MOST_REGIONS}")
        found.setdefault("place", np.full(len(found["region"]), ""))  # results from before patches were measured
        columns = (found[name].tolist() for name in ("region", "class_name", "area_px", "area_ha", "score", "place"))
        regions = [
            Region(number, name, px, None if math.isnan(ha) else ha, score, place)
            for number, name, px, ha, score, place in sorted(zip(*columns, strict=True))
        ]
        return cls(result, grid, aoi, regions)

    def tile(self, zoom: int, col: int, row: int) -> bytes | None:
        if zoom > FINEST_ZOOM or (part := tile_window(zoom, col, row) & self.grid.window).empty:
            return None
        scale = 2 ** max(-zoom, 0)
        step = min(scale, _SAMPLES_PER_SIDE)
        every = scale // step
        height, width = (math.ceil(side / every) for side in part.shape)
        with rasterio.open(self.result.change_path, driver="GTiff") as file:
            change = reader.read(file, window=part.ranges, height=height, width=width).data[0]
        inside = None
        if self.aoi is not None:
            outline = shapely.transform(self.aoi, lambda xy: (xy - [part.col, part.row]) / every)
            inside = burn([outline], Window(0, 0, height, width))
        picture = paint_map(
            shrunk_map(change, inside, step),
            {item.value: item.colour for item in self.result.summary.classes},
            zoom=2 ** max(zoom, 0),
            hatch_px=_HATCH_PX,
            outside_alpha=_OUTSIDE_ALPHA,
        )
        return encoded(as_tile(picture, self.grid, 0), "png")

    def outline(self, number: int) -> list[list[list[float]]]:
        """A region's outer rings, as (row, col)."""
        shapes, _ = read_polygons(self.result.regions_path, self.grid, ["region"], f"region = {number:d}")
        rings = shapely.get_exterior_ring(shapely.get_parts(shapes))
        if (corners := shapely.get_num_coordinates(rings).sum()) > _MOST_CORNERS:
            longest = rings[np.argsort(-shapely.length(rings))[: _MOST_CORNERS // 5]]
            rings = shapely.simplify(longest, math.sqrt(corners / _MOST_CORNERS))
        return [shapely.get_coordinates(ring)[:, ::-1].round(2).tolist() for ring in rings]
