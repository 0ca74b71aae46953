"""What a network is shown: 8-bit pictures at the pixel size that it knows."""

import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from landshift.imagery.pair import Pair, Patch
from landshift.imagery.stretch import Stretch, fit_stretches

STRIDE_PX = 32
"""A network takes sides that are multiples of this."""

# How many of the pair's pixels may become one stride. Each divides a tile, so that every tile is
# resampled on one lattice.
_UNITS_PX = (8, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768)
_LARGEST_TILE_PX = 2048
_CLIPPED_PERCENT = 0.1
_GREY = 110


@dataclass(frozen=True)
class Feed:
    bands: tuple[str, ...]
    unit_px: int
    stretches: tuple[Stretch | None, ...]

    @classmethod
    def fit(cls, pair: Pair, bands: tuple[str, ...], trained_pixel_m: float | None) -> "Feed":
        stretches: list[Stretch | None] = [None, None]
        if not (pair.before.eight_bit and pair.after.eight_bit):
            fitted = zip((pair.before, pair.after), fit_stretches(pair, bands, _CLIPPED_PERCENT), strict=True)
            stretches = [None if image.eight_bit else stretch for image, stretch in fitted]
        return cls(bands, _unit_px(pair.pixel_size_m, trained_pixel_m), tuple(stretches))

    def tile_px(self, shown_px: int) -> int:
        """The side of a tile that the network sees as `shown_px`, or less if that would be too large to read."""
        tile = self.unit_px * shown_px // STRIDE_PX
        while tile > _LARGEST_TILE_PX:
            tile //= 2
        return tile

    def eight_bit(self, patch: Patch) -> list[NDArray[np.uint8]]:
        """Both dates on the patch's own pixels, grey where not observed."""
        pictures = []
        for values, stretch in zip(patch.select(self.bands), self.stretches, strict=True):
            if stretch is not None:
                values = stretch(values)
            elif values.dtype != np.uint8:
                values = np.clip(values + 0.5, 0, 255).astype(np.uint8)
            pictures.append(values if patch.observed.all() else np.where(patch.observed, values, np.uint8(_GREY)))
        return pictures

    def pictures(self, patch: Patch) -> list[NDArray[np.uint8]]:
        """The same, padded at the bottom and right to whole strides, and resampled."""
        return [self._resampled(values) for values in self.eight_bit(patch)]

    def on_patch(self, plane: NDArray[Any], patch: Patch, method: int) -> NDArray[Any]:
        """A network's answer, back on the patch's pixels."""
        if self.unit_px != STRIDE_PX:
            size = [side // STRIDE_PX * self.unit_px for side in plane.shape[::-1]]
            plane = cv2.resize(plane, size, interpolation=method)
        return plane[: patch.window.height, : patch.window.width]

    def _resampled(self, values: NDArray[np.uint8]) -> NDArray[np.uint8]:
        down, across = (-side % self.unit_px for side in values.shape[1:])
        if down or across:
            values = np.pad(values, ((0, 0), (0, down), (0, across)), mode="symmetric")
        if self.unit_px == STRIDE_PX:
            return np.ascontiguousarray(values)
        size = [side // self.unit_px * STRIDE_PX for side in values.shape[:0:-1]]
        method = cv2.INTER_AREA if self.unit_px > STRIDE_PX else cv2.INTER_CUBIC
        return np.stack([cv2.resize(band, size, interpolation=method) for band in values]).astype(np.uint8, copy=False)


def _unit_px(pixel_size_m: float | None, trained_m: float | None) -> int:
    if pixel_size_m is None or trained_m is None or 0.8 <= pixel_size_m / trained_m <= 1.25:
        return STRIDE_PX
    return min(_UNITS_PX, key=lambda unit: abs(math.log(unit * pixel_size_m / (STRIDE_PX * trained_m))))
