"""The cases that take minutes each: huge pairs, a whole Sentinel-2 tile, and Dask."""

from collections.abc import Iterator
from functools import partial

from benchmarks.speed import deliveries, mapping, scenes
from benchmarks.speed.bench import Bench, Case, Step
from benchmarks.timing import watched


def mosaic(scene: str, bench: Bench, side: int) -> Iterator[Step]:
    yield bench.detect("`detect` on a VRT", side, *bench.pair(deliveries.repeated, side, scene))


def dask(bench: Bench, workers: int) -> Iterator[Step]:
    """The memory and CPU seconds of the second row are the scheduler's and the workers'."""
    from tests.pipeline.clusters import running_cluster

    side, steps = 16_384, []
    pair = bench.pair(scenes.aerial, side)
    with running_cluster(bench.out, workers) as cluster:
        flags = ["--scheduler", cluster.address]
        bench.detect("so that the workers have started", 0, *bench.pair(scenes.aerial, 6325), *flags)
        theirs = watched(
            lambda: steps.append(bench.detect("`buildings` on 16,384²: the command", side, *pair, *flags)),
            [process.pid for process in cluster.processes],
        )
    yield steps[0]
    yield Step("Its scheduler and workers", theirs._replace(seconds=steps[0].cost.seconds), side**2)


CASES = [
    Case("huge-buildings", partial(mosaic, "aerial"), (8192, 32_768)),
    Case("huge-spectral", partial(mosaic, "six_bands"), (8192, 32_768)),
    Case("whole-dnbr", partial(mapping.six_bands, "dnbr"), (10_980,)),
    Case("whole-jpeg2000", mapping.jpeg2000, (10_980,)),
    Case("dask", dask, (1, 2), "{} of one thread", in_process=True),
]
