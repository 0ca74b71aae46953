"""What every benchmark shares: where its data is, the yardstick, and the cost of a command."""

import argparse
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import psutil

SHARED = Path(__file__).resolve().parents[2] / "shared"
YARDSTICK_PX = 256 * 256
_LOOK_EVERY_S = 0.2


class Cost(NamedTuple):
    seconds: float
    peak_gb: float
    cpu_seconds: float


def with_places(parser: argparse.ArgumentParser, runs: int = 3) -> argparse.ArgumentParser:
    parser.add_argument("--data", type=Path, default=SHARED / "data")
    parser.add_argument("--yardstick", type=Path, default=SHARED / "tools/yardstick.py")
    inputs = Path(tempfile.gettempdir(), "landshift-benchmark")
    parser.add_argument("--inputs", type=Path, default=inputs, help="where the inputs are made and kept")
    parser.add_argument("--runs", type=int, default=runs)
    return parser


def unit_seconds(options: argparse.Namespace) -> float:
    """U: the best of several, which is the hardest to beat."""
    return min(float(subprocess.check_output([sys.executable, options.yardstick])) for _ in range(options.runs))


def apart(function: Callable, *arguments: object):
    """In a new process, so that each peak of memory is its own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def timed(arguments: Sequence[object]) -> Cost:
    """A whole `landshift` command, with any processes that it starts."""
    command = [sys.executable, "-m", "landshift", *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as said:
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=said, stderr=said) as process, _peaks([process.pid]) as peaks:
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
        if status:
            said.seek(0)
            raise RuntimeError(f"{' '.join(command[2:])} failed:\n{said.read()[-2000:]}")
    # The system's own figure misses no moment, but it starts from this process's.
    if (exact := usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)) > 1.5 * _memory([psutil.Process()]):
        peaks.append(exact)
    return Cost(seconds, max(peaks) / 1e9, usage.ru_utime + usage.ru_stime)


def watched(work: Callable[[], object], pids: Sequence[int] = ()) -> Cost:
    """What the work costs this process, or else those others and their children."""

    def cpu() -> float:
        return sum(sum(process.cpu_times()[:2]) for process in _families(pids)) if pids else time.process_time()

    with _peaks(pids or [os.getpid()]) as peaks:
        start_cpu, start = cpu(), time.perf_counter()
        work()
        seconds, cpu_seconds = time.perf_counter() - start, cpu() - start_cpu
    return Cost(seconds, max(peaks) / 1e9, cpu_seconds)


@contextmanager
def _peaks(pids: Sequence[int]) -> Iterator[list[int]]:
    """The summed memory of those processes and their children, several times a second."""
    peaks, ended = [], threading.Event()

    def look() -> None:
        while not ended.wait(_LOOK_EVERY_S if peaks else _LOOK_EVERY_S / 3):
            peaks.append(_memory(_families(pids)))

    (watcher := threading.Thread(target=look)).start()
    try:
        yield peaks
    finally:
        ended.set()
        watcher.join()
        peaks.append(_memory(_families(pids)))


def _families(pids: Sequence[int]) -> list[psutil.Process]:
    found = []
    for pid in pids:
        with suppress(psutil.NoSuchProcess):
            found += [process := psutil.Process(pid), *process.children(recursive=True)]
    return found


def _memory(processes: list[psutil.Process]) -> int:
    total = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total
