"""`evaluate`: score the maps that `detect` makes against a split's labels."""

import logging
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from landshift.analysis.classes import UNCHANGED, UNOBSERVED
from landshift.datasets.labels import find_change_value, read_label
from landshift.datasets.layout import find_split
from landshift.evaluation.metrics import Confusion
from landshift.imagery.raster import read_array
from landshift.pipeline.detect import detect
from landshift.progress import Progress, silent


@dataclass(frozen=True)
class Evaluation:
    models: list[str]
    """More than one only where `auto` chose differently among the pairs."""
    by_pair: dict[str, Confusion]
    unobserved_px: int
    """These count as not found, so that no model gains by leaving pixels out."""
    warnings: list[str]

    @property
    def pooled(self) -> Confusion:
        return sum(self.by_pair.values(), Confusion())


def evaluate(
    dataset: Path,
    *,
    model: str | Path = "auto",
    split: str = "test",
    swap_dates: bool = False,
    settings: Mapping[str, Any] | None = None,
    device: str = "auto",
    workers: int | None = None,
    progress: Progress = silent,
) -> Evaluation:
    """Every class of change counts as change."""
    files = find_split(dataset, split)
    change_value = find_change_value(files)
    by_pair, models, unobserved_px = dict[str, Confusion](), set[str](), 0
    for example in files.examples:
        progress("Evaluating", len(by_pair), len(files.examples))
        before, after = (example.after, example.before) if swap_dates else (example.before, example.after)
        with tempfile.TemporaryDirectory() as folder, _only_warnings():
            result = detect(
                before, after, out=Path(folder) / "result", model=model, set=settings, device=device, workers=workers
            )
            change = read_array(result.change_path)[0]
        truth = read_label(example.label, change_value, change.shape)
        by_pair[example.label.stem] = Confusion.count((change != UNCHANGED) & (change != UNOBSERVED), truth)
        models.add(result.summary.model.name)
        unobserved_px += result.summary.unobserved_px
    warnings = []
    if unobserved_px:
        warnings.append(f"{unobserved_px:,} pixels were not observed; any change labelled there counts as missed.")
    if split in ("train", "val"):
        warnings.append(f"A model that was trained on this data set has seen its {split} split. Report the test split.")
    return Evaluation(sorted(models), by_pair, unobserved_px, warnings)


@contextmanager
def _only_warnings() -> Iterator[None]:
    """`detect` would announce its model for every pair."""
    log = logging.getLogger("landshift")
    level = log.level
    log.setLevel(logging.WARNING)
    try:
        yield
    finally:
        log.setLevel(level)
