"""change.tif and score.tif: written tile by tile, then made cloud-optimised."""

import errno
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import rasterio.shutil
from numpy.typing import NDArray
from rasterio._err import CPLE_BaseError
from rasterio.errors import RasterioError

from landshift.analysis.classes import UNCHANGED, UNOBSERVED, ChangeClass
from landshift.imagery.grid import Grid, Window

SCORE_STEPS = 250
"""A stored score of 250 is 1."""

_BLOCK_PX = 512


def stored_scores(score: NDArray[np.float32]) -> NDArray[np.uint8]:
    """Rounded down, so that a stored score reaches a threshold just when the true one does."""
    return (np.clip(score, 0, 1) * np.float32(SCORE_STEPS)).astype(np.uint8)


def stored_threshold(threshold: float) -> int:
    return max(round(threshold * SCORE_STEPS), 1)


class RasterWriter:
    """One 8-bit raster. Whatever is not written is no data."""

    def __init__(self, path: Path, scratch: Path, grid: Grid, description: str) -> None:
        self._path, self._draft = path, scratch / path.name
        self._block_px = _BLOCK_PX if max(grid.height, grid.width) > _BLOCK_PX // 2 else _BLOCK_PX // 2
        self._written_px = 0
        self._last_pixel: Window | None = None
        with _as_os_error():
            self.dataset = rasterio.open(
                self._draft,
                "w",
                driver="GTiff",
                height=grid.height,
                width=grid.width,
                count=1,
                dtype="uint8",
                nodata=UNOBSERVED,
                crs=grid.crs,
                transform=grid.transform if grid.placed else None,
                tiled=True,
                blockxsize=self._block_px,
                blockysize=self._block_px,
                sparse_ok=True,
                bigtiff="yes",
            )
            self.dataset.set_band_description(1, description)

    def write(self, window: Window, values: NDArray[np.uint8]) -> None:
        with _as_os_error():
            self.dataset.write(values[None], window=window.ranges)
        if (rows := np.flatnonzero((present := values != UNOBSERVED).any(axis=1))).size:
            self._written_px += int(np.count_nonzero(present))
            col = int(np.flatnonzero(present[rows[-1]])[-1])
            self._last_pixel = Window(window.row + int(rows[-1]), window.col + col, 1, 1)

    def finish(self, threads: int) -> None:
        # GDAL only logs a failure to write on closing, so both files are checked afterwards.
        # Compressing the overviews' own draft would be a third of the time.
        with _as_os_error(), rasterio.Env(COG_TMP_COMPRESSION="NONE"):
            self.dataset.close()
            if self._draft.stat().st_size < self._written_px:
                raise OSError(errno.ENOSPC, "a raster was cut short")
            rasterio.shutil.copy(
                self._draft,
                self._path,
                driver="COG",
                compress="deflate",
                blocksize=self._block_px,
                level=1,
                sparse_ok=True,
                resampling="nearest",
                bigtiff="if_safer",
                num_threads=threads,
            )
            with rasterio.open(self._path, driver="GTiff", georef_sources="none") as written:
                if self._last_pixel and written.read(1, window=self._last_pixel.ranges) == UNOBSERVED:
                    raise OSError(errno.ENOSPC, "a raster was cut short")
        self._draft.unlink()


def change_writer(path: Path, scratch: Path, grid: Grid, classes: Sequence[ChangeClass]) -> RasterWriter:
    writer = RasterWriter(path, scratch, grid, "change")
    colours: dict[int, Any] = {UNCHANGED: (236, 236, 232, 255), UNOBSERVED: (150, 150, 150, 0)}
    writer.dataset.write_colormap(1, colours | {item.value: (*item.rgb, 255) for item in classes})
    writer.dataset.update_tags(1, CLASS_0="no change", **{f"CLASS_{item.value}": item.name for item in classes})
    return writer


def score_writer(path: Path, scratch: Path, grid: Grid) -> RasterWriter:
    writer = RasterWriter(path, scratch, grid, "score")
    writer.dataset.scales = (1 / SCORE_STEPS,)
    return writer


@contextmanager
def _as_os_error() -> Iterator[None]:
    """GDAL does not pass on why a write failed. Into a folder that was just made, it is for want of room."""
    try:
        yield
    except (RasterioError, CPLE_BaseError) as error:
        raise OSError(errno.ENOSPC, str(error.__cause__ or error)) from error
