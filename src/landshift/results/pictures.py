"""The report's pictures: both dates and the map at screen size, and close-ups."""

import base64
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray

from landshift.analysis.classes import ChangeClass
from landshift.analysis.zones import window_around
from landshift.imagery.grid import Grid, Window
from landshift.imagery.ground import east_and_north
from landshift.imagery.pair import Pair, Patch
from landshift.results.overlay import BACKGROUND, OUTSIDE_STATE, paint_map
from landshift.results.thumbnails import Lens, Picture, Thumbnails

_LONGEST_SIDE_PX = 2048
# A small map is enlarged, so that its rims are thin.
_LEAST_MAP_PX = 680
_CLOSE_UP_PX = 288
_LARGEST_CLOSE_UP_READ_PX = 768
# Any more would cover the close-up, and take seconds to do so.
_MOST_CORNERS_OUTLINED = 500_000


@dataclass(frozen=True)
class CloseUp:
    before: str
    after: str
    side_px: int


class Overview:
    """Filled in tile by tile as the scene goes by, so that the images are read only once."""

    def __init__(self, pair: Pair, frame: Window, classes: Sequence[ChangeClass]) -> None:
        self._pair = pair
        self.step, self.frame = overview_layout(frame)
        self.lens = Lens.fit(pair, self.step, self.frame)
        shape = self.lens.small(self.frame).shape
        self._dates = [np.full((*shape, 3), BACKGROUND, np.uint8) for _ in range(2)]
        self._map = np.zeros((3, *shape), np.uint8)
        # Whatever no tile draws on lies outside the area of interest.
        self._map[2] = OUTSIDE_STATE
        self._colours = {item.value: item.colour for item in classes}
        self.flipped = is_mirrored(pair.grid)

    def add_imagery(self, patch: Patch) -> None:
        self.paste(self.lens.thumbnails(patch))

    def paste(self, thumbnails: Thumbnails) -> None:
        for canvas, picture in zip(self._dates, thumbnails.dates, strict=True):
            canvas[self._slices(thumbnails.window)] = picture

    def paste_map(self, window: Window, planes: NDArray[np.uint8]) -> None:
        """As `Lens.map_thumbnail` gives them."""
        self._map[:, *self._slices(window)] = planes

    def restore(self, jpegs: Sequence[bytes]) -> None:
        """Take both dates from an earlier overview of the same frame, in place of `add_imagery`."""
        self.jpegs = list(jpegs)
        self._dates = [self._upright(decoded(jpeg)) for jpeg in jpegs]

    @cached_property
    def jpegs(self) -> list[bytes]:
        """Both dates, once they are complete."""
        return [encoded(picture, "jpeg") for picture in self.dates()]

    def dates(self) -> list[Picture]:
        return [self._upright(picture) for picture in self._dates]

    def data_urls(self) -> tuple[str, str, str]:
        """Before, after and the map."""
        return _as_url(self.jpegs[0], "jpeg"), _as_url(self.jpegs[1], "jpeg"), self._encoded(self._overlay())

    def close_up(self, shape: shapely.Geometry) -> CloseUp:
        """Both dates around a shape in the pair's pixels, which is outlined on the later."""
        around = window_around(shape)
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
            pictures = self.lens.render(self._pair.read(window), window.shape)
        else:
            pictures = [canvas[self._slices(self.lens.small(window))] for canvas in self._dates]
        method = cv2.INTER_AREA if len(pictures[0]) > _CLOSE_UP_PX else cv2.INTER_CUBIC
        before, after = (
            np.asarray(cv2.resize(p, (_CLOSE_UP_PX,) * 2, interpolation=method), np.uint8) for p in pictures
        )
        if shapely.get_num_coordinates(shape) <= _MOST_CORNERS_OUTLINED:
            outline, rings = shapely.get_coordinates(shapely.get_rings(shapely.get_parts(shape)), return_index=True)
            points = np.round((outline - [col, row]) * _CLOSE_UP_PX / side - 0.5).astype(np.int32)
            lines = np.split(points, np.flatnonzero(np.diff(rings)) + 1)
            cv2.polylines(after, lines, True, (0, 230, 255), 1, cv2.LINE_AA)
        return CloseUp(self._encoded(before), self._encoded(after), side)

    def _overlay(self) -> Picture:
        side = max(self._map.shape[1:])
        zoom = math.ceil(_LEAST_MAP_PX / side)
        return paint_map(self._map, self._colours, zoom=zoom, hatch_px=side * zoom // 100 + 3)

    def _slices(self, small: Window) -> tuple[slice, slice]:
        return small.within(self.lens.small(self.frame))

    def _encoded(self, picture: Picture) -> str:
        return data_url(self._upright(picture), "png" if picture.shape[2] == 4 else "jpeg")

    def _upright(self, picture: Picture) -> Picture:
        return picture[::-1] if self.flipped else picture


def overview_layout(frame: Window) -> tuple[int, Window]:
    """How many pixels a side of an overview's pixel stands for, and the frame grown to begin on one."""
    # A power of two, so that it divides every tile.
    step = min(2 ** max(math.ceil(math.log2(max(frame.shape) / _LONGEST_SIDE_PX)), 0), 128)
    row, col = frame.row - frame.row % step, frame.col - frame.col % step
    return step, Window(row, col, frame.row + frame.height - row, frame.col + frame.width - col)


def encoded(picture: Picture, kind: Literal["png", "jpeg"]) -> bytes:
    return cv2.imencode(f".{kind}", picture, [cv2.IMWRITE_JPEG_QUALITY, 85] if kind == "jpeg" else [])[1].tobytes()


def decoded(jpeg: bytes) -> Picture:
    return np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR), np.uint8)


def data_url(picture: Picture, kind: Literal["png", "jpeg"]) -> str:
    return _as_url(encoded(picture, kind), kind)


def as_shown(grid: Grid) -> tuple[float | None, float, float | None]:
    """A pixel's width in metres, its height over its width, and north in degrees clockwise from a picture's top."""
    if grid.crs is None:
        return grid.stated_pixel_m, 1.0, None
    axes = east_and_north(grid)
    across, down = map(float, np.hypot(*axes))
    cols, rows = np.linalg.solve(axes, [0, 1])
    return (
        across,
        down / across,
        math.degrees(math.atan2(cols, rows * down / across * (1 if is_mirrored(grid) else -1))),
    )


def is_mirrored(grid: Grid) -> bool:
    """Rows that run north would show the ground mirrored."""
    return grid.placed and grid.transform.determinant > 0


def _as_url(data: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
