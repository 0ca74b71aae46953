"""Iteratively reweighted multivariate alteration detection (Nielsen 2007), made robust.

Canonical correlation finds the band mixtures of each date that agree best on unchanged ground.
Their differences, each divided by its spread, have a length that follows a chi distribution there.
"""

import math
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, chdtri

from landshift.imagery.quantiles import quantile

Samples = NDArray[np.float64]

# Every band is taken to have at least this much noise, as a share of its spread. Otherwise two
# near-identical images would make change out of rounding and compression.
_NOISE_FLOOR = 0.05
# Ground that stands out in the same way on both dates (a white roof, a lake) may differ by this
# share of its contrast: blur, view angle and tone curves all act in proportion to it.
_CONTRAST_TOLERANCE = 0.16
# Scale is read at this quantile, low enough to lie in unchanged ground when half has changed.
_SCALE_QUANTILE = 0.35
_MOST_ROUNDS = 30
_TRIAL_ROUNDS = 6
_TRIAL_PIXELS = 2500
_TAIL_STEPS = 2**14


def chi(bands: int, tail: float) -> float:
    """The distance that unchanged ground exceeds with probability `tail`."""
    return math.sqrt(chdtri(bands, tail))


def inflation(distances: NDArray[Any], bands: int, least: float = 1.0) -> Any:
    """How much wider than theory the unchanged distances are: reweighting shrinks the spreads."""
    return np.maximum(quantile(distances, _SCALE_QUANTILE) / chi(bands, 1 - _SCALE_QUANTILE), least)


@dataclass(frozen=True)
class Alteration:
    """A fitted IR-MAD transform. Several that are tried at once lie along a further first axis."""

    means: NDArray[np.float64]
    """(date, band)."""
    mixtures: NDArray[np.float64]
    """(date, mixture, band)."""
    correlations: NDArray[np.float64]

    def differences(self, before: NDArray[Any], after: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """Each pixel's squared distance, and the variance that it is allowed, from float (band, pixel) arrays."""
        means, mixtures = self.means.astype(before.dtype), self.mixtures.astype(before.dtype)
        u = mixtures[..., 0, :, :] @ (before - means[..., 0, :, None])
        v = mixtures[..., 1, :, :] @ (after - means[..., 1, :, None])
        shared_contrast = np.maximum(np.einsum("...bp,...bp->...p", u, v), 0)
        u -= v
        return np.einsum("...bp,...bp->...p", u, u), 1 + _CONTRAST_TOLERANCE**2 / len(before) * shared_contrast

    def distance(self, before: NDArray[Any], after: NDArray[Any]) -> NDArray[Any]:
        return np.sqrt(np.divide(*self.differences(before, after)))

    def for_single_pixels(self, before: Samples, after: Samples, least_noise: float) -> "Alteration":
        """The same relation between the dates, measured against the noise of these samples."""
        stacked = np.vstack([before, after])
        floor = np.hstack(list(self.mixtures)) * np.maximum(_noise_floor(stacked), least_noise)
        misses = np.hstack([self.mixtures[0], -self.mixtures[1]]) @ (stacked - self.means.reshape(-1, 1))
        fit, dates = self, np.array([before, after], np.float32)
        for _ in range(_TRIAL_ROUNDS):
            weights = _weights(fit, dates)
            covariance = (misses * weights) @ misses.T / weights.sum() + floor @ floor.T
            fit = replace(self, mixtures=np.linalg.inv(np.linalg.cholesky(covariance)) @ self.mixtures)
        return fit

    def unchanged(self, before: Samples, after: Samples) -> NDArray[np.bool_]:
        distances = self.distance(before, after)
        return distances <= inflation(distances, len(before)) * chi(len(before), 0.01)


def fit_irmad(before: Samples, after: Samples, places: Samples, least_noise: float = 0.0) -> Alteration:
    """Fit on (band, pixel) samples, whose (row, col) are `places`.

    Started from all pixels, IR-MAD settles on a wrong relation when a third of the scene has
    changed in one way. So it is also started from each ninth of the scene, and the best goes on.
    """
    stacked = np.vstack([before, after])
    noise = np.maximum(_noise_floor(stacked), least_noise)
    step = max(stacked.shape[1] // _TRIAL_PIXELS, 1)
    trial, where = _Pixels(np.ascontiguousarray(stacked[:, ::step]), noise), places[:, ::step]
    thirds = ((where - where.min(axis=1, keepdims=True)) * 3 // (np.ptp(where, axis=1, keepdims=True) + 1)).astype(int)
    ninths = thirds[0] * 3 + thirds[1] == np.arange(9)[:, None]
    starts = np.vstack([np.ones(where.shape[1]), ninths[ninths.sum(axis=1) > 10 * len(before)]])
    fits = trial.reweighted(starts, _TRIAL_ROUNDS)
    at = _looseness(fits, trial.dates).argmin()
    best, whole = Alteration(fits.means[at], fits.mixtures[at], fits.correlations[at]), _Pixels(stacked, noise)
    return whole.reweighted(_weights(best, whole.dates), _MOST_ROUNDS)


class _Pixels:
    """Samples, in the forms that each round of reweighting needs."""

    def __init__(self, stacked: Samples, noise: Samples) -> None:
        self.dates = stacked.astype(np.float32).reshape(2, len(stacked) // 2, -1)
        self._noise, self._centre = noise, stacked.mean(axis=1)
        # With a row of ones, one product gives the total weight, the means and the covariance.
        self._scaled = np.ones((len(stacked) + 1, stacked.shape[1]))
        np.divide(stacked - self._centre[:, None], noise[:, None], out=self._scaled[1:])

    def reweighted(self, weights: Samples, rounds: int) -> Alteration:
        """A fit for each row of weights. One that has settled is left as it is."""
        fit, settled = self._canonical(weights), np.zeros((*weights.shape[:-1], 1), bool)
        for _ in range(rounds):
            earlier, weights = weights, _weights(fit, self.dates)
            if settled.any():
                np.copyto(weights, earlier, where=settled)
            previous, fit = fit, self._canonical(weights)
            settled = np.abs(fit.correlations - previous.correlations).max(axis=-1, keepdims=True) < 1e-3
            if settled.all():
                break
        return fit

    def _canonical(self, weights: Samples) -> Alteration:
        bands, tried = self.dates.shape[1], weights.shape[:-1]
        moments = np.array([(self._scaled * row) @ self._scaled.T for row in np.atleast_2d(weights)])
        moments = (moments / moments[:, :1, :1]).reshape(*tried, *moments.shape[1:])
        means = moments[..., 1:, 0]
        covariance = moments[..., 1:, 1:] - means[..., None] * means[..., None, :] + np.eye(2 * bands)
        first, second = slice(bands), slice(bands, None)
        own = np.stack([covariance[..., first, first], covariance[..., second, second]], axis=-3)
        whiten = np.linalg.inv(np.linalg.cholesky(own))
        shared = whiten[..., 0, :, :] @ covariance[..., first, second] @ whiten[..., 1, :, :].mT
        left, correlations, right = np.linalg.svd(shared)
        spreads = np.sqrt(2 * np.maximum(1 - correlations, 1e-12))
        mixtures = np.stack([left.mT, right], axis=-3) @ whiten / self._noise.reshape(2, 1, bands)
        means = (self._centre + means * self._noise).reshape(*tried, 2, bands)
        return Alteration(means, mixtures / spreads[..., None, :, None], correlations)


def _noise_floor(stacked: Samples) -> Samples:
    floor = _NOISE_FLOOR * (quantile(stacked, 0.98) - quantile(stacked, 0.02)) / 4
    # A band that is constant, or nearly so, has no spread to go by.
    top, bottom = stacked.max(axis=1), stacked.min(axis=1)
    largest = np.maximum(top, -bottom)
    floor = np.where(floor > 1e-6 * largest, floor, 0.005 * largest)
    whole_numbers = (stacked == np.round(stacked)).all(axis=1) & (top - bottom > 8)
    return np.maximum(floor, np.where(whole_numbers, 0.3, 1e-12))


def _weights(fit: Alteration, dates: NDArray[np.float32]) -> Samples:
    """The chance that unchanged ground lies further off than each pixel."""
    bands, distances = dates.shape[1], fit.distance(*dates)
    step, tails = _tails(bands)
    # Stricter than the noise floor, or faint change would draw the fit towards itself round by round.
    distances /= step * inflation(distances, bands, least=0.5)[..., None]
    return tails.take(np.minimum(distances, _TAIL_STEPS - 1).astype(np.intp))


@cache
def _tails(bands: int) -> tuple[float, Samples]:
    """The chi distribution's tail for each step of distance. Working it out for each pixel would be most of a fit."""
    step = chi(bands, 1e-15) / _TAIL_STEPS
    return step, np.r_[chdtrc(bands, (np.arange(0.5, _TAIL_STEPS - 1) * step) ** 2), 0]


def _looseness(fits: Alteration, dates: NDArray[np.float32]) -> Samples:
    """Log volume, in the bands' own units, of the differences that each fit takes for noise."""
    bands = dates.shape[1]
    scale = inflation(fits.distance(*dates), bands, least=0) ** 2 + 0.3
    return bands * np.log(scale) - np.linalg.slogdet(fits.mixtures)[1].sum(axis=-1)
