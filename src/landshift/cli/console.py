"""What the commands print: figures on standard output, progress and warnings on standard error."""

import json
import logging
import shutil
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from landshift.progress import Progress, silent


def say(text: str) -> None:
    print(text)


def tell(text: str) -> None:
    """Something that is not the command's answer."""
    print(text, file=sys.stderr)


class ToStandardError(logging.Handler):
    """Looks standard error up each time, since the progress bars replace it while they show."""

    def emit(self, record: logging.LogRecord) -> None:
        tell(record.getMessage())


def say_facts(title: str, facts: dict[str, str]) -> None:
    """A heading over aligned rows; an empty fact is left out."""
    say(title)
    indent = max(map(len, facts)) + 4
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    for name, fact in facts.items():
        if fact:
            say(textwrap.fill(fact, width, initial_indent=f"  {name}".ljust(indent), subsequent_indent=" " * indent))


def print_json(value: dict[str, Any]) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A bar for each stage, on a terminal; nothing in a log."""
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import progress as rich
    from rich.console import Console

    columns = (
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.TaskProgressColumn(),
    )
    tasks: dict[str, rich.TaskID] = {}
    with rich.Progress(
        *columns,
        rich.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bars:

        def report(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage)
            bars.update(tasks[stage], completed=done, total=total)

        yield report
