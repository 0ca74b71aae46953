"""Runs in a process of their own: they then hold up no page, and Cancel can end one at any moment."""

import logging
import multiprocessing
import os
import shutil
import signal
import threading
import time
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

from landshift.agent.workspace import Workspace
from landshift.allocator import give_back, keep_tiles
from landshift.errors import LandshiftError
from landshift.results.result import Result

_LISTENING_S = 0.05


class Cancelled(BaseException):
    """Not an `Exception`, so that nothing on its way takes it for a fault and carries on."""


@dataclass
class Job:
    title: str
    stage: str = ""
    share: float | None = None
    """Of the stage, where it has several steps."""
    started: float = field(default_factory=time.monotonic)
    cancelled: threading.Event = field(default_factory=threading.Event)

    def progress(self, stage: str, done: int, total: int) -> None:
        self.stage, self.share = stage, done / total if total > 1 else None
        self.check()

    def check(self) -> None:
        if self.cancelled.is_set():
            raise Cancelled


class Worker:
    """One tab's process. It stays between runs, so that a model is loaded once for many clicks."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._child: tuple[BaseProcess, Connection] | None = None

    def run(self, job: Job, function: Callable[..., Result], out: Path, keywords: Mapping[str, Any]) -> Result:
        """Call a function that writes a result at `out`. If it does not end well, nothing of it is left."""
        pipe = self._pipe()
        try:
            pipe.send((function, {**keywords, "out": out}))
            while True:
                job.check()
                if pipe.poll(_LISTENING_S):
                    if not isinstance(message := pipe.recv(), tuple):
                        break
                    job.progress(*message)
        except BaseException as error:
            self.stop()
            for folder in (out, *out.parent.glob(".landshift-*")):
                shutil.rmtree(folder, ignore_errors=True)
            if isinstance(error, EOFError | OSError):
                raise LandshiftError("The run was ended, perhaps for want of memory. Try a smaller area.") from error
            raise
        if isinstance(message, Exception):
            raise message
        return message

    def stop(self) -> None:
        child, self._child = self._child, None
        if child is not None:
            child[0].kill()
            child[0].join()
            child[1].close()

    def _pipe(self) -> Connection:
        if self._child is None or not self._child[0].is_alive():
            # A fork would copy locks that the server's other threads hold.
            context = multiprocessing.get_context("spawn")
            ours, theirs = context.Pipe()
            process = context.Process(target=_work, args=(theirs, self._workspace), daemon=True)
            process.start()
            theirs.close()
            self._child = process, ours
        return self._child[1]


class _AsStage(logging.Handler):
    """A model's download is announced in the log, and is all that happens for a while."""

    def __init__(self, progress: Callable[[str, int, int], None]) -> None:
        super().__init__(logging.WARNING)
        self._progress = progress

    def emit(self, record: logging.LogRecord) -> None:
        self._progress(record.getMessage(), 0, 1)


def _work(pipe: Connection, workspace: Workspace) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C the server ends it, and tidies up
    if hasattr(os, "nice"):
        os.nice(5)  # pages and tiles come first
    keep_tiles()
    sending = threading.Lock()

    def send(message: object) -> None:
        with sending:
            pipe.send(message)

    def progress(stage: str, done: int, total: int) -> None:
        send((stage, done, total))

    logging.getLogger("landshift").addHandler(_AsStage(progress))
    with suppress(EOFError, ConnectionError), workspace.confined():
        while True:
            function, keywords = pipe.recv()
            try:
                send(function(**keywords, progress=progress))
            except LandshiftError as error:
                send(LandshiftError(str(error)))
            except Exception:
                send(RuntimeError(traceback.format_exc()))
            give_back()
