"""`spectral`: fit on a sample of the pair, then score any window."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from landshift.analysis.classes import OTHER_CHANGE, PALETTE, VEGETATION_GAIN, VEGETATION_LOSS, ChangeClass
from landshift.detectors.protocol import ModelInfo, Plan, Prediction, parse_settings, tile_px_for
from landshift.detectors.spectral.context import Context, Plane
from landshift.detectors.spectral.irmad import Alteration, Samples, fit_irmad
from landshift.detectors.spectral.light import Light, fit_light
from landshift.detectors.vegetation import VISIBLE, Greenness, greenness_for
from landshift.imagery.pair import Pair, Patch
from landshift.imagery.quantiles import quantile
from landshift.imagery.sampling import sample_neighbourhoods

_FIT_PIXELS, _FIT_VALUES = 20_000, 200_000
# The relation between the dates is fitted on the means of these pixels. On single ones, noise in
# one date would pass for contrast, and all that is bright or dark would then seem to have changed.
_NEIGHBOURHOOD = sorted(((row, col) for row in range(-2, 3) for col in range(-2, 3) if (row + col) % 2 == 0), key=any)
# Rows are taken a few at a time, so that the many passes over them stay in the processor's cache.
_VALUES_PER_STRIP = 150_000
# About the accuracy of atmospheric correction over dark ground.
_REFLECTANCE_NOISE = 0.005
# One pixel for the allowance, and one for the classes' vote.
_OWN_REACH_PX = 2
_UNRELATED = 0.3


class SpectralSettings(BaseModel):
    false_alarms: float = Field(0.01, ge=1e-9, le=0.2)
    """The share of single unchanged pixels beyond the threshold, before neighbours are heard."""
    context_px: float = Field(1.4, ge=0, le=8)


class Spectral:
    def __init__(self, settings: Mapping[str, Any], fit_pixels: int = _FIT_PIXELS) -> None:
        self._fit_pixels = min(fit_pixels, _FIT_PIXELS)
        self._settings = parse_settings(SpectralSettings, settings, "spectral")
        self.info = ModelInfo(
            name="spectral",
            finds="spectral change",
            sees="It sees any ground whose colours changed unlike the rest of the scene: clearing, fire, flooding, "
            "building, harvest. It cannot tell the cause, and misses change that covers most of the scene alike.",
            settings=self._settings.model_dump(),
        )

    def fit(self, pair: Pair) -> "FittedSpectral":
        light, alteration, before = _fit_relation(pair, self._fit_pixels)
        index = greenness_for(pair.bands)
        context = Context(self._settings.context_px)
        classes = (
            (VEGETATION_LOSS, VEGETATION_GAIN, OTHER_CHANGE)
            if index
            else (ChangeClass(1, self.info.finds, PALETTE[0]),)
        )
        plan = Plan(
            classes,
            0.5,
            tile_px_for(len(pair.bands)),
            context.reach_px + _OWN_REACH_PX,
            _notes(pair, index, alteration),
        )
        fitted = FittedSpectral(plan, light, alteration, context, _fit_plants(index, pair, before) if index else None)
        planes = [(fitted.measure(patch)[0], patch.observed) for patch in pair.sample]
        limit = context.threshold(planes, len(pair.bands), self._settings.false_alarms)
        return replace(fitted, limit=limit)


def _fit_relation(pair: Pair, pixels: int) -> tuple[Light, Alteration, Samples]:
    """How unchanged ground compares between the dates, and the earlier date's pixels that were used."""
    bands = len(pair.bands)
    count = max(min(pixels, _FIT_VALUES // bands), 6 * bands)
    *stored, places = sample_neighbourhoods(pair.sample, pair.bands, count, _NEIGHBOURHOOD)
    before, after = (values.astype(np.float32) for values in stored)
    centres = places[:, 0].astype(float)

    def means() -> tuple[Samples, Samples]:
        return before.mean(axis=1).astype(float), after.mean(axis=1).astype(float)

    smooth = means()
    unchanged = fit_irmad(*smooth, centres).unchanged(*smooth)
    light = fit_light(*smooth, centres, unchanged, pair.grid.window.shape).with_limits_of(*stored)
    light.apply(before, after, *places.astype(np.float32))
    # Both dates are now in the earlier one's units.
    least_noise = _REFLECTANCE_NOISE if pair.before.has_reflectance else 0
    alteration = fit_irmad(*means(), centres, least_noise)
    singles = before[:, 0].astype(float), after[:, 0].astype(float)
    return light, alteration.for_single_pixels(*singles, least_noise), singles[0]


@dataclass(frozen=True)
class _Plants:
    """Tells loss and gain of vegetation from other change."""

    index: Greenness
    positions: tuple[int, ...]
    level: float
    step: float

    def kinds(self, before: Plane, after: Plane, changed: NDArray[np.bool_]) -> NDArray[np.uint8]:
        # Changed pixels vote with their changed neighbours, so that a region does not break into specks.
        weight = np.where(changed, np.float32(1), np.float32(1e-3))
        rise = cv2.sepFilter2D((after - before) * weight, -1, _THREE, _THREE)
        needed = cv2.sepFilter2D(weight, -1, _THREE, _THREE) * np.float32(self.step)
        lost = (rise <= -needed) & (before >= self.level)
        gained = (rise >= needed) & (after >= self.level)
        kind = np.uint8(OTHER_CHANGE.value) - lost * np.uint8(OTHER_CHANGE.value - VEGETATION_LOSS.value)
        return kind - gained * np.uint8(OTHER_CHANGE.value - VEGETATION_GAIN.value)


_THREE = np.ones(3, np.float32)


@dataclass(frozen=True)
class FittedSpectral:
    plan: Plan
    light: Light
    alteration: Alteration
    context: Context
    plants: _Plants | None
    limit: float = 1.0

    def predict(self, patch: Patch) -> Prediction:
        distance, greenness = self.measure(patch)
        score = self.context.score(distance * np.float32(1 / self.limit), patch.observed)
        if self.plants is None:
            return Prediction(score)
        return Prediction(score, self.plants.kinds(greenness[0], greenness[1], (score >= 0.5) & patch.observed))

    def measure(self, patch: Patch) -> tuple[Plane, NDArray[np.float32]]:
        """Each pixel's distance, zero where not observed, and its greenness on both dates in one light."""
        window, bands = patch.window, len(patch.bands)
        squared, allowed = np.empty((2, *window.shape), np.float32)
        greenness = np.empty((2 if self.plants else 0, *window.shape), np.float32)
        cols = np.arange(window.col, window.col + window.width, dtype=np.float32)
        for strip in window.tiles(max(_VALUES_PER_STRIP // (bands * window.width), 1), window.width):
            part, _ = strip.within(window)
            dates = patch.before[:, part].astype(np.float32), patch.after[:, part].astype(np.float32)
            self.light.apply(*dates, np.arange(strip.row, strip.row + strip.height, dtype=np.float32)[:, None], cols)
            differences = self.alteration.differences(*(date.reshape(bands, -1) for date in dates))
            squared[part], allowed[part] = (plane.reshape(strip.shape) for plane in differences)
            if self.plants:
                for date, out in zip(dates, greenness, strict=True):
                    out[part] = self.plants.index([date[position] for position in self.plants.positions])
        if not patch.observed.all():
            squared[~patch.observed], allowed[~patch.observed] = 0, 1
        # Blur and a slight shift spill a bright or dark thing's allowance onto the pixels beside it.
        squared /= cv2.dilate(allowed, np.ones((3, 3), np.uint8))
        return np.sqrt(squared, out=squared), greenness


def _fit_plants(index: Greenness, pair: Pair, before: Samples) -> _Plants:
    positions = tuple(pair.bands.index(name) for name in index.bands)
    greenest = float(quantile(index([before[position] for position in positions]), 0.75))
    unit = 1.0 if greenest <= 2 else greenest / 0.8  # NDVI stored as whole numbers
    level = index.plants_from * unit
    if not pair.before.has_reflectance and len(positions) == 2:
        # In raw counts an index has no fixed scale, and plants can lie below zero.
        level = min(level, greenest - index.least_step)
    return _Plants(index, positions, level, index.least_step * unit)


def _notes(pair: Pair, index: Greenness | None, alteration: Alteration) -> tuple[str, ...]:
    notes = []
    if index is None and len(pair.bands) > 1:
        notes.append(
            "Vegetation loss is not told from other change, since no band is known to be red or near-infrared. "
            "Name the bands with --bands."
        )
    if index is VISIBLE:
        notes.append("With no near-infrared band, vegetation was judged by its green colour, which is less sure.")
    if 0 < alteration.correlations.max() < _UNRELATED:
        notes.append(
            "The two dates share almost no pattern. Unless the ground is featureless, they are misplaced or most "
            "of it has changed, and the map misses much; use a wider view, or --model dndvi or dnbr."
        )
    return tuple(notes)
