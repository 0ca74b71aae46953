"""How long jobs report their progress; only the front ends draw it."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Progress = Callable[[str, int, int], None]
"""Called with the name of a stage, the steps done and the steps in all."""


def silent(stage: str, done: int, total: int) -> None:
    """Report nothing."""


@contextmanager
def only_warnings() -> Iterator[None]:
    """For a job of many runs, where a line about each would bury what matters."""
    log = logging.getLogger("landshift")
    level = log.level
    log.setLevel(max(level, logging.WARNING))
    try:
        yield
    finally:
        log.setLevel(level)
