"""SAM in this process: loaded once, and kept within the memory that there is."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

import numpy as np
import psutil
import torch
import torch.nn.functional as F  # noqa: N812
from numpy.typing import NDArray

from landshift.allocator import collection_paused, give_back
from landshift.detectors.anychange.checkpoint import WEIGHTS_FILE, Checkpoint
from landshift.detectors.anychange.request import Request
from landshift.errors import ModelError
from landshift.nn.devices import choose_device, has_bfloat16
from landshift.nn.sam.loading import lacks_memory, load_sam
from landshift.nn.sam.model import Encoding, Sam
from landshift.threads import ordered_map

Item = TypeVar("Item")
Answer = TypeVar("Answer")

# Measured: what encoding one picture adds, for each byte of SAM's number type.
_PICTURE_BYTES = 200e6
_MOST_FOR_PICTURES_BYTES = 2.4e9
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
_LESS_MEMORY = "Close other programs, or use --workers 1 or a smaller encoder."

_loading = threading.Lock()


class Engine:
    """Each piece of work has one of torch's threads, so that no answer depends on how many there are."""

    def __init__(self, sam: Sam, at_once: int) -> None:
        self.sam, self._room, self._usual_threads = sam, threading.Semaphore(at_once), torch.get_num_threads()

    def share(self, work: Callable[[Item], Answer], items: Sequence[Item], threads: int) -> list[Answer]:
        def on_one_thread(item: Item) -> Answer:
            if torch.get_num_threads() != 1:
                torch.set_num_threads(1)
            with self._room, _memory_explained(), torch.inference_mode():
                return work(item)

        try:
            return list(map(on_one_thread, items) if threads == 1 else ordered_map(on_one_thread, items, threads))
        finally:
            torch.set_num_threads(self._usual_threads)  # it is also what new threads start with
            give_back()

    def encode(self, request: Request, picture: NDArray[np.uint8], side_px: int | None = None) -> Encoding:
        size = [request.zoomed(side) for side in picture.shape[1:]]
        # On bytes and with `antialias`, torch resizes as Pillow does for the official code.
        pixels = F.interpolate(torch.tensor(picture)[None], size, mode="bilinear", antialias=True)[0]
        return self.sam.encode(pixels.expand(3, -1, -1), side_px)


def open_engine(request: Request) -> Engine:
    with _loading, collection_paused(), _memory_explained():
        return _engine(request.checkpoint, request.device, request.precision)


@lru_cache(maxsize=1)
def _engine(checkpoint: Checkpoint, device_name: str, precision: str) -> Engine:
    device, folder = choose_device(device_name), checkpoint.folder()
    halved = has_bfloat16(device) if precision == "auto" else precision == "bfloat16"
    dtype = torch.bfloat16 if halved else torch.float32
    weights, picture = (folder / WEIGHTS_FILE).stat().st_size, _PICTURE_BYTES * dtype.itemsize
    if (free := _free_bytes()) < weights + picture:
        raise ModelError(
            f"There is too little memory: {checkpoint.source} needs about {(weights + picture) / 1e9:.1f} GB more, "
            f"and {max(free, 0) / 1e9:.1f} GB is free. Close other programs, or choose a smaller encoder."
        )
    at_once = int(min(free - weights, _MOST_FOR_PICTURES_BYTES) // picture) if device.type == "cpu" else 1
    return Engine(load_sam(folder, device, dtype), at_once)


def _free_bytes() -> int:
    """Past a container's limit, a process is killed without a word."""
    free = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # there is none, or it is "max"
        return min(free, int(_CONTAINER_LIMIT.read_text()) - psutil.Process().memory_info().rss)
    return free


@contextmanager
def _memory_explained() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise ModelError("The GPU has too little memory. Free it, or use --device cpu.") from error
    except (MemoryError, OSError, RuntimeError) as error:
        if not lacks_memory(error):
            raise
        raise ModelError(f"There is too little memory to run SAM. {_LESS_MEMORY}") from error
