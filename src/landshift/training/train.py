"""`train`: from a data set on disk to a bundle."""

import hashlib
import logging
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import torch

from landshift.bundles.bundle import Bundle, BundleCard, open_bundle
from landshift.captions.trained import writes_captions
from landshift.datasets.fingerprints import Fingerprints, read_fingerprints
from landshift.datasets.layout import find_dataset
from landshift.datasets.leaks import seen_among, shown
from landshift.datasets.options import DataOptions
from landshift.datasets.scene import Scene
from landshift.datasets.synthetic.reading import load_synthetic
from landshift.datasets.training_data import load_training, pixel_size_of
from landshift.errors import DatasetError, ResultError, SettingError
from landshift.progress import Progress, silent
from landshift.training import journal as files
from landshift.training.bundling import VALIDATION_SPLIT, finished_bundle
from landshift.training.devices import join_team
from landshift.training.journal import Journal, Point
from landshift.training.pixels import PixelTable, tabulate
from landshift.training.recipe import CAPTIONING_ARCHITECTURE, Recipe
from landshift.training.saving import check_destination, save_bundle, staged_bundle
from landshift.training.selection import recoded, share_of
from landshift.training.stages import follow_recipe
from landshift.training.starting import draft_card, first_network

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trained:
    card: BundleCard
    number_type: str | None
    """Of the ONNX graph: int8 or float32. None if the network does not export."""
    validation: dict[str, float]
    steps: int
    curve: Sequence[Point]
    minutes: float


def train(
    dataset: Path,
    out: Path,
    recipe: Recipe,
    *,
    data: DataOptions | None = None,
    init: str | Path | None = None,
    synthetic: Path | None = None,
    resume: bool = False,
    device: str = "auto",
    onnx: bool = True,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Trained | None:
    """Learn from the training split, choose the checkpoint and threshold on validation, and write a bundle.

    Of several processes, all but the first give None.
    """
    started, team, data = time.monotonic(), join_team(device), data or DataOptions()
    _check(out, resume=resume, overwrite=overwrite)
    old = None if init is None else open_bundle(init)
    splits = load_training(
        dataset,
        data,
        bands=recipe.model.bands or (old.card.bands if old else None),
        pixel_size_m=recipe.model.pixel_size_m or _size_that_suits(old, dataset, data),
        captioned=_learns_crops_captions(recipe, old, dataset, data),
        progress=progress,
    )
    real, seen = splits.training, splits.fingerprints | read_fingerprints(dataset)
    made = synthetic and load_synthetic(synthetic, splits, data, progress)
    inherited = read_fingerprints(old.folder) if old else Fingerprints()
    if old and (learnt := seen_among(splits.validation_traces, inherited.training)):
        log.warning(
            "Warning: %s was trained on validation pairs, such as %s. The validation score is flattered.",
            old.card.name,
            shown(learnt[0]),
        )
    share = "" if recipe.data.fraction == 1 else f"{100 * recipe.data.fraction:g}% of "
    labelled = "model-labelled" if real.model_labelled else "labelled"
    described = f"{share}{len(real.scenes)} {labelled} pairs of {dataset.resolve().name}"
    if made:
        described, seen = f"{described}, with {len(made.split.scenes)} synthetic ones", seen | made.fingerprints
    card = draft_card(recipe, real, old, name=out.resolve().name, training_data=described)
    if writes_captions(card) and not any(example.captions for example in splits.validation.files.examples):
        raise DatasetError(f"{splits.validation.files} has no captions to choose a checkpoint by. Add some.")
    start = first_network(card, recipe, old)

    def reading(scenes: Iterator[Scene], names: Sequence[str], count: int) -> Iterator[Scene]:
        for done, scene in enumerate(scenes, 1):
            progress("Reading", done, count)
            yield recoded(scene, names, card.classes)

    chosen = share_of(real.scenes, recipe.data.fraction, recipe.seed)
    try:
        table = tabulate(
            reading(chosen, real.classes, max(1, round(len(real.scenes) * recipe.data.fraction))),
            reading(iter(made.split.scenes), made.split.classes, len(made.split.scenes)) if made else (),
            team.device,
        )
        identity = _identity(recipe, card, table, team.num_processes)
        with closing(Journal(out / files.FOLDER, identity, resume=resume, writes=team.is_main_process)) as journal:
            end = follow_recipe(recipe, start, table, splits.validation.scenes, team, journal, progress)
    except torch.OutOfMemoryError as error:
        raise SettingError(
            f"The {team.device.type} device ran out of memory. In the recipe, raise accumulate or lower crop_px."
        ) from error
    except OSError as error:
        if error.errno is None:
            raise
        raise ResultError(
            f"Training could not write its files ({error.strerror}). It needs room in {out}, which -o chooses, "
            f"and in {tempfile.gettempdir()}, which TMPDIR chooses."
        ) from error
    if not team.is_main_process:
        return None
    progress("Exporting", 0, 1)
    card, tensors, graph = finished_bundle(card, start.net, recipe, table, splits.validation.scenes, onnx=onnx)
    with staged_bundle(out, overwrite=overwrite) as folder:
        save_bundle(folder, card, tensors, graph.onnx)
        (seen | inherited).save(folder)
    journal.finish(end)
    progress("Exporting", 1, 1)
    minutes = (time.monotonic() - started) / 60
    scores = card.scores[VALIDATION_SPLIT] | graph.validation.confusion.scores()
    return Trained(card, graph.number_type, scores, end.steps, end.curve, minutes)


def _check(out: Path, *, resume: bool, overwrite: bool) -> None:
    check_destination(out, overwrite=overwrite)
    if (out / files.FOLDER / files.CHECKPOINT_FILE).exists() and not (resume or overwrite):
        raise SettingError(f"{out} holds an unfinished run. Add --resume to go on, or --overwrite to start again.")


def _learns_crops_captions(recipe: Recipe, init: Bundle | None, dataset: Path, data: DataOptions) -> bool:
    """Captions that describe crops of the scenes make those crops the pairs to learn from."""
    architecture = init.card.architecture if init else recipe.network.architecture
    if architecture != CAPTIONING_ARCHITECTURE or not recipe.teaches_captions:
        return False
    return str(find_dataset(dataset, data).about.captions).lower().endswith(".jsonl")


def _size_that_suits(init: Bundle | None, dataset: Path, data: DataOptions) -> float | None:
    """The data is resampled for a bundle that suits it, as `detect` would. Any other learns the data's own size."""
    if init is None or init.card.suits_pixel_size_m is None or (size_m := pixel_size_of(dataset, data)) is None:
        return None
    finest, coarsest = init.card.suits_pixel_size_m
    return init.card.pixel_size_m if finest <= size_m <= coarsest else None


def _identity(recipe: Recipe, card: BundleCard, table: PixelTable, processes: int) -> str:
    digest = hashlib.sha256(f"{recipe.model_dump_json()}{card.model_dump_json(exclude={'name'})}{processes}".encode())
    for values in (table.sizes, table.anchors, table.pixels[:: 1 + len(table.pixels) // 100_000]):
        digest.update(values.cpu().numpy().tobytes())
    return digest.hexdigest()
