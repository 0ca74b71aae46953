"""How far one date lies from the other, measured in many windows that must agree."""

import math
from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from landshift.imagery.pair import Alignment, Patch

_SMALLEST_WINDOW_PX = 32
_ENOUGH_WINDOWS = 9
_MOST_BANDS = 6
_AGREEMENT_PX = 0.5
# A turn or stretch moves neighbouring windows much alike. A peak far from all others is one patch matched with another.
_STRAY_PX = 8
# Unrelated ground gives peaks of about 4 standard deviations.
_CLEAR_PEAK = 7.0
# Finer detail is mostly noise and aliasing, which pull a peak towards whole pixels.
_CUTOFF_CYCLES_PER_PX = 0.2
_FINE = np.linspace(-1, 1, 101)


def measure_alignment(sample: Sequence[Patch]) -> Alignment | None:
    """None where no window has detail that both dates share."""
    patches = _usable(sample)
    if len(patches) < _ENOUGH_WINDOWS:
        quarters = _usable([p.cropped(part) for p in sample for part in p.window.tiles(64)])
        patches = max(patches, quarters, key=len)
    shifts = np.array([shift for patch in patches if (shift := window_shift(patch)) is not None])
    if not len(shifts):
        return None
    apart = np.linalg.norm(shifts[:, None] - shifts, axis=2)
    near = apart <= _AGREEMENT_PX
    agreeing = shifts[near[near.sum(axis=1).argmax()]]
    rows, cols = np.median(agreeing, axis=0)
    # Real change spoils a window's match; it cannot make most of them agree on a wrong one.
    voting = np.count_nonzero((apart <= _STRAY_PX).sum(axis=1) > 1)
    reliable = len(agreeing) >= max(3, 0.6 * voting, 0.15 * len(patches))
    return Alignment(float(cols), float(rows), len(patches), len(agreeing), reliable)


def window_shift(patch: Patch) -> tuple[float, float] | None:
    """Rows and columns by which the later date lies further on, by phase correlation over the bands."""
    height, width = patch.window.shape
    weight, low_pass, finer_rows, finer_cols = _filters(height, width)
    if not patch.observed.all():
        # Both dates share the gaps, whose sharp edges would vote for no shift.
        weight = weight * np.minimum(cv2.distanceTransform(patch.observed.view(np.uint8), cv2.DIST_L2, 3) / 12, 1)
    step = math.ceil(len(patch.bands) / _MOST_BANDS)
    before, after = (
        _spectra(_detail(values[::step], patch.observed) * weight) for values in (patch.before, patch.after)
    )
    cross = after * before.conj()
    spectrum = (cross * (1 / (np.abs(cross) + 1e-12))).sum(axis=0)
    spectrum *= low_pass

    surface = np.fft.irfft2(spectrum, (height, width))
    if not surface.max() > _CLEAR_PEAK * surface.std():
        return None
    row, col = np.unravel_index(surface.argmax(), surface.shape)
    row, col = (row + height // 2) % height - height // 2, (col + width // 2) % width - width // 2
    # The same surface again around its peak, at a fiftieth of a pixel.
    spectrum[:, 1:] *= 2
    to_row, to_col = _waves(row, np.fft.fftfreq(height)), _waves(col, np.fft.rfftfreq(width))
    zoomed = (finer_rows @ (spectrum * np.outer(to_row, to_col)) @ finer_cols.T).real
    best_row, best_col = np.unravel_index(zoomed.argmax(), zoomed.shape)
    return float(row + _FINE[best_row]), float(col + _FINE[best_col])


@lru_cache(maxsize=8)
def _filters(height: int, width: int) -> tuple[np.ndarray, ...]:
    """A window's taper, its spectrum's low pass, and the waves that give the fine steps down and across."""
    down, across = np.fft.fftfreq(height), np.fft.rfftfreq(width)
    return (
        np.outer(np.hanning(height), np.hanning(width)).astype(np.float32),
        np.exp(-(down[:, None] ** 2 + across**2) / (2 * _CUTOFF_CYCLES_PER_PX**2)).astype(np.float32),
        _waves(_FINE[:, None], down),
        _waves(_FINE[:, None], across),
    )


def _spectra(bands: NDArray[np.float32]) -> NDArray[np.complex64]:
    """As `np.fft.rfft2`, which takes eight times as long."""
    whole = (cv2.dft(band, flags=cv2.DFT_COMPLEX_OUTPUT).view(np.complex64) for band in bands)
    return np.stack([spectrum[:, : bands.shape[2] // 2 + 1, 0] for spectrum in whole])


def _waves(shift: ArrayLike, frequencies: np.ndarray) -> NDArray[np.complex128]:
    return np.exp(2j * np.pi * np.multiply(shift, frequencies))


def _usable(patches: Sequence[Patch]) -> list[Patch]:
    return [p for p in patches if min(p.window.shape) >= _SMALLEST_WINDOW_PX and p.observed.mean() > 0.6]


def _detail(values: np.ndarray, observed: NDArray[np.bool_]) -> NDArray[np.float32]:
    bands = values.astype(np.float32)
    return bands - bands.mean(axis=(1, 2), keepdims=True, where=True if observed.all() else observed)
