"""regions.gpkg and aoi.gpkg."""

import errno
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio.errors
import pyogrio.raw
import shapely
from numpy.typing import NDArray

from landshift.errors import ResultError
from landshift.imagery.grid import Grid
from landshift.imagery.vectors import for_pyogrio

_BATCH_FEATURES = 10_000


def append_polygons(path: Path, shapes: NDArray[np.object_], fields: Mapping[str, np.ndarray], grid: Grid) -> None:
    """Add shapes in the grid's pixels to a GeoPackage, which is made if need be. NaN becomes null."""
    on_map = shapely.transform(shapes, lambda xy: np.column_stack(grid.to_map(*xy.T)))
    try:
        with for_pyogrio(path) as reachable:
            pyogrio.raw.write(
                str(reachable),
                shapely.to_wkb(on_map),
                list(fields.values()),
                list(fields),
                layer=path.stem,
                driver="GPKG",
                geometry_type="MultiPolygon",
                promote_to_multi=True,
                crs=grid.crs,
                append=path.exists(),
                # Older QGIS and GDAL warn about later versions, which add nothing needed here.
                dataset_options={"VERSION": "1.3"},
            )
            # A failure to write on closing is only logged.
            pyogrio.read_info(reachable)
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        raise OSError(errno.ENOSPC, str(error)) from error


def read_fields(path: Path, where: str | None = None) -> dict[str, np.ndarray]:
    """A GeoPackage's fields without its shapes, of the features that SQL's `where` picks. Null becomes NaN."""
    return _read(path, read_geometry=False, where=where)[1]


def read_polygons(
    path: Path, grid: Grid, fields: Sequence[str], where: str | None = None
) -> tuple[NDArray[np.object_], dict[str, np.ndarray]]:
    """What `append_polygons` wrote: the shapes in the grid's pixels, and those fields."""
    stored, found = _read(path, columns=list(fields), where=where)
    return _in_pixels(stored, grid), found


def polygon_batches(path: Path, grid: Grid) -> Iterator[tuple[NDArray[np.object_], dict[str, np.ndarray]]]:
    """The same with all fields, a few thousand features at a time."""
    last = 0
    while True:
        stored, found = _read(path, where=f"fid > {last}", max_features=_BATCH_FEATURES, return_fids=True)
        if not len(stored):
            return
        last = int(found.pop("fid")[-1])
        yield _in_pixels(stored, grid), found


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
