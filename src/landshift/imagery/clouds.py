"""Plain cloud, snow and cloud shadow, told from reflectance."""

from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from landshift.imagery.cover import Cover

Bands = Mapping[str, NDArray[np.float32]]

NEEDED_BANDS = ("blue", "red", "nir")
USEFUL_BANDS = (*NEEDED_BANDS, "swir1")
SHADOW_BANDS = ("red", "nir", "swir1", "swir2")
SHADOW_REACH_PX = 4
BLUE_OF_AIR = 0.065
"""Where even the darkest ground is bluer than this, the atmosphere is still in the image."""

# Clear land lies near the line blue = red / 2, and cloud above it (the haze-optimised transform).
_THICK_HAZE, _THIN_HAZE = 0.06, 0.03
_AIR_HAZE = 0.07  # what a clear sky adds at the top of the atmosphere
_CORE_RADIUS_M = 50  # smaller white things are taken for roofs
_FRINGE_M = 200
_BUFFER_M = 60


@dataclass(frozen=True)
class Screen:
    """Finds cloud and snow in one scene. Thin cirrus far from any thick cloud gets through."""

    pixel_size_m: float | None
    top_of_atmosphere: bool

    @property
    def reach_px(self) -> int:
        """How far around a pixel the answer looks."""
        return 2 * self._px(_CORE_RADIUS_M) + self._px(_FRINGE_M) + self._px(_BUFFER_M)

    def cover(self, bands: Bands, known: NDArray[np.uint8]) -> NDArray[np.uint8]:
        blue, nir = bands["blue"], bands["nir"]
        haze = blue - 0.5 * bands["red"] - (_AIR_HAZE if self.top_of_atmosphere else 0)
        present = known != Cover.NO_DATA
        # Bright, muddy or shallow water is blue too, but dark in the infrared.
        thick = (haze > _THICK_HAZE) & (nir > 0.18) & (nir > 0.7 * blue) & present
        core = cv2.morphologyEx(thick.view(np.uint8), cv2.MORPH_OPEN, _square(self._px(_CORE_RADIUS_M)))
        if not core.any():
            return np.zeros_like(known)
        fringe = cv2.dilate(core, _square(self._px(_FRINGE_M))) & ((haze > _THIN_HAZE) & present)
        cover = np.asarray(cv2.dilate(fringe, _square(self._px(_BUFFER_M))) * np.uint8(Cover.CLOUD), np.uint8)
        if "swir1" in bands:
            cover[(cover > 0) & (bands["swir1"] < 0.3 * blue)] = Cover.SNOW
        return cover

    def _px(self, metres: float) -> int:
        return max(round(metres / max(self.pixel_size_m or 10, 3)), 1)


def shadow(dark: Bands, lit: Bands, observed: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Where one date shows the same plants as the other in half the light.

    Providers' masks often misplace shadows. Cleared ground turns red, burnt ground bright in
    SWIR2, and water is darker in the infrared than in red, so none of those is taken for one.
    """
    nir = dark["nir"]
    shaded = (nir < 0.6 * lit["nir"]) & (dark["swir1"] < 0.55 * lit["swir1"]) & observed
    if not shaded.any():
        return shaded
    shaded &= (dark["swir2"] < 0.55 * lit["swir2"]) & (dark["red"] < lit["red"])
    for date in (dark, lit):
        shaded &= (date["nir"] > 1.3 * date["red"]) & (date["nir"] > 1.3 * date["swir2"])
    core = cv2.morphologyEx(shaded.view(np.uint8), cv2.MORPH_OPEN, _square(1))
    return cv2.dilate(core, _square(SHADOW_REACH_PX - 2)) > 0


def _square(radius: int) -> NDArray[np.uint8]:
    return np.ones((2 * radius + 1, 2 * radius + 1), np.uint8)
