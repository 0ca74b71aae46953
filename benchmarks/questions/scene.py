"""The synthetic pair that every question is about: 5 km of woodland and fields at 10 m."""

import json
from pathlib import Path

import numpy as np
import rasterio
from affine import Affine
from scipy import ndimage
from shapely import box
from skimage import draw

import landshift

SIDE_PX = 510  # Halves and thirds both fall between pixels.
EPSG = 32636
TRANSFORM = Affine(10, 0, 497_450, 0, -10, 120_000)
# On its central meridian, UTM draws lengths at 0.9996 of those on the ground.
PIXEL_M = 10 / 0.9996
ZONES = {
    "Kibara Reserve": np.s_[20:230, 10:215],
    "Tamsin Concession": np.s_[275:500, 190:490],
    "Otter Creek": np.s_[300:480, 15:160],
    "North Ridge": np.s_[10:135, 280:470],
}
BANDS = ("blue", "green", "red", "nir", "swir1", "swir2", "SCL")
WOOD = np.array([300, 550, 330, 3400, 1500, 650])
SOIL = np.array([850, 1200, 1600, 2100, 3000, 2400])
SCL_VEGETATION, SCL_CLOUD = 4, 9


def make_result(folder: Path) -> Path:
    """Draw the pair in `folder` and map it. Returns the result folder."""
    random = np.random.default_rng(8)
    cloud = _ellipse(195, 440, 34, 52, 0.3) | _ellipse(455, 40, 17, 24, 0)
    loss, gain = _changes(random, cloud)
    field = _ellipse(250, 60, 60, 90, 0) & ~ndimage.binary_dilation(loss | gain, iterations=3)
    texture = 1 + 0.5 * ndimage.gaussian_filter(random.standard_normal(loss.shape), 4)
    for name, bare, hidden in (("before", field | gain, False), ("after", field | loss, cloud)):
        bands = np.where(bare, SOIL[:, None, None], WOOD[:, None, None]) * texture
        bands = np.where(hidden, 6000, bands) + random.normal(0, 20, bands.shape)
        scl = np.broadcast_to(np.where(hidden, SCL_CLOUD, SCL_VEGETATION), loss.shape)
        shape = {"width": SIDE_PX, "height": SIDE_PX, "count": len(BANDS), "dtype": "uint16"}
        with rasterio.open(folder / f"{name}.tif", "w", crs=f"EPSG:{EPSG}", transform=TRANSFORM, **shape) as file:
            file.descriptions = BANDS
            file.write(np.concatenate([bands, scl[None]]).astype(np.uint16))
    zones, out = _write_zones(folder / "zones.geojson"), folder / "result"
    landshift.detect(folder / "before.tif", folder / "after.tif", out=out, zones=zones, model="spectral", workers=1)
    return out


def _changes(random: np.random.Generator, cloud: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Loss and gain: two roads, one big clearing, and ever smaller patches that touch nothing."""
    loss = _strip(248, 150, 290, 400) | _strip(40, 245, 150, 262) | _ellipse(415, 400, 34, 47, 0.5)
    gain = np.zeros_like(loss)
    for number, radius in enumerate(np.geomspace(27, 2.6, 44)):
        taken = ndimage.binary_dilation(loss | gain | cloud, iterations=9)
        while True:
            row, col = random.uniform(radius + 10, SIDE_PX - radius - 10, 2)
            stretch = random.uniform(1, 1.45)
            patch = _ellipse(row, col, radius * stretch, radius / stretch, random.uniform(0, np.pi))
            if not (patch & taken).any():
                break
        (gain if number % 3 == 1 else loss)[patch] = True
    return loss, gain


def _ellipse(row: float, col: float, rows: float, cols: float, turn: float) -> np.ndarray:
    mask = np.zeros((SIDE_PX, SIDE_PX), bool)
    mask[draw.ellipse(row, col, rows, cols, mask.shape, turn)] = True
    return mask


def _strip(*ends: int) -> np.ndarray:
    mask = np.zeros((SIDE_PX, SIDE_PX), bool)
    mask[draw.line(*ends)] = True
    return ndimage.binary_dilation(mask, iterations=2)


def _write_zones(path: Path) -> Path:
    features = []
    for name, (rows, cols) in ZONES.items():
        outline = box(*TRANSFORM @ (cols.start, rows.stop), *TRANSFORM @ (cols.stop, rows.start))
        features.append({"type": "Feature", "properties": {"name": name}, "geometry": outline.__geo_interface__})
    crs = {"type": "name", "properties": {"name": f"EPSG:{EPSG}"}}
    path.write_text(json.dumps({"type": "FeatureCollection", "crs": crs, "features": features}))
    return path
