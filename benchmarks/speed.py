"""Time whole commands against the yardstick, and take their peak memory: python -m benchmarks.speed"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"
YARDSTICK_PX = 256 * 256
SENTINEL_SIDE = 10_980


def arguments_for(case: str, data: Path, folder: Path) -> list[Path | str]:
    import shapely

    from benchmarks import scenes

    def polygons(name: str, boxes: list[tuple[float, float, float]]) -> Path:
        """Squares given as column, row and side, in 10 m pixels."""
        x, y = scenes.ORIGIN
        shapes = [shapely.box(x + 10 * c, y - 10 * (r + side), x + 10 * (c + side), y - 10 * r) for c, r, side in boxes]
        features = [{"type": "Feature", "properties": {}, "geometry": shape.__geo_interface__} for shape in shapes]
        crs = {"type": "name", "properties": {"name": scenes.UTM}}
        (folder / name).write_text(json.dumps({"type": "FeatureCollection", "crs": crs, "features": features}))
        return folder / name

    model, _, variant = case.partition("-")
    if model == "buildings":
        layout = {"compress": "deflate"} if variant == "striped" else {}
        return [*scenes.levir_mosaic(data, folder, int(variant) if variant.isdigit() else 8192, **layout)]
    layout = {"compress": "deflate"} if variant == "striped" else {}
    side = int(variant) if variant.isdigit() else SENTINEL_SIDE
    pair = scenes.six_bands(data, folder, side, warped=variant in ("warped", "aoi"), **layout)
    extra: list[Path | str] = []
    if variant == "aoi":
        extra = ["--aoi", polygons("aoi.geojson", [(5000, 5000, side / 10)])]
    if variant == "zones":
        step = side / 100
        extra = [
            "--zones",
            polygons("zones.geojson", [(c * step, r * step, step) for r in range(100) for c in range(100)]),
        ]
    return [*pair, "--model", model, *extra]


CASES = (
    "buildings-1024",
    "buildings-8192",
    "buildings-16384",
    "buildings-striped",
    "spectral-1024",
    "spectral-10980",
    "spectral-striped",
    "spectral-zones",
    "spectral-warped",
    "spectral-aoi",
    "dnbr-10980",
)


def timed(arguments: list[Path | str]) -> tuple[float, float, bytes]:
    """Seconds, peak memory in GB, and what was printed."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "landshift", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {' '.join(command)}")
    return time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9, printed


def with_places(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
    parser.add_argument("--data", type=Path, default=SHARED / "data")
    parser.add_argument("--yardstick", type=Path, default=SHARED / "tools/yardstick.py")
    inputs = Path(tempfile.gettempdir(), "landshift-benchmark")
    parser.add_argument("--inputs", type=Path, default=inputs, help="where the large pairs are kept; 8 GB")
    parser.add_argument("--runs", type=int, default=3)
    return parser


def unit_seconds(options: argparse.Namespace) -> float:
    """U: the best of several, which is the hardest to beat."""
    return min(float(subprocess.check_output([sys.executable, options.yardstick])) for _ in range(options.runs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES, help=", ".join(CASES))
    options = with_places(parser).parse_args()
    options.inputs.mkdir(exist_ok=True)
    # Inputs are made in another process, since a child's peak memory starts from its parent's.
    with ProcessPoolExecutor(1, get_context("spawn")) as maker:
        inputs = {
            case: maker.submit(arguments_for, case, options.data, options.inputs).result() for case in options.cases
        }

    unit = unit_seconds(options)
    print(f"U = {unit:.4f} s; --help takes {min(timed(['--help'])[0] for _ in range(5)):.2f} s\n")
    print("| Case | Seconds | × the yardstick's pixel rate | Peak GB | Regions |\n|---|---|---|---|---|")
    for case, arguments in inputs.items():
        with tempfile.TemporaryDirectory() as out:
            runs = sorted(
                timed(["detect", *arguments, "-o", out, "--overwrite", "--json"]) for _ in range(options.runs)
            )
        seconds, _, printed = runs[len(runs) // 2]
        summary = json.loads(printed)
        rate = summary["grid"]["width"] * summary["grid"]["height"] / seconds / (YARDSTICK_PX / unit)
        print(
            f"| {case} | {seconds:.1f} | {rate:.1f} | {max(run[1] for run in runs):.2f} | {summary['regions']:,} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
