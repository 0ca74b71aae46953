"""What SAM is asked to do with a tile: all that its answer depends on, and so its name in the cache."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from landshift.detectors.anychange.checkpoint import Checkpoint

SAM_SIDE_PX = 1024
SAM_CELL_PX = 16


@dataclass(frozen=True)
class Request:
    checkpoint: Checkpoint
    device: str
    precision: str
    zoom: float
    """SAM's pixels to one of the pair's."""
    quality: float
    stability: float
    """With `quality`, the least that is kept: below any usual setting, so that a new one encodes nothing."""
    grid: int = 0
    """Prompts along a side, in the official algorithm."""
    revision: int = 1
    """To be raised whenever the same request would get another answer."""

    def zoomed(self, side_px: int) -> int:
        return max(int(side_px * self.zoom + 0.5), 1)

    def cells_of(self, shape: tuple[int, ...]) -> tuple[slice, ...]:
        """The part of an embedding that is not padding."""
        return tuple(slice(-(-self.zoomed(side) // SAM_CELL_PX)) for side in shape)


@dataclass(frozen=True)
class View:
    """A tile with its margin, as SAM is shown it."""

    pictures: list[NDArray[np.uint8]]
    """Each date as (band, row, col): red, green and blue, or grey."""
    observed: NDArray[np.bool_]
