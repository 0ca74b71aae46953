"""Whether two pictures show the same pattern. SAM's embeddings also move with blur, noise and compression."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from landshift.detectors.anychange.request import View
from landshift.detectors.anychange.survey import Plane

_BLUR_PX, _WINDOW_PX = 1.5, 15
# What relit, blurred and compressed copies leave unexplained: a share of the contrast, and grey levels.
_OF_CONTRAST, _GREY_LEVELS = 0.2, 2
_SAME_BELOW = 0.1
_BLURRED_WINDOW = np.ones((_WINDOW_PX + 6,) * 2, np.uint8)


@dataclass(frozen=True)
class Pattern:
    unexplained: Plane
    """The share of the variance around each pixel that no gain and offset turn from one date into the other."""
    novelty: Plane
    """The same as an amount. Below 1, light alone could account for it."""

    @classmethod
    def of(cls, view: View) -> "Pattern":
        dates = [
            cv2.GaussianBlur(picture.mean(axis=0, dtype=np.float32), (0, 0), _BLUR_PX) for picture in view.pictures
        ]
        means = [_around(date) for date in dates]
        first, second = (np.maximum(_around(date**2) - mean**2, 0) for date, mean in zip(dates, means, strict=True))
        shared = np.maximum(_around(dates[0] * dates[1]) - means[0] * means[1], 0)
        unexplained = np.maximum(1 - shared * shared / (first * second + 1e-6), 0)
        allowed = [(_OF_CONTRAST * float(date[view.observed].std()) + _GREY_LEVELS) ** 2 for date in dates]
        return cls(unexplained, np.sqrt(unexplained * np.maximum(first / allowed[0], second / allowed[1])))

    def same(self) -> NDArray[np.bool_]:
        """Pixels in any window that is plainly the same on both dates: those right up to a changed object."""
        return cv2.erode(self.unexplained, _BLURRED_WINDOW) < _SAME_BELOW


def _around(values: np.ndarray) -> np.ndarray:
    return cv2.blur(values, (_WINDOW_PX, _WINDOW_PX))
