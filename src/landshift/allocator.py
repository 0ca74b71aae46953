"""glibc hands large arrays back to the system at once, and faulting them in again is slow.

The settings that prevent it last for the whole process, so only the command line makes them.
"""

import ctypes
import gc
import platform
from collections.abc import Iterator
from contextlib import contextmanager

_GLIBC = platform.libc_ver()[0] == "glibc"
# From malloc.h.
_TRIM_THRESHOLD, _TOP_PAD, _MMAP_THRESHOLD, _MMAP_MAX = -1, -2, -3, -4


def keep_tiles() -> None:
    """Saves a tenth of a run of `detect`."""
    _set({_TRIM_THRESHOLD: 256 << 20, _TOP_PAD: 64 << 20, _MMAP_THRESHOLD: 32 << 20})


def keep_everything() -> None:
    """Each training step needs what the last one freed. With large crops this halves its time."""
    _set({_TRIM_THRESHOLD: -1, _MMAP_MAX: 0})


def give_back() -> None:
    """Between the stages of a run: what one stage's threads freed, the next one's may not reuse.

    It does not pay after a single tile: the next small pair would only have to fault the memory in again.
    """
    if _GLIBC:
        ctypes.CDLL(None).malloc_trim(0)


@contextmanager
def collection_paused() -> Iterator[None]:
    """While torch and transformers are imported, a quarter of the time goes to looking for garbage."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _set(options: dict[int, int]) -> None:
    if _GLIBC:
        for option, value in options.items():
            ctypes.CDLL(None).mallopt(option, value)
