"""A result folder: its files, how it is opened, and how a new one takes its place."""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from landshift.analysis.patches import Patches
from landshift.analysis.shapes import blank_shape_fields
from landshift.errors import ResultError, first_fault
from landshift.results.claim import Claim
from landshift.results.staging import not_ours, staged_folder
from landshift.results.summary import Summary
from landshift.results.vectors import read_fields

CHANGE_FILE = "change.tif"
SCORE_FILE = "score.tif"
REGIONS_FILE = "regions.gpkg"
ZONES_FILE = "zones.csv"
AOI_FILE = "aoi.gpkg"
REPORT_FILE = "report.html"
SUMMARY_FILE = "summary.json"
KEPT_FILE = "remap.zip"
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
        needed = ("region", "area_ha", "area_px", *blank_shape_fields(0, size_m))
        if missing := [name for name in needed if name not in fields]:
            raise ResultError(
                f"{self.regions_path} has no field {missing[0]}: it was edited, or is from an earlier landshift. "
                "Run detect again to measure its patches."
            )
        return Patches(fields, size_m).where(fields["region"].argsort())

    def __repr__(self) -> str:
        return f"<Result {str(self.folder)!r}: {self.summary.caption}>"


def open_result(folder: str | os.PathLike[str]) -> Result:
    """Open what `detect` wrote."""
    path = Path(folder).expanduser()
    summary = _read_summary(path)
    if missing := [name for name in ALWAYS_WRITTEN if not (path / name).is_file()]:
        raise ResultError(f"{path} has lost {', '.join(missing)}. Copy it again, or run detect with --overwrite.")
    return Result(path, summary)


def staged_result(claim: Claim, out: Path, files: Sequence[str], *, overwrite: bool) -> AbstractContextManager[Path]:
    """A folder in which to write `files`, which then replace those of any result in `out`."""
    if (out / f"{REGIONS_FILE}-wal").exists():
        # SQLite would replay that journal into the new file.
        raise ResultError(
            f"{out / REGIONS_FILE} is open in another program. Close it, or choose another folder with -o."
        )
    earlier = _written_in(out)
    if foreign := [name for name in files if name not in earlier and os.path.lexists(out / name)]:
        raise not_ours(out, foreign)
    owned = [name for name in (ZONES_FILE, AOI_FILE, KEPT_FILE, *ALWAYS_WRITTEN) if name in {*files, *earlier}]
    return staged_folder(
        out, overwrite=overwrite, owned=owned, is_ours=lambda folder: bool(_written_in(folder)), within=claim.folder
    )


def _written_in(folder: Path) -> set[str]:
    try:
        return set(_read_summary(folder).files)
    except ResultError:
        return set()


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
