"""Regions as GeoJSON, written a batch at a time."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import shapely
from numpy.typing import NDArray
from pydantic_core import to_json

from landshift.imagery.grid import Grid
from landshift.imagery.lonlat import in_degrees, on_map
from landshift.results.staging import staged_file

Batch = tuple[NDArray[np.object_], Mapping[str, np.ndarray]]
"""Shapes in a grid's pixels, and their fields."""


def write_geojson(path: Path, batches: Iterable[Batch], grid: Grid) -> int:
    """One feature to a line: in WGS 84, or in the grid's own coordinates if it has no CRS. Returns their number."""
    count = 0
    with staged_file(path) as draft, draft.open("wb") as file:
        file.write(b'{"type":"FeatureCollection","features":[')
        for shapes, fields in batches:
            rows = zip(*(column.tolist() for column in fields.values()), strict=True)
            for geometry, row in zip(shapely.to_geojson(_placed(shapes, grid)), rows, strict=True):
                properties = to_json(dict(zip(fields, row, strict=True)), inf_nan_mode="null")
                file.write(
                    b'%b{"type":"Feature","properties":%b,"geometry":%b}'
                    % (b",\n" if count else b"\n", properties, (geometry or "null").encode())
                )
                count += 1
        file.write(b"\n]}\n")
    return count


def _placed(shapes: NDArray[np.object_], grid: Grid) -> NDArray[np.object_]:
    shapes = in_degrees(shapes, grid) if grid.crs else on_map(shapes, grid)
    # Of one type, or a GIS splits the layer.
    single = shapely.get_type_id(shapes) == shapely.GeometryType.POLYGON
    shapes[single] = shapely.multipolygons(shapes[single, None])
    return shapes
