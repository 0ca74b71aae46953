"""Made-up ground, files to hold it, and the way to the real sample data."""

import json
from pathlib import Path

import numpy as np
import pytest
import rasterio
import shapely
from affine import Affine
from pyproj import Geod, Transformer
from scipy import ndimage

import landshift

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason=f"the real sample imagery is not at {DATA}")

BANDS = ("blue", "green", "red", "nir", "swir1", "swir2")
UTM = "EPSG:32633"
GRID = Affine(10, 0, 500_000, 0, -10, 4_000_000)
FOREST = np.array([0.025, 0.05, 0.03, 0.33, 0.15, 0.06])
SOIL = np.array([0.08, 0.12, 0.18, 0.24, 0.34, 0.27])
CLOUD = np.array([0.5, 0.5, 0.5, 0.55, 0.45, 0.35])
CLEARING = np.s_[100:160, 80:180]


def texture(shape, seed, grain=1.5):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), grain)
    return noise / (noise.std() or 1)


def forest(shape=(300, 300), seed=0):
    """Six bands of reflectance: canopy of varying light and openness."""
    openness = 0.06 + 0.03 * texture(shape, seed, 2.5)
    light = 1 + 0.1 * texture(shape, seed + 1000, 1.0) + 0.05 * texture(shape, seed + 2000, 8)
    return (FOREST[:, None, None] + (SOIL - FOREST)[:, None, None] * openness) * light


def painted(values, where, colour=SOIL):
    values = values.copy()
    patch = values[:, where[0], where[1]]
    patch[:] = colour[:, None, None] * (1 + 0.04 * texture(patch.shape[1:], 77))
    return values


def noisy(values, seed=1, sigma=0.002):
    return values + np.random.default_rng(seed).normal(0, sigma, values.shape)


def counts(reflectance, offset=0):
    return np.round(reflectance * 10_000 + offset).clip(1, 65534).astype(np.uint16)


def write(path, values, *, crs=UTM, transform=GRID, names=None, scale=None, driver="GTiff", **options):
    values = values[None] if values.ndim == 2 else values
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    shape = {"count": len(values), "height": values.shape[1], "width": values.shape[2], "dtype": values.dtype}
    with rasterio.open(path, "w", driver, crs=crs, transform=transform, **shape, **options) as file:
        file.write(values)
        if names:
            file.descriptions = names
        if scale:
            file.scales = [scale] * len(values)
    return path


def write_picture(path, values):
    driver = {".png": "PNG", ".jpg": "JPEG"}[Path(path).suffix]
    return write(path, values, crs=None, transform=None, driver=driver)


def write_pair(folder, before, after, **options):
    """Reflectance as named 16-bit bands that do not say how they are scaled."""
    options = {"names": BANDS} | options
    return write(folder / "before.tif", counts(before), **options), write(
        folder / "after.tif", counts(after), **options
    )


def cleared_pair(folder, **options):
    ground = forest()
    return write_pair(folder, noisy(ground, 1), noisy(painted(ground, CLEARING) * 1.1 + 0.004, 2), **options)


def run(folder, before, after, **keywords):
    """The result, and its map."""
    result = landshift.detect(before, after, folder / "out", overwrite=True, **keywords)
    return result, read(result.change_path)[0]


def read(path):
    with rasterio.open(path) as file:
        return file.read()


def mask_of(where, shape=(300, 300)):
    mask = np.zeros(shape, bool)
    mask[where] = True
    return mask


def changed(change):
    return (change > 0) & (change < 255)


def f1(found, truth):
    return 2 * np.sum(found & truth) / (found.sum() + truth.sum())


def box(rows, cols, transform=GRID):
    """The polygon, in map coordinates, of a range of rows and columns."""
    corners = [(cols[0], rows[0]), (cols[1], rows[0]), (cols[1], rows[1]), (cols[0], rows[1])]
    return shapely.Polygon([transform @ corner for corner in corners])


def in_degrees(shape, crs=UTM):
    to_degrees = Transformer.from_crs(crs, 4326, always_xy=True)
    dense = shapely.segmentize(shape, shape.length / 200)
    return shapely.transform(dense, lambda xy: np.column_stack(to_degrees.transform(*xy.T)))


def geodesic_ha(shape, crs=UTM):
    return abs(Geod(ellps="WGS84").geometry_area_perimeter(in_degrees(shape, crs))[0]) / 10_000


def write_geojson(path, shapes, crs=UTM):
    """`shapes` maps names to polygons in `crs`; the file is in degrees."""
    features = [
        {"type": "Feature", "properties": {"name": name}, "geometry": in_degrees(shape, crs).__geo_interface__}
        for name, shape in shapes.items()
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path
