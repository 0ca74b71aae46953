"""Running one function over many items on threads, in order and in bounded memory."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from typing import TypeVar

Item = TypeVar("Item")
Answer = TypeVar("Answer")


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ordered_map(work: Callable[[Item], Answer], items: Iterable[Item], workers: int) -> Iterator[Answer]:
    """Like `map`. The workers run only a little ahead of the caller, who may meanwhile write."""
    # A new thread has to build PROJ's state anew, which takes as long as mapping a small pair.
    if workers == 1 or (isinstance(items, Sized) and len(items) == 1):
        yield from map(work, items)
        return
    pool = ThreadPoolExecutor(workers, thread_name_prefix="landshift")
    pending: deque[Future[Answer]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(copy_context().run, work, item))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def meanwhile(work: Callable[[], Answer], workers: int) -> Iterator[Callable[[], Answer]]:
    """Start the work on a thread of its own, if there is more than one worker. Yields a call for its answer."""
    if workers == 1:
        yield work
        return
    with ThreadPoolExecutor(1, thread_name_prefix="landshift") as pool:
        yield pool.submit(copy_context().run, work).result
