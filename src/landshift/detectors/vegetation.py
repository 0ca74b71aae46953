"""Vegetation indices, and which of them a set of bands allows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


def normalised_difference(first: NDArray[Any], second: NDArray[Any]) -> NDArray[np.float32]:
    """(first - second) / (first + second). Reflectance below zero, an artefact of correction, counts as zero."""
    a, b = (np.maximum(band, 0, dtype=np.float32, casting="unsafe") for band in (first, second))
    total = a + b
    total += np.float32(1e-12)
    a -= b
    a /= total
    return a


@dataclass(frozen=True)
class Greenness:
    bands: tuple[str, ...]
    plants_from: float
    """The value from which reflectance shows plants."""
    least_step: float
    """The smallest difference that is a loss or a gain."""

    def __call__(self, values: Sequence[NDArray[Any]]) -> NDArray[np.float32]:
        """From the index's bands, in their order."""
        if len(values) == 1:
            return np.array(values[0], np.float32)
        if len(values) == 2:
            return normalised_difference(*values)
        green, red, blue = values
        return normalised_difference(green, (red + blue) / 2)


NDVI = Greenness(("nir", "red"), 0.25, 0.1)
READY_NDVI = Greenness(("ndvi",), 0.25, 0.1)
VISIBLE = Greenness(("green", "red", "blue"), 0.04, 0.04)  # the green leaf index


def greenness_for(bands: Sequence[str]) -> Greenness | None:
    choices = (NDVI, READY_NDVI, Greenness(("nir", "swir2"), 0.15, 0.15), VISIBLE)
    return next((index for index in choices if set(index.bands) <= set(bands)), None)
