"""Polygons from GeoJSON, GeoPackage, Shapefile or KML, brought into a grid's pixels."""

import os
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio
import pyogrio.errors
import pyogrio.raw
import shapely
from numpy.typing import NDArray
from pyproj import CRS

from landshift.errors import ImageryError
from landshift.imagery.fence import current_fence
from landshift.imagery.grid import LONLAT, Grid, reproject
from landshift.imagery.ground import M2_PER_HA, WGS84
from landshift.imagery.products.listing import list_members

SUFFIXES = (".geojson", ".json", ".gpkg", ".shp", ".zip", ".kml", ".kmz", ".fgb", ".gml")
MAX_FEATURES = 1_000_000

_NAME_FIELDS = ("name", "zone", "label", "title", "nome", "nom", "nombre", "parcel", "concession")
# Straight edges bend when projected, so they are first cut into pieces about a kilometre long.
_LONGEST_EDGE_M = 1000
_METRES_PER_DEGREE = 111_320
_UNSTATED_ENCODING = "ISO-8859-1"
"""What pyogrio takes a Shapefile to be in when its .cpg is lost. Most are now written in UTF-8."""


@dataclass(frozen=True)
class Features:
    """The polygons of a file, in its own CRS."""

    label: str
    crs: str | None
    shapes: NDArray[np.object_]
    fields: list[dict[str, Any]]
    skipped: int
    """How many features are no polygons."""

    def names(self, field: str | None = None) -> list[str]:
        """From `field`, or from the likeliest one; a feature with no name gets its number."""
        columns = {key.lower(): key for row in self.fields for key in row}
        if field is not None and field.lower() not in columns:
            raise ImageryError(
                f"{self.label} has no field '{field}'. Its fields are: {', '.join(columns.values()) or 'none'}."
            )
        filled = [key for key in columns if any(_as_text(row.get(columns[key])) for row in self.fields)]
        texts = [key for key in filled if any(isinstance(row.get(columns[key]), str) for row in self.fields)]
        likely = [
            *(key for key in _NAME_FIELDS if key in filled),
            *(key for key in filled if "name" in key),
            *(key for key in filled if key == "id" or key.endswith("_id")),
            *texts,
        ]
        chosen = columns.get(field.lower() if field else next(iter(likely), ""), "")
        return [_as_text(row.get(chosen)) or str(number) for number, row in enumerate(self.fields, 1)]

    def on(self, grid: Grid) -> NDArray[np.object_]:
        """The shapes as (col, row) on a grid; empty where one is too far away to be projected."""
        if grid.crs is not None and self.crs is None:
            raise ImageryError(f"{self.label} does not say what its coordinates are in. Keep its .prj file with it.")
        if (
            grid.crs
            and CRS.from_user_input(self.crs).is_geographic
            and np.abs(shapely.total_bounds(self.shapes)[1::2]).max() > 90
        ):
            raise ImageryError(
                f"{self.label} claims to be in degrees, but has latitudes beyond 90. Put longitude first; "
                "if it is in metres, save it as a GeoPackage with its CRS."
            )
        shapes = self._finely_cut() if grid.crs else self.shapes
        xy, owner = shapely.get_coordinates(shapes, return_index=True)
        # GeoJSON claims degrees even when it holds pixels, so its size must tell.
        if (
            self.crs
            and not grid.placed
            and (not CRS.from_user_input(self.crs).is_geographic or np.ptp(xy, axis=0).max() < 3)
        ):
            raise ImageryError(
                f"{self.label} is in map coordinates, and the images have none. Georeference the images, "
                "or draw the polygons in their columns and rows."
            )
        xy = np.column_stack(grid.from_map(xy[:, 0], xy[:, 1], self.crs))
        placed = shapely.set_coordinates(shapes.copy(), np.nan_to_num(xy, posinf=0, neginf=0))
        placed[owner[~np.isfinite(xy).all(axis=1)]] = shapely.Polygon()
        return shapely.make_valid(placed, method="structure", keep_collapsed=False)

    def areas_ha(self) -> NDArray[np.float64]:
        lonlat = shapely.transform(self._finely_cut(), lambda xy: np.column_stack(reproject(self.crs, LONLAT, *xy.T)))
        return _geodesic_ha(lonlat)

    def _finely_cut(self) -> NDArray[np.object_]:
        crs = CRS.from_user_input(self.crs)
        unit_m = _METRES_PER_DEGREE if crs.is_geographic else crs.axis_info[0].unit_conversion_factor
        # The second term bounds the work where a file's coordinates are not in its CRS.
        return shapely.segmentize(self.shapes, np.maximum(_LONGEST_EDGE_M / unit_m, shapely.length(self.shapes) / 4000))


def ground_area_ha(shapes: NDArray[np.object_], grid: Grid) -> NDArray[np.float64] | None:
    """Of shapes in a grid's pixels; None where the ground size is unknown."""
    if grid.crs is None:
        return None if grid.stated_pixel_m is None else shapely.area(shapes) * grid.stated_pixel_m**2 / M2_PER_HA
    return _geodesic_ha(shapely.transform(shapes, lambda xy: np.column_stack(grid.to_lonlat(*xy.T))))


def read_features(path: Path, layer: str | None = None, *, may_be_empty: bool = False) -> Features:
    if fence := current_fence():
        fence.admit_vectors(path)
    try:
        with for_pyogrio(path) as reachable:
            tables = [(name, _read_layer(source, name)) for source, name in _layers(reachable)]
    except (
        UnicodeError,
        pyogrio.errors.DataSourceError,
        pyogrio.errors.DataLayerError,
        shapely.errors.GEOSException,
    ) as error:
        raise ImageryError(
            f"{path} cannot be read as polygons ({str(error).split(';')[0].rstrip('.')}). "
            "Give GeoJSON in UTF-8, a GeoPackage, KML, or a Shapefile with its .shx, .dbf and .prj."
        ) from error
    found = [(name, table) for name, table in tables if len(table[1])]
    if not found and may_be_empty and not any(table[3] for _, table in tables):
        return Features(str(path), None, np.array([], object), [], 0)
    if not found:
        raise ImageryError(f"{path} holds no polygon. Points and lines enclose no ground: draw polygons.")
    chosen = [table for name, table in found if layer is None or name.lower() == layer.lower()]
    # KML's folders are layers to GDAL, but one collection to the person who drew them.
    if not chosen or (len(chosen) > 1 and path.suffix.lower() not in (".kml", ".kmz")):
        names = [name for name, _ in found]
        raise ImageryError(f"{path} has the polygon layers {', '.join(names)}. Choose one, as in '{path}#{names[0]}'.")
    crs = chosen[0][0]
    shapes = np.concatenate([table[1] for table in chosen])
    if crs and CRS.from_user_input(crs).is_geographic:
        shapes = _unbroken_at_180(shapes)
    shapes = shapely.make_valid(shapes, method="structure", keep_collapsed=False)
    return Features(
        str(path), crs, shapes, [row for table in chosen for row in table[2]], sum(table[3] for table in chosen)
    )


@contextmanager
def for_pyogrio(path: Path) -> Iterator[Path]:
    """A path that pyogrio will take as it is, and quiet about CRSs that are missing.

    It reads whatever stands before a '!' as an archive, so such a folder is reached by a link.
    """
    with warnings.catch_warnings(action="ignore"):
        if "!" not in str(path.absolute().parent) or os.name == "nt":
            yield path.absolute()
            return
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "link").symlink_to(path.absolute().parent)
            yield Path(folder, "link", path.name)


def _layers(path: Path) -> list[tuple[str, str]]:
    sources = [str(path)]
    if path.suffix.lower() in (".zip", ".kmz"):
        inside = tuple(suffix for suffix in SUFFIXES if suffix not in (".zip", ".kmz", ".json"))
        members = [member for member in list_members(path) if member.name.lower().endswith(inside)]
        if fence := current_fence():
            for member in members:
                fence.admit_layer(str(member.path), member.read_start)
        sources = [member.gdal_path for member in members]
    return [(source, str(name)) for source in sources for name, _ in pyogrio.list_layers(source)]


def _read_layer(source: str, layer: str) -> tuple[str | None, NDArray[np.object_], list[dict[str, Any]], int]:
    """CRS, polygons, their fields, and the number of other features."""
    read = partial(pyogrio.raw.read, source, layer=layer, force_2d=True, max_features=MAX_FEATURES + 1)
    about, _, wkb, columns = read()
    if about["encoding"] == _UNSTATED_ENCODING:
        with suppress(UnicodeError):  # then it really is the older encoding
            about, _, wkb, columns = read(encoding="utf-8")
    if wkb is None:
        return None, np.array([], object), [], 0
    if len(wkb) > MAX_FEATURES:
        raise ImageryError(
            f"{source} has over {MAX_FEATURES:,} features, which is the limit. Use a raster, or split it."
        )
    shapes = shapely.from_wkb(wkb, on_invalid="fix")
    for mixed in np.flatnonzero(shapely.get_type_id(shapes) == shapely.GeometryType.GEOMETRYCOLLECTION):
        parts = shapely.get_parts(shapely.get_parts(shapes[mixed]))
        shapes[mixed] = shapely.MultiPolygon(list(parts[shapely.get_dimensions(parts) == 2]))
    polygons = np.flatnonzero((shapely.get_dimensions(shapes) == 2) & ~shapely.is_empty(shapes))
    rows = [{key: column[i] for key, column in zip(about["fields"], columns, strict=True)} for i in polygons]
    return about["crs"], shapes[polygons], rows, len(shapes) - len(polygons)


def _unbroken_at_180(shapes: NDArray[np.object_]) -> NDArray[np.object_]:
    """A shape with points on both sides of 180° goes across it, not around the world."""
    west, _, east, _ = shapely.bounds(shapes).T
    for index in np.flatnonzero((west < -150) & (east > 150) & (east - west <= 360)):
        xy = shapely.get_coordinates(shapes[index])
        if (np.abs(xy[:, 0]) > 90).all() and (np.abs(xy[:, 0]) < 180).any():
            shapes[index] = shapely.transform(shapes[index], lambda p: np.column_stack([p[:, 0] % 360, p[:, 1]]))
    return shapes


def _geodesic_ha(lonlat: NDArray[np.object_]) -> NDArray[np.float64]:
    oriented = shapely.orient_polygons(lonlat)
    areas = [0 if shape.is_empty else WGS84.geometry_area_perimeter(shape)[0] for shape in oriented]
    return np.nan_to_num(np.abs(areas)) / M2_PER_HA


def _as_text(value: Any) -> str:
    if value is None or value != value:
        return ""
    # Whole numbers are read as floats from a column that has gaps.
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value).strip()
