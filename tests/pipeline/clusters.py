"""A real Dask scheduler and workers on loopback, started as the manual says."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from distributed import Client

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


@dataclass
class Cluster:
    folder: Path
    """Its own, so that a path from the test's working folder would mean nothing to it."""
    address: str = ""
    processes: list = field(default_factory=list)

    def start(self, *arguments):
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
        with (self.folder / "log").open("ab") as log:
            self.processes.append(subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log))

    def grow_to(self, count):
        with Client(self.address, set_as_default=False) as client:
            for _ in range(count - len(self.workers)):
                self.start("worker", self.address, "--nthreads", "1", "--no-nanny", "--local-directory", ".")
            wait_for(lambda: len(client.nthreads()) == count)

    @property
    def workers(self):
        return [process for process in self.processes[1:] if process.poll() is None]


@contextmanager
def running_cluster(folder, workers):
    cluster, file = Cluster(folder), folder / "scheduler.json"
    try:
        cluster.start("scheduler", "--port", "0", "--scheduler-file", str(file))
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        cluster.address = json.loads(file.read_text())["address"]
        cluster.grow_to(workers)
        yield cluster
    finally:
        for process in cluster.processes:
            process.kill()
            process.wait()
