"""The analyst's other commands, each from the start of its process."""

import csv
import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed import deliveries, scenes
from benchmarks.speed.bench import Bench, Case, Step
from benchmarks.timing import YARDSTICK_PX, timed


def start(bench: Bench, _: int) -> Iterator[Step]:
    yield Step("`--help`", timed(["--help"]))
    yield Step("`models`", timed(["models"]))
    yield Step("`demo`", timed(["demo", "-o", bench.new_path()]))


def batch(bench: Bench, count: int) -> Iterator[Step]:
    command = ["batch", bench.input(deliveries.crops, count) / "pairs.csv", "-o", bench.new_path()]
    yield Step("`batch` of 256 px pairs", timed(command), count * YARDSTICK_PX)
    yield Step("Again, with all finished", timed(command), count * YARDSTICK_PX)


def series(bench: Bench, side: int) -> Iterator[Step]:
    before, after = bench.pair(scenes.six_bands, side)
    dates = [before, bench.pair(scenes.in_two_zones, side)[1], after]
    command = ["series", *dates, "--dates", "2000,2002,2003", "-o", bench.new_path()]
    yield Step("`series` of three dates", timed(command), 2 * side**2)


def stored(bench: Bench, side: int) -> Iterator[Step]:
    """On a `spectral` result, which has a region for every 400 pixels."""
    result, points = shutil.copytree(bench.result(scenes.six_bands, side), bench.new_path()), bench.new_path(".csv")
    yield Step("`inspect` a pair", timed(["inspect", *bench.pair(scenes.six_bands, side)]))
    yield Step("`describe` a result", timed(["describe", result]))
    yield Step("`export` as GeoJSON", timed(["export", result, "-o", bench.new_path(".geojson")]))
    yield Step("`sample`", timed(["sample", result, "-o", points]))
    label_all(points)
    yield Step("`estimate`", timed(["estimate", result, "--reference", points]))
    yield Step("`chat --ask`", timed(["chat", result, "--ask", "How many hectares changed?"]))


def specks(bench: Bench, side: int) -> Iterator[Step]:
    timed(["detect", *bench.pair(scenes.planted, side, "specks"), "--model", "dndvi", "-o", result := bench.new_path()])
    yield Step("`sample` among 0.1; 1 million specks", timed(["sample", result, "-o", bench.new_path(".csv")]))
    yield Step("`chat --ask` for the five largest", timed(["chat", result, "--ask", "List the five largest patches"]))


def label_all(points: Path) -> None:
    """Every tenth point as changed. The labels' truth does not bear on the time."""
    with points.open(encoding="utf-8-sig", newline="") as file:
        rows = [row | {"reference": int(number % 10 == 0)} for number, row in enumerate(csv.DictReader(file))]
    with points.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


CASES = [
    Case("start", start, (0,), ""),
    Case("batch", batch, (100, 1000), "{:,}"),
    Case("series", series),
    Case("stored", stored),
    Case("stored-specks", specks),
]
