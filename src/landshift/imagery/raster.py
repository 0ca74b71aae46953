"""One file that GDAL opens: its header, and its pixels by window."""

import copy
import os
import threading
import warnings
import weakref
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import rasterio
from numpy.typing import NDArray
from rasterio.enums import MaskFlags
from rasterio.env import get_gdal_config, set_gdal_config
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.io import DatasetReader

from landshift.errors import ImageryError
from landshift.imagery.addresses import is_url, is_utf8, without_secrets
from landshift.imagery.decoded import Decoded, slow_to_decode
from landshift.imagery.fence import current_fence
from landshift.imagery.grid import Grid, Window
from landshift.imagery.header import bytes_per_pixel, check_header, damaged, grid_of

FLOAT_FILL_FROM = 1e30  # no measurement is this large; fill at a float's limit is
_HELD_WHOLE_BYTES = 2**19  # a run's dozen reads of so small a file cost more than its pixels
_MOST_OPEN_FILES = 150  # macOS allows a process 256

# A GIS adds these to any image that it shows. What else the first may say is in the header as it was read.
_VIEWERS_SIDECARS = (".aux.xml", ".ovr")

_GDAL_OPTIONS = {
    "GDAL_ERROR_ON_LIBJPEG_WARNING": True,  # else a cut-off JPEG reads as grey
    "GDAL_PNG_WHOLE_IMAGE_OPTIM": False,  # that short cut reads a cut-off PNG without an error
    "CPL_VSIL_GZIP_WRITE_PROPERTIES": False,  # else GDAL leaves a file beside each .tar.gz
    "GDAL_VRT_ENABLE_PYTHON": "NO",
    "GDAL_HTTP_CONNECTTIMEOUT": 20,
    "GDAL_HTTP_TIMEOUT": 120,
    "GDAL_HTTP_MAX_RETRY": 3,
    "GDAL_HTTP_RETRY_DELAY": 1,
}


class _OpenFiles:
    """A folder of products can hold more files than a process may have open, so the oldest are closed."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._rasters: deque[weakref.ref[Raster]] = deque()

    def add(self, raster: "Raster") -> None:
        with self._lock:
            self._rasters.append(weakref.ref(raster))
            oldest = self._rasters.popleft()() if len(self._rasters) > _MOST_OPEN_FILES else None
        if oldest is not None:
            oldest.close(wait=False)


_open_files = _OpenFiles()


class Raster:
    """A raster file, shared by all threads. Only its header is pickled, so workers can be sent one.

    Threads take turns on one handle, so that they share GDAL's cache of decoded blocks: with a
    handle each, the blocks under every tile's margin would be decoded again by its neighbours.
    """

    def __init__(self, path: str, label: str | None = None, digest: str | None = None) -> None:
        self.path = path
        self.digest = digest
        """Of its content, where it stands for an array and so has no lasting time of change."""
        self.label = label or path
        """What messages call it."""
        if not is_utf8(path):
            raise ImageryError(f"The path of {self.label} is not UTF-8, which GDAL needs. Rename it.")
        self._lock = threading.Lock()
        self._dataset: Any = None
        self._decoded: Decoded | None = None
        self._whole: NDArray[Any] | None = None
        with self._environment():
            self._drivers = list(fence.admit_raster(path, self.label)) if (fence := current_fence()) else None
            dataset = self._open()
            try:
                check_header(dataset, path, self.label)
                self._read_header(dataset)
            except Exception:
                self.close()
                raise

    def read(self, indexes: Sequence[int], window: Window) -> NDArray[Any]:
        """Stored values as (band, row, col). Indexes start at 1; the window lies inside the file."""
        with self._lock:
            if self.grid.height * self.grid.width * self.pixel_bytes <= _HELD_WHOLE_BYTES and self._one_type:
                if self._whole is None:
                    self._whole = self._decode(range(1, self.count + 1), self.grid.window)
                return self._whole[np.subtract(indexes, 1), *window.within(self.grid.window)]
            if not self._slow:
                return self._decode(indexes, window)
            if self._decoded is None:
                block = self.block_shape if self._slow == "by block" else None
                self._decoded = Decoded(self.grid.window, self.count, self.dtypes[0], block)
            return self._decoded.read(indexes, window, self._decode)

    def read_mask(self, window: Window) -> NDArray[np.bool_]:
        """Where the file's own mask band, if `has_mask`, says that there is no data."""
        with self._lock, self._environment():
            try:
                return self._open().read_masks(1, window=window.ranges) == 0
            except RasterioError as error:
                raise self._damaged(error) from error

    def glimpse(self, indexes: Sequence[int]) -> NDArray[Any]:
        """Values as (band, pixel) from nine small windows, for judging what kind of file this is."""
        grid, side = self.grid, 96
        windows = [
            Window(
                max(grid.height * row // 6 - side // 2, 0),
                max(grid.width * col // 6 - side // 2, 0),
                side,
                side,
            )
            for row in (1, 3, 5)
            for col in (1, 3, 5)
        ]
        return np.hstack([self.read(indexes, w & grid.window).reshape(len(indexes), -1) for w in windows])

    @cached_property
    def files(self) -> list[str]:
        """All that bear on its pixels: itself, its header or mask, and the sources of a VRT, however deep."""
        found, waiting = {self.path}, [self]
        while waiting:
            new = {path for path in waiting.pop()._listed_files() if not path.lower().endswith(_VIEWERS_SIDECARS)}
            waiting += [Raster(path) for path in new - found if path.lower().endswith(".vrt")]
            found |= new
        return sorted(found)

    def placed_on(self, grid: Grid) -> "Raster":
        """The same file under other georeferencing."""
        placed = copy.copy(self)
        placed.grid = grid
        return placed

    def close(self, *, wait: bool = True) -> None:
        """Release the file; without `wait`, only if no thread is reading it. A later read opens it again."""
        if self._lock.acquire(blocking=wait):
            dataset, self._dataset, self._whole = self._dataset, None, None
            self._lock.release()
            if dataset is not None:
                dataset.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_lock": None, "_dataset": None, "_decoded": None, "_whole": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ = state | {"_lock": threading.Lock()}

    def _decode(self, indexes: Sequence[int], window: Window) -> NDArray[Any]:
        with self._environment():
            dataset = self._open()
            try:
                if self._one_type:
                    return dataset.read(list(indexes), window=window.ranges)
                return np.stack([dataset.read(index, window=window.ranges) for index in indexes])
            except RasterioError as error:
                raise self._damaged(error) from error

    def _listed_files(self) -> list[str]:
        with self._lock, self._environment():
            return [path if path.startswith("/vsi") else os.path.realpath(path) for path in self._open().files]

    def _environment(self) -> rasterio.Env:
        # Entered at each use, since GDAL's options belong to the thread that set them.
        remote = {"GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR"} if self.path.startswith("/vsicurl/") else {}
        return rasterio.Env(**_GDAL_OPTIONS, **remote)

    def _open(self) -> Any:
        if self._dataset is None:
            try:
                with warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
                    self._dataset = (
                        DatasetReader(self.path, driver=self._drivers) if self._drivers else rasterio.open(self.path)
                    )
            except RasterioError as error:
                cause = str(error).replace(self.path.removeprefix("/vsicurl/"), self.label).rstrip(".")
                if "not recognized as" in cause:
                    cause = "it is empty, cut off, or in no raster format that GDAL knows"
                raise ImageryError(
                    f"{self.label} cannot be opened as an image: {cause}. "
                    "Give a GeoTIFF, PNG, JPEG, ENVI or other raster file, or a product's folder."
                ) from error
            _open_files.add(self)
        return self._dataset

    def _damaged(self, error: BaseException) -> ImageryError:
        while error.__cause__ is not None:
            error = error.__cause__
        cause = str(error).replace(self.path.removeprefix("/vsicurl/"), self.label).strip().rstrip(".")
        return damaged(self.label, cause)

    def _read_header(self, dataset: Any) -> None:
        self.grid = grid_of(dataset, self.label)
        self.count: int = dataset.count
        self.pixel_bytes = bytes_per_pixel(dataset)
        self.dtypes: tuple[str, ...] = dataset.dtypes
        self.block_shape: tuple[int, int] = dataset.block_shapes[0]
        self._one_type = len(set(self.dtypes)) == 1
        self._slow = slow_to_decode(dataset)
        self.nodata: tuple[float | None, ...] = dataset.nodatavals
        self.scales: tuple[float, ...] = dataset.scales
        self.offsets: tuple[float, ...] = dataset.offsets
        self.descriptions: tuple[str | None, ...] = dataset.descriptions
        self.colours: tuple[str, ...] = tuple(colour.name.lower() for colour in dataset.colorinterp)
        self.has_mask: bool = dataset.mask_flag_enums[0] == [MaskFlags.per_dataset]
        self.has_control_points: bool = bool(dataset.gcps[0] or dataset.rpcs)
        self.tags: dict[str, str] = dataset.tags(ns="ENVI") | dataset.tags(ns="IMAGERY") | dataset.tags()
        self.band_tags = [dataset.tags(i, ns="IMAGERY") | dataset.tags(i) for i in dataset.indexes]
        self.palette: NDArray[np.uint8] | None = None
        """Red, green, blue and alpha of each stored value, as (4, value)."""
        if self.colours[0] == "palette" and self.dtypes[0] in ("uint8", "uint16"):
            colours = dataset.colormap(1)
            self.palette = np.zeros((4, np.iinfo(self.dtypes[0]).max + 1), np.uint8)
            self.palette[:, list(colours)] = np.array(list(colours.values())).T


@dataclass(frozen=True)
class SavedArray:
    """A passing file that holds a user's array."""

    path: str
    label: str
    digest: str

    def __fspath__(self) -> str:
        return self.label


@contextmanager
def cache_of(size_bytes: int) -> Iterator[None]:
    """Size GDAL's cache of decoded blocks. `rasterio.Env` would leave it so, if it were inside another."""
    before = get_gdal_config("GDAL_CACHEMAX")
    set_gdal_config("GDAL_CACHEMAX", size_bytes)
    try:
        yield
    finally:
        set_gdal_config("GDAL_CACHEMAX", before)


def open_raster(source: str | os.PathLike[str]) -> Raster:
    """Open a local file or a web address."""
    text = os.fspath(source)
    if is_url(text):
        return Raster(f"/vsicurl/{text}", without_secrets(text))
    file = Path(text).expanduser()
    if fence := current_fence():
        fence.admit(file)
    if not file.exists():
        raise ImageryError(f"{text} does not exist. Check the path.")
    return Raster(str(file.absolute()), text)
