"""Differences of light that no mixture of bands can absorb: shading across the scene, gamma, clipping."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from landshift.detectors.spectral.irmad import Samples
from landshift.imagery.quantiles import quantile

_GAMMAS = (0.45, 0.55, 0.65, 0.72, 0.8, 0.9, 1.1, 1.25, 1.4, 1.55, 1.8, 2.2)
# A correction is used only if it leaves at most this share of the misfit.
_WORTHWHILE = 0.85
_SHADING_RANGE = (0.6, 1.6)
_PILED_UP = 3e-4


@dataclass(frozen=True)
class Light:
    """Brings the later date to the earlier one's scale, band by band."""

    shape: tuple[int, int]
    shading: NDArray[np.float32] | None
    """Weights of a quadratic in row and column that multiplies the later date."""
    gamma: NDArray[np.float32]
    gain: NDArray[np.float32]
    offset: NDArray[np.float32]
    limits: tuple[tuple[int, int, int, float], ...] = ()
    """(date, band, +1 for the top or -1 for the bottom, value) wherever values were clipped."""

    def with_limits_of(self, before: np.ndarray, after: np.ndarray) -> "Light":
        """Values pile up where a sensor or a file's type clipped them."""
        limits = []
        for date, values in enumerate((before, after)):
            for band, row in enumerate(values):
                top, bottom = row.max(), row.min()
                for end, extreme in ((1, top), (-1, bottom)):
                    if top > bottom and np.count_nonzero(row == extreme) > max(_PILED_UP * row.size, 3):
                        limits.append((date, band, end, float(extreme)))
        return replace(self, limits=tuple(limits))

    def apply(self, before: np.ndarray, after: np.ndarray, rows: np.ndarray, cols: np.ndarray) -> None:
        """In place, on float arrays with bands first; `rows` and `cols` broadcast over one band."""
        dates = (before, after)
        clipped = [
            dates[date][band] >= value if end > 0 else dates[date][band] <= value
            for date, band, end, value in self.limits
        ]
        if self.shading is not None:
            field = sum(
                weight * term for weight, term in zip(self.shading, _terms(rows, cols, self.shape), strict=True)
            )
            after *= np.clip(1 + field, *_SHADING_RANGE)
        for band in np.flatnonzero(self.gamma != 1).tolist():
            np.power(np.maximum(after[band], 0), self.gamma[band], out=after[band])
        per_band = (-1,) + (1,) * (after.ndim - 1)
        after *= self.gain.reshape(per_band)
        after += self.offset.reshape(per_band)
        # A clipped value says only "at least this", so the other date agrees by lying beyond it.
        for (date, band, end, _), at_limit in zip(self.limits, clipped, strict=True):
            if at_limit.any():
                further = np.maximum if end > 0 else np.minimum
                further(before[band], after[band], out=dates[date][band], where=at_limit)


def fit_light(
    before: Samples, after: Samples, places: Samples, unchanged: NDArray[np.bool_], shape: tuple[int, int]
) -> Light:
    ones = np.ones(len(before), np.float32)
    light = Light(shape, _fit_shading(before, after, places, unchanged, shape), ones, ones, 0 * ones)
    shaded = after.copy()
    light.apply(before, shaded, *places)
    gamma, gain, offset = np.array(
        [_fit_tone(x[unchanged], y[unchanged]) for x, y in zip(before, shaded, strict=True)], np.float32
    ).T
    return replace(light, gamma=gamma, gain=gain, offset=offset)


def _terms(rows: np.ndarray, cols: np.ndarray, shape: tuple[int, int]) -> list[np.ndarray]:
    y, x = 2 * rows / shape[0] - 1, 2 * cols / shape[1] - 1
    return [x, y, x * y, x * x - 1 / 3, y * y - 1 / 3]


def _fit_shading(
    before: Samples, after: Samples, places: Samples, unchanged: NDArray[np.bool_], shape: tuple[int, int]
) -> NDArray[np.float32] | None:
    target, brightness = before.sum(axis=0), after.sum(axis=0)
    design = np.array(
        [np.ones(len(target)), brightness, *(term * brightness for term in _terms(places[0], places[1], shape))]
    )

    def trimmed_fit(terms: Samples) -> tuple[Samples, float]:
        keep = unchanged
        for _ in range(4):
            kept = terms * keep
            weights = np.linalg.lstsq(kept @ terms.T, kept @ target)[0]
            miss = np.abs(target - weights @ terms)
            usual = float(quantile(miss, 0.5))
            keep = miss <= 4 * usual
        return weights, usual

    design[1:] /= np.abs(brightness).max() or 1
    (weights, misfit), (_, plain_misfit) = trimmed_fit(design), trimmed_fit(design[:2])
    if misfit >= _WORTHWHILE * plain_misfit or plain_misfit < 0.01 * target.std() or weights[1] <= 0:
        return None
    return (weights[2:] / weights[1]).astype(np.float32)


def _fit_tone(x: Samples, y: Samples) -> tuple[float, float, float]:
    """Gamma, gain and offset that turn y into x."""
    if not (x.std() > 0 and y.std() > 0):
        return 1.0, 1.0, float(x.mean() - y.mean())

    centred = x - x.mean()
    centred /= np.linalg.norm(centred)

    @cache
    def misfit(gamma: float) -> float:
        toned = y**gamma
        toned -= toned.mean()
        return float(1 - (centred @ toned) ** 2 / (toned @ toned))

    gamma = min(_GAMMAS, key=misfit) if y.min() >= 0 else 1.0
    if misfit(gamma) >= _WORTHWHILE * misfit(1.0) or misfit(1.0) < 1e-4:
        gamma = 1.0
    toned = y**gamma
    gain = float(x.std() / toned.std())
    return gamma, gain, float(x.mean() - gain * toned.mean())
