"""Whether two pictures show the same pattern. SAM's embeddings also move with blur, noise and compression."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from landshift.detectors.anychange.survey import Plane

_BLUR_PX, _WINDOW_PX = 1.5, 15
# What relit, blurred and compressed copies leave unexplained: a share of the contrast, and grey levels.
_OF_CONTRAST, _GREY_LEVELS = 0.2, 2


def novelty(pictures: Sequence[NDArray[np.uint8]], observed: NDArray[np.bool_]) -> Plane:
    """What no local gain and offset can turn from one date into the other. Below 1, light alone explains it."""
    dates = [cv2.GaussianBlur(picture.mean(axis=0, dtype=np.float32), (0, 0), _BLUR_PX) for picture in pictures]

    def around(values: np.ndarray) -> np.ndarray:
        return cv2.blur(values, (_WINDOW_PX, _WINDOW_PX))

    means = [around(date) for date in dates]
    first, second = (np.maximum(around(date * date) - mean * mean, 0) for date, mean in zip(dates, means, strict=True))
    shared = np.maximum(around(dates[0] * dates[1]) - means[0] * means[1], 0)
    unexplained = np.maximum(1 - shared * shared / (first * second + 1e-6), 0)
    allowed = [(_OF_CONTRAST * float(date[observed].std()) + _GREY_LEVELS) ** 2 for date in dates]
    return np.sqrt(unexplained * np.maximum(first / allowed[0], second / allowed[1]))
