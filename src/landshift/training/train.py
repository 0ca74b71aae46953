"""`train`: from a data set on disk to a bundle."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from landshift.bundles.bundle import BundleCard
from landshift.datasets.loading import LoadedSplit, load_split, refuse_shared_scenes
from landshift.errors import SettingError
from landshift.nn.devices import choose_device
from landshift.progress import Progress, silent
from landshift.training.bundling import write_bundle
from landshift.training.crops import CropSampler
from landshift.training.recipe import Recipe
from landshift.training.saving import staged_bundle
from landshift.training.stages import follow_recipe

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trained:
    card: BundleCard
    number_type: str | None
    """Of the ONNX graph: int8 or float32. None if the network does not export."""
    validation: dict[str, float]
    steps: int
    curve: Sequence[tuple[int, float]]
    minutes: float


def train(
    dataset: Path,
    out: Path,
    recipe: Recipe,
    *,
    device: str = "auto",
    onnx: bool = True,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Trained:
    """Learn from `dataset/train`, choose the checkpoint and threshold on `dataset/val`, and write a bundle."""
    started, chosen_device = time.monotonic(), choose_device(device)
    with staged_bundle(out, overwrite=overwrite) as folder:
        training = load_split(dataset, "train", recipe.model.bands, progress)
        validation = load_split(dataset, "val", training.bands, progress)
        refuse_shared_scenes(training, validation)
        for split in (training, validation):
            _describe(split)
        try:
            sampler = CropSampler(training.scenes, chosen_device)
            fitted = follow_recipe(recipe, sampler, validation.scenes, progress)
        except torch.OutOfMemoryError as error:
            raise SettingError(
                f"The {chosen_device.type} device ran out of memory. "
                "Lower batch or crop_px in the recipe, or train on fewer scenes."
            ) from error
        progress("Exporting", 0, 1)
        card, graph = write_bundle(
            folder,
            fitted.net,
            recipe,
            sampler,
            validation.scenes,
            onnx=onnx,
            name=out.resolve().name,
            bands=training.bands,
            training_data=f"{len(training.scenes)} labelled pairs of {dataset.resolve().name}",
        )
        progress("Exporting", 1, 1)
    minutes = (time.monotonic() - started) / 60
    return Trained(card, graph.number_type, graph.validation.confusion.scores(), fitted.steps, fitted.curve, minutes)


def _describe(split: LoadedSplit) -> None:
    share = sum(scene.changed.sum() for scene in split.scenes) / sum(scene.changed.size for scene in split.scenes)
    log.info(
        "%s: %d pairs of %s; labels coded 0/%d, %.1f%% change.",
        split.files.folder,
        len(split.scenes),
        ", ".join(split.bands),
        split.change_value,
        100 * share,
    )
