"""`evaluate`: score a model's maps, or anyone's masks, against a split's labels."""

import logging
import time
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np

from landshift.analysis.sentence import listed
from landshift.bundles.bundle import Bundle
from landshift.datasets.coding import CHANGE, NO_CHANGE
from landshift.datasets.example import Example
from landshift.datasets.labels import Label
from landshift.datasets.layout import find_dataset
from landshift.datasets.options import AS_FOUND, DataOptions
from landshift.datasets.survey import require_change, survey_splits
from landshift.detectors.network import Network
from landshift.detectors.registry import open_detector
from landshift.errors import SettingError
from landshift.evaluation.evaluation import Evaluation
from landshift.evaluation.maps import DetectedMaps, MapSource
from landshift.evaluation.metrics import Matrix
from landshift.evaluation.predictions import StoredMaps
from landshift.evaluation.seen import SeenCheck
from landshift.evaluation.tally import Masks, PairTally, tally_pair
from landshift.extras import require_extra
from landshift.imagery.bands import plain
from landshift.pipeline.choice import choose, is_auto
from landshift.pipeline.resources import library_threads, worker_count
from landshift.progress import Progress, silent
from landshift.threads import ordered_map

log = logging.getLogger(__name__)

Protocol = Literal["detect", "published"]
PUBLISHED_TILE_PX = 256


def evaluate(
    dataset: Path, *, split: str | None = None, data: DataOptions = AS_FOUND, progress: Progress = silent, **how: Any
) -> Evaluation:
    """Score one model or folder of masks; `how` is for `Bench.score`."""
    return Bench(dataset, split, data, progress).score(**how)


class Bench:
    """A split whose labels and fingerprints are read once, for scoring any number of models."""

    def __init__(
        self, dataset: Path, split: str | None = None, data: DataOptions = AS_FOUND, progress: Progress = silent
    ) -> None:
        found = find_dataset(dataset, data)
        (self.labels,) = survey_splits(found, [found.split(split)], binary=data.binary, progress=progress)
        self.files, self._progress = self.labels.files, progress
        require_change(self.labels)
        log.info("%s", self.labels.describe())
        self._seen = SeenCheck(found, self.files, allow_overlap=data.allow_overlap, progress=progress)

    def score(
        self,
        *,
        model: str | Path = "auto",
        predictions: Path | None = None,
        protocol: Protocol = "detect",
        tile_px: int | None = None,
        threshold: float | None = None,
        swap_dates: bool = False,
        settings: Mapping[str, Any] | None = None,
        device: str = "auto",
        workers: int | None = None,
        look: Callable[[Masks], None] | None = None,
    ) -> Evaluation:
        """`predictions` take the place of a model. `look` is shown each pair's label and map, in order."""
        workers = worker_count(workers)
        if threshold is not None and not (0 < threshold <= 1 and protocol == "detect"):
            raise SettingError(
                f"--threshold is {threshold:g}. Give a score above 0 and at most 1, with --protocol detect."
            )
        if tile_px is not None and (protocol != "published" or predictions is not None):
            raise SettingError("--tile is for a network under --protocol published. Add that, or leave it out.")
        source: MapSource
        if predictions is not None:
            if not is_auto(model) or settings or swap_dates or threshold:
                raise SettingError(
                    "--predictions are scored as they are. Leave out --model, --set, --threshold and --swap-dates."
                )
            source, warnings = StoredMaps(predictions, self.labels), []
        else:
            bundle = self._bundle(model, settings or {}, device)
            warnings = self._seen.against_bundle(bundle) if bundle else []
            source = DetectedMaps(model, settings or {}, device, threshold, coregister=protocol == "detect")
            if bundle and protocol == "published":
                source = _published(bundle, PUBLISHED_TILE_PX if tile_px is None else tile_px, device, settings)
        warnings += self._split_warnings
        started = time.perf_counter()
        tallies = self._tally(source, swap_dates, workers, look)

        mapped = list(dict.fromkeys(name for one in tallies for name in one.classes))
        classes = self.labels.coding.classes
        scored = _common_classes(classes, [] if swap_dates else mapped)
        if len(scored) == 2 and max(len(classes) - 1, len(mapped)) > 1:
            log.info(
                "Scored as change or no change: the maps have %s; the labels, %s.", listed(mapped), listed(classes[1:])
            )
        if unobserved_px := sum(tally.unobserved_px for tally in tallies):
            warnings.append(f"{unobserved_px:,} pixels were not observed; any change labelled there counts as missed.")
        if self.labels.model_labelled:
            warnings.append("The labels are model-labelled, so the scores measure agreement with that model.")
        histograms = [tally.histogram for tally in tallies if tally.histogram is not None]
        return Evaluation(
            labels=self.labels,
            models=sorted({one.model for one in tallies}),
            protocol=protocol if predictions is None else "predictions",
            protocol_detail=source.protocol,
            swap_dates=swap_dates,
            classes=scored,
            matrices={
                example.name: _matrix(tally, scored)
                for example, tally in zip(self.files.examples, tallies, strict=True)
            },
            histogram=sum(histograms[1:], histograms[0]) if histograms else None,
            unobserved_px=unobserved_px,
            seconds=time.perf_counter() - started,
            warnings=[*warnings, *list({note: None for one in tallies for note in one.notes})[:3]],
        )

    @cached_property
    def _split_warnings(self) -> list[str]:
        return self._seen.against_training_split()

    def _bundle(self, model: str | Path, settings: Mapping[str, Any], device: str) -> Bundle | None:
        """If the model is one; for `auto`, if it takes one for the first pair."""
        if is_auto(model):
            with self.files.open(self.files.examples[0]) as pair:
                detector = choose(pair, model, settings, device=device).detector
        else:
            detector = open_detector(model, settings, device)
        return detector.bundle if isinstance(detector, Network) else None

    def _tally(
        self, source: MapSource, swap_dates: bool, workers: int, look: Callable[[Masks], None] | None
    ) -> list[PairTally]:
        files, tallies = self.files, []
        # Many pairs are shared among the workers; a few large ones, tile by tile.
        across, within = (workers, 1) if len(files.examples) >= 2 * workers else (1, workers)

        def work(example: Example) -> PairTally:
            with files.open(example, swap_dates=swap_dates) as pair, Label(example, files.about.class_field) as label:
                truth, made = label.on(pair, self.labels.coding), source.map(example, pair, within)
                return tally_pair(example, example.frame(pair), made, truth, keep_masks=bool(look), workers=within)

        with library_threads(within):
            for tally in ordered_map(work, files.examples, across):
                if look and tally.masks:
                    look(tally.masks)
                    tally.masks = None
                tallies.append(tally)
                self._progress("Evaluating", len(tallies), len(files.examples))
        return tallies


def _published(bundle: Bundle, tile_px: int, device: str, settings: Mapping[str, Any] | None) -> MapSource:
    if settings or tile_px < 0:
        raise SettingError("--protocol published takes no --set, and a --tile of 0 or more. Correct those.")
    require_extra("torch", "--protocol published")
    from landshift.evaluation.published import PublishedMaps

    return PublishedMaps(bundle, tile_px, device)


def _common_classes(labelled: Sequence[str], mapped: Sequence[str]) -> tuple[str, ...]:
    """Classes are told apart where both sides have several, and the names of one are all among the other's."""
    ours, theirs = {plain(name) for name in labelled[1:]}, {plain(name) for name in mapped}
    if min(len(ours), len(theirs)) > 1 and (ours <= theirs or theirs <= ours):
        return (*labelled, *(name for name in mapped if plain(name) not in ours))
    return (NO_CHANGE, labelled[1] if len(labelled) == 2 else CHANGE)


def _matrix(tally: PairTally, classes: tuple[str, ...]) -> Matrix:
    matrix = np.zeros((len(classes),) * 2, np.int64)
    positions = {plain(name): position for position, name in enumerate(classes)}
    for (value, name), count in tally.pixels.items():
        mapped = 0 if name is None else 1 if len(classes) == 2 else positions[plain(name)]
        matrix[min(value, len(classes) - 1), mapped] += count
    return matrix
