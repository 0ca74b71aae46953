"""`split`: a data set's pairs dealt into splits that share no ground, as a list that copies no image."""

import os
from dataclasses import astuple, dataclass, replace
from pathlib import Path

from landshift.datasets.coding import CHANGE, NO_CHANGE
from landshift.datasets.description import DESCRIPTION_FILE, UNSPLIT, ListedPair, write_description
from landshift.datasets.example import Example, Split, pooled
from landshift.datasets.fingerprints import FINGERPRINTS_FILE, read_fingerprints
from landshift.datasets.layout import WHOLE_AREA, Dataset, find_dataset
from landshift.datasets.options import AS_FOUND, DataOptions
from landshift.datasets.splitting import GAP_PX, Method, divide
from landshift.datasets.survey import Survey, require_change, survey_splits
from landshift.datasets.traces import read_traces
from landshift.errors import SettingError
from landshift.progress import Progress, silent
from landshift.results.staging import staged_folder

_HEADING = "# Written by landshift split.\n"
_FILES = (FINGERPRINTS_FILE, DESCRIPTION_FILE)
_LEAST_BLOCK_PX = 32


@dataclass(frozen=True)
class Resplit:
    how: str
    surveys: list[Survey]


def split_dataset(
    dataset: Path,
    out: Path,
    options: DataOptions = AS_FOUND,
    *,
    val: float = 0.15,
    test: float = 0.15,
    by: Method = "auto",
    gap_px: int = GAP_PX,
    block_px: int | None = None,
    seed: int = 0,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Resplit:
    """Any splits that the data set has are pooled first. `out` becomes a data set whose paths lead to its files."""
    if not (val >= 0 and test >= 0 and 0 < val + test < 1):
        raise SettingError(f"--val is {val:g} and --test is {test:g}. Give fractions whose sum is between 0 and 1.")
    if gap_px < 0 or seed < 0 or (block_px is not None and (block_px < _LEAST_BLOCK_PX or by == "scene")):
        raise SettingError(
            f"Give a --gap and --seed of 0 or more, and a --block of at least {_LEAST_BLOCK_PX} px, "
            "not with --by scene."
        )
    shares = {name: share for name, share in (("train", 1 - val - test), ("val", val), ("test", test)) if share}
    with staged_folder(out, overwrite=overwrite, owned=_FILES, is_ours=_is_ours) as folder:
        found = find_dataset(dataset, options)
        (survey,) = survey_splits(found, [_whole(found)], binary=options.binary, progress=progress)
        if found.about.captions is None:
            require_change(survey)
        traces = read_traces(survey.files, progress)
        division = divide(survey, traces, shares, by=by, gap_px=gap_px, block_px=block_px, seed=seed)
        splits = [replace(split, dataset=out) for split in division.splits.values()]
        surveys = survey_splits(found, splits, binary=options.binary, progress=progress)
        _write(folder, out.resolve(), found, splits, binary=options.binary)
        if sources := read_fingerprints(dataset):  # of composed pairs
            sources.save(folder)
    return Resplit(division.how, surveys)


def _whole(found: Dataset) -> Split:
    splits = found.splits()
    examples = pooled({split.name: split.examples for split in splits})
    return replace(splits[0], name=UNSPLIT, examples=tuple(examples))


def _write(folder: Path, out: Path, found: Dataset, splits: list[Split], *, binary: bool) -> None:
    def reached(path: Path | str) -> str:
        return Path(os.path.relpath(Path(path).parent.resolve() / Path(path).name, out)).as_posix()

    def listed(example: Example, split: str) -> ListedPair:
        area = example.labelled_area
        return ListedPair(
            name=example.name,
            split=split,
            before=reached(example.before),
            after=reached(example.after),
            label=reached(example.label) if example.label else None,
            unchanged=reached(example.unchanged) if example.unchanged else None,
            labelled_area=reached(area) if area and area != WHOLE_AREA else area,
            window=astuple(example.window) if example.window else None,
        )

    about = splits[0].about
    changes = dict.fromkeys(("before", "after", "label", "labelled_area")) | {
        "classes": [NO_CHANGE, CHANGE] if binary else about.classes,
        "captions": about.captions and reached(found.folder / about.captions),
        "pairs": [listed(example, split.name) for split in splits for example in split.examples],
    }
    write_description(folder, about.model_copy(update=changes), _HEADING)


def _is_ours(folder: Path) -> bool:
    file = folder / DESCRIPTION_FILE
    return file.is_file() and file.read_bytes().startswith(_HEADING.strip().encode())
