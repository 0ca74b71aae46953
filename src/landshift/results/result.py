"""A result folder: its files, how it is opened, and how a new one takes its place."""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import ValidationError

from landshift.analysis.patches import Patches
from landshift.analysis.shapes import shape_fields
from landshift.errors import ResultError, first_fault
from landshift.imagery.areas import PolygonArea
from landshift.imagery.arrays import ARRAY_FILES
from landshift.imagery.grid import Grid
from landshift.imagery.pair import Pair
from landshift.imagery.raster import open_raster
from landshift.results.claim import Claim
from landshift.results.geojson import write_geojson
from landshift.results.staging import not_ours, refuse_to_replace_file, staged_folder
from landshift.results.styles import is_restyled
from landshift.results.summary import Summary
from landshift.results.vectors import polygon_batches, read_fields, read_polygons

CHANGE_FILE = "change.tif"
SCORE_FILE = "score.tif"
REGIONS_FILE = "regions.gpkg"
ZONES_FILE = "zones.csv"
AOI_FILE = "aoi.gpkg"
REPORT_FILE = "report.html"
SUMMARY_FILE = "summary.json"
KEPT_FILE = "remap.zip"
ESTIMATE_FILE = "estimate.json"
ITEM_FILE = "stac-item.json"
CHANGE_STYLE_FILE = "change.qml"
REGIONS_STYLE_FILE = "regions.qml"
COMPANIONS = (ITEM_FILE, CHANGE_STYLE_FILE, REGIONS_STYLE_FILE)
ALWAYS_WRITTEN = (CHANGE_FILE, SCORE_FILE, REGIONS_FILE, REPORT_FILE, SUMMARY_FILE)


@dataclass(frozen=True)
class Result:
    folder: Path
    summary: Summary

    @property
    def change_path(self) -> Path:
        return self.folder / CHANGE_FILE

    @property
    def score_path(self) -> Path:
        return self.folder / SCORE_FILE

    @property
    def regions_path(self) -> Path:
        return self.folder / REGIONS_FILE

    @property
    def report_path(self) -> Path:
        return self.folder / REPORT_FILE

    def patches(self) -> Patches:
        """The fields of every region, largest first."""
        fields, size_m = read_fields(self.regions_path), self.summary.grid.pixel_size_m
        needed = ("region", "area_ha", "area_px", *shape_fields(size_m).values())
        if missing := [name for name in needed if name not in fields]:
            raise ResultError(
                f"{self.regions_path} has no field {missing[0]}: it was edited, or is from an earlier landshift. "
                "Run detect again to measure its patches."
            )
        return Patches(fields, size_m).where(fields["region"].argsort())

    def to_geojson(self, file: str | os.PathLike[str], *, overwrite: bool = False) -> int:
        """Save the regions in longitude and latitude, as RFC 7946 has it, and return their number."""
        path, grid = Path(file).expanduser(), stored_grid(self)
        if path.suffix.lower() not in (".geojson", ".json"):
            raise ResultError(f"{path} would hold GeoJSON. Give it a name that ends in .geojson.")
        if os.path.realpath(path) in {os.path.realpath(self.folder / name) for name in self.summary.files}:
            raise ResultError(f"{path} is part of the result. Choose another name.")
        if grid.crs is None:
            raise ResultError(
                f"GeoJSON is in longitude and latitude, and the images of {self.folder} name no CRS. "
                f"Use {REGIONS_FILE}, or georeference the images."
            )
        refuse_to_replace_file(path, overwrite=overwrite)
        return write_geojson(path, polygon_batches(self.regions_path, grid), grid)

    def _repr_html_(self) -> str:
        from landshift.results.notebook import notebook_html  # which imports this module

        return notebook_html(self)

    def __repr__(self) -> str:
        return f"<Result {str(self.folder)!r}: {self.summary.caption}>"


def open_result(folder: str | os.PathLike[str]) -> Result:
    """Open what `detect` wrote."""
    path = Path(folder).expanduser()
    summary = _read_summary(path)
    if missing := [name for name in ALWAYS_WRITTEN if not (path / name).is_file()]:
        raise ResultError(f"{path} has lost {', '.join(missing)}. Copy it again, or run detect with --overwrite.")
    for image in (summary.inputs.before, summary.inputs.after):
        if (name := Path(image.path).name) in {*ARRAY_FILES} & {*summary.files}:
            image.path = str(path / name)  # wherever the folder has been moved to
    return Result(path, summary)


def refuse_if_replaced(result: Result) -> None:
    """Its summary was read earlier, and must not be mixed with the files of a later run."""
    then, now = result.summary, _read_summary(result.folder)
    if (then.created, then.made_from, then.model.threshold) != (now.created, now.made_from, now.model.threshold):
        raise ResultError(f"{result.folder} holds another map since it was opened. Open it again.")


def stored_grid(result: Result) -> Grid:
    with open_raster(result.change_path) as change:
        return replace(change.grid, stated_pixel_m=None if change.grid.crs else result.summary.grid.pixel_size_m)


def stored_aoi(result: Result, grid: Grid) -> PolygonArea | None:
    return PolygonArea(read_polygons(result.folder / AOI_FILE, grid, [])[0]) if result.summary.inputs.aoi else None


def free_companions(out: Path) -> list[str]:
    """Those that a result in `out` can have. It does without any whose name a file of the user's has."""
    earlier = _written_in(out)
    return [name for name in COMPANIONS if name in earlier or not os.path.lexists(out / name)]


def arrays_to_keep(out: Path, pair: Pair) -> dict[str, Path]:
    """By name, where the arrays are that a result in `out` must hold: new ones, and its own if they are read again."""
    rasters = (image.scenes[0].rasters[0] for image in (pair.before, pair.after))
    return {
        name: Path(raster.path)
        for raster in rasters
        if (name := Path(raster.label).name) in ARRAY_FILES
        and (raster.digest or (name in _written_in(out) and out.samefile(Path(raster.path).parent)))
    }


def staged_result(claim: Claim, files: Sequence[str], *, overwrite: bool) -> AbstractContextManager[Path]:
    """A folder in which to write `files`, which then replace those of any result in the claimed folder."""
    out = claim.out
    if (out / f"{REGIONS_FILE}-wal").exists():
        # SQLite would replay that journal into the new file.
        raise ResultError(
            f"{out / REGIONS_FILE} is open in another program. Close it, or choose another folder with -o."
        )
    earlier = _written_in(out)
    if foreign := [name for name in files if name not in earlier and os.path.lexists(out / name)]:
        raise not_ours(out, foreign)
    known = (ESTIMATE_FILE, *ARRAY_FILES, *COMPANIONS, ZONES_FILE, AOI_FILE, KEPT_FILE, *ALWAYS_WRITTEN)
    owned = [name for name in known if name in {*files, *earlier}]
    return staged_folder(
        out, overwrite=overwrite, owned=owned, is_ours=lambda folder: bool(_written_in(folder)), within=claim.folder
    )


def holds_estimate(folder: Path) -> bool:
    """Whether `estimate` added its file, which the summary does not list, and which must go when the map does."""
    try:
        with (folder / ESTIMATE_FILE).open("rb") as file:
            return b'"format": "landshift estimate' in file.read(100)
    except OSError:
        return False


def _written_in(folder: Path) -> set[str]:
    try:
        files = {name for name in _read_summary(folder).files if not is_restyled(folder / name)}
    except ResultError:
        return set()
    return files | ({ESTIMATE_FILE} if holds_estimate(folder) else set())


def _read_summary(folder: Path) -> Summary:
    file = folder / SUMMARY_FILE
    try:
        return Summary.model_validate_json(file.read_bytes())
    except OSError as error:
        raise ResultError(
            f"{folder} is not a result: {SUMMARY_FILE} cannot be read ({error.strerror}). "
            "Give a folder that `landshift detect` wrote."
        ) from error
    except ValidationError as error:
        raise ResultError(
            f"{file} is damaged, or from a newer landshift ({first_fault(error)}). Copy it again, or upgrade."
        ) from error
