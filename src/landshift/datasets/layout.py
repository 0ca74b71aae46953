"""From a folder, in any layout that landshift knows, to the examples of its splits."""

from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from landshift.analysis.sentence import counted
from landshift.datasets import listing
from landshift.datasets.caption_files import find_caption_file, with_captions
from landshift.datasets.description import DESCRIPTION_FILE, UNSPLIT, Description, ListedPair, read_description
from landshift.datasets.example import Example, Split, pooled
from landshift.datasets.folders import Finders, folder_splits
from landshift.datasets.listing import SPLITS
from landshift.datasets.options import AS_FOUND, DataOptions
from landshift.datasets.places import is_oscd, place_splits
from landshift.errors import DatasetError
from landshift.imagery.bands import plain
from landshift.imagery.grid import Window
from landshift.imagery.pairing import check_pixel_size

WHOLE_AREA = "all"
_OSCD_PIXEL_M = 10.0
# Published sets that are known by their file of captions. Yellow and red are LEVIR-MCI's previews.
_PUBLISHED: dict[str, dict[str, str | float]] = {
    "levircccaptions": {
        "coding": "128=road,255=building,#800000=road,#ffff00=road,#ff0000=building",
        "pixel_size": 0.5,
    },
    "forestchatcaptions": {"coding": "*=forest loss"},
}
_LAYOUTS = (
    "A data set has the folders A (before), B (after) and label, perhaps within train, val and test; or one pair, "
    "such as before.tif, after.tif and label.gpkg. Give other names with --before, --after and --label, "
    "as paths from that folder."
)


class NoDatasetError(DatasetError):
    """The folder is in none of the layouts."""


@dataclass(frozen=True)
class Dataset:
    folder: Path
    about: Description
    finders: Finders
    subset: Path | None

    @property
    def split_names(self) -> list[str]:
        return [name for name in SPLITS if name in self.finders] + sorted(self.finders.keys() - SPLITS)

    def split(self, name: str | None = None, *, captioned: bool = False) -> Split:
        """Without a name, the test split or the only one. With no train, val or test, all the pairs."""
        return self._not_empty([self._split(self._chosen(name), captioned)], captioned)[0]

    def splits(self, *, captioned: bool = False) -> list[Split]:
        """All that hold any pair; with `captioned` there may be none."""
        splits = [self._split(name, captioned) for name in self.split_names]
        return [split for split in splits if split.examples] if captioned else self._not_empty(splits, captioned)

    def _not_empty(self, splits: list[Split], captioned: bool) -> list[Split]:
        if filled := [split for split in splits if split.examples]:
            return filled
        where = splits[0] if len(splits) == 1 else self.folder
        if captioned:
            raise DatasetError(f"No pair in {where} has captions. Add a file like LevirCCcaptions.json.")
        raise DatasetError(f"{self.subset or 'Its list'} names no pair in {where}. List file names, one to a line.")

    def _split(self, name: str, captioned: bool) -> Split:
        examples = (
            self.finders[name]()
            if name in self.finders
            else pooled({key: find() for key, find in self.finders.items()})
        )
        if self.about.captions:
            examples = with_captions(examples, self.folder / self.about.captions, name, cut=captioned)
        if captioned:
            examples = [example for example in examples if example.captions]
        if self.subset is not None:
            examples = [example for example in examples if {example.name, example.before.stem} & self._subset_names]
        if area := self.about.labelled_area:
            area = area if area == WHOLE_AREA else str(self.folder / Path(area).expanduser())
            examples = [replace(example, labelled_area=area) for example in examples]
        about = self.about
        if about.pixel_size is None and any(map(is_oscd, examples[:1])):
            about = about.model_copy(update={"pixel_size": _OSCD_PIXEL_M})
        return Split(self.folder, name, tuple(examples), about)

    @cached_property
    def _subset_names(self) -> set[str]:
        """A list may span the splits, so a name is astray only if it is in none of them."""
        assert self.subset is not None
        names, known = listing.read_names(self.subset.expanduser()), set[str]()
        for split, find in self.finders.items():
            with suppress(DatasetError):  # its faults are for those who use that split
                examples = find()
                if self.about.captions:
                    examples += with_captions(examples, self.folder / self.about.captions, split, cut=True)
                known |= {name for example in examples for name in (example.name, example.before.stem)}
        listing.warn_of_absent(self.subset, names - known)
        return names

    def _chosen(self, name: str | None) -> str:
        wanted = listing.split_name(name or "test")
        if wanted in self.finders:
            return wanted
        if wanted in ("train", "test", UNSPLIT) and not self.finders.keys() & SPLITS:
            return UNSPLIT
        if name is None and len(self.finders) == 1:
            return self.split_names[0]
        raise DatasetError(
            f"{self.folder} has no split called {wanted!r} (it has {', '.join(sorted(self.finders))}). "
            "Choose one of those, or make splits with `landshift split`."
        )


def find_split(
    dataset: Path, name: str | None = None, options: DataOptions = AS_FOUND, *, captioned: bool = False
) -> Split:
    """With `captioned`, only the pairs or crops that have captions."""
    return find_dataset(dataset, options).split(name, captioned=captioned)


def find_dataset(folder: Path, options: DataOptions = AS_FOUND) -> Dataset:
    if not folder.is_dir():
        raise NoDatasetError(f"{folder} is not a folder. {_LAYOUTS}")
    about = _about(folder, options)
    finders = _listed(folder, about.pairs) or _searched(folder, about, options.off_nadir)
    if not finders:
        given = [name for name in (about.before, about.after, about.label) if name]
        sought = f" with {', '.join(given)}" if given else ""
        raise NoDatasetError(f"{folder} holds no labelled pairs{sought}. {_LAYOUTS}")
    return Dataset(folder, about, finders, options.subset)


def _about(folder: Path, options: DataOptions) -> Description:
    check_pixel_size(options.pixel_size)
    own = read_description(folder)
    said = {
        key: value for key, value in asdict(options).items() if key in Description.model_fields and value is not None
    }
    if own.captions is None and (file := find_caption_file(folder)):
        known = {} if own.classes else _PUBLISHED.get(plain(file.stem), {})
        said = {"captions": file.name, **known, **own.model_dump(exclude_defaults=True, exclude={"pairs"}), **said}
    return own.model_copy(update=said)


def _searched(folder: Path, about: Description, off_nadir: str) -> Finders:
    """Published sets lie a few folders down: LEVIR-MCI in images, and CDD in Real/subset."""
    if finders := folder_splits(folder, about, off_nadir) or place_splits(folder, about):
        return finders
    inside = listing.subfolders(folder)
    deeper = inside[0] if len(inside) == 1 else listing.first_named(inside, ("images", "real", "subset"))
    return _searched(deeper, about, off_nadir) if deeper and not deeper.is_symlink() else {}


def _listed(folder: Path, pairs: list[ListedPair]) -> Finders:
    by_split: dict[str, dict[str, Example]] = {}
    for number, pair in enumerate(pairs, 1):
        area = pair.labelled_area
        example = Example(
            name=pair.name or (Path(pair.label).stem if pair.label else str(number)),
            before=folder / pair.before,
            after=folder / pair.after,
            label=folder / pair.label if pair.label else None,
            window=pair.window and Window(*pair.window),
            unchanged=folder / pair.unchanged if pair.unchanged else None,
            labelled_area=area if area in (None, WHOLE_AREA) else str(folder / area),
        )
        examples = by_split.setdefault(listing.split_name(pair.split), {})
        if example.name in examples:
            example = replace(example, name=f"{example.name}_{number}")
        examples[example.name] = example
    for stray in sorted(by_split.keys() - SPLITS) if by_split.keys() & SPLITS else ():
        listing.warn_once(
            f"{folder / DESCRIPTION_FILE} puts {counted(len(by_split[stray]), 'pair')} in the split '{stray}', "
            "which only --split reaches. The usual ones are train, val and test."
        )
    return {name: partial(list, list(examples.values())) for name, examples in by_split.items()}
