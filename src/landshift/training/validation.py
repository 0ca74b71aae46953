"""Score a network on the validation scenes, and choose its threshold there."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from landshift.bundles.bundle import Normalisation
from landshift.datasets.scene import Scene
from landshift.evaluation.metrics import Confusion
from landshift.nn.scoring import Scorer

Predict = Callable[[NDArray[np.uint8], NDArray[np.uint8]], NDArray[np.float32]]
"""Before and after (1, band, H, W) to the score (1, H, W)."""

_STEPS = 20
# Nearest to a half first, which settles ties. A few scenes cannot justify finer steps.
_CUTS = sorted(range(2, _STEPS - 1), key=lambda step: abs(2 * step - _STEPS))
_WINDOW_PX = 512
_MULTIPLE_PX = 32


@dataclass(frozen=True)
class Validation:
    threshold: float
    confusion: Confusion


def validate(predict: Predict, scenes: Iterable[Scene]) -> Validation:
    return _best(count_scores(predict, scenes))


def count_scores(predict: Predict, scenes: Iterable[Scene]) -> NDArray[np.int64]:
    """How many unchanged and how many changed pixels got each step of the score, as (2, step)."""
    counts = np.zeros(2 * _STEPS, np.int64)
    for window in _windows(scenes):
        height, width = window.label.shape
        score = np.nan_to_num(predict(window.before[None], window.after[None])[0, :height, :width])
        step = (score * _STEPS).clip(0, _STEPS - 1).astype(np.uint8)
        counts += np.bincount((step + window.changed * np.uint8(_STEPS))[window.labelled], minlength=2 * _STEPS)
    return counts.reshape(2, _STEPS)


def measures(counts: NDArray[np.int64]) -> dict[str, float]:
    """What a checkpoint can be chosen by."""
    found = _best(counts).confusion
    unchanged = Confusion(found.correct_rejections, found.misses, found.false_alarms, found.hits)
    return {key: found.scores()[key] for key in ("f1", "miou", "kappa")} | {"mean_f1": (found.f1 + unchanged.f1) / 2}


def torch_predictor(net: nn.Module, normalisation: Normalisation | None = None) -> Predict:
    """For a network in eval mode, on whichever device it is."""
    device = next(net.parameters()).device
    scorer = Scorer(net, normalisation).to(device)

    @torch.no_grad()
    def predict(before: NDArray[np.uint8], after: NDArray[np.uint8]) -> NDArray[np.float32]:
        return scorer(*(torch.from_numpy(date).to(device) for date in (before, after)))[0].cpu().numpy()

    return predict


def _best(counts: NDArray[np.int64]) -> Validation:
    """The threshold with the best pooled F1."""

    def at(cut: int) -> Validation:
        (rejections, misses), (false_alarms, hits) = (part.sum(1).tolist() for part in np.hsplit(counts, [cut]))
        return Validation(cut / _STEPS, Confusion(hits, false_alarms, misses, rejections))

    return max(map(at, _CUTS), key=lambda validation: validation.confusion.f1)


def _windows(scenes: Iterable[Scene]) -> Iterator[Scene]:
    """Pieces of bounded size. Their images, but not their labels, are padded as the graph needs."""
    for scene in scenes:
        for top, left in product(*(range(0, length, _WINDOW_PX) for length in scene.label.shape)):
            piece = np.s_[..., top : top + _WINDOW_PX, left : left + _WINDOW_PX]
            label = scene.label[piece]
            padding = [(0, 0), *((0, -length % _MULTIPLE_PX) for length in label.shape)]
            before, after = (np.pad(date[piece], padding, "reflect") for date in (scene.before, scene.after))
            yield Scene(before, after, label)
