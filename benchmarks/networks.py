"""MambaBCD-Tiny and SynerCD on the CPU, against the yardstick: python -m benchmarks.networks [BUNDLE ...]

Trained bundles, if given, are also timed through `detect` and compared across precisions and tilings.
"""

import argparse
import resource
import statistics
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.speed import scenes
from benchmarks.speed.bench import Bench
from benchmarks.timing import YARDSTICK_PX, apart, timed, unit_seconds, with_places

NAMES = ("mambabcd-tiny", "synercd")
SCENE_PX = 4096


def median_seconds(work: Callable[[], object], runs: int) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def inference_seconds(name: str) -> float:
    import torch

    from landshift.nn import build

    net, dates = build(name).eval(), torch.randn(2, 1, 3, 256, 256)
    with torch.inference_mode():
        return median_seconds(lambda: net(*dates), 11)


def training_step(name: str, scan: str, side: int, runs: int) -> tuple[float, float]:
    """Seconds for a batch of two pairs, as `train` runs it, and the GB that it adds."""
    import torch

    from landshift.allocator import keep_everything
    from landshift.nn import build
    from landshift.nn.devices import has_bfloat16
    from landshift.nn.scan import use_scan
    from landshift.training.crops import Batch
    from landshift.training.objective import Objective

    keep_everything()
    autocast = partial(torch.autocast, "cpu", torch.bfloat16, enabled=has_bfloat16(torch.device("cpu")))
    objective = Objective(build(name).train(), autocast=autocast).to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(objective.parameters(), fused=True)

    def step(side: int) -> None:
        optimiser.zero_grad()
        label = torch.rand(2, 1, side, side).round()
        objective(Batch(*torch.rand(2, 2, 3, side, side), label, torch.ones_like(label), label))["mask"].backward()
        optimiser.step()

    with use_scan(scan):
        step(32)
        idle = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        step(side)
        seconds = median_seconds(lambda: step(side), runs)
    return seconds, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - idle) / 1e6


def agreement(bundle: Path, data: Path) -> tuple[float, float]:
    """On the test scenes: the share of pixels where the default precision agrees with float32, and
    the F1 between the map and one made with the tiles moved by half their size."""
    import numpy as np
    import rasterio

    import landshift
    from benchmarks.arrays import read_array

    warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
    same, shared, total = [], 0, 0
    with tempfile.TemporaryDirectory() as folder:

        def mapped(paths: list[Path], **settings: str) -> np.ndarray:
            result = landshift.detect(
                *paths, Path(folder, "out"), model=bundle, overwrite=True, coregister=False, set=settings
            )
            return read_array(result.change_path)[0] == 1

        for before in sorted((data / "levir/test/A").iterdir()):
            paths = [before, before.parents[1] / "B" / before.name]
            usual = mapped(paths)
            same.append(np.mean(usual == mapped(paths, precision="float32")))
            cut = [Path(folder, f"{date}.tif") for date in "AB"]
            for source, target in zip(paths, cut, strict=True):
                with rasterio.open(target, "w", "GTiff", 768, 768, 3, dtype="uint8") as file:
                    file.write(read_array(source)[:, 256:, 256:])
            first, second = usual[288:, 288:], mapped(cut)[32:, 32:]
            shared, total = shared + np.sum(first & second), total + first.sum() + second.sum()
    return float(np.mean(same)), 2 * shared / total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundles", nargs="*", type=Path)
    options = with_places(parser).parse_args()
    unit = unit_seconds(options)
    print(f"U = {unit:.4f} s")
    for name in NAMES:
        print(f"{name}: one 256 px pair in float32, {apart(inference_seconds, name) / unit:.2f} U", flush=True)
        slow, _ = apart(training_step, name, "reference", 256, 1)
        for side, runs in ((256, 3), (512, 1), (1024, 1)):
            seconds, gigabytes = apart(training_step, name, "numba", side, runs)
            versus = f", {slow / seconds:.1f} times as fast as with the reference scan" * (side == 256)
            print(f"  a training step at {side} px, {seconds / unit:.0f} U and {gigabytes:.1f} GB{versus}", flush=True)
    for bundle in options.bundles:
        with tempfile.TemporaryDirectory() as out:
            pair = Bench(options.data, options.inputs, Path(out)).pair(scenes.aerial, SCENE_PX)
            seconds, gigabytes, _ = timed(["detect", *pair, "-o", out, "--model", bundle])
        each = seconds / (SCENE_PX**2 / YARDSTICK_PX) / unit
        print(f"{bundle.name}: detect, {each:.2f} U per 256 px, {gigabytes:.1f} GB")
        same, moved = apart(agreement, bundle, options.data)
        print(f"  {same:.3%} of pixels as in float32; F1 {moved:.3f} with the tiles moved", flush=True)


if __name__ == "__main__":
    main()
