"""What `train` learns from and chooses by: two splits that share no ground."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from landshift.datasets.example import Split
from landshift.datasets.fingerprints import Fingerprints
from landshift.datasets.layout import find_dataset, find_split
from landshift.datasets.leaks import RESPLIT, describe_leaks, find_leaks, refuse_or_warn
from landshift.datasets.loading import LoadedSplit
from landshift.datasets.options import AS_FOUND, DataOptions
from landshift.datasets.splitting import divide
from landshift.datasets.survey import require_change, survey_splits
from landshift.datasets.traces import Trace, packed_tiles, read_traces
from landshift.progress import Progress, silent

log = logging.getLogger(__name__)

_SHARES = {"train": 0.85, "val": 0.15}


@dataclass(frozen=True)
class TrainingData:
    training: LoadedSplit
    validation: LoadedSplit
    fingerprints: Fingerprints
    """Of both, at the images' own pixel size."""
    validation_traces: list[Trace]


def load_training(
    dataset: Path,
    options: DataOptions = AS_FOUND,
    *,
    bands: Sequence[str] | None = None,
    pixel_size_m: float | None = None,
    captioned: bool = False,
    progress: Progress = silent,
) -> TrainingData:
    """As `load_split`. Where there is no validation split, part of the training split is held out."""
    found = find_dataset(dataset, options)
    splits = [
        found.split(name, captioned=captioned) for name in ("train", "val") if name == "train" or name in found.finders
    ]
    surveys = survey_splits(found, splits, binary=options.binary, progress=progress)
    if not captioned:
        for survey in surveys:
            require_change(survey)
    traces = [read_traces(survey.files, progress) for survey in surveys]
    if len(splits) == 1:
        division = divide(surveys[0], traces[0], _SHARES)
        log.info("%s has no validation split, so one was split off %s.", dataset, division.how)
        splits = list(division.splits.values())
        traces = [_traces_of(split, traces[0], progress) for split in splits]
        surveys = survey_splits(found, splits, binary=options.binary, progress=progress)
        if not captioned and not surveys[1].pixels[:, 1:-1].any():
            log.warning("Warning: It has no change, so it cannot tell good weights from bad. Label more places.")
    elif leaks := find_leaks(traces[1], traces[0]):
        cause = f"The validation and training splits share ground: {describe_leaks(leaks, traces[1], traces[0])}."
        log.warning("Warning: %s", refuse_or_warn(cause, RESPLIT, allowed=options.allow_overlap))
    training = LoadedSplit.of(surveys[0], bands, pixel_size_m)
    validation = LoadedSplit.of(surveys[1], training.bands, pixel_size_m or training.pixel_size_m)
    for loaded in (training, validation):
        log.info("%s", loaded.describe())
    return TrainingData(training, validation, Fingerprints(*map(packed_tiles, traces)), traces[1])


def pixel_size_of(dataset: Path, options: DataOptions = AS_FOUND) -> float | None:
    """In metres, of the first training pair."""
    split = find_split(dataset, "train", options)
    with split.open(split.examples[0]) as pair:
        return pair.pixel_size_m


def _traces_of(split: Split, known: Sequence[Trace], progress: Progress) -> list[Trace]:
    """Only blocks, which are new, are read."""
    by_example = {trace.example: trace for trace in known}
    blocks = tuple(example for example in split.examples if example not in by_example)
    return [by_example[example] for example in split.examples if example in by_example] + read_traces(
        replace(split, examples=blocks), progress
    )
