"""Threads and caches of the libraries underneath, for the length of a run."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache, lru_cache

import cv2
import rasterio
from rasterio.errors import NotGeoreferencedWarning
from threadpoolctl import ThreadpoolController, threadpool_limits

from landshift.allocator import keep_tiles
from landshift.errors import SettingError
from landshift.threads import available_cores

MAX_WORKERS = 256
# Beyond this, reading and Python's lock set the pace, and each further worker only holds memory.
_MOST_BY_DEFAULT = 8


def worker_count(asked: int | None) -> int:
    if asked is None:
        return min(available_cores(), _MOST_BY_DEFAULT)
    if not 1 <= asked <= MAX_WORKERS:
        raise SettingError(f"--workers is {asked}. Give a number from 1 to {MAX_WORKERS}.")
    return asked


@contextmanager
def library_threads(workers: int) -> Iterator[None]:
    """Our workers are the parallelism, and the libraries' own threads would only fight them.

    GDAL is the exception: one worker at a time reads a file, so its blocks are decoded in parallel.
    """
    opencv_threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with (
            _thread_pools(len(sys.modules)).limit(limits=1, user_api="blas"),
            rasterio.Env(GDAL_NUM_THREADS=workers),
            quiet_about_plain_pictures(),
        ):
            yield
    finally:
        cv2.setNumThreads(opencv_threads)


@cache
def settle_as_worker() -> None:
    """The same for good, in a process that does only our work: its tasks overlap, so none may undo it."""
    keep_tiles()
    cv2.setNumThreads(1)
    threadpool_limits(1, user_api="blas")


@lru_cache(maxsize=1)
def _thread_pools(_modules: int) -> ThreadpoolController:
    """Finding the libraries takes milliseconds, and a new one comes only with a new module."""
    return ThreadpoolController()


def quiet_about_plain_pictures() -> AbstractContextManager[object]:
    return warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning)
