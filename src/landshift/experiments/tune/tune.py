"""From a model and a validation split to a bundle with the best settings that were found."""

import logging
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib

from landshift.bundles.bundle import CARD_FILE, ONNX_FILE, WEIGHTS_FILE, BundleCard, is_bundle
from landshift.bundles.preset import PresetCard
from landshift.datasets.fingerprints import FINGERPRINTS_FILE
from landshift.datasets.layout import find_split
from landshift.datasets.options import AS_FOUND, DataOptions
from landshift.detectors.network import Network
from landshift.detectors.preset import Preset
from landshift.detectors.protocol import Detector
from landshift.detectors.registry import open_detector
from landshift.errors import SettingError
from landshift.evaluation.evaluate import Bench
from landshift.evaluation.evaluation import Evaluation
from landshift.experiments.tune.plot import plot_search
from landshift.experiments.tune.search import Search, search
from landshift.experiments.tune.space import Space
from landshift.pipeline.choice import is_auto
from landshift.progress import Progress, silent
from landshift.results.staging import staged_folder
from landshift.tables import write_table

METRICS = ("f1", "iou", "miou", "kappa")
MOST_TRIALS = 1000
PLOT_FILE, TRIALS_FILE = "tuning.png", "trials.csv"
_OF_A_NETWORK = (WEIGHTS_FILE, ONNX_FILE, FINGERPRINTS_FILE)


@dataclass(frozen=True)
class Tuned:
    folder: Path
    search: Search
    settings: dict[str, Any]
    """Those that were chosen or fixed."""
    warnings: list[str]


def tune(
    dataset: Path,
    out: Path,
    *,
    model: str | Path = "anychange",
    split: str = "val",
    trials: int = 20,
    metric: str = "f1",
    settings: Mapping[str, Any] | None = None,
    ranges: Mapping[str, str] | None = None,
    seed: int = 0,
    data: DataOptions = AS_FOUND,
    device: str = "auto",
    workers: int | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Tuned:
    """`settings` stay fixed; `ranges` are spelt as for `--search`, and replace the detector's usual ones."""
    fixed = dict(settings or {})
    _check(model, trials, metric, seed)
    detector = open_detector(model, fixed, device)
    space = _space(detector, fixed, ranges or {})
    for extreme in space.extremes():
        try:
            open_detector(model, fixed | extreme, device)
        except SettingError as error:
            raise SettingError(str(error).replace("--set", "--search", 1)) from error
    if find_split(dataset, split, data).name == "test":
        raise SettingError(
            "tune never uses a test split, whose score would then be flattered. Use --split val, or make one with "
            "`landshift split`."
        )

    owned = (*_OF_A_NETWORK, PLOT_FILE, TRIALS_FILE, CARD_FILE)
    with staged_folder(out, overwrite=overwrite, owned=owned, is_ours=is_bundle) as folder, _said_once():
        bench = Bench(dataset, split, data, progress)

        def score(more: Mapping[str, Any]) -> tuple[Evaluation, bool]:
            how = fixed | dict(more)
            free = not open_detector(model, how, device).info.sets_threshold
            return bench.score(model=model, settings=how, device=device, workers=workers), free

        found = search(score, space, detector.info.settings, count=trials, metric=metric, seed=seed, progress=progress)
        chosen = fixed | ({} if found.best is found.trials[0] else found.best.settings)
        tuned = open_detector(model, chosen, device)
        # As the detector read them: numbers as numbers, and folders in full.
        kept = {key: tuned.info.settings[key] for key in (*_earlier_settings(tuned), *fixed, *space.distributions)}
        on = f"{dataset.resolve().name} ({bench.files.name})"
        _write_card(folder, tuned, out.resolve().name, kept, found, on)
        _write_trials(folder / TRIALS_FILE, found)
        with matplotlib.rc_context({"text.parse_math": False}):
            plot_search(found, space, f"{detector.info.name} on {on}").savefig(folder / PLOT_FILE, dpi=110)
    warnings = [text for text in found.untuned.warnings if "Report the test split" not in text]
    return Tuned(out, found, {} if isinstance(tuned, Network) else kept, warnings)


@contextmanager
def _said_once() -> Iterator[None]:
    """Every trial would explain again how it is scored."""
    log, said = logging.getLogger(Bench.__module__), set[str]()

    def is_new(record: logging.LogRecord) -> bool:
        count = len(said)
        said.add(record.getMessage())
        return len(said) > count

    log.addFilter(is_new)
    try:
        yield
    finally:
        log.removeFilter(is_new)


def _check(model: str | Path, trials: int, metric: str, seed: int) -> None:
    if is_auto(model):
        raise SettingError("tune needs one model, not auto. Give a name from `landshift models`, or a bundle's folder.")
    if not 1 <= trials <= MOST_TRIALS:
        raise SettingError(f"--trials is {trials}. Give a number from 1 to {MOST_TRIALS:,}.")
    if metric not in METRICS:
        raise SettingError(f"--metric {metric} cannot be tuned for. Choose {', '.join(METRICS)}.")
    if not 0 <= seed < 2**32:
        raise SettingError(f"--seed is {seed}. Give a whole number from 0 to {2**32 - 1:,}.")


def _space(detector: Detector, fixed: Mapping[str, Any], ranges: Mapping[str, str]) -> Space:
    if "threshold" in ranges:
        raise SettingError("--search threshold is not needed: every threshold is tried in each trial. Leave it out.")
    if isinstance(detector, Network) and ranges:
        raise SettingError(f"Of {detector.info.name}, only the threshold can be tuned. Leave out --search.")
    space = Space.of(_kind(detector), detector.info.settings, fixed, ranges)
    if not space.distributions and detector.info.sets_threshold:
        raise SettingError("--set leaves nothing to tune. Fix fewer settings, or name one with --search.")
    return space


def _kind(detector: Detector) -> str:
    return detector.card.detector if isinstance(detector, Preset) else detector.info.name


def _earlier_settings(detector: Detector) -> Mapping[str, Any]:
    return detector.card.settings if isinstance(detector, Preset) else {}


def _write_card(folder: Path, tuned: Detector, name: str, settings: dict[str, Any], found: Search, on: str) -> None:
    """A network is copied whole, with its new threshold. The scores that it had were for the old one."""
    facts: dict[str, Any] = {
        "name": name,
        "threshold": found.best.threshold,
        "scores": {f"{on}, tuned on": found.best.scores},
    }
    card: BundleCard | PresetCard
    if isinstance(tuned, Network):
        card = tuned.bundle.card.model_copy(update=facts)
        for file in _OF_A_NETWORK:
            if (tuned.bundle.folder / file).is_file():
                shutil.copyfile(tuned.bundle.folder / file, folder / file)
    else:
        card = PresetCard(**facts, detector=_kind(tuned), settings=settings, tuned_on=on)
    (folder / CARD_FILE).write_text(card.model_dump_json(indent=2) + "\n", encoding="utf-8")


def _write_trials(file: Path, found: Search) -> None:
    header = ["trial", *found.best.settings, "threshold", *found.best.scores, "seconds"]
    rows = (
        [number, *trial.settings.values(), trial.threshold, *trial.scores.values(), round(trial.seconds, 2)]
        for number, trial in enumerate(found.trials, 1)
    )
    write_table(file, [header, *rows])
