"""Work on a Dask cluster. A task carries paths, windows and fitted state, and never imagery."""

import logging
import math
import pickle
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from queue import Empty, SimpleQueue
from typing import Any

from distributed import Client, Future, KilledWorker, get_worker
from rasterio.env import get_gdal_config, set_gdal_config

from landshift import __version__
from landshift.errors import ClusterError, LandshiftError
from landshift.pipeline.resources import quiet_about_plain_pictures, settle_as_worker
from landshift.threads import Answer, Item

log = logging.getLogger("landshift")

CONNECT_S = 10
PATIENCE_S = 120
"""How long a run waits while the cluster has no worker."""

_POLL_S = 2
# Neighbouring tiles share the blocks under their margins, so a task is a run of them.
_LONGEST_RUN = 48
_SHARING = "Every worker must reach the images, the model and the result's folder by the same paths as this machine."
_SAME_INSTALL = "Install the same landshift, with the same extras, for every worker."


class Cluster:
    def __init__(self, address: str) -> None:
        self._address = address
        if not address.strip():  # Dask would start a cluster of its own
            raise ClusterError("--scheduler is empty. Give the address that `dask scheduler` prints.")
        # In two steps, so that one that fails can be closed. Left to the garbage collector, it deadlocks the next.
        self._client = Client.__new__(Client)
        try:
            Client.__init__(self._client, address, timeout=CONNECT_S, set_as_default=False)
        except (OSError, ValueError, ImportError, TypeError) as error:
            self._client.__del__()  # which, unlike `close`, allows for a failure at any point
            raise ClusterError(
                f"No Dask scheduler answers at {address} ({error}). Start one with `dask scheduler`, and give the "
                "address that it prints, such as tcp://127.0.0.1:8786."
            ) from error

    def map(
        self, work: Callable[[Item], Answer], items: Sequence[Item], lost: Callable[[Item], Answer] | None = None
    ) -> Iterator[Answer]:
        """Answers in order. Dask gives a dead worker's tasks to the others.

        `lost` answers for an item that ends one worker after another; without it, that is an error.
        """
        job, cache_bytes = pickle.dumps(work), get_gdal_config("GDAL_CACHEMAX")
        running: dict[Future, range] = {}
        ended: SimpleQueue[Future] = SimpleQueue()
        answers: dict[int, Answer] = {}

        def submit(run: range) -> None:
            task = pickle.dumps(_Task(__version__, job, items[run.start : run.stop], cache_bytes))
            future = self._client.submit(pickle.loads, task, key=f"landshift-{uuid.uuid4().hex}", priority=-run.start)
            running[future] = run
            future.add_done_callback(ended.put)

        sent = given = 0
        surveyed = -math.inf
        try:
            while given < len(items):
                if time.monotonic() - surveyed >= _POLL_S:
                    (threads, stranded), surveyed = self._survey(), time.monotonic()
                    for future in [future for future in running if future.key in stranded]:
                        submit(running.pop(future))
                        future.release()
                while sent < len(items) and len(running) < 2 * threads:
                    # Shorter towards the end, so that the workers finish together.
                    length = min(max((len(items) - sent) // (2 * threads), 1), _LONGEST_RUN)
                    submit(range(sent, sent := sent + length))
                try:
                    if (future := ended.get(timeout=_POLL_S)) not in running:
                        continue
                    run = running.pop(future)
                    answers.update(zip(run, future.result(PATIENCE_S + _POLL_S), strict=True))
                except Empty:
                    continue
                except TimeoutError:  # its worker died before handing the answers over
                    running[future] = run
                    ended.put(future)
                except KilledWorker as error:
                    if lost is None:
                        raise LandshiftError(
                            "The same tiles ended one Dask worker after another. Read the workers' logs; most often "
                            "they need more memory (--memory-limit)."
                        ) from error
                    if len(run) == 1:
                        answers[run.start] = lost(items[run.start])
                    else:
                        for position in run:
                            submit(range(position, position + 1))
                while given in answers:
                    yield answers.pop(given)
                    given += 1
        except Exception as error:  # a client that has lost its scheduler raises errors of many kinds
            if isinstance(error, CancelledError | OSError) or not self._connected:
                gone = f"The Dask scheduler at {self._address} was lost. Start it, and run this again."
                raise ClusterError(gone) from error
            if isinstance(error, ImportError):
                raise ClusterError(f"A Dask worker cannot run landshift ({error}). {_SAME_INSTALL}") from error
            raise
        finally:
            for future in running:
                future.release()

    def close(self) -> None:
        self._client.close()

    @property
    def _connected(self) -> bool:
        return self._client.status == "running"

    def _survey(self) -> tuple[int, set[object]]:
        """Once a worker can work: the threads of those that can, and the tasks that wait on those that cannot.

        Dask pauses a worker that nears its memory limit, for good if that memory is a model's, and leaves it its tasks.
        """
        start, told = time.monotonic(), False
        while True:
            workers = self._client.scheduler_info(n_workers=-1)["workers"]
            if not self._connected:  # it then answers with what it last knew
                raise ConnectionError
            stuck = [
                address
                for address, worker in workers.items()
                if worker["status"] == "paused" and not worker["metrics"].get("task_counts", {}).get("executing")
            ]
            if threads := sum(worker["nthreads"] for address, worker in workers.items() if address not in stuck):
                held = self._client.processing(stuck).values() if stuck else ()
                return threads, {key for keys in held for key in keys}
            if not told:
                log.warning("Waiting for a worker%s at %s.", " with memory to spare" * bool(stuck), self._address)
                told = True
            if time.monotonic() - start > PATIENCE_S:
                lack, remedy = (" with memory to spare", " --memory-limit 4GB") if stuck else ("", "")
                raise ClusterError(
                    f"The Dask scheduler at {self._address} has had no worker{lack} for {PATIENCE_S} s. "
                    f"Start some with `dask worker {self._address}{remedy}`, and run this again."
                )
            time.sleep(0.2)


class _Task:
    """It runs by being unpickled. Were it a plain call, Dask would end any worker that cannot import landshift."""

    def __init__(self, *arguments: object) -> None:
        self._arguments = arguments

    def __reduce__(self) -> tuple[Callable[..., object], tuple[object, ...]]:
        return _on_worker, self._arguments


def _on_worker(version: str, job: bytes, items: Sequence[Any], cache_bytes: int) -> list[Any]:
    """Each task has its own copy of the work, and so its own open files. Models stay loaded in the process."""
    where = f"The Dask worker {get_worker().address}"
    if version != __version__:
        raise ClusterError(f"{where} has landshift {__version__}, and this is {version}. {_SAME_INSTALL}")
    settle_as_worker()
    set_gdal_config("GDAL_CACHEMAX", cache_bytes)
    try:
        with quiet_about_plain_pictures():
            return list(map(pickle.loads(job), items))
    except OSError as error:
        fault: LandshiftError = ClusterError(f"{where} cannot use {error.filename} ({error.strerror}). {_SHARING}")
    except LandshiftError as error:
        fault = LandshiftError(f"{where} failed: {str(error).rstrip('.')}. {_SHARING}")
    raise fault  # without its cause, since GDAL's errors cannot be unpickled
