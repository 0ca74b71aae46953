"""Refusing a score that the model, or the data set's own training or validation split, has seen the answers to."""

from contextlib import suppress

from landshift.analysis.sentence import counted
from landshift.bundles.bundle import Bundle
from landshift.datasets.example import Split
from landshift.datasets.fingerprints import read_fingerprints
from landshift.datasets.layout import Dataset
from landshift.datasets.leaks import RESPLIT, describe_leaks, find_leaks, refuse_or_warn, seen_among, shown
from landshift.datasets.survey import survey_splits
from landshift.datasets.traces import Trace, read_traces
from landshift.errors import LandshiftError
from landshift.progress import Progress, silent

_SEEN_IN_TRAINING = {"train": "training", "val": "validation"}


class SeenCheck:
    """Each method refuses or, with `allow_overlap`, returns what it found as warnings. Images are read once."""

    def __init__(self, dataset: Dataset, split: Split, *, allow_overlap: bool, progress: Progress = silent) -> None:
        self._dataset, self._split, self._allowed, self._progress = dataset, split, allow_overlap, progress
        self._traces: list[Trace] = []

    def against_training_split(self) -> list[str]:
        name = self._split.name
        warnings = []
        if name in _SEEN_IN_TRAINING:
            warnings.append(
                f"A model that was trained on this data set has seen its {name} split. Report the test split."
            )
        for other, title in _SEEN_IN_TRAINING.items():
            if other == name:
                break
            if (traces := self._traces_of(other)) and (leaks := find_leaks(self._scored(), traces)):
                cause = f"The {name} and {title} splits share ground: {describe_leaks(leaks, self._scored(), traces)}."
                warnings.append(refuse_or_warn(cause, RESPLIT, allowed=self._allowed))
        return warnings

    def against_bundle(self, bundle: Bundle) -> list[str]:
        known, name = read_fingerprints(bundle.folder), bundle.card.name
        if not known:
            return []
        traces = self._scored()
        if seen := seen_among(traces, known.training):
            cause = f"{name} was trained on {len(seen)} of {counted(len(traces), 'pair')}, such as {shown(seen[0])}."
            way_out = "Score it on other images, or leave those out with --subset."
            return [refuse_or_warn(cause, way_out, allowed=self._allowed)]
        if seen := seen_among(traces, known.validation):
            return [
                f"The checkpoint and threshold of {name} were chosen on {len(seen)} of these pairs, which flatters it."
            ]
        return []

    def _scored(self) -> list[Trace]:
        self._traces = self._traces or read_traces(self._split, self._progress)
        return self._traces

    def _traces_of(self, name: str) -> list[Trace]:
        if name in self._dataset.finders:
            with suppress(LandshiftError):  # a split that cannot be read was not trained on
                (survey,) = survey_splits(self._dataset, [self._dataset.split(name)], progress=self._progress)
                return read_traces(survey.files, self._progress)
        return []
