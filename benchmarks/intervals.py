"""How often `estimate`'s interval holds the true area, with LEVIR-CD's labels as the reference.

Usage: python -m benchmarks.intervals DATA [--split test] [--samples 500] [--scenes]
"""

import argparse
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import rasterio
from rasterio.errors import NotGeoreferencedWarning

import landshift
from landshift.tables import read_table, write_table

RARE_SHARE = 0.005
CROP_PX = 256

Case = tuple[str, np.ndarray, np.ndarray]
"""A title, a map of classes, and the true change."""


def cases(split: Path, folder: Path, each_scene: bool) -> Iterator[Case]:
    befores = sorted((split / "A").iterdir())
    truths = [cv2.imread(str(split / "label" / f"{file.stem}.png"), cv2.IMREAD_GRAYSCALE) > 0 for file in befores]
    maps = {model: [mapped(file, folder, model) for file in befores] for model in ("buildings", "spectral")}
    if each_scene:
        yield from zip((file.stem for file in befores), maps["buildings"], truths, strict=True)
        return
    truth, good, poor = np.hstack(truths), np.hstack(maps["buildings"]), np.hstack(maps["spectral"])
    yield "`buildings`", good, truth
    rare_map, rare_truth = with_rare_change(good, truth)
    yield "`buildings`, where change is rare", rare_map, rare_truth
    _, regions = cv2.connectedComponents((rare_map > 0).view(np.uint8))
    yield "The same, with every third region removed", np.where(regions % 3 == 0, 0, rare_map), rare_truth
    yield "The same ground, and an empty map", np.zeros_like(rare_map), rare_truth
    yield "`spectral`, which suits these scenes badly", poor, truth


def mapped(before: Path, folder: Path, model: str) -> np.ndarray:
    after = before.parent.with_name("B") / before.name
    result = landshift.detect(before, after, folder / "result", model=model, overwrite=True)
    with rasterio.open(result.change_path) as file:
        return file.read(1)


def with_rare_change(change: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Random crops with change up to the rare share; the rest give way to unchanged crops, with their false alarms."""
    random, change, truth = np.random.default_rng(0), change.copy(), truth.copy()
    rows, cols = (range(0, side, CROP_PX) for side in truth.shape)
    crops = [np.s_[row : row + CROP_PX, col : col + CROP_PX] for row in rows for col in cols]
    quiet, room = [crop for crop in crops if not truth[crop].any()], RARE_SHARE * truth.size
    for position in random.permutation(len(crops)):
        if (changed_px := truth[crop := crops[position]].sum()) <= room:
            room -= changed_px
        else:
            change[crop], truth[crop] = change[quiet[random.integers(len(quiet))]], False
    return change, truth


def row(case: Case, folder: Path, samples: int) -> str:
    (title, change, truth), raster, points = case, folder / "map.tif", folder / "points.csv"
    height, width = change.shape
    with rasterio.open(raster, "w", "GTiff", width, height, 1, dtype="uint8", tiled=True) as file:
        file.write(change, 1)
    figures = []
    for seed in range(samples):
        points.unlink(missing_ok=True)
        drawn, table = landshift.sample(raster, points, seed=seed), read_table(points, ["x", "y"])
        x, y = np.array(table.numbers("x", "y"))
        labels = np.where(truth[y.astype(int), x.astype(int)], "change", "no change")
        rows = zip(x, y, labels.tolist(), table.texts("stratum"), strict=True)
        write_table(points, [["x", "y", "reference", "stratum"], *rows])
        found = landshift.estimate(raster, points).change
        figures.append((found.estimated_px, found.ci95_px, 1.96 * found.standard_error_px))
    estimates, given, papers = np.array(figures).T / truth.sum()
    f1 = 2 * (truth & (change > 0) & (change < 255)).sum() / (truth.sum() + ((change > 0) & (change < 255)).sum())
    held = [f"{np.mean(np.abs(estimates - 1) <= margin):.1%}" for margin in (given, papers)]
    cells = [title, f"{truth.mean():.2%}", f"{f1:.2f}", f"{drawn.points:,}", f"{estimates.mean() - 1:+.1%}"]
    return f"| {' | '.join([*cells, f'± {given.mean():.0%}', *held])} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", default="test")
    parser.add_argument("--samples", type=int, default=500)
    parser.add_argument("--scenes", action="store_true", help="each scene as a map of its own")
    options = parser.parse_args()
    warnings.simplefilter("ignore", NotGeoreferencedWarning)
    print(
        "| Map | Changed | F1 | Points | Bias | Mean margin | Covered | By the paper's interval |\n" + "|---" * 8 + "|"
    )
    with tempfile.TemporaryDirectory() as scratch:
        for one in cases(options.data / "levir" / options.split, Path(scratch), options.scenes):
            print(row(one, Path(scratch), options.samples), flush=True)
