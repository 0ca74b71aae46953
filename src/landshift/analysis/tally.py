"""Pixels and ground area under each value of a map."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from landshift.analysis.classes import UNCHANGED, UNOBSERVED

CHANGED = slice(UNCHANGED + 1, UNOBSERVED)
OBSERVED = slice(UNCHANGED, UNOBSERVED)


@dataclass(frozen=True)
class Tally:
    """Indexed by value. Areas are zero where the ground size is unknown."""

    px: NDArray[np.int64] = field(default_factory=lambda: np.zeros(256, np.int64))
    m2: NDArray[np.float64] = field(default_factory=lambda: np.zeros(256))

    @classmethod
    def of(
        cls,
        values: NDArray[np.uint8],
        areas_m2: NDArray[np.float64] | None,
        where: NDArray[np.bool_] | None = None,
    ) -> "Tally":
        if where is not None:
            values, areas_m2 = values[where], None if areas_m2 is None else areas_m2[where]
        # Most of a map is zero, which is quicker summed than binned.
        zero = values == 0
        others = np.flatnonzero(~zero)
        found = values.ravel()[others]
        px = np.bincount(found, minlength=256)
        px[0] = values.size - len(others)
        if areas_m2 is None:
            return cls(px)
        m2 = np.bincount(found, areas_m2.ravel()[others], 256).astype(np.float64)
        m2[0] = max(areas_m2.sum() - m2.sum(), 0) if px[0] else 0
        return cls(px, m2)

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.px + other.px, self.m2 + other.m2)

    def percent(self, part: slice | Sequence[int] | int, whole: slice) -> float:
        """By ground area where that is known."""
        amounts = self.m2 if self.m2.any() else self.px
        total = amounts[whole].sum()
        return min(float(100 * amounts[part].sum() / total), 100.0) if total else 0.0
