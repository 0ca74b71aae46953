"""A small synthetic place, drawn on the spot: forest, a river, fields, and some clearing."""

import json
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import rasterio
import shapely
from affine import Affine
from numpy.typing import NDArray
from rasterio.warp import transform_geom

from landshift.errors import ResultError
from landshift.results.result import open_result
from landshift.results.staging import staged_folder

_NAMES = ("synthetic-2023-07-14.tif", "synthetic-2024-07-19.tif", "synthetic-2025-07-22.tif")
_ZONES, _BASELINE, _TRUTH = "districts.geojson", "forest.tif", "truth.tif"
INPUTS = {
    _ZONES: "three districts",
    _BASELINE: "the forest on the first date",
    _TRUTH: "the change between the first two dates: 1 forest loss, 2 vegetation gain",
    **dict.fromkeys(_NAMES, "an image: blue, green, red and near-infrared, at 10 m"),
}
_SIDE_PX = 640
# In the open Atlantic, so that nobody takes it for a real place.
_CRS, _TRANSFORM = "EPSG:32624", Affine(10, 0, 500_000, 0, -10, 2_200_000)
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
_LATER_CLEARINGS = (((330, 40), (415, 30), (405, 90), (340, 100)), ((540, 255), (620, 250), (625, 320), (550, 310)))
_DISTRICTS = {"Highwood": (0, 0, 460, 320), "Otter Creek": (460, 0, 640, 320), "Lowfield": (0, 320, 640, 640)}


def draw_pair(folder: Path) -> tuple[Path, Path]:
    """Write the first two dates."""
    dates = _dates()
    before, after = (_write(folder / name, next(dates), _BANDS) for name in _NAMES[:2])
    return before, after


def draw_inputs(out: Path, *, overwrite: bool) -> None:
    """Write the `INPUTS`, on which the tutorials run."""
    regrown = _polygon(_REGROWN_FIELD)
    forest = np.max([_river(), regrown, *map(_polygon, _OLD_FIELDS)], 0) == 0
    truth = np.max(_cleared(), 0) + 2 * regrown
    districts = [
        {"type": "Feature", "properties": {"name": name}, "geometry": transform_geom(_CRS, "EPSG:4326", _box(*bounds))}
        for name, bounds in _DISTRICTS.items()
    ]
    with staged_folder(out, overwrite=overwrite, owned=INPUTS, is_ours=lambda at: (at / _NAMES[-1]).exists()) as stage:
        for name, values in zip(_NAMES, _dates(), strict=True):
            _write(stage / name, values, _BANDS)
        _write(stage / _BASELINE, forest[None].astype(np.uint8))
        _write(stage / _TRUTH, truth[None].astype(np.uint8))
        (stage / _ZONES).write_text(json.dumps({"type": "FeatureCollection", "features": districts}))


def is_demo(folder: Path) -> bool:
    """Whether a folder holds the result of an earlier demo."""
    try:
        inputs = open_result(folder).summary.inputs
    except ResultError:
        return False
    return (inputs.before.scenes[0].name, inputs.after.scenes[0].name) == _NAMES[:2]


def _dates() -> Iterator[NDArray[np.uint16]]:
    """Reflectance × 10,000."""
    random = np.random.default_rng(7)

    def sensed(values: np.ndarray) -> NDArray[np.uint16]:
        return np.asarray(((values + random.normal(0, 0.0015, values.shape)) * 10_000).clip(1), np.uint16)

    canopy = 1 + 0.10 * _texture(random, 1.2) + 0.06 * _texture(random, 18)
    land = np.multiply.outer(_FOREST, canopy)
    _paint(land, _river(), _WATER, random)
    for field in _OLD_FIELDS:
        _paint(land, _polygon(field), _PASTURE, random)

    before = land.copy()
    _paint(before, _polygon(_REGROWN_FIELD), _SOIL, random)
    for clearing in _cleared():
        _paint(land, clearing, _SOIL, random)
    after = land.copy()
    rows, cols = np.mgrid[:_SIDE_PX, :_SIDE_PX]
    cloud = 1 - np.hypot((rows - 540) / 42, (cols - 510) / 66) + 0.12 * _texture(random, 6)
    _paint(after, np.clip(cloud * 6, 0, 1), _CLOUD, random)
    yield sensed(before)
    yield sensed(after * 1.08)  # another day's light

    for corners in _LATER_CLEARINGS:
        _paint(land, _polygon(corners), _SOIL, random)
    yield sensed(land * 0.97)


def _write(path: Path, values: np.ndarray, bands: tuple[str, ...] = ()) -> Path:
    with rasterio.open(path, "w", "GTiff", _SIDE_PX, _SIDE_PX, len(values), _CRS, _TRANSFORM, values.dtype) as file:
        file.write(values)
        if bands:
            file.descriptions, file.scales = bands, (1e-4,) * len(bands)
    return path


def _river() -> np.ndarray:
    cols = np.arange(-5, _SIDE_PX + 5)
    return _line(np.column_stack([cols, 150 + 0.42 * cols + 38 * np.sin(cols / 47) + 14 * np.sin(cols / 19)]), 13)


def _cleared() -> list[np.ndarray]:
    return [*map(_polygon, _CLEARINGS), _line(np.array(_NEW_ROAD), 3)]


def _box(left: int, top: int, right: int, bottom: int) -> shapely.Polygon:
    return shapely.box(*_TRANSFORM @ (left, bottom), *_TRANSFORM @ (right, top))


def _texture(random: np.random.Generator, grain_px: float) -> NDArray[np.float64]:
    noise = cv2.GaussianBlur(random.normal(size=(_SIDE_PX, _SIDE_PX)), (0, 0), grain_px)
    return np.asarray(noise / noise.std(), np.float64)


def _polygon(points: tuple[tuple[int, int], ...]) -> np.ndarray:
    return cv2.fillPoly(np.zeros((_SIDE_PX, _SIDE_PX)), [np.array(points, np.int32)], [1])


def _line(points: np.ndarray, width_px: int) -> np.ndarray:
    return cv2.polylines(np.zeros((_SIDE_PX, _SIDE_PX)), [points.astype(np.int32)], False, [1], width_px)


def _paint(image: np.ndarray, share: np.ndarray, colour: tuple[float, ...], random: np.random.Generator) -> None:
    image += share * (np.multiply.outer(colour, 1 + 0.05 * _texture(random, 2.5)) - image)
