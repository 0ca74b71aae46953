"""regions.gpkg and aoi.gpkg."""

import errno
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import starmap
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio.errors
import pyogrio.raw
import shapely
from arro3.core import Array, DataType, Field, RecordBatch, RecordBatchReader, Schema
from numpy.typing import NDArray

from landshift.errors import ResultError
from landshift.imagery.grid import Grid
from landshift.imagery.vectors import for_pyogrio

_BATCH_FEATURES = 10_000
Batch = tuple[Sequence[bytes], Mapping[str, np.ndarray]]
"""MultiPolygons in map coordinates, as well-known binary, and their fields."""

# The spatial index is built at once in this much memory, which holds 9 million shapes. Any more are added one by one.
_INDEX_BYTES = 300 * 2**20


def append_polygons(path: Path, shapes: NDArray[np.object_], fields: Mapping[str, np.ndarray], grid: Grid) -> None:
    """Add shapes in the grid's pixels to a GeoPackage, which is made if need be."""
    on_map = shapely.transform(shapes, lambda xy: np.column_stack(grid.to_map(*xy.T)))
    multi = [shapely.MultiPolygon([shape]) if isinstance(shape, shapely.Polygon) else shape for shape in on_map]
    append_batches(path, fields, [([shape.wkb for shape in multi], fields)], grid)


def append_batches(path: Path, like: Mapping[str, np.ndarray], batches: Iterable[Batch], grid: Grid) -> None:
    """The same for any number of shapes, whose fields have the types of those in `like`. NaN becomes null.

    They go in as one stream, since GDAL indexes a new file three times faster than one that it opens again.
    """
    failures: list[BaseException] = []

    def stream() -> Iterator[RecordBatch]:
        try:
            yield from starmap(_as_arrow, batches)
        except BaseException as error:  # which could not pass through GDAL
            failures.append(error)

    schema = _as_arrow([], {name: values[:0] for name, values in like.items()}).schema
    pyogrio.set_gdal_config_options({"OGR_GPKG_MAX_RAM_USAGE_RTREE": _INDEX_BYTES})
    try:
        with for_pyogrio(path) as reachable:
            pyogrio.raw.write_arrow(
                RecordBatchReader.from_batches(schema, stream()),
                str(reachable),
                layer=path.stem,
                driver="GPKG",
                geometry_name="geom",
                geometry_type="MultiPolygon",
                crs=grid.crs,
                append=path.exists(),
                # Older QGIS and GDAL warn about later versions, which add nothing needed here.
                dataset_options={"VERSION": "1.3"},
            )
            # A failure to write on closing is only logged.
            pyogrio.read_info(reachable)
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        raise OSError(errno.ENOSPC, str(error)) from error
    if failures:
        raise failures[0]


def _as_arrow(shapes: Sequence[bytes], fields: Mapping[str, np.ndarray]) -> RecordBatch:
    columns = {
        name: Array(values.tolist(), DataType.string()) if values.dtype == object else Array.from_numpy(values)
        for name, values in fields.items()
    }
    columns["geom"] = Array(shapes, DataType.binary())
    schema = Schema([Field(name, column.type, nullable=True) for name, column in columns.items()])
    return RecordBatch.from_arrays(list(columns.values()), schema=schema)


def read_fields(path: Path, where: str | None = None, only: Sequence[str] | None = None) -> dict[str, np.ndarray]:
    """A GeoPackage's fields without its shapes, of the features that SQL's `where` picks. Null becomes NaN."""
    return _read(path, read_geometry=False, where=where, columns=only)[1]


def read_polygons(
    path: Path, grid: Grid, fields: Sequence[str], where: str | None = None, *, at: tuple[float, float] | None = None
) -> tuple[NDArray[np.object_], dict[str, np.ndarray]]:
    """What `append_polygons` wrote: the shapes in the grid's pixels, and those fields.

    With `at`, only the shapes that hold that column and row.
    """
    box = None if at is None else tuple(map(float, grid.to_map(*at))) * 2
    stored, found = _read(path, columns=list(fields), where=where, bbox=box)
    shapes = _in_pixels(stored, grid)
    holds = slice(None) if at is None else shapely.intersects_xy(shapes, *at)
    return shapes[holds], {name: values[holds] for name, values in found.items()}


def polygon_batches(path: Path, grid: Grid) -> Iterator[tuple[NDArray[np.object_], dict[str, np.ndarray]]]:
    """The same with all fields, a few thousand features at a time."""
    return ((_in_pixels(stored, grid), found) for stored, found in _in_batches(path))


def read_centres(path: Path, grid: Grid) -> NDArray[np.float64]:
    """The column and row of each region's centroid, largest region first."""
    numbers, centres = [np.zeros(0, np.int32)], [np.zeros((0, 2))]
    for stored, found in _in_batches(path, columns=["region"]):
        numbers.append(found["region"])
        centres.append(shapely.get_coordinates(shapely.centroid(shapely.from_wkb(stored))))
    x, y = np.concatenate(centres)[np.concatenate(numbers).argsort()].T
    # Many lie exactly on a line between two parts of the scene, and rounding must not pick their side.
    return np.column_stack(grid.from_map(x, y, grid.crs)).round(6)


def _in_batches(path: Path, **options: Any) -> Iterator[tuple[NDArray[np.object_], dict[str, np.ndarray]]]:
    last = 0
    while True:
        stored, found = _read(path, where=f"fid > {last}", max_features=_BATCH_FEATURES, return_fids=True, **options)
        if not len(stored):
            return
        last = int(found.pop("fid")[-1])
        yield stored, found


def _in_pixels(wkb: NDArray[np.object_], grid: Grid) -> NDArray[np.object_]:
    return shapely.transform(
        shapely.from_wkb(wkb), lambda xy: np.column_stack(grid.from_map(xy[:, 0], xy[:, 1], grid.crs))
    )


def _read(path: Path, **options: Any) -> tuple[NDArray[np.object_], dict[str, np.ndarray]]:
    try:
        with for_pyogrio(path) as reachable:
            about, fids, shapes, columns = pyogrio.raw.read(reachable, layer=path.stem, **options)
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        raise ResultError(f"{path} cannot be read ({error}). Copy it again, or run detect with --overwrite.") from error
    return shapes, dict(zip(about["fields"], columns, strict=True)) | ({} if fids is None else {"fid": fids})
