"""A small synthetic pair, drawn on the spot: forest, a river, fields, and some clearing."""

from pathlib import Path

import cv2
import numpy as np
import rasterio
from affine import Affine
from numpy.typing import NDArray

from landshift.errors import ResultError
from landshift.results.result import open_result

_NAMES = ("synthetic-2023-07-14.tif", "synthetic-2024-07-19.tif")
_SIDE_PX = 640
_BANDS = ("blue", "green", "red", "nir")
# Typical surface reflectance in those bands.
_FOREST = (0.022, 0.048, 0.028, 0.32)
_PASTURE = (0.040, 0.085, 0.065, 0.34)
_SOIL = (0.070, 0.115, 0.165, 0.25)
_WATER = (0.045, 0.070, 0.075, 0.04)
_CLOUD = (0.55, 0.55, 0.55, 0.60)

_OLD_FIELDS = (
    ((40, 470), (150, 440), (175, 560), (60, 590)),
    ((185, 505), (290, 485), (300, 600), (200, 615)),
)
_REGROWN_FIELD = ((60, 350), (135, 335), (145, 410), (70, 425))
_CLEARINGS = (
    ((440, 70), (560, 55), (572, 140), (505, 150), (500, 120), (448, 128)),
    ((470, 175), (535, 168), (540, 215), (476, 222)),
    ((575, 185), (610, 180), (615, 235), (580, 238)),
)
_NEW_ROAD = ((639, 158), (520, 160), (430, 150), (380, 95))


def draw_pair(folder: Path) -> tuple[Path, Path]:
    """Write the two images, which lie in the open Atlantic so that nobody takes them for a real place."""
    random = np.random.default_rng(7)
    canopy = 1 + 0.10 * _texture(random, 1.2) + 0.06 * _texture(random, 18)
    land = np.multiply.outer(_FOREST, canopy)
    cols = np.arange(-5, _SIDE_PX + 5)
    river = np.column_stack([cols, 150 + 0.42 * cols + 38 * np.sin(cols / 47) + 14 * np.sin(cols / 19)])
    _paint(land, _line(river, 13), _WATER, random)
    for field in _OLD_FIELDS:
        _paint(land, _polygon(field), _PASTURE, random)

    before, after = land.copy(), land.copy()
    _paint(before, _polygon(_REGROWN_FIELD), _SOIL, random)
    for clearing in (*map(_polygon, _CLEARINGS), _line(np.array(_NEW_ROAD), 3)):
        _paint(after, clearing, _SOIL, random)
    rows, cols = np.mgrid[:_SIDE_PX, :_SIDE_PX]
    cloud = 1 - np.hypot((rows - 540) / 42, (cols - 510) / 66) + 0.12 * _texture(random, 6)
    _paint(after, np.clip(cloud * 6, 0, 1), _CLOUD, random)
    after *= 1.08  # another day's light

    paths = folder / _NAMES[0], folder / _NAMES[1]
    for path, values in zip(paths, (before, after), strict=True):
        stored = ((values + random.normal(0, 0.0015, values.shape)) * 10_000).clip(1).astype(np.uint16)
        transform = Affine(10, 0, 500_000, 0, -10, 2_200_000)
        with rasterio.open(
            path, "w", "GTiff", _SIDE_PX, _SIDE_PX, len(_BANDS), "EPSG:32624", transform, "uint16"
        ) as file:
            file.write(stored)
            file.descriptions = _BANDS
            file.scales = (1e-4,) * len(_BANDS)
    return paths


def is_demo(folder: Path) -> bool:
    """Whether a folder holds the result of an earlier demo."""
    try:
        inputs = open_result(folder).summary.inputs
    except ResultError:
        return False
    return (inputs.before.scenes[0].name, inputs.after.scenes[0].name) == _NAMES


def _texture(random: np.random.Generator, grain_px: float) -> NDArray[np.float64]:
    noise = cv2.GaussianBlur(random.normal(size=(_SIDE_PX, _SIDE_PX)), (0, 0), grain_px)
    return np.asarray(noise / noise.std(), np.float64)


def _polygon(points: tuple[tuple[int, int], ...]) -> np.ndarray:
    return cv2.fillPoly(np.zeros((_SIDE_PX, _SIDE_PX)), [np.array(points, np.int32)], [1])


def _line(points: np.ndarray, width_px: int) -> np.ndarray:
    return cv2.polylines(np.zeros((_SIDE_PX, _SIDE_PX)), [points.astype(np.int32)], False, [1], width_px)


def _paint(image: np.ndarray, share: np.ndarray, colour: tuple[float, ...], random: np.random.Generator) -> None:
    image += share * (np.multiply.outer(colour, 1 + 0.05 * _texture(random, 2.5)) - image)
