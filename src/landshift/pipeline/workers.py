"""Who does the work on the tiles: this machine's threads, or a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from landshift.extras import require_extra
from landshift.pipeline.resources import worker_count
from landshift.threads import Answer, Item, ordered_map

if TYPE_CHECKING:
    from landshift.pipeline.cluster import Cluster


@dataclass(frozen=True)
class Workers:
    threads: int
    """On this machine, which also samples the images and writes the result."""
    cluster: "Cluster | None" = None

    def map(self, work: Callable[[Item], Answer], items: Sequence[Item]) -> Iterator[Answer]:
        """Like `map`, for work that can be pickled, can be repeated, and leaves anything large on disk."""
        return self.cluster.map(work, items) if self.cluster else ordered_map(work, items, self.threads)


@contextmanager
def open_workers(threads: int | None, scheduler: str | None) -> Iterator[Workers]:
    count = worker_count(threads)
    if scheduler is None:
        yield Workers(count)
        return
    require_extra("dask", "--scheduler")
    from landshift.pipeline.cluster import Cluster

    with closing(Cluster(scheduler)) as cluster:
        yield Workers(count, cluster)
