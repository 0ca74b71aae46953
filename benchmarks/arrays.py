"""Small rasters, read whole."""

from pathlib import Path

import numpy as np

from landshift.imagery.raster import open_raster


def read_array(path: Path) -> np.ndarray:
    """The stored values, as (band, row, col)."""
    with open_raster(path) as raster:
        return raster.read(range(1, raster.count + 1), raster.grid.window)
