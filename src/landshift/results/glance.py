"""Small pictures of a finished map, from its folder alone."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
import rasterio
import shapely
from affine import Affine
from rasterio.errors import NotGeoreferencedWarning

from landshift.analysis.classes import UNCHANGED
from landshift.imagery.areas import PolygonArea
from landshift.imagery.grid import Grid, Window
from landshift.results.kept import has_kept, open_kept
from landshift.results.overlay import BACKGROUND, paint_map, shrunk, shrunk_map
from landshift.results.pictures import as_shown, data_url, decoded, is_mirrored, overview_layout
from landshift.results.result import Result, stored_grid
from landshift.results.thumbnails import Picture

# The map is read this many times finer than it is shown, so that small patches still show.
_DETAIL = 4
_PLAIN_GROUND = 225
_FAINTEST = 140


@dataclass(frozen=True)
class Glance:
    """A view of the `frame` of a grid, with the ground's own proportions."""

    grid: Grid
    frame: Window
    longest_side_px: int

    @cached_property
    def shape(self) -> tuple[int, int]:
        height, width = self.frame.height * as_shown(self.grid)[1], self.frame.width
        scale = self.longest_side_px / max(height, width)
        return math.ceil(height * scale), math.ceil(width * scale)

    def dates(self, result: Result) -> list[Picture]:
        """Both dates of a result on this or any other grid, or none if it has not kept them."""
        if not has_kept(result):
            return []
        with open_kept(result) as kept:
            return [self._placed(decoded(jpeg), result) for jpeg in kept.jpegs]

    def with_map(
        self,
        ground: Picture | None,
        path: Path,
        colours: Mapping[int, str],
        aoi: PolygonArea | None,
        *,
        solid: bool = False,
    ) -> Picture:
        """A map on this grid, laid over a picture. `solid` is for many colours: pure ones, on grey."""
        detail = min(math.ceil(max(self.frame.shape) / self.longest_side_px), _DETAIL)
        fine = self.shape[0] * detail, self.shape[1] * detail
        with warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning), rasterio.open(path) as file:
            values = file.read(1, window=self.frame.ranges, out_shape=fine)
        inside = None
        if aoi is not None:
            corner, scale = [self.frame.col, self.frame.row], np.divide(fine, self.frame.shape)[::-1]
            inside = PolygonArea(shapely.transform(aoi.shapes, lambda xy: (xy - corner) * scale)).read(
                Window(0, 0, *fine)
            )
        planes = shrunk_map(values, inside, detail)
        overlay = paint_map(planes, colours, zoom=1, hatch_px=8)
        under: np.ndarray = np.full((*self.shape, 3), _PLAIN_GROUND, np.uint8) if ground is None else ground
        if solid:
            overlay[planes[0] != UNCHANGED, 3] = np.maximum(planes[1], _FAINTEST)[planes[0] != UNCHANGED]
            under = cv2.cvtColor(under, cv2.COLOR_BGR2GRAY)[..., None] // 2 + 80
        opacity = overlay[..., 3:] / np.float32(255)
        return (overlay[..., :3] * opacity + under * (1 - opacity)).round().astype(np.uint8)

    def url(self, picture: Picture) -> str:
        return data_url(picture[::-1] if is_mirrored(self.grid) else picture, "jpeg")

    def _placed(self, picture: Picture, result: Result) -> Picture:
        grid = stored_grid(result)
        source = grid.crop(overview_layout(result.summary.frame or grid.window)[1])
        picture = picture[::-1] if is_mirrored(grid) else picture
        height, width = self.shape
        corners = np.array([[0, 0], [width, 0], [0, height]], np.float32)
        # Three corners place it well enough for the eye.
        there = np.column_stack(source.locate(_resized(self.grid.crop(self.frame), self.shape), *corners.T))
        shrink = width / np.hypot(*(there[1] - there[0]))
        shape = np.minimum(np.ceil(np.multiply(source.window.shape, shrink)), picture.shape[:2]).astype(int)
        there *= shape[::-1] / source.window.shape[::-1]
        return np.asarray(
            cv2.warpAffine(
                shrunk(picture, (int(shape[0]), int(shape[1]))),
                cv2.getAffineTransform((there - 0.5).astype(np.float32), corners - 0.5),
                (width, height),
                borderValue=[BACKGROUND] * 3,
            ),
            np.uint8,
        )


def _resized(grid: Grid, shape: tuple[int, int]) -> Grid:
    transform = grid.transform @ Affine.scale(grid.width / shape[1], grid.height / shape[0])
    return replace(grid, transform=transform, height=shape[0], width=shape[1])
