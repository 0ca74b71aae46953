"""The map that is being checked: a result's, or any 8-bit raster of classes."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ValidationError

from landshift.analysis.classes import UNCHANGED, UNOBSERVED
from landshift.errors import ResultError, SettingError
from landshift.imagery.areas import PolygonArea, open_features
from landshift.imagery.grid import Grid, Window
from landshift.imagery.pairing import Source
from landshift.imagery.raster import Raster, open_raster
from landshift.results.kept import stored_zone_field
from landshift.results.result import CHANGE_FILE, SUMMARY_FILE, Result, open_result, stored_aoi, stored_grid

log = logging.getLogger("landshift")

NO_CHANGE = "no change"
MOST_ZONES = 1000


@dataclass(frozen=True)
class ZoneSource:
    file: str
    field: str | None


@dataclass(frozen=True)
class NamedZones:
    """Polygons that share a name are one zone."""

    source: ZoneSource
    names: list[str]
    polygons: PolygonArea
    zone_of_polygon: list[int]

    @classmethod
    def read(cls, source: ZoneSource, grid: Grid) -> Self:
        features = open_features(source.file)
        of_polygons = features.names(source.field)
        numbers = {name: number for number, name in enumerate(dict.fromkeys(of_polygons))}
        if len(numbers) > MOST_ZONES:
            raise SettingError(
                f"{source.file} has {len(numbers):,} zones, and at most {MOST_ZONES:,} can have their own estimates. "
                "Group them by a coarser field, with --zone-field."
            )
        return cls(source, list(numbers), PolygonArea(features.on(grid)), [numbers[name] for name in of_polygons])


class _Class(BaseModel):
    value: int
    name: str


class _Legend(BaseModel):
    """All that is needed of a summary, which may have been written for another tool's map."""

    classes: list[_Class]

    @classmethod
    def beside(cls, change: Path) -> dict[int, str]:
        try:
            legend = cls.model_validate_json(change.with_name(SUMMARY_FILE).read_bytes())
        except (OSError, ValidationError):
            return {}
        return {item.value: item.name for item in legend.classes}


@dataclass(frozen=True)
class ClassMap:
    raster: Raster
    grid: Grid
    names: dict[int, str]
    """Of the classes that are known without reading the map."""
    result: Result | None = None
    aoi: PolygonArea | None = None

    @classmethod
    def open(cls, source: Result | Source) -> Self:
        result = _result_at(source)
        path = result.change_path if result else Path(source).expanduser()  # type: ignore[arg-type]
        with open_raster(path / CHANGE_FILE if path.is_dir() else path) as raster:
            if raster.dtypes != ("uint8",) or raster.scales != (1,):
                raise ResultError(
                    f"{raster.label} is not a map of classes, which has one 8-bit band, and no scale. "
                    "Give a folder that `landshift detect` wrote, or convert it with `gdal_translate -ot Byte -b 1`."
                )
        tags = {key.removeprefix("CLASS_"): name for key, name in raster.band_tags[0].items()}
        names = {UNCHANGED: NO_CHANGE} | {int(key): name for key, name in tags.items() if key.isdecimal()}
        if Path(raster.path).name == CHANGE_FILE:
            names |= _Legend.beside(Path(raster.path))
        if result is None:
            return cls(raster, raster.grid, names)
        grid = stored_grid(result)
        return cls(raster, grid, names, result, stored_aoi(result, grid))

    @property
    def label(self) -> str:
        return str(self.result.folder) if self.result else self.raster.label

    def name(self, value: int) -> str:
        return self.names.get(value, f"class {value}")

    def read(self, window: Window) -> NDArray[np.uint8]:
        values, nodata = self.raster.read([1], window)[0], self.raster.nodata[0]
        if self.result is None and nodata not in (None, UNOBSERVED):
            values[values == nodata] = UNOBSERVED
        return values

    def own_zones(self) -> ZoneSource | None:
        """Those with which the map was made."""
        if self.result is None or (file := self.result.summary.inputs.zones) is None:
            return None
        return ZoneSource(file, stored_zone_field(self.result))


def _result_at(source: Result | Source) -> Result | None:
    """None for a map that stands alone."""
    if isinstance(source, Result):
        return source
    path = Path(source).expanduser()
    if path.is_file() and path.name != CHANGE_FILE:
        return None
    folder = path.parent if path.is_file() else path
    try:
        return open_result(folder)
    except ResultError as error:
        if not (folder / CHANGE_FILE).is_file():
            raise
        log.warning("Warning: Only %s is used, and no report is updated. %s", folder / CHANGE_FILE, error)
        return None
