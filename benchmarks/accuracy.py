"""Score `detect`, with its defaults, on the real sample data: python -m benchmarks.accuracy"""

import argparse
import tempfile
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pyogrio.raw
import rasterio
import scipy.io
import shapely
from affine import Affine
from pyproj import Geod, Transformer
from rasterio.features import rasterize
from rasterio.warp import Resampling, calculate_default_transform, reproject, transform_geom
from scipy import ndimage

import landshift
from benchmarks.arrays import read_array
from benchmarks.timing import SHARED
from landshift.imagery.bands import CORE

Figures = Iterator[tuple[str, float]]

TAIZHOU_CRS, TAIZHOU_GRID = "EPSG:32651", Affine(30, 0, 203_325, 0, -30, 3_604_935)


class Bench:
    """Each public method yields named figures."""

    def __init__(self, data: Path, scratch: Path) -> None:
        self.data, self.scratch = data, scratch

    def taizhou(self) -> Figures:
        folder = self.data / "taizhou"
        truth, unchanged = (read_array(folder / f"{name}.bmp")[0] > 0 for name in ("change", "unchanged"))
        found = _changed(self._map(folder / "2000TM", folder / "2003TM")[1])[truth | unchanged]
        truth = truth[truth | unchanged]
        chance = found.mean() * truth.mean() + (1 - found.mean()) * (1 - truth.mean())
        yield "Taizhou, kappa", (np.mean(found == truth) - chance) / (1 - chance)

    def bastrop(self) -> Figures:
        stored = scipy.io.loadmat(self.data / "bastrop/Bastrop_dataset.mat")
        paths = [self._write(name, stored[name][None], None, None) for name in ("before", "after")]
        yield "Bastrop, F1", _f1(_changed(self._map(*paths)[1]), stored["gt"] > 0)

    def cold_springs(self) -> Figures:
        folders = sorted((self.data / "cold-springs").glob("LC*"))
        about, _, wkb, _ = pyogrio.raw.read(next(self.data.glob("cold-springs/perimeter/*.shp")))
        flagged = np.any([read_array(next(folder.rglob("*pixel_qa*")))[0] & 0b101000 for folder in folders], axis=0)
        result, change = self._map(*folders)
        with rasterio.open(result.change_path) as file:
            outline = transform_geom(about["crs"], file.crs, shapely.from_wkb(wkb[0]))
            burnt = rasterize([outline], file.shape, transform=file.transform) > 0
        yield "Cold Springs, F1 of vegetation loss", _f1(change == 1, burnt & (change != 255))
        yield "Cold Springs, the same over all that pixel_qa calls clear", _f1(change == 1, burnt & ~flagged)
        yield "Cold Springs, cloud and shadow pixels left observed", np.sum(flagged & (change != 255))
        change = self._map(*folders, model="dnbr", threshold=0.27)[1]
        yield "Cold Springs, F1 of dnbr over 0.27", _f1((change >= 1) & (change <= 4), burnt & (change != 255))

    def oscd(self) -> Figures:
        for city in ("bercy", "saclay_e"):
            folder = self.data / "oscd" / city
            result, _ = self._map(folder / "imgs_1", folder / "imgs_2")
            with rasterio.open(next(folder.glob("imgs_1/*B04.tif"))) as labelled:
                change = _on_grid(result, labelled.crs, labelled.transform, labelled.shape)
            truth = read_array(folder / f"cm/{city}-cm.tif")[0] == 2
            yield f"OSCD {city}, F1", _f1(_changed(change), truth & (change != 255))
            yield f"OSCD {city}, recall", np.mean(_changed(change)[truth])

    def relit(self) -> Figures:
        scenes = [
            *sorted(self.data.glob("levir/test/B/*"))[:4],
            *sorted(self.data.glob("banepa/oam/*.tif"))[::16],
            *sorted(self.data.glob("amazon-forest/validation/images/*"))[::5],
            self.data / "taizhou/2000TM",
        ]
        random = np.random.default_rng(0)
        worst = {"spectral": 0.0, "buildings": 0.0}
        for scene in scenes:
            values = read_array(scene)
            for gamma, gain, offset in ((1, 0.8, 15), (1, 1.2, -5), (0.8, 1, 0)):
                gains = gain * random.uniform(0.93, 1.07, (len(values), 1, 1))
                copy = 255 * (values / 255) ** gamma * gains + random.normal(offset, 3, values.shape)
                dates = (values, copy.round().clip(0, 255).astype(np.uint8))
                paths = [self._write(str(i), date, None, None) for i, date in enumerate(dates)]
                for model in worst:
                    summary = self._map(*paths, model=model, bands=CORE if len(values) == 6 else None)[0].summary
                    worst[model] = max(worst[model], summary.changed_percent)
        for model, percent in worst.items():
            yield f"Relit, noisy copies, % changed by {model} (worst of {3 * len(scenes)})", percent

    def clearing(self) -> Figures:
        before = read_array(self.data / "taizhou/2000TM")
        after = before * 0.9 + np.random.default_rng(0).normal(5, 1.5, before.shape)
        after[:, 40:100, 250:350] += np.array([15, 25, 45, -15, 45, 50])[:, None, None]
        grids = {
            "UTM": (TAIZHOU_CRS, TAIZHOU_GRID),
            "degrees": ("EPSG:4326", Affine(3e-4, 0, 25, 0, -3e-4, 60)),
            "Web Mercator": ("EPSG:3857", Affine(30, 0, 2_780_000, 0, -30, 8_400_000)),
            "US feet": ("EPSG:2263", Affine(100, 0, 1_000_000, 0, -100, 200_000)),
        }
        for name, (crs, grid) in grids.items():
            paths = [self._write(str(i), date.astype("float32"), crs, grid) for i, date in enumerate((before, after))]
            summary = self._map(*paths)[0].summary
            corners = grid @ (np.array([250, 350, 350, 250]), np.array([40, 40, 100, 100]))
            lonlat = Transformer.from_crs(crs, 4326, always_xy=True).transform(*corners)
            true_ha = abs(Geod(ellps="WGS84").polygon_area_perimeter(*lonlat)[0]) / 10_000
            yield f"Planted clearing in {name}, regions", summary.regions
            yield f"Planted clearing in {name}, % off its area", 100 * abs(summary.changed_ha / true_ha - 1)

    def resaved(self) -> Figures:
        """Taizhou's second date as people might deliver it, against the clean map."""
        before = self.data / "taizhou/2000TM"
        values = read_array(self.data / "taizhou/2003TM")
        clean = _changed(self._map(before, self.data / "taizhou/2003TM")[1])
        striped = values.astype("float32")
        striped[:, 150:190] = np.nan
        south_up = TAIZHOU_GRID @ Affine.translation(0, 400) @ Affine.scale(1, -1)
        forms: dict[str, Callable[[], Path]] = {
            "16-bit": lambda: self._write("a", values.astype("uint16") * 100),
            "reordered and named": lambda: self._write("a", values[::-1], names=CORE[::-1]),
            "south-up": lambda: self._write("a", values[:, ::-1], grid=south_up),
            "with a NaN strip": lambda: self._write("a", striped),
            "cropped": lambda: self._write("a", values[:, 50:, 30:380], grid=TAIZHOU_GRID @ Affine.translation(30, 50)),
            "warped to degrees": lambda: self._warped(values, "EPSG:4326"),
            "warped to the next zone": lambda: self._warped(values, "EPSG:32650"),
            "misplaced by 3 px": lambda: self._write("a", values, grid=TAIZHOU_GRID @ Affine.translation(3, 0)),
        }
        for name, make in forms.items():
            change = _on_grid(self._map(before, make())[0], TAIZHOU_CRS, TAIZHOU_GRID, clean.shape)
            yield f"Taizhou {name}, F1 to the clean map", _f1(_changed(change), clean & (change != 255))
        misses = []
        for rows, cols in ((0, 3), (-3, 3), (1.5, -2.25), (0.4, 0.7)):
            moved = self._write("a", ndimage.shift(values.astype("float32"), (0, rows, cols), mode="nearest"))
            shift = self._map(before, moved)[0].summary.shift
            misses.append(max(abs(shift.rows_px - rows), abs(shift.cols_px - cols)))
        yield "Taizhou, largest error in px of four shifts", max(misses)

    def _map(self, before: Path, after: Path, **keywords) -> tuple[landshift.Result, np.ndarray]:
        result = landshift.detect(before, after, self.scratch / "result", overwrite=True, **keywords)
        return result, read_array(result.change_path)[0]

    def _write(self, name, values, crs=TAIZHOU_CRS, grid=TAIZHOU_GRID, names=None, nodata=None) -> Path:
        path = self.scratch / f"{name}.tif"
        count, height, width = values.shape
        with rasterio.open(path, "w", "GTiff", width, height, count, crs, grid, values.dtype, nodata) as file:
            file.write(values)
            file.descriptions = names or file.descriptions
        return path

    def _warped(self, values: np.ndarray, crs: str) -> Path:
        bounds = rasterio.transform.array_bounds(*values.shape[1:], TAIZHOU_GRID)
        grid, width, height = calculate_default_transform(TAIZHOU_CRS, crs, *values.shape[:0:-1], *bounds)
        warped = np.zeros((len(values), height, width), values.dtype)
        source = {"src_transform": TAIZHOU_GRID, "src_crs": TAIZHOU_CRS}
        reproject(values, warped, dst_transform=grid, dst_crs=crs, resampling=Resampling.bilinear, **source)
        return self._write("a", warped, crs, grid, nodata=0)


SUITES = [name for name in vars(Bench) if not name.startswith("_")]


def _changed(change: np.ndarray) -> np.ndarray:
    return (change > 0) & (change < 255)


def _f1(found: np.ndarray, truth: np.ndarray) -> float:
    return 2 * np.sum(found & truth) / (found.sum() + truth.sum())


def _on_grid(result: landshift.Result, crs, grid: Affine, shape: tuple[int, int]) -> np.ndarray:
    change = np.full(shape, 255, np.uint8)
    with rasterio.open(result.change_path) as file:
        reproject(rasterio.band(file, 1), change, dst_transform=grid, dst_crs=crs, dst_nodata=255)
    return change


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=SUITES, help=", ".join(SUITES))
    parser.add_argument("--data", type=Path, default=SHARED / "data")
    options = parser.parse_args()
    warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
    print("| Figure | Value |\n|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for suite in options.suites:
            for name, value in getattr(Bench(options.data, Path(scratch)), suite)():
                print(f"| {name} | {value:.3f} |", flush=True)


if __name__ == "__main__":
    main()
