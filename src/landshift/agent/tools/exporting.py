"""Files to take away. Each gets a name that nothing has yet."""

import shutil
import tempfile
from pathlib import Path
from typing import Literal

import numpy as np
import pyogrio.raw
import shapely

from landshift.agent.session import Session
from landshift.agent.tools.breakdown import Breakdown, Grouping
from landshift.agent.tools.selection import Chosen, OfPatches
from landshift.agent.tools.tool import Name, Outcome
from landshift.errors import SettingError
from landshift.imagery.grid import LONLAT
from landshift.imagery.lonlat import in_degrees, on_map
from landshift.imagery.vectors import for_pyogrio
from landshift.results.geojson import write_geojson
from landshift.results.result import CHANGE_FILE, REPORT_FILE, SUMMARY_FILE
from landshift.results.staging import write_whole
from landshift.tables import write_table

Format = Literal["csv", "geojson", "gpkg", "shp", "kml", "tif", "html", "json"]
_DRIVERS = {"gpkg": "GPKG", "shp": "ESRI Shapefile", "kml": "KML"}
_STORED = {"tif": (CHANGE_FILE, "map"), "html": (REPORT_FILE, "report"), "json": (SUMMARY_FILE, "summary")}


class Export(OfPatches):
    """Save patches as a table or polygons; or the whole map (tif), report (html) or summary (json)."""

    name = "export"
    writes = True
    format: Format = "csv"
    by: Grouping | None = None
    """For a CSV with a row for each of these, not for each patch."""
    file: Name | None = None
    """A name in the output folder."""

    def run(self, session: Session) -> Outcome:
        with tempfile.TemporaryDirectory(prefix="landshift-") as folder:
            made, holds = self._made(session, Path(folder))
            stem = Path(self.file.replace("\\", "/")).stem if self.file else made.stem
            path = session.workspace.new_path(stem + made.suffix)
            write_whole(path, made.read_bytes())
        name = session.workspace.name_of(path)
        return Outcome(f"I saved {holds}: {name}", {"file": name}, [path])

    def _made(self, session: Session, folder: Path) -> tuple[Path, str]:
        survey = session.survey
        chosen = self.chosen(survey)
        if self.by and (self.format != "csv" or self.picks_patches):
            raise SettingError(f"A table by {self.by} is a CSV, and takes all patches.")
        if self.format in _STORED:
            file, what = _STORED[self.format]
            if self.picks_patches or chosen.terms:
                raise SettingError(f"I can save the {what} only whole. Chosen patches can go to CSV or GeoPackage.")
            return survey.result.folder / file, f"the {what}"
        units = chosen.ground.units
        if self.by:
            rows = Breakdown.like(self, self.by).rows(survey)
            columns: dict[str, list] = {
                self.by: [row.name for row in rows],
                f"area_{units.area}": [units.value(row.size) for row in rows],
                "percent_of_observed": [row.percent for row in rows],
            }
            table = f"{chosen.kind.name}{chosen.ground.where} by {self.by}"
            return _write_table(folder / f"by-{self.by}.csv", columns), table
        fields = {
            **chosen.patches.fields,
            f"area_{units.area}": chosen.sizes * (1 if units.in_pixels else units.value(1)),
        }
        if self.format == "csv":
            return _write_table(folder / "regions.csv", _with_centres(fields, chosen)), f"the {chosen.label}"
        return _write_polygons(folder, self.format, fields, chosen), f"the {chosen.label}"


def _with_centres(fields: dict[str, np.ndarray], chosen: Chosen) -> dict[str, list]:
    grid, centres = chosen.ground.survey.grid, chosen.ground.survey.centres[chosen.positions].T
    fields = fields | dict(zip(("x", "y"), grid.to_map(*centres), strict=True))
    if grid.crs:
        fields |= dict(zip(("lon", "lat"), grid.to_lonlat(*centres), strict=True))
    return {name: values.tolist() for name, values in fields.items()}


def _write_table(path: Path, columns: dict[str, list]) -> Path:
    rows = ([None if value != value else value for value in row] for row in zip(*columns.values(), strict=True))
    write_table(path, [list(columns), *rows])
    return path


def _write_polygons(folder: Path, kind: str, fields: dict[str, np.ndarray], chosen: Chosen) -> Path:
    grid = chosen.ground.survey.grid
    if kind == "kml" and grid.crs is None:
        raise SettingError("KML needs georeferenced images. I can save the patches as a GeoPackage or GeoJSON.")
    outlines, path = chosen.ground.survey.outlines(chosen.positions), folder / "layer" / f"regions.{kind}"
    path.parent.mkdir()
    if kind == "geojson":
        write_geojson(path, [(outlines, fields)], grid)
        return path
    shapes = in_degrees(outlines, grid) if kind == "kml" else on_map(outlines, grid)
    with for_pyogrio(path) as reachable:
        pyogrio.raw.write(
            str(reachable),
            shapely.to_wkb(shapes),
            list(fields.values()),
            list(fields),
            layer="regions",
            driver=_DRIVERS[kind],
            geometry_type="MultiPolygon",
            promote_to_multi=True,
            crs=LONLAT if kind == "kml" else grid.crs,
        )
    return Path(shutil.make_archive(str(folder / "regions"), "zip", path.parent)) if kind == "shp" else path
