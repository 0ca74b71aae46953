"""What `evaluate` found."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from landshift.analysis.sentence import counted
from landshift.datasets.listing import scenes_by_name
from landshift.datasets.survey import Survey
from landshift.evaluation.metrics import Confusion, Matrix, bootstrap, class_scores, matrix_scores


@dataclass(frozen=True)
class Evaluation:
    labels: Survey
    models: list[str]
    """More than one only where `auto` chose differently among the pairs."""
    protocol: str
    """detect, published or predictions."""
    protocol_detail: str
    swap_dates: bool
    classes: tuple[str, ...]
    """Those that were scored, beginning with "no change"."""
    matrices: dict[str, Matrix]
    """By the pair's name."""
    histogram: NDArray[np.int64] | None
    """Unchanged and changed pixels by stored score, for `metrics.precision_recall`. Masks have none."""
    unobserved_px: int
    """These count as not found, so that no model gains by leaving pixels out."""
    seconds: float
    """To read, map and count all the pairs."""
    warnings: list[str]

    @cached_property
    def matrix(self) -> Matrix:
        return np.sum(list(self.matrices.values()), axis=0)

    @cached_property
    def by_pair(self) -> dict[str, Confusion]:
        return {name: Confusion.of(matrix) for name, matrix in self.matrices.items()}

    @property
    def pooled(self) -> Confusion:
        return Confusion.of(self.matrix)

    def scores(self) -> dict[str, float]:
        return matrix_scores(self.matrix)

    @cached_property
    def intervals(self) -> dict[str, tuple[float, float]] | None:
        """Tiles that are named after one scene are drawn together, since their errors go together."""
        scenes = np.unique(scenes_by_name(list(self.matrices)), return_inverse=True)[1]
        by_scene = np.zeros((scenes.max() + 1, *self.matrix.shape), np.int64)
        np.add.at(by_scene, scenes, list(self.matrices.values()))
        return bootstrap(by_scene)

    @property
    def title(self) -> str:
        order = ", dates exchanged" if self.swap_dates else ""
        return (
            f"{', '.join(self.models)} on {self.labels.files}{order}, pooled over {counted(len(self.matrices), 'pair')}"
        )

    def as_json(self) -> dict[str, Any]:
        by_class = zip(self.classes, self.matrix.sum(axis=1).tolist(), class_scores(self.matrix), strict=True)
        return {
            **self.scores(),
            "ci95": self.intervals,
            "classes": [
                {"value": value, "name": name, "px": px, **scores} for value, (name, px, scores) in enumerate(by_class)
            ],
            "confusion": self.matrix.tolist(),
            "protocol": self.protocol,
            "protocol_detail": self.protocol_detail,
            "model": ", ".join(self.models),
            "split": self.labels.files.name,
            "swap_dates": self.swap_dates,
            "model_labelled": self.labels.model_labelled,
            "pairs": len(self.matrices),
            "pixels": self.pooled.pixels,
            "unlabelled_px": int(self.labels.pixels[:, -1].sum()),
            "unobserved_px": self.unobserved_px,
            "f1_by_pair": {name: confusion.f1 for name, confusion in self.by_pair.items()},
            "warnings": self.warnings,
        }
