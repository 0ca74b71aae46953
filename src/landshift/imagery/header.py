"""What a raster file's header must say to be read at all: a size within the limits, and a grid that can be."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from affine import Affine
from pyproj import CRS

from landshift.errors import ImageryError
from landshift.imagery.grid import Grid
from landshift.imagery.ground import pixel_size_m

MAX_SIDE_PX = 500_000
MAX_PIXELS = 20_000_000_000
MAX_BANDS = 512
MAX_BLOCK_BYTES = 2**30


def check_header(dataset: Any, path: str, label: str) -> None:
    if dataset.count == 0:
        parts = ", ".join(dataset.subdatasets[:6]) or "none"
        raise ImageryError(f"{label} has no bands of its own. Name one of its parts instead: {parts}.")
    height, width = dataset.shape
    if max(height, width) > MAX_SIDE_PX or height * width > MAX_PIXELS or dataset.count > MAX_BANDS:
        raise ImageryError(
            f"{label} claims {width:,} × {height:,} pixels in {dataset.count:,} bands. The limits are "
            f"{MAX_SIDE_PX:,} pixels a side, {MAX_PIXELS:,} in all and {MAX_BANDS:,} bands. "
            "If the header is right, cut the image into parts."
        )
    pixel_bytes = bytes_per_pixel(dataset)
    if math.prod(dataset.block_shapes[0]) * pixel_bytes > MAX_BLOCK_BYTES:
        raise ImageryError(
            f"{label} is stored in blocks over the limit of {MAX_BLOCK_BYTES >> 20:,} MB each. "
            "Save it tiled, for example with `gdal_translate -of COG`."
        )
    if dataset.driver == "ENVI" and Path(path).is_file():
        # GDAL takes a short ENVI file for a sparse one, and reads zeros.
        header = dataset.tags(ns="ENVI")
        needed = height * width * pixel_bytes + int(header.get("header_offset", 0))
        size = Path(path).stat().st_size
        if size < needed and header.get("file_compression", "0") == "0":
            raise damaged(label, f"its header needs {needed:,} bytes, and it has {size:,}")


def grid_of(dataset: Any, label: str) -> Grid:
    transform = Affine(*tuple(dataset.transform)[:6])
    if transform.is_degenerate or not np.isfinite(tuple(transform)).all():
        raise ImageryError(f"{label} has a pixel size of zero, or none that is a number. Georeference it again.")
    crs = dataset.crs
    # A CRS with no transform, or a local one, does not say where on Earth the pixels are.
    on_earth = crs and (crs.is_geographic or crs.is_projected) and not transform.is_identity
    grid = Grid(crs.to_wkt(version="WKT2_2019") if on_earth else None, transform, *dataset.shape)
    if on_earth and not 6.3e6 < CRS.from_wkt(grid.crs or "").get_geod().a < 6.4e6:  # type: ignore[union-attr]
        raise ImageryError(f"The CRS of {label} is not of the Earth. Remove it, and give --pixel-size.")
    if on_earth and (pixel_size_m(grid) is None or abs(grid.to_lonlat(grid.width / 2, grid.height / 2)[1]) > 90):
        raise ImageryError(
            f"The coordinates of {label} are not on Earth in its CRS ({crs.to_string()[:60]}). "
            "Assign the right CRS, for example with `gdal_edit -a_srs`."
        )
    return grid


def bytes_per_pixel(dataset: Any) -> int:
    return sum(4 if kind == "complex_int16" else np.dtype(kind).itemsize for kind in dataset.dtypes)


def damaged(label: str, cause: str) -> ImageryError:
    return ImageryError(f"{label} is truncated or damaged ({cause}). Download or copy it again.")
