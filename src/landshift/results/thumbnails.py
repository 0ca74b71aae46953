"""Both dates of a patch as small pictures, in the same colours whichever worker makes them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from landshift.imagery.bands import display_bands
from landshift.imagery.cover import Cover
from landshift.imagery.grid import Window
from landshift.imagery.pair import Pair, Patch
from landshift.imagery.stretch import Stretch, fit_stretches
from landshift.results.overlay import BACKGROUND, shrunk, shrunk_map

Picture = NDArray[np.uint8]
"""(row, col, channel), in OpenCV's order: blue, green, red, and perhaps alpha."""


@dataclass(frozen=True)
class Thumbnails:
    window: Window
    """In the overview's pixels. It is empty for a patch outside the frame."""
    dates: NDArray[np.uint8]
    """(date, row, col, channel)."""


@dataclass(frozen=True)
class Lens:
    bands: tuple[str, ...]
    stretches: Sequence[Stretch | None]
    step: int
    """How many of the pair's pixels a side of a thumbnail's pixel stands for."""
    frame: Window

    @classmethod
    def fit(cls, pair: Pair, step: int, frame: Window) -> "Lens":
        bands = display_bands(pair.bands)
        plain = _looks_well_as_it_is(pair)
        return cls(bands, (None, None) if plain else fit_stretches(pair, bands, clipped_percent=0.5), step, frame)

    def thumbnails(self, patch: Patch) -> Thumbnails:
        part = patch.window & self.frame
        if part.empty:
            return Thumbnails(Window(0, 0, 0, 0), np.zeros((2, 0, 0, 3), np.uint8))
        small = self.small(part)
        return Thumbnails(small, np.stack(self.render(patch.cropped(part), small.shape)))

    def map_thumbnail(
        self, window: Window, change: NDArray[np.uint8], inside: NDArray[np.bool_] | None
    ) -> tuple[Window, NDArray[np.uint8]]:
        """Where a tile lies in the overview, and its `shrunk_map`."""
        if (part := window & self.frame).empty:
            return Window(0, 0, 0, 0), np.zeros((3, 0, 0), np.uint8)
        at = part.within(window)
        return self.small(part), shrunk_map(change[at], None if inside is None else inside[at], self.step)

    def small(self, window: Window) -> Window:
        """A window of the pair in the overview's pixels."""
        step, frame = self.step, self.frame
        row, col = window.row // step - frame.row // step, window.col // step - frame.col // step
        return Window(row, col, math.ceil(window.height / step), math.ceil(window.width / step))

    def render(self, patch: Patch, shape: tuple[int, int]) -> list[Picture]:
        """Both dates of a patch, shrunk to `shape`."""
        pictures = []
        for values, stretch, cover in zip(patch.select(self.bands), self.stretches, patch.covers, strict=True):
            if values.dtype not in (np.uint8, np.uint16):
                values = values.astype(np.float32, copy=False)
            small = np.stack([shrunk(band, shape) for band in values])
            shown = np.clip(small, 0, 255).astype(np.uint8) if stretch is None else stretch(small)
            picture = np.stack(list(shown[::-1]) * (3 // len(shown)), axis=-1)
            if cover.any():
                picture[cv2.resize(cover, shape[::-1], interpolation=cv2.INTER_NEAREST) == Cover.NO_DATA] = BACKGROUND
            pictures.append(picture)
        return pictures


def _looks_well_as_it_is(pair: Pair) -> bool:
    """An 8-bit photograph, unless it is dark; counts from a satellite need a stretch."""
    if not (pair.before.eight_bit and pair.after.eight_bit) or len(pair.bands) > 4:
        return False
    return bool(np.mean([patch.before[:3, patch.observed].mean() for patch in pair.sample[::4]]) > 60)
