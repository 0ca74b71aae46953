"""Small pairs in processes of their own, since Python's lock would let threads run only one at a time."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

# Unlike the standard library's, its processes do not run the user's script again.
from loky import BrokenProcessPool, ProcessPoolExecutor

from landshift.pipeline.resources import settle_as_worker
from landshift.threads import Answer, Item

_QUEUED_FOR_EACH = 4
# Enough that a slow item keeps no other process waiting.
_AHEAD_FOR_EACH = 64


def in_processes(
    work: Callable[[Item], Answer], items: Sequence[Item], count: int, lost: Callable[[Item], Answer]
) -> Iterator[Answer]:
    """Like `map`. `lost` answers for an item that ends its process."""
    given = suspect_until = 0
    while given < len(items):
        # A crash takes down all that was under way, so those items are then tried one at a time.
        alone = given < suspect_until
        pool = ProcessPoolExecutor(1 if alone else count, initializer=_begin, initargs=(os.getpid(),))
        try:
            # Not its `map`, which cancels what is left when it is interrupted: the pool then fails to shut down.
            coming = (pool.submit(work, item) for item in items[given : suspect_until if alone else None])
            running = deque(islice(coming, _AHEAD_FOR_EACH * count))
            while running:
                yield running.popleft().result()
                given += 1
                running.extend(islice(coming, 1))
            pool.shutdown()
        except BrokenProcessPool:
            if alone:
                yield lost(items[given])
                given += 1
            else:
                suspect_until = given + _QUEUED_FOR_EACH * count
        finally:
            pool.shutdown(kill_workers=True)


def _begin(parent: int) -> None:
    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C, the parent ends it
    threading.Thread(target=end_with_parent, daemon=True).start()
    settle_as_worker()
