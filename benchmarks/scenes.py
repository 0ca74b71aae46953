"""Large pairs, pieced together from the real sample data."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import rasterio
from affine import Affine
from pyproj import Transformer

from landshift.imagery.bands import CORE
from landshift.imagery.grid import Grid, Window
from landshift.imagery.raster import read_array

UTM = "EPSG:32651"
ORIGIN = (203_000, 3_700_000)
TILED = {"tiled": True, "blockxsize": 512, "blockysize": 512, "compress": "deflate"}

Painter = Callable[[Window], np.ndarray]


def levir_mosaic(data: Path, folder: Path, side: int, **layout) -> list[Path]:
    """RGB at 0.5 m: the LEVIR scenes side by side, repeated as needed."""
    paths = []
    for date in "AB":
        files = sorted((data / "levir").glob(f"*/{date}/*"), key=lambda file: file.name)

        def paint(window: Window, files: list[Path] = files) -> np.ndarray:
            number = window.row // 1024 * (side // 1024) + window.col // 1024
            return read_array(files[number % len(files)])[:, : window.height, : window.width]

        grid = Grid(UTM, Affine(0.5, 0, ORIGIN[0], 0, -0.5, ORIGIN[1]), side, side)
        paths.append(_write(folder / f"levir-{side}-{'-'.join(layout)}{date}.tif", grid, paint, layout or TILED))
    return paths


def six_bands(data: Path, folder: Path, side: int, *, warped: bool = False, **layout) -> list[Path]:
    """16-bit at 10 m: Taizhou mirrored outwards, with noise so that it compresses no better than real data.

    With `warped`, the later date lies in the next UTM zone.
    """
    first = Grid(UTM, Affine(10, 0, ORIGIN[0], 0, -10, ORIGIN[1]), side, side)
    second = first
    if warped:
        x, y = Transformer.from_crs(UTM, "EPSG:32650", always_xy=True).transform(*first.to_map(side / 2, side / 2))
        second = Grid("EPSG:32650", Affine(10, 0, round(x) - side * 5, 0, -10, round(y) + side * 5), side, side)
    paths = []
    for name, grid in (("2000TM", first), ("2003TM", second)):
        source = read_array(data / "taizhou" / name).astype(np.float32) * 40

        def paint(window: Window, source: np.ndarray = source, grid: Grid = grid, name: str = name) -> np.ndarray:
            rows, cols = np.mgrid[window.row : window.row + window.height, window.col : window.col + window.width]
            x, y = (np.float32((axis - 0.5) % 800) for axis in first.locate(grid, cols + 0.5, rows + 0.5))
            values = np.stack(
                [cv2.remap(band, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT) for band in source]
            )
            random = np.random.default_rng([int(name[:4]), window.row, window.col])
            return (values + 20 * random.standard_normal(values.shape, np.float32)).clip(1).astype(np.uint16)

        path = folder / f"six-{side}-{'-'.join(layout)}{name}-{grid.crs[5:]}.tif"
        paths.append(_write(path, grid, paint, layout or TILED, CORE))
    return paths


def _write(path: Path, grid: Grid, paint: Painter, layout: dict, names: tuple[str, ...] = ()) -> Path:
    if path.exists():
        return path
    first = paint(Window(0, 0, 8, 8))
    draft = path.with_suffix(".part")
    with rasterio.open(
        draft,
        "w",
        "GTiff",
        grid.width,
        grid.height,
        len(first),
        grid.crs,
        grid.transform,
        first.dtype,
        bigtiff="yes",
        **layout,
    ) as file:
        if names:
            file.descriptions = names
        for row in grid.window.tiles(1024, grid.width):
            file.write(np.concatenate([paint(tile) for tile in row.tiles(1024)], axis=2), window=row.ranges)
    return draft.rename(path)
