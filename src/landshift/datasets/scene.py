"""A labelled pair in memory."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

UNLABELLED = 255
"""In a label: nobody said, or the images do not show. Such pixels are neither learnt from nor scored."""


@dataclass(frozen=True)
class Scene:
    before: NDArray[np.uint8]
    """(band, row, col)"""
    after: NDArray[np.uint8]
    label: NDArray[np.uint8]
    """(row, col): 0 for no change, a class of change from 1 up, or `UNLABELLED`."""
    captions: tuple[str, ...] = ()

    @property
    def changed(self) -> NDArray[np.bool_]:
        return (self.label != 0) & self.labelled

    @property
    def labelled(self) -> NDArray[np.bool_]:
        return self.label != UNLABELLED
