"""What patch analysis adds to a run, in CPU seconds: python -m benchmarks.patches"""

import argparse
import tempfile
import time
import tracemalloc
from pathlib import Path

import cv2
import numpy as np
from affine import Affine
from pyproj import CRS

from benchmarks.scenes import ORIGIN, UTM
from benchmarks.speed import unit_seconds, with_places
from landshift.analysis.outlines import trace
from landshift.analysis.patches import Patches
from landshift.analysis.regions import find_pieces, join
from landshift.analysis.shapes import Ruler, blank_shape_fields
from landshift.imagery.grid import Grid
from landshift.imagery.raster import read_array
from landshift.results.vectors import append_polygons

SIDE_PX = 8192
CASES = ("buildings", "blobs", "specks", "spanning")


def mask_for(case: str, data: Path) -> np.ndarray:
    random = np.random.default_rng(0)
    if case == "buildings":
        labels = [read_array(file)[0] > 127 for file in sorted((data / "levir").glob("*/label/*"))]
        labels.sort(key=lambda label: -label.sum())
        return np.block([[labels[(8 * row + col) % 12] for col in range(8)] for row in range(8)])
    if case == "specks":
        return random.random((SIDE_PX, SIDE_PX), np.float32) < 0.016
    coarse = random.standard_normal((1280 if case == "blobs" else 256,) * 2, np.float32)
    return cv2.resize(coarse, (SIDE_PX, SIDE_PX), interpolation=cv2.INTER_CUBIC) > (1.4 if case == "blobs" else -1)


def seconds(work) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def report(case: str, mask: np.ndarray, unit: float) -> None:
    grid = Grid(CRS(UTM).to_wkt(), Affine(10, 0, ORIGIN[0], 0, -10, ORIGIN[1]), SIDE_PX, SIDE_PX)
    parts = ((tile, np.ascontiguousarray(mask[tile.within(grid.window)])) for tile in grid.window.tiles(1024))
    found = [find_pieces(tile, part, part, part.view(np.uint8), [1], None) for tile, part in parts]
    regions = join([pieces for pieces, _ in found], grid.window, 1024, 1)
    corners = [regions.in_parts(inner, regions.offsets[pieces.window]) for pieces, inner in found]
    corners = np.concatenate([*corners, regions.in_parts(regions.border_corners, 0)])
    sizes = {"area_ha": regions.px / 100, "area_px": regions.px}
    fields = dict(sizes)

    def analyse() -> None:
        shapes = Ruler(grid, grid.window).measure(corners, regions.region_of_part)
        fields.update(zip(blank_shape_fields(0, 10), shapes, strict=True))
        Patches(fields, 10).figures()

    tracemalloc.start()
    analyse()
    peak_mb = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    measuring = min(seconds(analyse) for _ in range(2))
    # The further fields cost the same for each row, so a sample of the rows tells.
    rows = min(len(regions.px), 20_000)
    sample = trace(corners[regions.region_of_part[corners["first"]] == len(regions.px) - 1], regions.region_of_part)[1]

    def write(columns: dict[str, np.ndarray]) -> float:
        with tempfile.TemporaryDirectory() as folder:
            some = {name: column[:rows] for name, column in columns.items()}
            return seconds(lambda: append_polygons(Path(folder, "regions.gpkg"), sample.repeat(rows), some, grid))

    with_shapes, without = (min(write(columns) for _ in range(3)) for columns in (fields, sizes))
    writing = max(with_shapes - without, 0) * len(regions.px) / rows
    print(
        f"| {case} | {len(regions.px):,} | {regions.px[0]:,} | {measuring:.2f} | {writing:.2f} "
        f"| {(measuring + writing) / unit:.1f} | {peak_mb:.0f} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES, help=", ".join(CASES))
    options = with_places(parser).parse_args()
    unit = unit_seconds(options)
    print(
        "| Map | Regions | Largest, px | Measuring, s | Writing, s | Both, U | Peak MB as one batch |\n"
        + "|---" * 7
        + "|"
    )
    for case in options.cases:
        report(case, mask_for(case, options.data), unit)


if __name__ == "__main__":
    main()
