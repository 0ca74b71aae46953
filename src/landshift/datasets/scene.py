"""A labelled pair in memory."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Scene:
    before: NDArray[np.uint8]
    """(band, row, col)"""
    after: NDArray[np.uint8]
    changed: NDArray[np.bool_]
    """(row, col)"""
