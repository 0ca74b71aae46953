"""Crops a second in `train`'s loop, against a plain float32 loop: python -m benchmarks.training"""

import argparse
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from itertools import pairwise
from multiprocessing import get_context
from pathlib import Path
from statistics import median

from benchmarks.timing import SHARED

WARM_UP_STEPS, STEPS = 2, 8


def plain(architecture: str, batch: int, crop_px: int, data: Path) -> float:
    """Seconds a step, on one ready batch: it pays for no reading, cropping or augmentation."""
    import torch

    from landshift.nn import build

    net = build(architecture).train()
    optimiser = torch.optim.AdamW(net.parameters())
    dates, label = torch.randn(2, batch, 3, crop_px, crop_px), torch.randint(2, (batch, crop_px, crop_px))
    moments = []
    for _ in range(WARM_UP_STEPS + STEPS):
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(net(*dates), label).backward()
        optimiser.step()
        moments.append(time.perf_counter())
    return _per_step(moments)


def ours(architecture: str, batch: int, crop_px: int, data: Path) -> float:
    """The same, with the default recipe's crops, augmentation, losses and moving average."""
    from landshift.allocator import keep_everything
    from landshift.training.recipe import Recipe
    from landshift.training.train import train

    moments = []

    def note(stage: str, *_: int) -> None:
        moments.extend([time.perf_counter()] * (stage == "Training"))
        if len(moments) == WARM_UP_STEPS + STEPS:
            raise StopIteration

    keep_everything()
    changes = {"network.architecture": architecture, "schedule.batch": batch, "schedule.crop_px": crop_px}
    with tempfile.TemporaryDirectory() as folder, suppress(StopIteration):
        train(data / "levir", Path(folder) / "model", Recipe().changed(changes), device="cpu", progress=note)
    return _per_step(moments)


def _per_step(moments: list[float]) -> float:
    return median(later - earlier for earlier, later in pairwise(moments[WARM_UP_STEPS - 1 :]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=["compact:16:128", "compact:8:256", "unet-siamdiff:8:128"])
    parser.add_argument("--data", type=Path, default=SHARED / "data")
    options = parser.parse_args()
    print("| Network | Batch | Crop | Plain, crops/s | train, crops/s | Ratio |\n|---|---|---|---|---|---|")
    for case in options.cases:
        architecture, *sizes = case.split(":")
        batch, crop_px = map(int, sizes)
        rates = []
        for loop in (plain, ours):  # each in its own process, since ours changes the allocator
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                rates.append(batch / process.submit(loop, architecture, batch, crop_px, options.data).result())
        print(f"| {architecture} | {batch} | {crop_px} | {rates[0]:.1f} | {rates[1]:.1f} | {rates[1] / rates[0]:.2f} |")


if __name__ == "__main__":
    main()
