"""Two dates on one grid, read by window."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from landshift.imagery import clouds
from landshift.imagery.areas import Area
from landshift.imagery.cover import Cover
from landshift.imagery.grid import Grid, Window
from landshift.imagery.ground import pixel_size_m
from landshift.imagery.image import Image


@dataclass(frozen=True)
class Patch:
    """A window of a pair.

    Values are (band, row, col), in physical units, and finite but meaningless where not observed.
    They keep the file's type where that needed no scaling or resampling.
    """

    window: Window
    bands: tuple[str, ...]
    before: NDArray[Any]
    after: NDArray[Any]
    covers: tuple[NDArray[np.uint8], NDArray[np.uint8]]
    """Each date's `Cover`."""
    sources: tuple[NDArray[np.uint8] | None, NDArray[np.uint8] | None] = (None, None)
    """For a date made of several scenes, the position of each pixel's scene."""

    @cached_property
    def cover(self) -> NDArray[np.uint8]:
        return np.maximum(*self.covers)

    @cached_property
    def observed(self) -> NDArray[np.bool_]:
        return self.cover == Cover.CLEAR

    def cropped(self, window: Window) -> "Patch":
        rows, cols = window.within(self.window)
        first, second = (None if source is None else source[rows, cols] for source in self.sources)
        covers = self.covers[0][rows, cols], self.covers[1][rows, cols]
        return Patch(window, self.bands, self.before[:, rows, cols], self.after[:, rows, cols], covers, (first, second))

    def select(self, names: tuple[str, ...]) -> tuple[NDArray[Any], NDArray[Any]]:
        """Those bands of both dates."""
        if names == self.bands[: len(names)]:
            return self.before[: len(names)], self.after[: len(names)]
        positions = [self.bands.index(name) for name in names]
        return self.before[positions], self.after[positions]


@dataclass(frozen=True)
class Alignment:
    """How far the later image lies from the earlier one, in the pair's pixels."""

    cols: float
    rows: float
    windows: int
    agreeing: int
    reliable: bool
    applied: bool = False

    @property
    def size_px(self) -> float:
        return math.hypot(self.cols, self.rows)


@dataclass(frozen=True)
class Pair:
    before: Image
    after: Image
    grid: Grid
    bands: tuple[str, ...]
    masks: tuple[Area, ...] = ()
    """Ground that the user says was not observed."""
    seeks_shadow: tuple[bool, bool] = (False, False)
    alignment: Alignment | None = None
    notes: tuple[str, ...] = ()
    """What was assumed in making it, as sentences for the user."""
    sample: tuple[Patch, ...] = field(default=(), repr=False)
    """Patches from all over the overlap, each with something observed; all of a small pair."""
    sample_cover: tuple[tuple[float, ...], ...] = ()
    """For each date, the share of the sample under each `Cover`."""

    @property
    def pixel_size_m(self) -> float | None:
        return pixel_size_m(self.grid)

    @property
    def has_reflectance(self) -> bool:
        """Whether reflectance is known on both dates."""
        return self.before.has_reflectance and self.after.has_reflectance

    def read(self, window: Window) -> Patch:
        """A window that lies inside the grid."""
        if not any(self.seeks_shadow):
            return self._read(window)
        wide = window.grown(clouds.SHADOW_REACH_PX) & self.grid.window
        return self.with_shadows(self._read(wide)).cropped(window)

    def with_shadows(self, patch: Patch) -> Patch:
        dates = [dict(zip(patch.bands, values, strict=True)) for values in (patch.before, patch.after)]
        covers = list(patch.covers)
        for date, seeks in enumerate(self.seeks_shadow):
            if seeks:
                shaded = clouds.shadow(dates[date], dates[1 - date], patch.observed)
                covers[date] = np.maximum(covers[date], shaded * np.uint8(Cover.SHADOW))
        return replace(patch, covers=(covers[0], covers[1]))

    def close(self) -> None:
        self.before.close()
        self.after.close()
        for mask in self.masks:
            mask.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @cached_property
    def after_grid(self) -> Grid:
        """Where the later image is read, so that it lies on the earlier one."""
        if self.alignment is None or not self.alignment.applied:
            return self.grid
        return self.grid.shifted(self.alignment.cols, self.alignment.rows)

    def _read(self, window: Window) -> Patch:
        before, before_cover, before_source = self.before.read(self.bands, self.grid, window)
        after, after_cover, after_source = self.after.read(self.bands, self.after_grid, window)
        for mask in self.masks:
            hidden = mask.read(window) * np.uint8(Cover.MASKED)
            before_cover, after_cover = np.maximum(before_cover, hidden), np.maximum(after_cover, hidden)
        return Patch(window, self.bands, before, after, (before_cover, after_cover), (before_source, after_source))
