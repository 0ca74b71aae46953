"""Totals and ratios from a stratified random sample of pixels, with their 95% intervals.

Where the strata are the map's classes, these are equations 1 to 11 of Olofsson et al. 2014. Written over points,
and not over an error matrix, they also hold for other strata, and for pixels of unequal area.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Z95 = 1.96
# A count of 0, 1 or 2 rare errors says little about its own variance. With this many more, each as heavy as the
# heaviest point, the interval holds the mean of a Poisson count at least 94% of the time, whatever that mean is.
ALLOWED_ERRORS = 3

Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Figure:
    value: float
    standard_error: float
    """As the paper has it."""
    ci95: float
    """Half the interval's width, with any allowance for errors that the sample may have missed."""


@dataclass(frozen=True)
class StratifiedSample:
    """Within a stratum, each pixel had the same chance to be drawn. Areas are in any one unit."""

    stratum_area: Floats
    stratum: NDArray[np.intp]
    """Of each point. Every stratum has at least one."""
    pixel_area: Floats
    """Of each point."""
    sampled: Flags
    """False for a stratum that has no sampling error, since all of it was checked, or none that can be measured."""

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self.stratum, minlength=len(self.stratum_area))

    @cached_property
    def weights(self) -> Floats:
        """The ground that each point stands for."""
        return self.pixel_area * (self.stratum_area / self._sums(self.pixel_area))[self.stratum]

    def total(self, flags: Flags, *, doubted: Flags, unknown_area: float = 0) -> Figure:
        """The area of which `flags` is true.

        The interval allows for unseen errors in the `doubted` strata, and for all of `unknown_area` being wrong.
        """
        variance = self._variance(flags.astype(float))
        ci95 = Z95 * math.sqrt(variance + self._allowance(doubted)) + unknown_area
        return Figure(float(self.weights @ flags), math.sqrt(variance), ci95)

    def ratio(self, part: Flags, whole: Flags, *, doubted: Flags, unknown_area: float = 0) -> Figure | None:
        """The share of one area that another takes up; None if no point lies in the whole."""
        if not (area := float(self.weights @ whole)):
            return None
        share = min(float(self.weights @ part) / area, 1)
        variance = self._variance(part - share * whole)
        ci95 = Z95 * math.sqrt(variance + max(share, 1 - share) ** 2 * self._allowance(doubted)) + unknown_area
        return Figure(share, math.sqrt(variance) / area, min(ci95 / area, max(share, 1 - share)))

    def _sums(self, values: Floats) -> Floats:
        return np.bincount(self.stratum, values, len(self.stratum_area)).astype(float)

    def _variance(self, values: Floats) -> float:
        means = self._sums(self.weights * values) / self.stratum_area
        squares = self._sums((self.weights * (values - means[self.stratum])) ** 2)
        return float((squares * self.counts / np.maximum(self.counts - 1, 1))[self.sampled].sum())

    def _allowance(self, doubted: Flags) -> float:
        return ALLOWED_ERRORS * float((self.stratum_area / self.counts)[doubted].max(initial=0)) ** 2
