"""One pass over a split's labels: their coding, how much of each class they hold, and where."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from landshift.analysis.sentence import counted, percent
from landshift.datasets.coding import Coding, Key, unknown_value
from landshift.datasets.example import Example, Split
from landshift.datasets.inference import decide_coding, refuse_one_and_two, require_background
from landshift.datasets.label_files import distinct
from landshift.datasets.labels import Label
from landshift.datasets.layout import Dataset
from landshift.datasets.scene import UNLABELLED
from landshift.errors import DatasetError, LandshiftError
from landshift.imagery.grid import Window
from landshift.progress import Progress, silent

WHOLE_UP_TO_PX = 2048
"""A pair with a longer side is read in pieces."""
PIECE_PX = 1024
_SAMPLE_OF_OTHER_SPLITS = 100


@dataclass(frozen=True)
class Survey:
    files: Split
    """The window of a large pair is narrowed to its labels."""
    coding: Coding
    keys: tuple[Key, ...]
    """Those that occur."""
    pixels: NDArray[np.int64]
    """(example, class); the last column is what is unlabelled."""
    pieces: tuple[tuple[Window | None, ...], ...]
    """For each example, the windows that hold labels; None stands for all of a small pair."""
    model_labelled: bool
    notes: tuple[str, ...]

    @property
    def shares(self) -> dict[str, float]:
        """Of the labelled pixels."""
        totals = self.pixels[:, :-1].sum(axis=0)
        return dict(zip(self.coding.classes, (totals / max(totals.sum(), 1)).tolist(), strict=True))

    def describe(self) -> str:
        start = f"{self.files}: {counted(len(self.files.examples), 'pair')}"
        if not self.keys:
            return f"{start} without labels."
        shares = ", ".join(f"{name} {percent(100 * share)}" for name, share in list(self.shares.items())[1:])
        unlabelled = self.pixels[:, -1].sum() / self.pixels.sum()
        sentences = [
            f"{start}; {'model-labelled, ' * self.model_labelled}labels coded {self.coding.describe(self.keys)}.",
            f"Of the labelled pixels: {shares}.",
            *[f"Unlabelled: {percent(100 * unlabelled)}."] * bool(unlabelled),
        ]
        return " ".join([*sentences, *self.notes])

    def as_json(self) -> dict[str, Any]:
        return {
            "pairs": len(self.files.examples),
            "coding": self.coding.describe(self.keys) if self.keys else None,
            "shares": self.shares,
            "labelled_px": int(self.pixels[:, :-1].sum()),
            "unlabelled_px": int(self.pixels[:, -1].sum()),
            "model_labelled": self.model_labelled,
        }


@dataclass(frozen=True)
class _Found:
    counts: Counter[Key]
    whole: bool
    """Whether the counts are those on the pair's grid, so that it need not be opened."""
    model_labelled: bool
    zero_is_nodata: bool


def survey_splits(
    dataset: Dataset, splits: Sequence[Split], *, binary: bool = False, progress: Progress = silent
) -> list[Survey]:
    """With one coding for them all, on which a sample of the data set's training and validation labels bears too."""
    about, found = dataset.about, dict[Path | None, _Found]()
    examples = [example for split in splits for example in split.examples]
    for done, example in enumerate(examples, 1):
        if example.label not in found:
            found[example.label] = _look(example, about.class_field)
        progress("Reading labels", done, len(examples))
    counts = {file: one.counts for file, one in found.items() if file}
    others = {} if about.coding else _sample_of_others(dataset, {split.name for split in splits})
    coding = decide_coding(others | counts, about.classes, about.coding)
    if not about.coding and len(about.classes or ()) <= 2:
        require_background(others | counts, coding)
        refuse_one_and_two(
            others | counts, coding, [file for file, one in found.items() if file and one.zero_is_nodata]
        )
    return [
        _measured(split, coding.merged() if binary or len(about.classes or ()) == 2 else coding, found)
        for split in splits
    ]


def require_change(survey: Survey) -> None:
    if not survey.keys:
        raise DatasetError(f"{survey.files} has captions but no labels. Add a folder called label beside the images.")
    if not survey.pixels[:, 1:-1].any():
        raise DatasetError(
            f"Every label in {survey.files} is empty, so there is no change to learn or to score. "
            "Mark change with 1 or 255 and the rest with 0, or say what the values mean with --coding."
        )


def _look(example: Example, class_field: str | None) -> _Found:
    with Label(example, class_field) as label:
        grid = label.raster.raster.grid if label.raster and not label.polygons else None
        whole = grid is not None and not grid.placed and max(grid.window.shape) <= WHOLE_UP_TO_PX
        zero_is_nodata = label.raster is not None and label.raster.raster.nodata[0] == 0
        return _Found(label.count(), whole, label.model_labelled, zero_is_nodata)


def _sample_of_others(dataset: Dataset, surveyed: set[str]) -> dict[Path, Counter[Key]]:
    counts = {}
    for name in sorted({"train", "val"} & dataset.finders.keys() - surveyed):
        with suppress(LandshiftError):  # its faults are for those who use that split
            examples = dataset.finders[name]()
            for example in examples[:: len(examples) // _SAMPLE_OF_OTHER_SPLITS + 1]:
                if example.label is not None and example.label not in counts:
                    counts[example.label] = _look(example, dataset.about.class_field).counts
    return counts


def _measured(split: Split, coding: Coding, found: dict[Path | None, _Found]) -> Survey:
    by_value = np.zeros((len(split.examples), 256), np.int64)
    pieces, notes = list[tuple[Window | None, ...]](), list[str]()
    for example, row in zip(split.examples, by_value, strict=True):
        one = found[example.label]
        for key in one.counts:
            if coding.value_of(key) is None:
                raise unknown_value(example.label or example.before, key, coding)
        if one.whole and not (example.window or example.unchanged or example.labelled_area):
            for key, count in one.counts.items():
                row[coding.value_of(key)] += count
            pieces.append((None,))
        else:
            pieces.append(_labelled_pieces(split, example, coding, row, notes) if example.label else (example.window,))
    ones = [found[example.label] for example in split.examples]
    return Survey(
        replace(split, examples=tuple(map(_narrowed, split.examples, pieces))),
        coding,
        tuple({key: None for one in ones for key in one.counts}),
        by_value[:, [*range(len(coding.classes)), UNLABELLED]],
        tuple(pieces),
        split.about.model_labelled or any(one.model_labelled for one in ones),
        tuple(dict.fromkeys(notes))[:3],
    )


def _narrowed(example: Example, pieces: tuple[Window | None, ...]) -> Example:
    spans = np.array([piece.ranges for piece in pieces if piece])
    if not len(spans):
        return example
    (top, left), (bottom, right) = spans[..., 0].min(axis=0).tolist(), spans[..., 1].max(axis=0).tolist()
    return replace(example, window=Window(top, left, bottom - top, right - left))


def _labelled_pieces(
    split: Split, example: Example, coding: Coding, counts: NDArray[np.int64], notes: list[str]
) -> tuple[Window | None, ...]:
    """Also adds up the pixels of each value in `counts`."""
    with split.open(example) as pair, Label(example, split.about.class_field) as label:
        read, frame, pieces = label.on(pair, coding, notes), example.frame(pair), []
        small = max(frame.shape) <= WHOLE_UP_TO_PX
        for piece in [frame] if small else frame.tiles(PIECE_PX):
            if piece.empty:
                raise DatasetError(
                    f"The window of {example.name} lies outside its images. Run `landshift split` again."
                )
            classes = read(piece)
            values, found = distinct(classes)
            counts[values] += found
            if values != [UNLABELLED]:
                pieces.append(example.window if small else _around_labels(classes, piece))
    return tuple(pieces)


def _around_labels(classes: NDArray[np.uint8], piece: Window) -> Window:
    rows, cols = (np.flatnonzero((classes != UNLABELLED).any(axis=axis)).tolist() for axis in (1, 0))
    box = Window(piece.row + rows[0], piece.col + cols[0], rows[-1] - rows[0] + 1, cols[-1] - cols[0] + 1)
    return box.grown(PIECE_PX // 8) & piece
