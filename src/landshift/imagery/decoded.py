"""Decoded pixels of the formats that are slow to read, kept in a temporary file.

A run reads an image for its sample, its tiles and its close-ups. A block of JPEG 2000 takes a tenth
of a second each time, and a PNG or JPEG has to be decoded from its top.
"""

import math
import os
import shutil
import tempfile
import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from landshift.imagery.grid import Window

Decode = Callable[[Sequence[int], Window], NDArray[Any]]
"""As `Raster.read`."""

_LEAST_BYTES = 4 * 2**20
# Enough for two whole Sentinel-2 tiles, but never much of the room that is left.
_MOST_BYTES, _MOST_OF_FREE_ROOM = 3 * 2**30, 0.25
_CELL_OF_A_PICTURE = (128, 1024)


def slow_to_decode(dataset: Any) -> Literal["by block", "downwards"] | None:
    """How a rasterio dataset is decoded, if its pixels are worth keeping."""
    kind, *others = set(dataset.dtypes)
    values = math.prod(dataset.shape) * dataset.count
    if others or "complex" in kind or values * np.dtype(kind).itemsize < _LEAST_BYTES:
        return None
    if dataset.driver == "JP2OpenJPEG":
        return "by block"
    # GDAL shows a TIFF's only strip as lines, of which just the first has a place in the file.
    in_lines = dataset.driver == "GTiff" and dataset.compression and dataset.block_shapes[0] == (1, dataset.width)
    one_strip = in_lines and dataset.get_tag_item("BLOCK_OFFSET_0_1", "TIFF", 1) is None
    return "downwards" if one_strip or dataset.driver in ("PNG", "JPEG") else None


class Decoded:
    """One file's pixels, cell by cell. Only one thread at a time may read them."""

    def __init__(self, whole: Window, bands: int, dtype: str, block: tuple[int, int] | None) -> None:
        """Without `block`, the file can only be decoded downwards."""
        self._whole, self._bands, self._dtype = whole, range(1, bands + 1), np.dtype(dtype)
        self._downwards, self._cell = block is None, block or _CELL_OF_A_PICTURE
        self._ring, self._name, self._next_row = _shared_ring(), object(), 0

    def read(self, indexes: Sequence[int], window: Window, decode: Decode) -> NDArray[Any]:
        if window == self._whole or not self._ring.usable:
            return decode(indexes, window)
        values = np.empty((len(indexes), *window.shape), self._dtype)
        (top, bottom), (left, right), (height, width) = *window.ranges, self._cell
        rows, cols = range(top - top % height, bottom, height), range(left - left % width, right, width)
        for cell in (Window(row, col, *self._cell) & self._whole for row in rows for col in cols):
            part = cell & window
            lines = Window(part.row, cell.col, part.height, cell.width)
            found = [self._kept(index, cell, lines) for index in indexes]
            if missing := [index for index, plane in zip(indexes, found, strict=True) if plane is None]:
                fresh = iter(self._decode(missing, cell, decode)[:, lines.within(cell)[0]])
                found = [next(fresh) if plane is None else plane for plane in found]
            for out, plane in zip(values, found, strict=True):
                out[part.within(window)] = np.asarray(plane)[part.within(lines)]
        return values

    def _kept(self, index: int, cell: Window, lines: Window) -> NDArray[Any] | None:
        plane = np.empty(lines.shape, self._dtype)
        skipped = (lines.row - cell.row) * cell.width * self._dtype.itemsize
        return plane if self._ring.read((self._name, index, cell), skipped, plane) else None

    def _decode(self, indexes: Sequence[int], cell: Window, decode: Decode) -> NDArray[Any]:
        if not self._downwards:
            return self._keep(indexes, cell, decode(indexes, cell))
        # All that the decoder passes on its way is kept too.
        for row in range(self._next_row if self._next_row <= cell.row else 0, cell.row + 1, self._cell[0]):
            strip = Window(row, 0, self._cell[0], self._whole.width) & self._whole
            values = self._keep(self._bands, strip, decode(self._bands, strip))
        self._next_row = cell.row + cell.height
        return values[:, :, cell.within(strip)[1]][np.subtract(indexes, 1)]

    def _keep(self, indexes: Sequence[int], window: Window, values: NDArray[Any]) -> NDArray[Any]:
        for cell in window.tiles(*self._cell):
            for index, plane in zip(indexes, values, strict=True):
                self._ring.write((self._name, index, cell), np.ascontiguousarray(plane[cell.within(window)]))
        return values


class _Ring:
    """A nameless file of bounded size, in which new entries go over the oldest. Whatever fails is just not kept."""

    def __init__(self) -> None:
        self._room, self._end, self._process = 0, 0, os.getpid()
        self._lock = threading.Lock()
        self._places: OrderedDict[Hashable, int] = OrderedDict()
        """Oldest first, and counted from the start of the first lap."""
        with suppress(OSError):
            self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
            weakref.finalize(self, self._file.close)
            self._room = int(min(_MOST_BYTES, _MOST_OF_FREE_ROOM * shutil.disk_usage(tempfile.gettempdir()).free))

    @property
    def usable(self) -> bool:
        """Not in a forked process, which would write over its parent's entries."""
        return self._room > 0 and self._process == os.getpid()

    def write(self, key: Hashable, values: NDArray[Any]) -> None:
        with self._lock, suppress(OSError):
            if values.nbytes > self._room:
                return
            left = self._room - self._end % self._room
            start = self._end if values.nbytes <= left else self._end + left
            self._end = start + values.nbytes
            self._places.pop(key, None)
            while self._places and self._places[oldest := next(iter(self._places))] < self._end - self._room:
                del self._places[oldest]
            self._file.seek(start % self._room)
            if self._file.write(values.data) == values.nbytes:
                self._places[key] = start

    def read(self, key: Hashable, skipped: int, into: NDArray[Any]) -> bool:
        with self._lock, suppress(OSError):
            if key in self._places:
                self._file.seek(self._places[key] % self._room + skipped)
                return self._file.readinto(into.data) == into.nbytes
        return False


_rings: weakref.WeakSet[_Ring] = weakref.WeakSet()


def _shared_ring() -> _Ring:
    """One for all files, which goes when the last of them does."""
    _rings.add(ring := next((ring for ring in _rings if ring.usable), None) or _Ring())
    return ring
