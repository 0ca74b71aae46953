"""What lies in a data set's folders, and lists of names."""

import logging
import os
import re
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from landshift.analysis.sentence import counted
from landshift.datasets.example import Example
from landshift.datasets.text_files import read_text
from landshift.errors import DatasetError
from landshift.imagery.bands import plain
from landshift.results.result import CHANGE_FILE, SUMMARY_FILE

log = logging.getLogger(__name__)

RASTER_SUFFIXES = (".bmp", ".img", ".jp2", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".vrt", ".webp")
POLYGON_SUFFIXES = (".geojson", ".gpkg", ".shp", ".kml", ".kmz", ".fgb")

SPLITS = {"train": ("train", "training"), "val": ("val", "valid", "validation"), "test": ("test", "testing")}
"""With the words for each."""


def entries(folder: Path) -> list[Path]:
    """Without hidden files, and the folder that macOS adds to archives."""
    try:
        return [folder / name for name in sorted(os.listdir(folder)) if not name.startswith((".", "__MACOSX"))]  # noqa: PTH208
    except OSError as error:
        raise DatasetError(f"{folder} cannot be read ({error.strerror}). Check the path.") from error


def subfolders(folder: Path) -> list[Path]:
    return [entry for entry in entries(folder) if entry.is_dir()]


def split_name(name: str) -> str:
    return next((split for split, words in SPLITS.items() if name.lower() in words), name.lower())


def first_named(paths: Iterable[Path], names: Sequence[str]) -> Path | None:
    """The path with the earliest of the names, whatever its letter case and punctuation."""
    by_name = {plain(path.name): path for path in paths}
    return next((by_name[name] for name in names if name in by_name), None)


def is_result(path: Path) -> bool:
    return (path / SUMMARY_FILE).is_file() and (path / CHANGE_FILE).is_file()


def files_by_name(folder: Path, suffixes: Collection[str] = RASTER_SUFFIXES) -> dict[str, Path]:
    """By their names without extension. A result folder counts as a file."""
    found: dict[str, Path] = {}
    for entry in entries(folder):
        name = entry.stem if entry.suffix.lower() in suffixes else entry.name if is_result(entry) else None
        if name in found:
            raise DatasetError(f"{found[name]} and {entry.name} have the same name. Remove one of them.")
        if name is not None:
            found[name] = entry
    return found


def bare_name(file_name: str) -> str:
    """Without folders, and without the extension of an image."""
    name = re.split(r"[/\\]", file_name.strip().strip("\"'"))[-1]
    stem, dot, suffix = name.rpartition(".")
    return stem if dot + suffix.lower() in RASTER_SUFFIXES else name


def read_names(file: Path) -> set[str]:
    """One to a line, or with commas between them as in OSCD."""
    lines = (line for line in read_text(file).splitlines() if not line.startswith("#"))
    return {name for line in lines for item in re.split(r"[,;\t]", line) if (name := bare_name(item))}


def listed_in(file: Path, examples: Sequence[Example]) -> list[Example]:
    """The examples of a list that should name no others."""
    names = read_names(file)
    warn_of_absent(file, names - {example.name for example in examples})
    return [example for example in examples if example.name in names]


def warn_of_absent(file: Path, names: set[str]) -> None:
    if names:
        warn_once(f"{file} names {counted(len(names), 'pair')} not in the data set, such as {min(names)}.")


@lru_cache(maxsize=8)
def warn_once(warning: str) -> None:
    """A command lists a data set several times."""
    log.warning("Warning: %s", warning)


def scenes_by_name(names: Sequence[str]) -> list[int]:
    """For each name, the position of the first of its scene. A tile has one or two numbers more: scene_7_0_256."""
    for numbers in (2, 1):
        scenes = [re.sub(rf"([_-]\d+){{{numbers}}}$", "", name) for name in names]
        first = {scene: position for position, scene in reversed(list(enumerate(scenes)))}
        # Where that leaves a bare prefix such as "train", the numbers were those of the scenes.
        if 1 < len(first) < len(names) and not SPLITS.keys() & map(split_name, first):
            return [first[scene] for scene in scenes]
    return list(range(len(names)))
