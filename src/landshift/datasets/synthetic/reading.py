"""Synthetic pairs for `train --synthetic`: from `synth`, or SyntheWorld."""

import logging
from dataclasses import dataclass
from pathlib import Path

from landshift.datasets.fingerprints import Fingerprints, read_fingerprints
from landshift.datasets.leaks import describe_leaks, find_leaks, refuse_or_warn, seen_among, shown
from landshift.datasets.loading import LoadedSplit, load_split
from landshift.datasets.options import DataOptions
from landshift.datasets.traces import packed_tiles, read_traces
from landshift.datasets.training_data import TrainingData
from landshift.progress import Progress

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Synthetic:
    split: LoadedSplit
    fingerprints: Fingerprints
    """Of the pairs, and of the real images that they were cut from."""


def load_synthetic(folder: Path, real: TrainingData, options: DataOptions, progress: Progress) -> Synthetic:
    """With the bands and the pixel size of the real pairs."""
    own = DataOptions(off_nadir=options.off_nadir)
    training = real.training
    split = load_split(
        folder, "train", own, bands=training.bands, pixel_size_m=training.pixel_size_m, progress=progress
    )
    sources, traces, held = read_fingerprints(folder), read_traces(split.files, progress), real.validation_traces
    cause = None
    if reused := seen_among(held, sources.training):
        cause = f"The pairs in {folder} were composed from {shown(reused[0])}, which is for validation."
    elif leaks := find_leaks(held, traces):
        cause = f"The validation split and {folder} share ground: {describe_leaks(leaks, held, traces)}."
    if cause:
        way_out = "Run synth on the training split alone; if the data set has no val, run `landshift split` first."
        log.warning("Warning: %s", refuse_or_warn(cause, way_out, allowed=options.allow_overlap))
    log.info("%s", split.describe())
    return Synthetic(split, sources | Fingerprints(packed_tiles(traces)))
