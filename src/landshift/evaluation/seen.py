"""Refusing a score that the model, or the data set's own training split, has seen the answers to."""

from contextlib import suppress

from landshift.analysis.sentence import counted
from landshift.bundles.bundle import Bundle
from landshift.datasets.example import Split
from landshift.datasets.fingerprints import read_fingerprints
from landshift.datasets.layout import Dataset
from landshift.datasets.leaks import ALLOW_OVERLAP, describe_leaks, find_leaks, seen_among, shown
from landshift.datasets.survey import survey_splits
from landshift.datasets.traces import Trace, read_traces
from landshift.errors import DatasetError, LandshiftError
from landshift.progress import Progress, silent


class SeenCheck:
    """Each method refuses or, with `allow_overlap`, returns what it found as warnings. Images are read once."""

    def __init__(self, dataset: Dataset, split: Split, *, allow_overlap: bool, progress: Progress = silent) -> None:
        self._dataset, self._split, self._allowed, self._progress = dataset, split, allow_overlap, progress
        self._traces: list[Trace] = []

    def against_training_split(self) -> list[str]:
        name = self._split.name
        warnings = []
        if name in ("train", "val"):
            warnings.append(
                f"A model that was trained on this data set has seen its {name} split. Report the test split."
            )
        training = None
        if name != "train" and "train" in self._dataset.finders:
            with suppress(LandshiftError):  # a split that cannot be read was not trained on
                (survey,) = survey_splits(self._dataset, [self._dataset.split("train")], progress=self._progress)
                training = read_traces(survey.files, self._progress)
        if training and (leaks := find_leaks(self._scored(), training)):
            cause = f"The {name} and training splits share ground: {describe_leaks(leaks, self._scored(), training)}."
            warnings.append(self._flattered(cause, "Make splits that do not with `landshift split`."))
        return warnings

    def against_bundle(self, bundle: Bundle) -> list[str]:
        known, name = read_fingerprints(bundle.folder), bundle.card.name
        if not known:
            return []
        traces = self._scored()
        if seen := seen_among(traces, known.training):
            cause = (
                f"{name} was trained on {len(seen)} of these {counted(len(traces), 'pair')}, such as {shown(seen[0])}."
            )
            return [self._flattered(cause, "Score it on other images, or leave those out with --subset.")]
        if seen := seen_among(traces, known.validation):
            return [
                f"The checkpoint and threshold of {name} were chosen on {len(seen)} of these pairs, which flatters it."
            ]
        return []

    def _scored(self) -> list[Trace]:
        self._traces = self._traces or read_traces(self._split, self._progress)
        return self._traces

    def _flattered(self, cause: str, way_out: str) -> str:
        if not self._allowed:
            raise DatasetError(f"{cause} {way_out} {ALLOW_OVERLAP}")
        return f"{cause} The score is flattered."
