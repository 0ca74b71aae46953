"""Layouts with a folder for each place: an analyst's pair of scenes, and OSCD's cities."""

import logging
import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from landshift.datasets import listing
from landshift.datasets.description import UNSPLIT, Description
from landshift.datasets.example import Example
from landshift.datasets.folders import AFTER_NAMES, BEFORE_NAMES, LABEL_NAMES, Finders, list_file
from landshift.errors import DatasetError, ImageryError
from landshift.imagery.bands import plain
from landshift.imagery.image import open_image
from landshift.results.result import open_result

log = logging.getLogger(__name__)

_LABEL_WORDS = {*LABEL_NAMES, "changes", "truth", "reference", "perimeter"} - {"out"}
_AREA_NAMES = ("labelledarea", "labeledarea", "area", "aoi", "extent")
_ARCHIVE_SUFFIXES = (".zip", ".tar", ".gz")


def place_splits(base: Path, about: Description) -> Finders:
    """Empty if `base` is neither a place nor holds any."""
    folders = listing.subfolders(base)
    if cities := _published_oscd(folders, about):
        return cities
    inner = {
        folder: example for folder in folders if not listing.is_result(folder) and (example := _place(folder, about))
    }
    if not inner and (example := _place(base, about)):
        return {UNSPLIT: partial(list, [example])}
    splits = {listing.split_name(folder.name): folder for folder in folders}
    if splits.keys() & {"train", "test"}:
        found = {name: place_splits(folder, about).get(UNSPLIT) for name, folder in splits.items()}
        return {name: finder for name, finder in found.items() if finder}
    if not inner:
        return {}
    for folder in folders:
        if folder not in inner and _by_stem(listing.entries(folder), ("pair", "before", "after")):
            raise DatasetError(
                f"{folder} lacks an image or its label, unlike {next(iter(inner)).name} beside it. "
                "Add what is missing, or remove the folder."
            )
    lists = {name: file for name in listing.SPLITS if (file := list_file([base], name))}
    examples = list(inner.values())
    by_list: Finders = {name: partial(listing.listed_in, file, examples) for name, file in lists.items()}
    return by_list or {UNSPLIT: partial(list, examples)}


def is_oscd(example: Example) -> bool:
    return example.label is not None and example.label.parent.name == "cm"


def _published_oscd(folders: list[Path], about: Description) -> Finders:
    """Its download has one folder of images, and one of labels for each split."""

    def ending(text: str) -> Path | None:
        return next((folder for folder in folders if plain(folder.name).endswith(text)), None)

    def cities(images: Path, labels: Path) -> list[Example]:
        return [_city(images / city.name, city, about) for city in listing.subfolders(labels)]

    images, by_split = ending("images"), {name: ending(f"{name}labels") for name in ("train", "test")}
    return {name: partial(cities, images, labels) for name, labels in by_split.items() if images and labels}


def _city(images: Path, labels: Path, about: Description) -> Example:
    before, after = images / (about.before or "pair/img1.png"), images / (about.after or "pair/img2.png")
    return Example(images.resolve().name, before, after, labels / (about.label or "cm/cm.png"))


def _place(folder: Path, about: Description) -> Example | None:
    if (folder / "cm").is_dir():
        return _city(folder, folder, about)
    if listing.is_result(folder):
        return _own_inputs(folder, about)
    found = listing.entries(folder)
    area, unchanged = _by_stem(found, _AREA_NAMES), _by_stem(found, ("unchanged", "nochange"))
    found = [entry for entry in found if entry not in (area, unchanged)]
    before = _given(folder, about.before) if about.before else _by_stem(filter(_is_image, found), BEFORE_NAMES)
    after = _given(folder, about.after) if about.after else _by_stem(filter(_is_image, found), AFTER_NAMES)
    others = [entry for entry in found if entry not in (before, after)]
    label = _given(folder, about.label) if about.label else _only_label(others)
    if label is None:
        return None
    if before is None and after is None and not about.before:
        images = [entry for entry in others if _is_image(entry) and entry not in (label, label.parent)]
        if len(images) == 2:
            before, after = _by_date(images)
    if before is None or after is None:
        return None
    return Example(
        folder.resolve().name, before, after, label, unchanged=unchanged, labelled_area=str(area) if area else None
    )


def _own_inputs(result: Path, about: Description) -> Example:
    """A result labels the images that it was made from."""
    inputs = open_result(result).summary.inputs
    before, after = (
        Path(path).expanduser() for path in (about.before or inputs.before.path, about.after or inputs.after.path)
    )
    if missing := [path for path in (before, after) if not path.exists()]:
        raise DatasetError(f"{result} was made from {missing[0]}, which is not there. Give --before and --after.")
    return Example(result.resolve().name, before, after, result / (about.label or ""))


def _given(folder: Path, name: str) -> Path | None:
    path = folder / Path(name).expanduser()
    return path if path.exists() or path.with_name(path.name.partition("#")[0]).exists() else None


def _by_stem(paths: Iterable[Path], names: tuple[str, ...]) -> Path | None:
    named = (path for path in paths if plain(path.stem) in names)
    return next((path for path in named if _is_image(path) or _is_polygons(path)), None)


def _only_label(paths: list[Path]) -> Path | None:
    """Whatever is named like a label, else the only result or file of polygons."""
    named = [path for path in paths if _LABEL_WORDS & set(re.split(r"[\W_]+", path.stem.lower()))]
    for group in (named, list(filter(listing.is_result, paths)), list(filter(_is_polygons, paths))):
        labels = [label for path in group for label in _labels_at(path)]
        if labels:
            return labels[0] if len(labels) == 1 else None
    return None


def _labels_at(path: Path) -> list[Path]:
    if path.is_dir() and not listing.is_result(path):
        return [entry for entry in listing.entries(path) if _is_polygons(entry) or _is_raster(entry)]
    return [path] if _is_image(path) or _is_polygons(path) else []


def _by_date(images: list[Path]) -> tuple[Path, Path]:
    try:
        dates = [open_image(image).dates for image in images]
    except ImageryError:  # comes up again, with its cause, when the pair is read
        dates = [[], []]
    if all(dates) and dates[0] != dates[1]:
        return (images[0], images[1]) if dates[0] < dates[1] else (images[1], images[0])
    first, second = sorted(
        images, key=lambda image: not {"before", "pre"} & set(re.split(r"[\W_]+", image.stem.lower()))
    )
    log.info("%s was taken to be earlier than %s, by its name. If not, use --before and --after.", first, second.name)
    return first, second


def _is_polygons(path: Path) -> bool:
    return path.suffix.lower() in listing.POLYGON_SUFFIXES


def _is_raster(path: Path) -> bool:
    """ENVI's data files may have any extension, or none."""
    suffix = path.suffix.lower()
    headers = (path.with_suffix(ending) for ending in (".hdr", ".HDR"))
    return suffix in listing.RASTER_SUFFIXES or (
        suffix in ("", ".dat", ".bsq", ".bil") and any(map(Path.is_file, headers))
    )


def _is_image(path: Path) -> bool:
    return _is_raster(path) or path.suffix.lower() in _ARCHIVE_SUFFIXES or path.is_dir()
