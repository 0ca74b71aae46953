"""A trained network as a bundle keeps it: rounded, exported, quantised, and with its threshold."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor, nn

from landshift.bundles.bundle import BundleCard
from landshift.bundles.runtime import open_session
from landshift.datasets.scene import Scene
from landshift.detectors.second_look import look_twice
from landshift.nn.mci.network import MCI
from landshift.nn.scoring import is_usual
from landshift.nn.weights import stored_tensors
from landshift.training.batches import draw_batch
from landshift.training.calibration import Sample
from landshift.training.captions.validation import caption_measures, describe_scenes
from landshift.training.crops import CropSampler
from landshift.training.export import export_if_possible, export_onnx
from landshift.training.pixels import PixelTable
from landshift.training.quantise import quantise
from landshift.training.recipe import Recipe
from landshift.training.validation import Predict, Validation, torch_predictor, validate

VALIDATION_SPLIT = "its validation split"
INT8_F1_TOLERANCE = 0.004
_CALIBRATION_CROPS = 64


@dataclass(frozen=True)
class Graph:
    onnx: bytes | None
    number_type: Literal["int8", "float32"] | None
    validation: Validation


def finished_bundle(
    draft: BundleCard, net: nn.Module, recipe: Recipe, table: PixelTable, scenes: Sequence[Scene], *, onnx: bool
) -> tuple[BundleCard, dict[str, Tensor], Graph]:
    """`scenes` are those of validation."""
    device, bands, classes = next(net.parameters()).device, len(draft.bands), len(draft.classes)
    quantised = onnx and getattr(net, "quantises", False) and is_usual(draft.normalisation)
    tensors = stored_tensors(net.state_dict(), small=quantised)
    # The graph is made from the rounded weights, so that both files hold one network.
    net = net.to("cpu", memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    net.load_state_dict(tensors)
    kept: dict[str, float] = {}
    if isinstance(net, MCI) and net.captions is not None:
        kept = caption_measures(describe_scenes(net.to(device), draft.normalisation, scenes))
    if quantised:
        model = export_onnx(net, bands=bands, classes=classes)
        exact = _validated(model.SerializeToString(), "float32", draft, scenes)
        integers = quantise(model, _calibration_samples(table, recipe))
        fast = _validated(integers.SerializeToString(), "int8", draft, scenes)
        graph = fast if fast.validation.confusion.f1 >= exact.validation.confusion.f1 - INT8_F1_TOLERANCE else exact
    else:
        predict = torch_predictor(net.to(device), draft.normalisation)
        validation = validate(_as_detect_runs(predict, draft), scenes)
        exported = (
            export_if_possible(net.cpu(), bands=bands, classes=classes, normalisation=draft.normalisation)
            if onnx
            else None
        )
        graph = Graph(exported, None if exported is None else "float32", validation)
    scores = graph.validation.confusion.scores()
    kept = {key: scores[key] for key in ("f1", "precision", "recall")} | kept
    decided = {
        "threshold": graph.validation.threshold,
        "engine": "onnx" if quantised else "torch",
        "scores": {VALIDATION_SPLIT: {key: round(score, 4) for key, score in kept.items()}},
    }
    return draft.model_copy(update=decided), tensors, graph


def _validated(
    onnx: bytes, number_type: Literal["int8", "float32"], card: BundleCard, scenes: Sequence[Scene]
) -> Graph:
    session = open_session(onnx, threads=torch.get_num_threads())
    predict = _as_detect_runs(lambda before, after: session.run(["score"], {"before": before, "after": after})[0], card)
    return Graph(onnx, number_type, validate(predict, scenes))


def _as_detect_runs(predict: Predict, card: BundleCard) -> Predict:
    """So that the threshold is chosen for that."""
    if not card.is_light:
        return predict
    return lambda before, after: look_twice(lambda *dates: {"score": predict(*dates)}, before, after)["score"]


def _calibration_samples(table: PixelTable, recipe: Recipe) -> list[Sample]:
    """Augmented, so that the 8-bit ranges also hold brighter and harsher imagery than the data set's."""
    torch.manual_seed(recipe.seed)
    sampler = CropSampler(table, recipe.data.real_per_synthetic)
    batch = draw_batch(sampler, _CALIBRATION_CROPS, recipe.schedule.crop_px, recipe.augmentation)
    earlier, later = ((date * 255).round().byte().cpu().numpy()[:, None] for date in (batch.before, batch.after))
    return list(zip(earlier, later, strict=True))
