"""Iteratively reweighted multivariate alteration detection (Nielsen 2007), made robust.

Canonical correlation finds the band mixtures of each date that agree best on unchanged ground.
Their differences, each divided by its spread, have a length that follows a chi distribution there.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, chdtri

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


def chi(bands: int, tail: float) -> float:
    """The distance that unchanged ground exceeds with probability `tail`."""
    return math.sqrt(chdtri(bands, tail))


def inflation(distances: NDArray[Any], bands: int, least: float = 1.0) -> float:
    """How much wider than theory the unchanged distances are: reweighting shrinks the spreads."""
    return max(float(np.quantile(distances, _SCALE_QUANTILE)) / chi(bands, 1 - _SCALE_QUANTILE), least)


@dataclass(frozen=True)
class Alteration:
    """A fitted IR-MAD transform; the first axis of each array is the date."""

    means: NDArray[np.float64]
    mixtures: NDArray[np.float64]
    correlations: NDArray[np.float64]

    def differences(self, before: NDArray[Any], after: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """Each pixel's squared distance, and the variance that it is allowed, from float (band, pixel) arrays."""
        means, mixtures = self.means.astype(before.dtype), self.mixtures.astype(before.dtype)
        u = mixtures[0] @ (before - means[0, :, None])
        v = mixtures[1] @ (after - means[1, :, None])
        shared_contrast = np.maximum(np.einsum("bp,bp->p", u, v), 0)
        u -= v
        return np.einsum("bp,bp->p", u, u), 1 + _CONTRAST_TOLERANCE**2 / len(u) * shared_contrast

    def distance(self, before: Samples, after: Samples) -> Samples:
        return np.sqrt(np.divide(*self.differences(before, after)))

    def for_single_pixels(self, before: Samples, after: Samples, least_noise: float) -> "Alteration":
        """The same relation between the dates, measured against the noise of these samples."""
        stacked = np.vstack([before, after])
        floor = np.hstack(list(self.mixtures)) * np.maximum(_noise_floor(stacked), least_noise)
        misses = self.mixtures[0] @ (before - self.means[0, :, None]) - self.mixtures[1] @ (
            after - self.means[1, :, None]
        )
        fit = self
        for _ in range(_TRIAL_ROUNDS):
            weights = _weights(fit, stacked)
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
    trial, where = np.ascontiguousarray(stacked[:, ::step]), places[:, ::step]
    thirds = ((where - where.min(axis=1, keepdims=True)) * 3 // (np.ptp(where, axis=1, keepdims=True) + 1)).astype(int)
    ninths = [thirds[0] * 3 + thirds[1] == ninth for ninth in range(9)]
    starts = [np.ones(trial.shape[1]), *(ninth * 1.0 for ninth in ninths if ninth.sum() > 10 * len(before))]
    fits = [_reweighted(trial, weights, noise, _TRIAL_ROUNDS) for weights in starts]
    best = min(fits, key=lambda fit: _looseness(fit, trial))
    return _reweighted(stacked, _weights(best, stacked), noise, _MOST_ROUNDS)


def _noise_floor(stacked: Samples) -> Samples:
    low, high = np.percentile(stacked, [2, 98], axis=1)
    floor = _NOISE_FLOOR * (high - low) / 4
    # A band that is constant, or nearly so, has no spread to go by.
    largest = np.abs(stacked).max(axis=1)
    floor = np.where(floor > 1e-6 * largest, floor, 0.005 * largest)
    whole_numbers = (stacked == np.round(stacked)).all(axis=1) & (np.ptp(stacked, axis=1) > 8)
    return np.maximum(floor, np.where(whole_numbers, 0.3, 1e-12))


def _weights(fit: Alteration, stacked: Samples) -> Samples:
    bands = len(stacked) // 2
    distances = fit.distance(stacked[:bands], stacked[bands:])
    # Stricter than the noise floor, or faint change would draw the fit towards itself round by round.
    return chdtrc(bands, (distances / inflation(distances, bands, least=0.5)) ** 2)


def _reweighted(stacked: Samples, weights: Samples, noise: Samples, rounds: int) -> Alteration:
    fit = _canonical(stacked, weights, noise)
    for _ in range(rounds):
        previous, fit = fit, _canonical(stacked, _weights(fit, stacked), noise)
        if np.abs(fit.correlations - previous.correlations).max() < 1e-3:
            break
    return fit


def _canonical(stacked: Samples, weights: Samples, noise: Samples) -> Alteration:
    bands = len(stacked) // 2
    weights = weights / weights.sum()
    means = stacked @ weights
    centred = (stacked - means[:, None]) / noise[:, None]
    covariance = (centred * weights) @ centred.T + np.eye(2 * bands)
    first, second = slice(bands), slice(bands, None)
    whiten = [np.linalg.inv(np.linalg.cholesky(covariance[date, date])) for date in (first, second)]
    left, correlations, right = np.linalg.svd(whiten[0] @ covariance[first, second] @ whiten[1].T)
    spreads = np.sqrt(2 * np.maximum(1 - correlations, 1e-12))
    mixtures = np.stack([left.T @ whiten[0] / noise[first], right @ whiten[1] / noise[second]])
    return Alteration(means.reshape(2, bands), mixtures / spreads[:, None], correlations)


def _looseness(fit: Alteration, stacked: Samples) -> float:
    """Log volume, in the bands' own units, of the differences that a fit takes for noise."""
    bands = len(stacked) // 2
    scale = inflation(fit.distance(stacked[:bands], stacked[bands:]), bands, least=0) ** 2 + 0.3
    return float(bands * np.log(scale) - np.linalg.slogdet(fit.mixtures)[1].sum())
