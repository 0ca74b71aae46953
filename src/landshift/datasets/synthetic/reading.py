"""Synthetic pairs for `train --synthetic`: from `synth`, or SyntheWorld."""

import logging
from dataclasses import dataclass
from pathlib import Path

from landshift.datasets.fingerprints import Fingerprints, read_fingerprints
from landshift.datasets.leaks import ALLOW_OVERLAP, seen_among, shown
from landshift.datasets.loading import LoadedSplit, load_split
from landshift.datasets.options import DataOptions
from landshift.datasets.traces import read_traces
from landshift.datasets.training_data import TrainingData
from landshift.errors import DatasetError
from landshift.progress import Progress

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Synthetic:
    split: LoadedSplit
    fingerprints: Fingerprints
    """Of the real images that the pairs were cut from."""


def load_synthetic(folder: Path, real: TrainingData, options: DataOptions, progress: Progress) -> Synthetic:
    """With the bands and the pixel size of the real pairs."""
    own = DataOptions(off_nadir=options.off_nadir)
    training = real.training
    split = load_split(
        folder, "train", own, bands=training.bands, pixel_size_m=training.pixel_size_m, progress=progress
    )
    sources = read_fingerprints(folder)
    checked = len(sources) and not options.allow_overlap
    if checked and (reused := seen_among(read_traces(real.validation.files, progress), sources.training)):
        raise DatasetError(
            f"The pairs in {folder} were composed from {shown(reused[0])}, which is for validation. "
            f"Run synth on the training split alone. {ALLOW_OVERLAP}"
        )
    log.info("%s", split.describe())
    return Synthetic(split, sources)
