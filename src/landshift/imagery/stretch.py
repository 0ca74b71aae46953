"""From any kind of values to those of an 8-bit picture, for the eye and for networks."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from landshift.imagery.pair import Pair
from landshift.imagery.quantiles import quantile
from landshift.imagery.sampling import sample_pixels

_SAMPLE_PX = 50_000
_LOWEST_MIDTONE = 0.33


@dataclass(frozen=True)
class Stretch:
    black: tuple[float, ...]
    """For each band, since haze lifts blue more than red."""
    span: float
    """For all bands, so that colours keep their balance."""
    gamma: float

    @classmethod
    def fit(cls, values: NDArray[np.float64], clipped_percent: float) -> "Stretch":
        """`values` is (band, pixel)."""
        black = quantile(values, clipped_percent / 200)
        lifted = (values - black[:, None]).ravel()
        span = float(quantile(lifted, 1 - clipped_percent / 100)) or 1.0
        midtone = float(np.clip(quantile(lifted, 0.5) / span, 0.05, _LOWEST_MIDTONE))
        return cls(tuple(black.tolist()), span, math.log(_LOWEST_MIDTONE) / math.log(midtone))

    def __call__(self, values: NDArray[Any]) -> NDArray[np.uint8]:
        picture = np.empty(values.shape, np.uint8)
        for band, black, out in zip(values, self.black, picture, strict=True):
            share = np.subtract(band, black, dtype=np.float32, casting="unsafe")
            share *= np.float32(1 / self.span)
            np.clip(share, 0, 1, out=share)
            if self.gamma != 1:
                share **= np.float32(self.gamma)
            out[:] = share * np.float32(255) + np.float32(0.5)
        return picture


def fit_stretches(pair: Pair, bands: tuple[str, ...], clipped_percent: float) -> tuple[Stretch, Stretch]:
    """One stretch for both dates, unless their values are plainly in different units."""
    before, after = sample_pixels(pair.sample, bands, _SAMPLE_PX)
    first, second = Stretch.fit(before, clipped_percent), Stretch.fit(after, clipped_percent)
    apart = np.abs(np.subtract(first.black, second.black)).max() / max(first.span, second.span)
    # By the bulk of the ground too, since bright new roofs widen one date's range.
    bulk = [quantile(values, 0.8) - quantile(values, 0.05) or 1 for values in (before.ravel(), after.ravel())]
    alike = any(0.5 < ratio < 2 for ratio in (first.span / second.span, bulk[0] / bulk[1]))
    if pair.has_reflectance or (alike and apart < 0.2):
        first = second = Stretch.fit(np.hstack([before, after]), clipped_percent)
    return first, second
