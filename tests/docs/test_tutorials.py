"""Each tutorial, run as printed in an empty folder. A `text` block is what the block above it must print."""

import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.docs.pages import PAGES, blocks

TUTORIALS = [page for page in PAGES if page.stem.startswith("tutorial")]
NEXT = "=== the next block ==="
NUMBER = r"(\d+(?:,\d{3})*(?:\.\d+)?)"


def follow(steps, folder):
    """One shell for the whole page, so that `cd`, variables and jobs carry on. Returns what each step printed."""
    lines = [step.code if step.language == "sh" else f"python - <<'END'\n{step.code}END\n" for step in steps]
    with socket.socket() as free:  # Dask's usual port may be another program's
        free.bind(("127.0.0.1", 0))
        script = f"echo {NEXT}\n".join(lines).replace("8786", str(free.getsockname()[1]))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1"}
    log = folder.with_suffix(".log")
    folder.mkdir()
    with log.open("wb") as printed:
        shell = subprocess.Popen(
            ["bash", "-euo", "pipefail", "-c", script],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=printed,
            stderr=printed,
            start_new_session=True,
        )
        try:
            assert shell.wait(timeout=600) == 0, log.read_text("utf-8")
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
    return log.read_text("utf-8").split(NEXT)


def assert_printed(shown, printed):
    """The words must be the same, but for those left out with "…". Figures may differ a little between machines."""
    pieces = re.split(NUMBER, " ".join(shown.split()))
    pattern = NUMBER.join(re.escape(words).replace("…", ".*?") for words in pieces[::2])
    found = re.search(pattern, " ".join(printed.split()))
    assert found, f"The page shows\n{shown}\nbut the command printed\n{printed}"
    expected, actual = ([float(text.replace(",", "")) for text in texts] for texts in (pieces[1::2], found.groups()))
    assert actual == pytest.approx(expected, rel=0.1, abs=0.02), printed


@pytest.mark.parametrize("page", TUTORIALS, ids=lambda page: page.stem)
def test_a_tutorial_runs_and_prints_what_it_shows(page, tmp_path):
    every = [block for block in blocks(page, "sh", "python", "text") if block.runs]
    printed = iter(follow([block for block in every if block.language != "text"], tmp_path / "empty"))
    latest = ""
    for block in every:
        if block.language == "text":
            assert_printed(block.code, latest)
        else:
            latest = next(printed)
