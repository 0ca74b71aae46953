"""The researcher's commands, on data sets of 512 px pairs. The networks and SAM have benchmarks of their own."""

import os
import shutil
from collections.abc import Iterator
from unittest.mock import patch

from benchmarks.speed import deliveries, scenes
from benchmarks.speed.bench import Bench, Case, Step
from benchmarks.timing import timed

_PAIR_PX = 512**2


def data_sets(bench: Bench, count: int) -> Iterator[Step]:
    """`count` pairs to train on, and a quarter as many in each other split."""
    data, scored_px = bench.input(deliveries.labelled, count), count // 4 * _PAIR_PX
    yield Step("`inspect`", timed(["inspect", data]), count * 3 // 2 * _PAIR_PX)
    yield Step("`split`", timed(["split", data / "train", "-o", bench.new_path()]), count * _PAIR_PX)
    yield Step("`captions add`", timed(["captions", "add", shutil.copytree(data, bench.new_path())]))
    yield Step("`synth`", timed(["synth", bench.data / "banepa", "-o", bench.new_path(), "--count", 2 * count]))
    yield Step("`evaluate`", timed(["evaluate", data, "--model", "buildings"]), scored_px)
    tune = ["tune", data, "--model", "spectral", "--trials", 5, "-o", bench.new_path()]
    yield Step("`tune`, 5 trials", timed(tune), 5 * scored_px)
    compare = ["compare", data, "--model", "buildings", "--model", "spectral", "-o", bench.new_path()]
    yield Step("`compare` two models", timed(compare), 2 * scored_px)
    train = ["train", data, "--arch", "compact", "--steps", count // 2, "--no-onnx", "-o", bench.new_path()]
    yield Step("`train`, a step for every two pairs", timed(train))


def networks(bench: Bench, side: int) -> Iterator[Step]:
    pair = bench.pair(scenes.aerial, side)
    yield Step("`heatmaps`", timed(["heatmaps", *pair, "--model", "buildings", "-o", bench.new_path(".png")]))
    with patch.dict(os.environ, LANDSHIFT_CACHE_DIR=str(bench.new_path())):
        yield bench.detect("`anychange`", side, *pair, "--model", "anychange")
        yield bench.detect("A click on the same pair", 0, *pair, "--point", "203250,3699750")


CASES = [Case("data-sets", data_sets, (4, 40), "{:,} pairs"), Case("networks", networks, (1024,))]
