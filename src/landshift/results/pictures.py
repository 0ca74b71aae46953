"""The report's pictures: both dates and the map at screen size, and close-ups."""

import base64
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray

from landshift.analysis.classes import UNCHANGED, UNOBSERVED, ChangeClass
from landshift.analysis.zones import window_around
from landshift.imagery.bands import display_bands
from landshift.imagery.cover import Cover
from landshift.imagery.grid import Grid, Window
from landshift.imagery.pair import Pair, Patch
from landshift.imagery.stretch import Stretch, fit_stretches

Picture = NDArray[np.uint8]
"""(row, col, channel), in OpenCV's order: blue, green, red, and perhaps alpha."""

_LONGEST_SIDE_PX = 2048
_CLOSE_UP_PX = 288
_LARGEST_CLOSE_UP_READ_PX = 768
_BACKGROUND = 58
_UNOBSERVED, _OUTSIDE = 1, 2


@dataclass(frozen=True)
class CloseUp:
    before: str
    after: str
    side_px: int


class Overview:
    """Filled in tile by tile as the scene goes by, so that the images are read only once."""

    def __init__(self, pair: Pair, frame: Window, classes: Sequence[ChangeClass]) -> None:
        self._pair = pair
        self.bands = display_bands(pair.bands)
        self._stretches: Sequence[Stretch | None] = (None, None)
        if not _looks_well_as_it_is(pair):
            self._stretches = fit_stretches(pair, self.bands, clipped_percent=0.5)
        # A power of two, so that it divides every tile.
        self.step = min(2 ** max(math.ceil(math.log2(max(frame.shape) / _LONGEST_SIDE_PX)), 0), 128)
        row, col = frame.row - frame.row % self.step, frame.col - frame.col % self.step
        self.frame = Window(row, col, frame.row + frame.height - row, frame.col + frame.width - col)
        shape = self._small(self.frame).shape
        self._dates = [np.full((*shape, 3), _BACKGROUND, np.uint8) for _ in range(2)]
        self._classes, self._shares = np.zeros((2, *shape), np.uint8)
        # Whatever no tile draws on lies outside the area of interest.
        self._states = np.full(shape, _OUTSIDE, np.uint8)
        self._colours = np.zeros((256, 4), np.uint8)
        for item in classes:
            self._colours[item.value, :3] = item.rgb[::-1]
        self.flipped = is_mirrored(pair.grid)

    def add_imagery(self, patch: Patch) -> None:
        part = patch.window & self.frame
        if not part.empty:
            small = self._small(part)
            for canvas, picture in zip(self._dates, self._render(patch.cropped(part), small.shape), strict=True):
                canvas[small.within(self._small(self.frame))] = picture

    def add_map(self, window: Window, change: NDArray[np.uint8], inside: NDArray[np.bool_] | None) -> None:
        part = window & self.frame
        if part.empty:
            return
        small, step = self._small(part), self.step
        change = change[part.within(window)]
        unobserved = change == UNOBSERVED
        classes = change * ~unobserved
        strongest = cv2.dilate(classes, np.ones((step, step), np.uint8), anchor=(0, 0))[::step, ::step]
        at = small.within(self._small(self.frame))
        self._classes[at] = strongest
        self._shares[at] = _shrunk((classes != UNCHANGED) * np.uint8(255), small.shape)
        self._states[at] = unobserved[::step, ::step] * np.uint8(_UNOBSERVED)
        if inside is not None:
            self._states[at][~inside[part.within(window)][::step, ::step]] = _OUTSIDE

    def dates(self) -> list[Picture]:
        return [self._upright(picture) for picture in self._dates]

    def data_urls(self) -> tuple[str, str, str]:
        """Before, after and the map."""
        return self._encoded(self._dates[0]), self._encoded(self._dates[1]), self._encoded(self._overlay())

    def close_up(self, shape: shapely.Geometry) -> CloseUp:
        """Both dates around a shape in the pair's pixels, which is outlined on the later."""
        around = window_around(shape)
        outline, rings = shapely.get_coordinates(shapely.get_rings(shapely.get_parts(shape)), return_index=True)
        side = min(max(round(max(around.shape) * 1.5), 48), *self.frame.shape)
        row = int(
            np.clip(
                around.row + (around.height - side) // 2,
                self.frame.row,
                self.frame.row + self.frame.height - side,
            )
        )
        col = int(
            np.clip(
                around.col + (around.width - side) // 2,
                self.frame.col,
                self.frame.col + self.frame.width - side,
            )
        )
        window = Window(row, col, side, side)
        if self.step > 1 and side <= _LARGEST_CLOSE_UP_READ_PX:
            pictures = self._render(self._pair.read(window), window.shape)
        else:
            pictures = [canvas[self._small(window).within(self._small(self.frame))] for canvas in self._dates]
        method = cv2.INTER_AREA if len(pictures[0]) > _CLOSE_UP_PX else cv2.INTER_CUBIC
        before, after = (
            np.asarray(cv2.resize(p, (_CLOSE_UP_PX,) * 2, interpolation=method), np.uint8) for p in pictures
        )
        points = np.round((outline - [col, row]) * _CLOSE_UP_PX / side - 0.5).astype(np.int32)
        cv2.polylines(after, np.split(points, np.flatnonzero(np.diff(rings)) + 1), True, (0, 230, 255), 1, cv2.LINE_AA)
        return CloseUp(self._encoded(before), self._encoded(after), side)

    def _overlay(self) -> Picture:
        """Regions as a see-through fill with a solid rim, and unobserved ground hatched."""
        zoom = max(_LONGEST_SIDE_PX * 2 // 3 // max(self._classes.shape), 1)
        classes, shares, states = (
            plane.repeat(zoom, axis=0).repeat(zoom, axis=1) for plane in (self._classes, self._shares, self._states)
        )
        overlay = self._colours.take(classes, axis=0)
        rim = classes != cv2.erode(classes, np.ones((3, 3), np.uint8))
        # Where a picture pixel is only partly changed it is fainter, but never so faint as to hide a small patch.
        overlay[..., 3] = np.where(rim & (shares > 127), 255, np.clip(shares, 70, 130)) * (classes != UNCHANGED)
        if states.any():
            states = states * (classes == UNCHANGED)
            period = max(states.shape) // 100 + 3
            rows, cols = (np.arange(side, dtype=np.int16) for side in states.shape)
            overlay[states == _UNOBSERVED] = (150, 150, 150, 100)
            overlay[(states == _UNOBSERVED) & (np.add.outer(rows, cols) % period < period / 4)] = (60, 60, 60, 190)
            overlay[states == _OUTSIDE] = (_BACKGROUND, _BACKGROUND, _BACKGROUND, 255)
        return overlay

    def _small(self, window: Window) -> Window:
        step = self.step
        return Window(
            window.row // step,
            window.col // step,
            math.ceil(window.height / step),
            math.ceil(window.width / step),
        )

    def _render(self, patch: Patch, shape: tuple[int, int]) -> list[Picture]:
        pictures = []
        for values, stretch, cover in zip(patch.select(self.bands), self._stretches, patch.covers, strict=True):
            small = np.stack(
                [
                    _shrunk(
                        band if band.dtype in (np.uint8, np.uint16) else band.astype(np.float32, copy=False),
                        shape,
                    )
                    for band in values
                ]
            )
            shown = np.clip(small, 0, 255).astype(np.uint8) if stretch is None else stretch(small)
            picture = np.stack(list(shown[::-1]) * (3 // len(shown)), axis=-1)
            if cover.any():
                picture[cv2.resize(cover, shape[::-1], interpolation=cv2.INTER_NEAREST) == Cover.NO_DATA] = _BACKGROUND
            pictures.append(picture)
        return pictures

    def _encoded(self, picture: Picture) -> str:
        return data_url(self._upright(picture), "png" if picture.shape[2] == 4 else "jpeg")

    def _upright(self, picture: Picture) -> Picture:
        return picture[::-1] if self.flipped else picture


def data_url(picture: Picture, kind: Literal["png", "jpeg"]) -> str:
    _, data = cv2.imencode(f".{kind}", picture, [cv2.IMWRITE_JPEG_QUALITY, 85] if kind == "jpeg" else [])
    return f"data:image/{kind};base64,{base64.b64encode(data.tobytes()).decode()}"


def is_mirrored(grid: Grid) -> bool:
    """Rows that run north would show the ground mirrored."""
    return grid.placed and grid.transform.determinant > 0


def _shrunk(plane: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    return plane if plane.shape == shape else cv2.resize(plane, shape[::-1], interpolation=cv2.INTER_AREA)


def _looks_well_as_it_is(pair: Pair) -> bool:
    """An 8-bit photograph, unless it is dark; counts from a satellite need a stretch."""
    if not (pair.before.eight_bit and pair.after.eight_bit) or len(pair.bands) > 4:
        return False
    return bool(np.mean([patch.before[:3, patch.observed].mean() for patch in pair.sample[::4]]) > 60)
