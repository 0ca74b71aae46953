"""How many points each stratum needs, for the area of all change to be known within a given error."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from landshift.analysis.estimator import ALLOWED_ERRORS, Z95, Flags, Floats

# What is expected of a map before anything is labelled. A worse map gets a wider interval, not a wrong one.
USERS_ACCURACY = 0.8
MISSED_SHARE = 0.2
"""Of the mapped change; half of it in the buffer."""
_LEAST_MISSED_RATE = 0.0002

# Olofsson et al. advise 50 to 100 points for a rare class, so that its own accuracy is known.
_LEAST_POINTS = 50
_LEAST_FAR_POINTS = 300
# A class with less than this share of the change is a sliver, and gets only a few points.
_SLIVER_SHARE, _SLIVER_POINTS = 0.01, 5
FEWEST_POINTS = 2
"""A stratum's variance needs two."""

Counts = NDArray[np.int64]


@dataclass(frozen=True)
class Sizing:
    """Each array has an entry for each stratum: a class of change, the buffer, or the far unchanged ground."""

    area: Floats
    px: Counts
    changed: Flags
    near: Flags

    @property
    def expected_area(self) -> float:
        return float(self.area @ self._rates)

    def expected_ci95(self, points: Counts) -> float:
        sampled = points < self.px
        area, rate, points = self.area[sampled], self._rates[sampled], points[sampled]
        variance = (area**2 * rate * (1 - rate) / np.maximum(points - 1, 1)).sum()
        return Z95 * math.sqrt(variance + ALLOWED_ERRORS * (area / points).max(initial=0) ** 2)

    def needed(self, error: float, most: int) -> int:
        """The points that give that error, as a share of the changed area; over `most` if that many do not."""
        least, allowed = int(self._floors.sum()), error * self.expected_area
        return bisect_left(range(most + 1), True, least, key=lambda n: self.expected_ci95(self.allocate(n)) <= allowed)

    def allocate(self, total: int) -> Counts:
        """Neyman's allocation, above a floor for each stratum. None gets under two, or more than its pixels."""
        total, floors = min(total, int(self.px.sum())), self._floors
        if total < floors.sum():
            fewest = np.minimum(FEWEST_POINTS, self.px)
            return _share_out(total, floors.astype(float), fewest, floors)
        points = floors
        for _ in range(3):  # the allowance for unseen errors acts as a higher rate, which depends on the points
            allowance = ALLOWED_ERRORS / points * self._far
            spread = self.area * np.sqrt(self._rates * (1 - self._rates) + 2 * allowance)
            points = _share_out(total, spread, floors, self.px)
        return points

    @property
    def _far(self) -> Flags:
        return ~(self.changed | self.near)

    @cached_property
    def _rates(self) -> Floats:
        """The share of each stratum that is expected to have changed."""
        missed = MISSED_SHARE * self.area[self.changed].sum() / max(np.count_nonzero(~self.changed), 1)
        return np.where(self.changed, USERS_ACCURACY, np.clip(missed / self.area, _LEAST_MISSED_RATE, 0.5))

    @cached_property
    def _floors(self) -> Counts:
        sliver = self.changed & (self.area < _SLIVER_SHARE * self.area[self.changed].sum())
        return np.minimum(np.select([self._far, sliver], [_LEAST_FAR_POINTS, _SLIVER_POINTS], _LEAST_POINTS), self.px)


def _share_out(total: int, weights: Floats, least: Counts, most: Counts) -> Counts:
    """Whole numbers between those limits, otherwise in proportion to the weights, with that sum if they allow it."""
    # The sum grows in straight lines between the scales at which a stratum reaches one of its limits.
    scales = np.sort(np.concatenate([least / weights, most / weights]))
    sums = np.clip(scales[:, None] * weights, least, most).sum(axis=1)
    exact = np.clip(np.interp(total, sums, scales) * weights, least, most)
    points = np.floor(exact + 1e-9).astype(np.int64)
    points[np.argsort(points - exact, kind="stable")[: round(exact.sum()) - points.sum()]] += 1
    return points
