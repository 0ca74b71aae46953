"""The cases that take minutes each: huge pairs, a whole Sentinel-2 tile, and Dask."""

from collections.abc import Callable, Iterator
from functools import partial

from benchmarks.speed import deliveries, mapping, scenes
from benchmarks.speed.bench import Bench, Case, Step
from benchmarks.timing import watched

_WORKERS = "{} of one thread"


def mosaic(scene: str, bench: Bench, side: int) -> Iterator[Step]:
    yield bench.detect("`detect` on a VRT", side, *bench.pair(deliveries.repeated, side, scene))


def dask(model: str, scene: Callable, side: int, bench: Bench, workers: int) -> Iterator[Step]:
    """The memory and CPU seconds of the second row are the scheduler's and the workers'."""
    from tests.pipeline.clusters import running_cluster

    pair, steps = bench.pair(scene, side), []
    with running_cluster(bench.out, workers) as cluster:
        flags = ["--scheduler", cluster.address]
        bench.detect("so that the workers have started", 0, *bench.pair(scene, 6325), *flags)
        theirs = watched(
            lambda: steps.append(bench.detect(f"`{model}` on {side:,}²: the command", side, *pair, *flags)),
            [process.pid for process in cluster.processes],
        )
    yield steps[0]
    yield Step("Its scheduler and workers", theirs._replace(seconds=steps[0].cost.seconds), side**2)


CASES = [
    Case("huge-buildings", partial(mosaic, "aerial"), (8192, 32_768)),
    Case("huge-spectral", partial(mosaic, "six_bands"), (8192, 32_768)),
    Case("whole-dnbr", partial(mapping.six_bands, "dnbr"), (10_980,)),
    Case("whole-jpeg2000", mapping.jpeg2000, (10_980,)),
    Case("dask-buildings", partial(dask, "buildings", scenes.aerial, 16_384), (1, 2), _WORKERS, in_process=True),
    Case("dask-spectral", partial(dask, "spectral", scenes.six_bands, 10_980), (1, 2), _WORKERS, in_process=True),
]
