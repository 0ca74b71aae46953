"""Scores from one confusion matrix, pooled over all pixels."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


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
        return _ratio(2 * self.hits, 2 * self.hits + self.false_alarms + self.misses)

    def scores(self) -> dict[str, float]:
        """Fractions. F1, IoU, precision and recall are those of the change class; 0/0 counts as 0."""
        errors = self.false_alarms + self.misses
        predicted, true = self.hits + self.false_alarms, self.hits + self.misses
        chance_errors = predicted * (self.pixels - true) + true * (self.pixels - predicted)
        iou = _ratio(self.hits, self.hits + errors)
        return {
            "f1": self.f1,
            "iou": iou,
            "precision": _ratio(self.hits, predicted),
            "recall": _ratio(self.hits, true),
            "miou": (iou + _ratio(self.correct_rejections, self.correct_rejections + errors)) / 2,
            "kappa": _ratio(chance_errors - errors * self.pixels, chance_errors),
            "oa": _ratio(self.pixels - errors, self.pixels),
        }


def _ratio(part: int, whole: int) -> float:
    return part / whole if whole else 0.0
