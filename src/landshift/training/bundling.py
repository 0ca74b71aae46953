"""A trained network to the three files of a bundle."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import torch
from torch import nn

from landshift.bundles.bundle import BundleCard, Normalisation
from landshift.bundles.runtime import open_session
from landshift.datasets.scene import Scene
from landshift.nn.compact import Compact
from landshift.nn.scoring import CENTRE, SPREAD
from landshift.nn.weights import stored_tensors
from landshift.training.batches import draw_batch
from landshift.training.calibration import Sample
from landshift.training.crops import CropSampler
from landshift.training.export import export_if_possible, export_onnx
from landshift.training.quantise import quantise
from landshift.training.recipe import Recipe
from landshift.training.saving import save_bundle
from landshift.training.stages import CLASSES
from landshift.training.validation import Validation, torch_predictor, validate

INT8_F1_TOLERANCE = 0.004
_CALIBRATION_CROPS = 64


@dataclass(frozen=True)
class Graph:
    onnx: bytes | None
    number_type: Literal["int8", "float32"] | None
    validation: Validation


def write_bundle(
    folder: Path,
    net: nn.Module,
    recipe: Recipe,
    sampler: CropSampler,
    validation_scenes: Sequence[Scene],
    *,
    onnx: bool = True,
    name: str,
    bands: Sequence[str],
    training_data: str,
) -> tuple[BundleCard, Graph]:
    """Write into an existing folder. The recipe's own `name` and `training_data` go before those given."""
    quantised = onnx and isinstance(net, Compact)
    tensors = stored_tensors(net, small=quantised)
    # The graph is made from the rounded weights, so that both files hold one network.
    net = net.to("cpu", memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    net.load_state_dict(tensors)
    if quantised:
        graph = _best_graph(net, _calibration_samples(sampler, recipe), validation_scenes)
    else:
        validation = validate(torch_predictor(net.to(sampler.device)), validation_scenes)
        exported = export_if_possible(net.cpu(), bands=len(bands), classes=CLASSES) if onnx else None
        graph = Graph(exported, None if exported is None else "float32", validation)
    described = recipe.model
    scores = graph.validation.confusion.scores()
    card = BundleCard(
        name=described.name or name,
        architecture=recipe.network.architecture,
        settings=recipe.network.settings,
        finds=described.finds,
        classes=["no change", described.finds],
        bands=list(bands),
        normalisation=Normalisation(mean=[CENTRE] * len(bands), std=[SPREAD] * len(bands)),
        pixel_size_m=described.pixel_size_m,
        suits_pixel_size_m=described.suits_pixel_size_m,
        threshold=graph.validation.threshold,
        margin_px=described.margin_px,
        engine="onnx" if quantised else "torch",
        training_data=described.training_data or training_data,
        licence=described.licence,
        scores={"its validation split": {key: round(scores[key], 4) for key in ("f1", "precision", "recall")}},
    )
    save_bundle(folder, card, tensors, graph.onnx)
    return card, graph


def _best_graph(net: nn.Module, samples: Sequence[Sample], scenes: Sequence[Scene]) -> Graph:
    """The 8-bit graph, unless it loses validation F1."""
    model = export_onnx(net, bands=len(scenes[0].before), classes=CLASSES)
    exact = _validated(model.SerializeToString(), "float32", scenes)
    fast = _validated(quantise(model, samples).SerializeToString(), "int8", scenes)
    return fast if fast.validation.confusion.f1 >= exact.validation.confusion.f1 - INT8_F1_TOLERANCE else exact


def _validated(onnx: bytes, number_type: Literal["int8", "float32"], scenes: Sequence[Scene]) -> Graph:
    session = open_session(onnx, threads=torch.get_num_threads())
    validation = validate(lambda before, after: session.run(["score"], {"before": before, "after": after})[0], scenes)
    return Graph(onnx, number_type, validation)


def _calibration_samples(sampler: CropSampler, recipe: Recipe) -> list[Sample]:
    """Augmented, so that the 8-bit ranges also hold brighter and harsher imagery than the data set's."""
    torch.manual_seed(recipe.seed)
    batch = draw_batch(sampler, _CALIBRATION_CROPS, recipe.schedule.crop_px, recipe.augmentation)
    earlier, later = ((date * 255).round().byte().cpu().numpy()[:, None] for date in (batch.before, batch.after))
    return list(zip(earlier, later, strict=True))
