"""Calls from Python, in a process that has made one like them before."""

from collections.abc import Iterator

import rasterio

import landshift
from benchmarks.speed import deliveries, scenes
from benchmarks.speed.bench import Bench, Case, Step
from benchmarks.timing import YARDSTICK_PX, Cost, watched

_SMALL_PAIRS = 20


def small(bench: Bench, _: int) -> Iterator[Step]:
    folder = bench.input(deliveries.crops, 100)
    pairs = [(path, path.with_name(path.name.replace("before", "after"))) for path in sorted(folder.glob("before*"))]
    for model in ("auto", "spectral"):

        def run(some: list, model: str = model) -> None:
            for pair in some:
                landshift.detect(*pair, bench.new_path(), model=model, workers=1)

        run(pairs[-2:])
        seconds, peak_gb, cpu_seconds = watched(lambda run=run: run(pairs[:_SMALL_PAIRS]))
        each = Cost(seconds / _SMALL_PAIRS, peak_gb, cpu_seconds / _SMALL_PAIRS)
        yield Step(f"`detect` with `{model}`, on one thread", each, YARDSTICK_PX)


def calls(bench: Bench, side: int) -> Iterator[Step]:
    landshift.detect(*bench.pair(scenes.aerial, 1024), bench.new_path())
    result = landshift.open_result(bench.result(scenes.aerial, side))
    yield Step("`remap`", watched(lambda: landshift.remap(result, bench.new_path(), threshold=0.7)), side**2)
    yield Step("`Result.patches`", watched(result.patches))
    yield Step("A result in a notebook", watched(result._repr_html_))
    arrays = []
    for path in bench.pair(scenes.aerial, side):
        with rasterio.open(path) as file:
            arrays.append(file.read())
    yield Step("`detect` on arrays", watched(lambda: landshift.detect(*arrays, bench.new_path())), side**2)


CASES = [Case("small", small, (256,), in_process=True), Case("calls", calls, in_process=True)]
