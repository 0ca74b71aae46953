"""Arrays in place of files. Each is saved as a GeoTIFF, so that it is read exactly as a file is, by any worker."""

import hashlib
import os
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from affine import Affine
from numpy.typing import NDArray
from pyproj import CRS
from pyproj.exceptions import CRSError
from rasterio.errors import NotGeoreferencedWarning, RasterioError

from landshift.errors import ImageryError, SettingError
from landshift.imagery.bands import parse_band_list
from landshift.imagery.grid import Window
from landshift.imagery.header import MAX_BANDS
from landshift.imagery.pairing import Reading, Source
from landshift.imagery.raster import SavedArray

Imagery = Source | NDArray[Any]
ARRAY_FILES = ("before-array.tif", "after-array.tif")

# A side of an image is longer than this, and few sensors have more bands.
_PLAINLY_BANDS = 16
_BLOCK_PX = 256


@contextmanager
def arrays_as_files(
    images: Sequence[Any],
    reading: Reading,
    crs: object,
    transform: Affine | None,
    *,
    out: Path = Path(),
    within: Path | None = None,
) -> Iterator[list[Any]]:
    """The earlier and the later image, with each array among them replaced by a file that lasts for the block.

    They lie `within` a folder, by default the temporary one, and go by the names that they will have in `out`.
    """
    given = {date: image for date, image in enumerate(images) if not isinstance(image, str | os.PathLike | None)}
    if not given:
        if crs is not None or transform is not None:
            raise SettingError("crs and transform are for arrays. A file has its own: leave them out.")
        yield list(images)
        return
    place = _Place.checked(crs, transform)
    names = (reading.bands, reading.after_bands or reading.bands)
    arrays = {date: _bands_first(image, ("before", "after")[date], names[date]) for date, image in given.items()}
    try:
        scratch = tempfile.TemporaryDirectory(prefix="landshift-", dir=within, ignore_cleanup_errors=True)
    except OSError as error:
        raise _not_saved(within, error.strerror) from error
    with scratch as folder:
        sources = list(images)
        for date, values in arrays.items():
            path, label = Path(folder, ARRAY_FILES[date]), out / ARRAY_FILES[date]
            try:
                sources[date] = SavedArray(str(path), str(label), _save(path, values, place))
            except RasterioError as error:
                raise _not_saved(within, error.__cause__ or error) from error
        yield sources


@dataclass(frozen=True)
class _Place:
    crs: str | None
    transform: Affine | None

    @classmethod
    def checked(cls, crs: object, transform: object) -> "_Place":
        # Six bare numbers come in two orders, and the wrong one gives a plausible map elsewhere.
        if not isinstance(transform, Affine | None):
            raise SettingError(
                "transform is not an Affine. Give rasterio's dataset.transform, or Affine.from_gdal(*geotransform)."
            )
        if crs is not None and transform is None:
            raise SettingError("crs alone does not place the arrays. Give transform too, or only pixel_size.")
        try:
            return cls(None if crs is None else CRS.from_user_input(crs).to_wkt(), transform)
        except CRSError as error:
            raise SettingError(f"crs {crs!r} is not known. Give a code such as 'EPSG:32633', or WKT.") from error


def _bands_first(image: object, date: str, names: str | Sequence[str] | None) -> NDArray[Any]:
    if not hasattr(image, "__array_interface__") and not hasattr(image, "__array__"):
        raise ImageryError(f"The {date} image is a {type(image).__name__}. Give a path, or a numpy array.")
    values = np.asanyarray(image)
    if values.dtype.kind not in "buifc":
        raise ImageryError(f"The {date} array holds {values.dtype}. Give an array of numbers.")
    if values.ndim not in (2, 3) or not values.size:
        raise ImageryError(
            f"The {date} array has the shape {values.shape}. Give one image, as (height, width), "
            "(height, width, bands) or (bands, height, width)."
        )
    if values.ndim == 2:
        return values[None]
    ends = {0: values.shape[0], 2: values.shape[2]}
    named = [axis for axis, length in ends.items() if names is not None and length == len(parse_band_list(names))]
    axes = named or [axis for axis, length in ends.items() if length <= _PLAINLY_BANDS]
    if len(axes) != 1 or ends[axes[0]] > MAX_BANDS:
        raise ImageryError(
            f"The {date} array has the shape {values.shape}, so its bands could be on the first axis or the last. "
            f"Name them all, up to {MAX_BANDS}, with bands=[...]; if both axes are that long, save it as a GeoTIFF."
        )
    return np.moveaxis(values, axes[0], 0)


def _save(path: Path, values: NDArray[Any], place: _Place) -> str:
    """Write it a strip at a time, so that it is never copied whole. Returns a digest of its content."""
    count, height, width = values.shape
    kind = _stored_type(values.dtype)
    # NaN marks one band's gap; a file's mask is of all its bands.
    with_mask = kind.kind != "f" and np.ma.is_masked(values)
    digest = hashlib.sha256(repr((values.shape, kind)).encode())
    blocks = {"tiled": True, "blockxsize": _BLOCK_PX, "blockysize": _BLOCK_PX, "interleave": "band"}
    with (
        rasterio.Env(GDAL_TIFF_INTERNAL_MASK=True),
        warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning),
        rasterio.open(path, "w", "GTiff", width, height, count, place.crs, place.transform, kind, **blocks) as file,
    ):
        for strip in Window(0, 0, height, width).tiles(_BLOCK_PX, width):
            part = values[:, strip.row : strip.row + strip.height].astype(kind, copy=False)
            filled = np.ascontiguousarray(np.ma.filled(part, np.nan if kind.kind == "f" else 0))
            file.write(filled, window=strip.ranges)
            digest.update(filled.data)
            if with_mask:
                observed = np.ascontiguousarray(~np.ma.getmaskarray(part).any(axis=0))
                file.write_mask(observed, window=strip.ranges)
                digest.update(observed.data)
    return digest.hexdigest()


def _stored_type(given: np.dtype) -> np.dtype:
    """The nearest that GeoTIFF has, in this machine's byte order."""
    least, most = {"f": (4, 8), "c": (8, 16)}.get(given.kind, (1, 8))
    return np.dtype(f"{given.kind.replace('b', 'u')}{min(max(given.itemsize, least), most)}")


def _not_saved(folder: Path | None, cause: object) -> ImageryError:
    return ImageryError(
        f"The arrays could not be saved in {folder or tempfile.gettempdir()} ({cause}). "
        "Free some space, or choose another folder."
    )
