"""The index differences that foresters are asked for by name: dNDVI and dNBR."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from landshift.analysis.classes import PALETTE, VEGETATION_GAIN, VEGETATION_LOSS, ChangeClass
from landshift.detectors.protocol import ModelInfo, Plan, Prediction, parse_settings, tile_px_for
from landshift.detectors.vegetation import NDVI, READY_NDVI, normalised_difference
from landshift.errors import ModelError, SettingError
from landshift.imagery.pair import Pair, Patch
from landshift.imagery.sampling import sample_pixels

# Over water and in deep shade the two bands add up to almost nothing, and their ratio is noise.
_DARKEST_SUM = 0.05
# A drop is regional, as by season or drought, when most of the scene shares it this closely.
_REGIONAL_SHARE, _REGIONAL_SPREAD = 0.6, 0.075
_REGIONAL_RANGE = (0.05, 0.3)
_UNLIKE_UNITS = 0.1

_SEVERITIES = (
    ChangeClass(1, "low-severity burn", "#ffe600", removes_plants=True),
    ChangeClass(2, "moderate-low-severity burn", "#ff9900", removes_plants=True),
    ChangeClass(3, "moderate-high-severity burn", "#ff2d2d", removes_plants=True),
    ChangeClass(4, "high-severity burn", "#b14bff", removes_plants=True),
    ChangeClass(5, "strong regrowth", PALETTE[1]),
)


class IndexSettings(BaseModel):
    offset: float | None = Field(None, ge=-2, le=2)
    """Taken from every difference. By default, a drop that the whole region shares."""


class BurnSettings(IndexSettings):
    """The lower bound of each USGS severity class, and the upper bound of strong regrowth."""

    low: float = Field(0.10, gt=0, lt=1)
    moderate_low: float = 0.27
    moderate_high: float = 0.44
    high: float = 0.66
    regrowth: float = Field(-0.25, lt=0)


@dataclass(frozen=True)
class FittedIndex:
    """The score is the size of the difference, so `--threshold` is in the index's own units."""

    plan: Plan
    bands: tuple[str, ...]
    drops: tuple[float, ...]
    """Where each class of drop after the first begins. The class after them is a rise."""
    least_rise: float = 0.0
    plants_from: float = -1.0
    darkest_sum: float = 0.0
    offset: float = 0.0
    unit: float = 1.0
    """What a stored 1 means, in a band that is the index itself."""

    def predict(self, patch: Patch) -> Prediction:
        drop = self.drop(*patch.select(self.bands))
        kind = np.ones(drop.shape, np.uint8)
        for bound in self.drops:
            kind += drop >= bound
        kind[drop < 0] = len(self.drops) + 2
        counted = (drop >= 0) | (drop < -self.least_rise)
        return Prediction(np.minimum(np.abs(drop), 1) * counted, kind)

    def drop(self, before: NDArray[Any], after: NDArray[Any]) -> NDArray[np.float32]:
        first, second = (
            normalised_difference(*date) if len(date) == 2 else date[0] * np.float32(self.unit)
            for date in (before, after)
        )
        meaningful = np.maximum(first, second) >= self.plants_from
        if self.darkest_sum:
            meaningful &= np.where(first > second, before.sum(axis=0), after.sum(axis=0)) >= self.darkest_sum
        return (first - second - np.float32(self.offset)) * meaningful


class NdviDifference:
    def __init__(self, settings: Mapping[str, Any]) -> None:
        self._settings = parse_settings(IndexSettings, settings, "dndvi")
        self.info = ModelInfo(
            name="dndvi",
            finds="vegetation loss or gain",
            sees="From nir and red, or ndvi, it sees a fall or rise in NDVI of 0.2 or more. It cannot tell felling "
            "from harvest or drought, and sees nothing on bare or built ground.",
            settings=self._settings.model_dump(),
        )

    def fit(self, pair: Pair) -> FittedIndex:
        bands = next((index.bands for index in (NDVI, READY_NDVI) if set(index.bands) <= set(pair.bands)), None)
        if bands is None:
            raise ModelError(
                f"dndvi needs the bands nir and red, or ndvi, but the images share only {', '.join(pair.bands[:13])}. "
                "Name the bands with --bands, or use --model spectral."
            )
        plan = Plan((VEGETATION_LOSS, VEGETATION_GAIN), 0.2, tile_px_for(len(pair.bands)), 0)
        level = NDVI.plants_from if pair.has_reflectance else -1
        return _fitted(FittedIndex(plan, bands, (), plants_from=level), pair, self._settings, "NDVI")


class BurnRatioDifference:
    def __init__(self, settings: Mapping[str, Any]) -> None:
        self._settings = s = parse_settings(BurnSettings, settings, "dnbr")
        if not s.low < s.moderate_low < s.moderate_high < s.high:
            raise SettingError("--set: the bounds must rise from low through moderate_low and moderate_high to high.")
        self.info = ModelInfo(
            name="dnbr",
            finds="burn or regrowth",
            sees="It grades a fall in the normalised burn ratio by the USGS severity classes. It cannot tell that "
            "fire was the cause: felling and harvest look the same.",
            bands=("nir", "swir2"),
            settings=s.model_dump(),
        )

    def fit(self, pair: Pair) -> FittedIndex:
        s = self._settings
        plan = Plan(_SEVERITIES, s.low, tile_px_for(len(pair.bands)), 0)
        index = FittedIndex(plan, self.info.bands, (s.moderate_low, s.moderate_high, s.high), -s.regrowth)
        return _fitted(index, pair, s, "NBR")


def _fitted(index: FittedIndex, pair: Pair, settings: IndexSettings, name: str) -> FittedIndex:
    notes = []
    before, after = sample_pixels(pair.sample, index.bands, 50_000)
    if len(index.bands) == 1:
        index = replace(index, unit=1.0 if np.abs(before).max() < 10 else 1e-4)
        if 10 <= np.abs(before).max() <= 255:
            raise ModelError(
                f"{pair.before.label} holds NDVI in an unknown scale. Save it from -1 to 1, or use --model spectral."
            )
    elif pair.has_reflectance:
        index = replace(index, darkest_sum=_DARKEST_SUM)
    else:
        notes.append(f"The images are not known to be reflectance, so the usual {name} thresholds may not fit them.")
    offset = settings.offset
    if offset is None:
        drops = index.drop(before, after)
        usual = float(np.median(drops))
        if pair.before.has_reflectance != pair.after.has_reflectance and abs(usual) > _UNLIKE_UNITS:
            raise ModelError(
                f"Only one image is known to be reflectance, and {name} differs by {abs(usual):.2f} all over, so they "
                "are in unlike units. Convert the other, or use --model spectral, which needs no common scale."
            )
        shared = np.mean(np.abs(drops - usual) <= _REGIONAL_SPREAD) >= _REGIONAL_SHARE
        offset = usual if shared and _REGIONAL_RANGE[0] < abs(usual) < _REGIONAL_RANGE[1] else 0.0
        if offset:
            notes.append(
                f"{name} {'fell' if offset > 0 else 'rose'} by {abs(offset):.2f} over the whole region, as with "
                "the season, and that much was not counted. To count it, add --set offset=0."
            )
    return replace(index, offset=offset, plan=replace(index.plan, notes=tuple(notes), settled={"offset": offset}))
