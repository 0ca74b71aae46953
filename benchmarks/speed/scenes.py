"""Pairs of any size, pieced together from the real sample data. Each maker fills a folder; see `Bench.input`."""

import math
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import rasterio
from affine import Affine
from pyproj import Transformer

from benchmarks.speed.bench import Bench
from landshift.imagery.bands import CORE
from landshift.imagery.grid import Grid, Window

UTM = "EPSG:32651"
ORIGIN = (203_000, 3_700_000)
DATES = ("before", "after")
TILED = {"tiled": True, "blockxsize": 512, "blockysize": 512, "compress": "deflate"}

Painter = Callable[[Window], np.ndarray]


def grid_of(side: int, pixel_m: float = 10) -> Grid:
    return Grid(UTM, Affine(pixel_m, 0, ORIGIN[0], 0, -pixel_m, ORIGIN[1]), side, side)


def aerial(bench: Bench, folder: Path, side: int) -> None:
    """RGB at 0.5 m: the LEVIR scenes side by side, repeated as needed."""
    for date, part in zip(DATES, "AB", strict=True):
        files = sorted((bench.data / "levir").glob(f"*/{part}/*"), key=lambda file: file.name)

        def paint(window: Window, files: list[Path] = files) -> np.ndarray:
            number = window.row // 1024 * math.ceil(side / 1024) + window.col // 1024
            scene = cv2.imread(str(files[number % len(files)]), cv2.IMREAD_COLOR_RGB)
            return scene[: window.height, : window.width].transpose(2, 0, 1)

        write(folder / f"{date}.tif", grid_of(side, 0.5), paint)


def six_bands(bench: Bench, folder: Path, side: int) -> None:
    """16-bit at 10 m: Taizhou mirrored outwards, with noise so that it compresses no better than real data."""
    for date, name in zip(DATES, ("2000TM", "2003TM"), strict=True):
        _taizhou(bench, folder / f"{date}.tif", name, grid_of(side))


def in_two_zones(bench: Bench, folder: Path, side: int) -> None:
    """The same, with the later date in the next UTM zone."""
    (folder / "before.tif").hardlink_to(bench.pair(six_bands, side)[0])
    x, y = Transformer.from_crs(UTM, "EPSG:32650", always_xy=True).transform(*grid_of(side).to_map(side / 2, side / 2))
    grid = Grid("EPSG:32650", Affine(10, 0, round(x) - side * 5, 0, -10, round(y) + side * 5), side, side)
    _taizhou(bench, folder / "after.tif", "2003TM", grid)


def planted(bench: Bench, folder: Path, side: int, pattern: str) -> None:
    """NDVI that falls in just such a pattern: a speck or a hole for every 40 pixels, or one net over the scene."""

    def changed(window: Window) -> np.ndarray:
        rows, cols = np.ogrid[window.row : window.row + window.height, window.col : window.col + window.width]
        chance = np.random.default_rng([9, window.row, window.col]).random(window.shape, np.float32)
        if pattern == "net":
            return ((rows + 20 * np.sin(cols / 31)) % 300 < 9) | ((cols + 20 * np.sin(rows / 43)) % 300 < 9)
        return chance < 0.028 if pattern == "specks" else chance > 0.028

    before, after = (folder / f"{date}.tif" for date in DATES)
    write(before, grid_of(side), lambda window: np.full((1, *window.shape), 8000, np.int16), ("ndvi",))
    write(after, grid_of(side), lambda window: np.where(changed(window), 1000, 8000).astype(np.int16)[None], ("ndvi",))


def write(path: Path, grid: Grid, paint: Painter, names: tuple[str, ...] = ()) -> None:
    first = paint(Window(0, 0, 8, 8))
    header = (grid.width, grid.height, len(first), grid.crs, grid.transform, first.dtype)
    with rasterio.open(path, "w", "GTiff", *header, bigtiff="yes", num_threads="all_cpus", **TILED) as file:
        if names:
            file.descriptions = names
        for row in grid.window.tiles(1024, grid.width):
            file.write(np.concatenate([paint(tile) for tile in row.tiles(1024)], axis=2), window=row.ranges)


def _taizhou(bench: Bench, path: Path, name: str, grid: Grid) -> None:
    with rasterio.open(bench.data / "taizhou" / name) as file:
        source = file.read().astype(np.float32) * 40

    def paint(window: Window) -> np.ndarray:
        rows, cols = np.mgrid[window.row : window.row + window.height, window.col : window.col + window.width]
        x, y = (np.float32((axis - 0.5) % 800) for axis in grid_of(grid.width).locate(grid, cols + 0.5, rows + 0.5))
        values = np.stack([cv2.remap(band, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT) for band in source])
        random = np.random.default_rng([int(name[:4]), window.row, window.col])
        return (values + 20 * random.standard_normal(values.shape, np.float32)).clip(1).astype(np.uint16)

    write(path, grid, paint, CORE)
