"""Layouts with a folder for each date and one for the labels, in which the files of a pair share a name."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from landshift.datasets import listing
from landshift.datasets.description import UNSPLIT, Description
from landshift.datasets.example import Example
from landshift.datasets.listing import SPLITS
from landshift.errors import DatasetError
from landshift.imagery.bands import plain

Finders = dict[str, Callable[[], list[Example]]]
"""For each split, how to list it; so a fault in one split stops only those who use it."""

BEFORE_NAMES = ("a", "t1", "time1", "before", "pre", "preevent", "im1", "img1", "image1", "imgs1")
AFTER_NAMES = ("b", "t2", "time2", "after", "post", "postevent", "im2", "img2", "image2", "imgs2")
LABEL_NAMES = ("label", "labels", "gt", "out", "changelabel", "cdmask", "change", "mask", "masks")
_OFF_NADIR_WORDS = {"sn": {"sn", "small"}, "bn": {"bn", "big", "large"}}


@dataclass(frozen=True)
class Parts:
    before: Path
    after: Path
    label: Path | None

    def inside(self, name: str) -> "Parts":
        return Parts(self.before / name, self.after / name, self.label and self.label / name)


def folder_splits(base: Path, about: Description, off_nadir: str) -> Finders:
    """Empty if `base` has no such layout."""
    if parts := _parts(base, about, off_nadir):
        return _flat_splits(base, parts, about)
    finders: Finders = {}
    for folder in listing.subfolders(base):
        if parts := _parts(folder, about, off_nadir):
            name = listing.split_name(folder.name)
            if name not in SPLITS and UNSPLIT not in (own := _flat_splits(folder, parts, about)):
                return own
            finders[name] = partial(_paired, parts, about, list_file([base, folder], name, endings=("set",)))
    for folder in listing.subfolders(base) if finders.keys() & SPLITS else ():
        if (name := listing.split_name(folder.name)) in SPLITS and listing.subfolders(folder):
            finders.setdefault(name, partial(_incomplete, folder))
    return finders


def _incomplete(split: Path) -> list[Example]:
    raise DatasetError(f"{split} lacks a folder of images or labels that the other splits have. Add it.")


def _flat_splits(base: Path, parts: Parts, about: Description) -> Finders:
    """Splits are given by lists, by folders within each part, or by how the names begin."""
    places = [base, *filter(None, [listing.first_named(listing.subfolders(base), ("list", "lists"))])]
    if lists := {name: file for name in SPLITS if (file := list_file(places, name, ("", "set", "list")))}:
        return {name: partial(_paired, parts, about, file) for name, file in lists.items()}
    inside = listing.entries(parts.before)
    if folders := [entry.name for entry in inside if listing.split_name(entry.name) in SPLITS]:
        return {listing.split_name(name): partial(_paired, parts.inside(name), about) for name in folders}
    prefixes = {_prefix(entry.name) for entry in inside if entry.suffix.lower() in listing.RASTER_SUFFIXES}
    if len(prefixes) > 1 and prefixes <= set(SPLITS):
        return {name: partial(_prefixed, parts, about, name) for name in prefixes}
    return {UNSPLIT: partial(_paired, parts, about)}


def _parts(folder: Path, about: Description, off_nadir: str) -> Parts | None:
    folders = listing.subfolders(folder)

    def part(given: str | None, names: tuple[str, ...]) -> Path | None:
        if given is None:
            return listing.first_named(folders, names)
        return folder / given if (folder / given).is_dir() else None

    # SyntheWorld has two earlier images, and calls the later one just "images".
    leaning = (f for f in folders if _OFF_NADIR_WORDS[off_nadir] & set(re.split(r"[\W_]+", f.name.lower())))
    synthetic = None if about.before else next(leaning, None)
    before = synthetic or part(about.before, BEFORE_NAMES)
    after = part(about.after, (*AFTER_NAMES, "images", "postimages") if synthetic else AFTER_NAMES)
    label = part(about.label, LABEL_NAMES)
    if before is None or after is None:
        return None
    # Each date may as well be a folder of one scene's bands, with a single label beside it.
    if label is None:
        beside = any(plain(entry.stem) in LABEL_NAMES for entry in listing.entries(folder))
        return None if about.label or beside or about.before or (folder / "cm").is_dir() else Parts(before, after, None)
    return None if listing.is_result(label) else Parts(before, after, label)


def _paired(parts: Parts, about: Description, names_file: Path | None = None) -> list[Example]:
    """Files of one name are an example, whatever their extensions."""
    if parts.label is None and about.captions is None:
        raise DatasetError(
            f"{parts.before.parent} has {parts.before.name} and {parts.after.name}, but no folder of labels. "
            "Add one called label, or name it with --label."
        )
    before, after = listing.files_by_name(parts.before), listing.files_by_name(parts.after)
    by_folder = {parts.before: before, parts.after: after}
    labels: dict[str, Path] = {}
    if parts.label is not None:
        suffixes = (*listing.RASTER_SUFFIXES, *listing.POLYGON_SUFFIXES)
        labels = by_folder[parts.label] = listing.files_by_name(parts.label, suffixes)
    if len(labels) == 1 and before and after and not labels.keys() & {*before, *after}:  # as WHU is delivered
        first, second = (
            next(iter(found.values())) if len(found) == 1 else part for part, found in [*by_folder.items()][:2]
        )
        return [Example(parts.before.parent.resolve().name, first, second, next(iter(labels.values())))]
    names = sorted({name for found in by_folder.values() for name in found})
    if not names:
        raise DatasetError(f"{parts.before} holds no images. Give PNG, JPEG, GeoTIFF or other raster files.")
    for folder, found in by_folder.items():
        if missing := [name for name in names if name not in found]:
            unpaired = next(others[missing[0]] for others in by_folder.values() if missing[0] in others)
            more = f", nor have {len(missing) - 1} more" if len(missing) > 1 else ""
            raise DatasetError(
                f"{unpaired} has no file of the same name in {folder}{more}. "
                "Add what is missing, or remove the unpaired files."
            )
    examples = [Example(name, before[name], after[name], labels.get(name)) for name in names]
    return examples if names_file is None else listing.listed_in(names_file, examples)


def _prefixed(parts: Parts, about: Description, split: str) -> list[Example]:
    return [example for example in _paired(parts, about) if _prefix(example.name) == split]


def _prefix(name: str) -> str:
    return listing.split_name(re.split(r"[^A-Za-z]", name)[0])


def list_file(folders: list[Path], split: str, endings: tuple[str, ...] = ("",)) -> Path | None:
    files = [entry for folder in folders for entry in listing.entries(folder)]
    return listing.first_named(files, [f"{word}{end}txt" for word in SPLITS.get(split, [split]) for end in endings])
