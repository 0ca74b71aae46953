"""Scores from one confusion matrix, pooled over all pixels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Matrix = NDArray[np.int64]
"""Pixels as (true class, mapped class), where class 0 is no change."""

SCORE_TITLES = {
    "f1": "F1",
    "iou": "IoU",
    "precision": "Precision",
    "recall": "Recall",
    "miou": "Mean IoU",
    "kappa": "Kappa",
    "oa": "Accuracy",
}
_RESAMPLES = 1000


@dataclass(frozen=True)
class Confusion:
    """Pixel counts, with change as the positive class. Add them to pool scenes."""

    hits: int = 0
    false_alarms: int = 0
    misses: int = 0
    correct_rejections: int = 0

    @classmethod
    def count(cls, predicted: NDArray[np.bool_], truth: NDArray[np.bool_]) -> "Confusion":
        hits = int(np.count_nonzero(predicted & truth))
        false_alarms = int(np.count_nonzero(predicted)) - hits
        misses = int(np.count_nonzero(truth)) - hits
        return cls(hits, false_alarms, misses, truth.size - hits - false_alarms - misses)

    @classmethod
    def of(cls, matrix: Matrix) -> "Confusion":
        """Every class of change counts as change."""
        return cls(*(int(part.sum()) for part in (matrix[1:, 1:], matrix[0, 1:], matrix[1:, 0], matrix[0, 0])))

    def __add__(self, other: "Confusion") -> "Confusion":
        return Confusion(
            self.hits + other.hits,
            self.false_alarms + other.false_alarms,
            self.misses + other.misses,
            self.correct_rejections + other.correct_rejections,
        )

    @property
    def pixels(self) -> int:
        return self.hits + self.false_alarms + self.misses + self.correct_rejections

    @property
    def f1(self) -> float:
        return float(_ratio(2 * self.hits, 2 * self.hits + self.false_alarms + self.misses))

    def scores(self) -> dict[str, float]:
        return matrix_scores(np.array([[self.correct_rejections, self.false_alarms], [self.misses, self.hits]]))


def matrix_scores(matrix: NDArray[Any]) -> dict[str, float]:
    """Fractions; 0/0 counts as 0.

    F1, IoU, precision and recall are those of change of any class. The others are over all classes,
    and of several classes of change, the mean IoU leaves out any that is neither labelled nor mapped.
    """
    counts = matrix.astype(np.float64)
    true, mapped, agreed, pixels = counts.sum(axis=1), counts.sum(axis=0), counts.trace(), counts.sum()
    ious = _overlap(counts.diagonal(), true, mapped)["iou"]
    by_chance = true @ mapped
    scores = {
        **_overlap(counts[1:, 1:].sum(), true[1:].sum(), mapped[1:].sum()),
        "miou": ious[(true + mapped > 0) | (len(counts) == 2)].mean() if pixels else 0,
        "kappa": _ratio(agreed * pixels - by_chance, pixels**2 - by_chance),
        "oa": _ratio(agreed, pixels),
    }
    return {name: float(score) for name, score in scores.items()}


def class_scores(matrix: Matrix) -> list[dict[str, float]]:
    """F1, IoU, precision and recall of each class against all the others."""
    scores = _overlap(matrix.diagonal(), matrix.sum(axis=1), matrix.sum(axis=0))
    return [{name: float(values[value]) for name, values in scores.items()} for value in range(len(matrix))]


def bootstrap(by_scene: Matrix) -> dict[str, tuple[float, float]] | None:
    """95% intervals from drawing whole scenes again; None for one scene. The matrices are stacked on the first axis."""
    count = len(by_scene)
    if count < 2:
        return None
    random, rows = np.random.default_rng(0), by_scene.reshape(count, -1).astype(np.float64)
    draws = (np.bincount(random.integers(count, size=count), minlength=count) @ rows for _ in range(_RESAMPLES))
    scores = [list(matrix_scores(draw.reshape(by_scene.shape[1:])).values()) for draw in draws]
    low, high = np.percentile(scores, [2.5, 97.5], axis=0).tolist()
    return dict(zip(SCORE_TITLES, zip(low, high, strict=True), strict=True))


def precision_recall(histogram: NDArray[np.int64]) -> dict[str, NDArray[np.float64]]:
    """From unchanged and changed pixels by stored score: the threshold and the scores at each step above 0."""
    false_alarms, hits = np.cumsum(histogram[:, ::-1], axis=1)[:, ::-1]
    thresholds = np.linspace(0, 1, histogram.shape[1])
    return {"threshold": thresholds[1:], **_overlap(hits[1:], hits[0], (hits + false_alarms)[1:])}


def _overlap(hits: ArrayLike, true: ArrayLike, mapped: ArrayLike) -> dict[str, NDArray[np.float64]]:
    both = np.add(true, mapped)
    return {
        "f1": 2 * _ratio(hits, both),
        "iou": _ratio(hits, both - hits),
        "precision": _ratio(hits, mapped),
        "recall": _ratio(hits, true),
    }


def _ratio(part: ArrayLike, whole: ArrayLike) -> NDArray[np.float64]:
    """Where the whole is 0, so is the part."""
    return np.divide(part, np.where(np.equal(whole, 0), 1, whole))
