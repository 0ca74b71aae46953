"""Score a network on the validation scenes, and choose its threshold there."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from landshift.datasets.scene import Scene
from landshift.evaluation.metrics import Confusion
from landshift.nn.scoring import Scorer

Predict = Callable[[NDArray[np.uint8], NDArray[np.uint8]], NDArray[np.float32]]
"""Before and after (1, band, H, W) to the score (1, H, W)."""

# Nearest to a half first, which settles ties. A few scenes cannot justify finer steps.
_THRESHOLDS = sorted((step / 20 for step in range(2, 19)), key=lambda value: abs(value - 0.5))
_WINDOW_PX = 512
_MULTIPLE_PX = 32


@dataclass(frozen=True)
class Validation:
    threshold: float
    confusion: Confusion


def validate(predict: Predict, scenes: Sequence[Scene]) -> Validation:
    """The threshold with the best pooled F1."""
    pooled = dict.fromkeys(_THRESHOLDS, Confusion())
    for window in windows(scenes):
        height, width = window.changed.shape
        score = predict(window.before[None], window.after[None])[0, :height, :width]
        for threshold in pooled:
            pooled[threshold] += Confusion.count(score >= threshold, window.changed)
    return Validation(*max(pooled.items(), key=lambda item: item[1].f1))


def windows(scenes: Sequence[Scene]) -> Iterator[Scene]:
    """Pieces of bounded size. Their images, but not their labels, are padded as the graph needs."""
    for scene in scenes:
        for top, left in product(*(range(0, length, _WINDOW_PX) for length in scene.changed.shape)):
            piece = np.s_[..., top : top + _WINDOW_PX, left : left + _WINDOW_PX]
            changed = scene.changed[piece]
            padding = [(0, 0), *((0, -length % _MULTIPLE_PX) for length in changed.shape)]
            before, after = (np.pad(date[piece], padding, "reflect") for date in (scene.before, scene.after))
            yield Scene(before, after, changed)


def torch_predictor(net: nn.Module) -> Predict:
    """For a network in eval mode, on whichever device it is."""
    scorer, device = Scorer(net), next(net.parameters()).device

    @torch.no_grad()
    def predict(before: NDArray[np.uint8], after: NDArray[np.uint8]) -> NDArray[np.float32]:
        return scorer(*(torch.from_numpy(date).to(device) for date in (before, after)))[0].cpu().numpy()

    return predict
