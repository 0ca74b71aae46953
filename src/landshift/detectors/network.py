"""A trained bundle, run at the pixel size that it knows."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from landshift.analysis.classes import PALETTE, ChangeClass
from landshift.bundles.bundle import Bundle
from landshift.detectors.engines import Engine, EngineSettings, open_engine
from landshift.detectors.protocol import ModelInfo, Plan, Prediction, parse_settings
from landshift.imagery.pair import Pair, Patch
from landshift.imagery.stretch import Stretch, fit_stretches

# A graph takes sides that are multiples of this.
_STRIDE_PX = 32
# How many of the pair's pixels may become one stride. Each divides a tile, so that every tile is
# resampled on one lattice.
_UNITS_PX = (8, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768)
_TILE_STRIDES = 16
_LARGEST_TILE_PX = 2048
_CLIPPED_PERCENT = 0.1
_GREY = 110


class Network:
    def __init__(self, bundle: Bundle, settings: Mapping[str, Any], device: str = "auto") -> None:
        card = bundle.card
        self._bundle, self._device = bundle, device
        self._settings = parse_settings(EngineSettings, settings, card.name)
        self.info = ModelInfo(
            name=card.name,
            finds=card.finds,
            sees=f"It sees {card.finds} and nothing else: no other change of land cover. "
            "It is less sure on places and sensors unlike those that it was trained on.",
            licence=card.licence,
            training_data=card.training_data,
            bands=tuple(card.bands),
            scores=card.scores,
            settings=self._settings.model_dump(),
        )

    def fit(self, pair: Pair) -> "FittedNetwork":
        card, size_m = self._bundle.card, pair.pixel_size_m
        notes = []
        if (
            size_m
            and card.suits_pixel_size_m
            and not card.suits_pixel_size_m[0] <= round(size_m, 2) <= card.suits_pixel_size_m[1]
        ):
            low, high = card.suits_pixel_size_m
            notes.append(
                f"{card.name} suits pixels of {low:g} to {high:g} m, and these are {size_m:.3g} m, "
                "so its map is not to be trusted."
            )
        if size_m is None and card.pixel_size_m:
            notes.append(
                f"{card.name} took the pixels to be about {card.pixel_size_m:g} m. If they are not, use --pixel-size."
            )
        unit = _unit_px(size_m, card.pixel_size_m)
        tile = unit * _TILE_STRIDES
        while tile > _LARGEST_TILE_PX:
            tile //= 2
        classes = tuple(
            ChangeClass(value, name, colour)
            for value, name, colour in zip(range(1, 255), card.classes[1:], cycle(PALETTE))
        )

        stretches: list[Stretch | None] = [None, None]
        if not (pair.before.eight_bit and pair.after.eight_bit):
            fitted = fit_stretches(pair, self.info.bands, _CLIPPED_PERCENT)
            stretches = [
                None if image.eight_bit else s for image, s in zip((pair.before, pair.after), fitted, strict=True)
            ]
        plan = Plan(classes, card.threshold, tile, card.margin_px // _STRIDE_PX * unit, tuple(notes), local=False)
        engine = open_engine(self._bundle, self._settings, self._device)
        return FittedNetwork(plan, engine, self.info.bands, unit, tuple(stretches))


@dataclass(frozen=True)
class FittedNetwork:
    plan: Plan
    engine: Engine
    bands: tuple[str, ...]
    unit_px: int
    stretches: tuple[Stretch | None, ...]

    def predict(self, patch: Patch) -> Prediction:
        before, after = (
            self._picture(values, stretch, patch)
            for values, stretch in zip(patch.select(self.bands), self.stretches, strict=True)
        )
        answers = self.engine.run(before[None], after[None])
        score = self._on_patch(answers["score"][0], patch, cv2.INTER_LINEAR)
        kind = self._on_patch(answers["kind"][0], patch, cv2.INTER_NEAREST_EXACT) if "kind" in answers else None
        return Prediction(score, kind)

    def _picture(self, values: NDArray[Any], stretch: Stretch | None, patch: Patch) -> NDArray[np.uint8]:
        if stretch is not None:
            values = stretch(values)
        elif values.dtype != np.uint8:
            values = np.clip(values + 0.5, 0, 255).astype(np.uint8)
        if not patch.observed.all():
            values = np.where(patch.observed, values, np.uint8(_GREY))
        down, across = (-side % self.unit_px for side in patch.window.shape)
        if down or across:
            values = np.pad(values, ((0, 0), (0, down), (0, across)), mode="symmetric")
        if self.unit_px == _STRIDE_PX:
            return np.ascontiguousarray(values)
        size = [side // self.unit_px * _STRIDE_PX for side in values.shape[:0:-1]]
        method = cv2.INTER_AREA if self.unit_px > _STRIDE_PX else cv2.INTER_CUBIC
        return np.stack([cv2.resize(band, size, interpolation=method) for band in values]).astype(np.uint8, copy=False)

    def _on_patch(self, plane: NDArray[Any], patch: Patch, method: int) -> NDArray[Any]:
        if self.unit_px != _STRIDE_PX:
            size = [side // _STRIDE_PX * self.unit_px for side in plane.shape[::-1]]
            plane = cv2.resize(plane, size, interpolation=method)
        return plane[: patch.window.height, : patch.window.width]


def _unit_px(pixel_size_m: float | None, trained_m: float | None) -> int:
    if pixel_size_m is None or trained_m is None or 0.8 <= pixel_size_m / trained_m <= 1.25:
        return _STRIDE_PX
    return min(_UNITS_PX, key=lambda unit: abs(math.log(unit * pixel_size_m / (_STRIDE_PX * trained_m))))
