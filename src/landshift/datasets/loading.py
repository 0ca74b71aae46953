"""A split as scenes for a network, each read when it is asked for."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import overload

import cv2
import numpy as np

from landshift.datasets.example import Example, Split
from landshift.datasets.labels import Label
from landshift.datasets.layout import find_dataset
from landshift.datasets.options import AS_FOUND, DataOptions
from landshift.datasets.pictures import fit_feed, plain_pictures
from landshift.datasets.scene import UNLABELLED, Scene
from landshift.datasets.survey import Survey, require_change, survey_splits
from landshift.detectors.feed import STRIDE_PX, Feed
from landshift.imagery.bands import RGB, usual_bands
from landshift.imagery.grid import Window
from landshift.imagery.pair import Pair
from landshift.progress import Progress, silent


class Scenes(Sequence[Scene]):
    """A small pair is one scene, and a large one gives a scene for each piece that holds labels. Can be pickled."""

    def __init__(self, survey: Survey, bands: tuple[str, ...], pixel_size_m: float | None) -> None:
        self._survey, self._bands, self._pixel_size_m = survey, bands, pixel_size_m
        by_example = list(zip(survey.files.examples, survey.pieces, strict=True))
        self._pieces = [(example, piece) for example, pieces in by_example for piece in pieces]
        self._in_pieces = {example for example, pieces in by_example if len(pieces) > 1}
        self._fitted: dict[Example, tuple[Pair, Feed]] = {}

    @property
    def names(self) -> list[str]:
        return [
            f"{example.name}_{piece.row}_{piece.col}" if piece and example in self._in_pieces else example.name
            for example, piece in self._pieces
        ]

    def __len__(self) -> int:
        return len(self._pieces)

    @overload
    def __getitem__(self, index: int) -> Scene: ...
    @overload
    def __getitem__(self, index: slice) -> list[Scene]: ...
    def __getitem__(self, index: int | slice) -> Scene | list[Scene]:
        if isinstance(index, slice):
            return [self[position] for position in range(len(self))[index]]
        example, piece = self._pieces[index]
        files = self._survey.files
        if piece is None and (scene := self._read_plain(example)):
            return scene
        pair, feed = self._fitted.get(example) or fit_feed(
            example, files.open(example), self._bands, self._pixel_size_m
        )
        if example in self._in_pieces:
            self._fitted[example] = pair, feed
        with pair, Label(example, files.about.class_field) as label:
            return self._read(example, pair, feed, label, (piece or pair.grid.window) & pair.grid.window)

    def _read_plain(self, example: Example) -> Scene | None:
        files = self._survey.files
        resampled = self._pixel_size_m and files.about.pixel_size not in (None, self._pixel_size_m)
        if self._bands != RGB or resampled or example.unchanged or example.labelled_area:
            return None
        if (pictures := plain_pictures(files, example)) is None:
            return None
        window = Window(0, 0, *pictures[0].shape[1:])
        with Label(example, files.about.class_field) as label:
            if label.polygons or label.raster is None or label.raster.raster.grid.window != window:
                return None
            return Scene(pictures[0], pictures[1], label.raster.classes(window, self._survey.coding), example.captions)

    def _read(self, example: Example, pair: Pair, feed: Feed, label: Label, window: Window) -> Scene:
        patch = pair.read(window)
        classes = label.on(pair, self._survey.coding)(window)
        if not patch.observed.all():
            classes[~patch.observed] = UNLABELLED
        if feed.unit_px == STRIDE_PX:
            before, after = feed.eight_bit(patch)
            return Scene(before, after, classes, example.captions)
        height, width = (math.ceil(side * STRIDE_PX / feed.unit_px) for side in window.shape)
        before, after = (np.ascontiguousarray(picture[:, :height, :width]) for picture in feed.pictures(patch))
        resized = cv2.resize(classes, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
        return Scene(before, after, np.asarray(resized, np.uint8), example.captions)


@dataclass(frozen=True)
class LoadedSplit:
    survey: Survey
    bands: tuple[str, ...]
    pixel_size_m: float | None
    """Of the first scene as it is served, if known."""
    scenes: Scenes

    @classmethod
    def of(cls, survey: Survey, bands: Sequence[str] | None = None, pixel_size_m: float | None = None) -> "LoadedSplit":
        first = survey.files.examples[0]
        with survey.files.open(first) as pair:
            names = tuple(bands or usual_bands(pair.bands))
            feed = fit_feed(first, pair, names, pixel_size_m)[1]
            served_m = pair.pixel_size_m and pair.pixel_size_m * feed.unit_px / STRIDE_PX
        return cls(survey, names, served_m, Scenes(survey, names, pixel_size_m or served_m))

    @property
    def files(self) -> Split:
        return self.survey.files

    @property
    def classes(self) -> tuple[str, ...]:
        """Names by value; the first is "no change"."""
        return self.survey.coding.classes

    @property
    def model_labelled(self) -> bool:
        return self.survey.model_labelled

    @property
    def names(self) -> list[str]:
        return self.scenes.names

    def describe(self) -> str:
        return self.survey.describe()


def load_split(
    dataset: Path,
    name: str | None = None,
    options: DataOptions = AS_FOUND,
    *,
    bands: Sequence[str] | None = None,
    pixel_size_m: float | None = None,
    captioned: bool = False,
    progress: Progress = silent,
) -> LoadedSplit:
    """Without `bands`, those of the first pair are read from all.

    Images whose own pixel size is known are resampled to about `pixel_size_m`, or else to the first pair's.
    """
    found = find_dataset(dataset, options)
    (survey,) = survey_splits(found, [found.split(name, captioned=captioned)], binary=options.binary, progress=progress)
    if not captioned:
        require_change(survey)
    return LoadedSplit.of(survey, bands, pixel_size_m)
