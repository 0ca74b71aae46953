"""The `landshift` command. Each subcommand imports what it needs only when it runs."""

import gc
import io
import logging
import os
import re
import signal
import sys
from collections.abc import Callable, Sequence

from cyclopts import App, CycloptsError, Parameter

from landshift import __version__
from landshift.allocator import keep_everything, keep_tiles
from landshift.cli.area import estimate, sample
from landshift.cli.batch import batch
from landshift.cli.captions import captions
from landshift.cli.chat import chat
from landshift.cli.compare import compare
from landshift.cli.console import ToStandardError, tell
from landshift.cli.demo import demo
from landshift.cli.describe import describe
from landshift.cli.detect import detect
from landshift.cli.evaluate import evaluate
from landshift.cli.export import export
from landshift.cli.heatmaps import heatmaps
from landshift.cli.importing import import_checkpoint
from landshift.cli.inspect import inspect
from landshift.cli.mcp import mcp
from landshift.cli.models import models
from landshift.cli.series import series
from landshift.cli.serve import serve
from landshift.cli.split import split
from landshift.cli.synth import synth
from landshift.cli.train import train
from landshift.cli.tune import tune
from landshift.errors import LandshiftError, SettingError

BAD_INPUT = 2

app = App(
    name="landshift",
    help="Two images of one place in; a change map, hectares and a true sentence out.",
    version=__version__,
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
)
_COMMANDS: dict[str, Callable[..., int | None] | App] = {
    "detect": detect,
    "batch": batch,
    "series": series,
    "sample": sample,
    "estimate": estimate,
    "inspect": inspect,
    "describe": describe,
    "export": export,
    "chat": chat,
    "mcp": mcp,
    "serve": serve,
    "demo": demo,
    "models": models,
    "train": train,
    "evaluate": evaluate,
    "compare": compare,
    "tune": tune,
    "split": split,
    "captions": captions,
    "synth": synth,
    "import": import_checkpoint,
    "heatmaps": heatmaps,
}
for order, (name, command) in enumerate(_COMMANDS.items()):
    app.command(command, name=name)
    app[name].sort_key = order


def run(arguments: Sequence[str]) -> int:
    """Carry out a command line, and return its exit status."""
    log, handler = logging.getLogger("landshift"), ToStandardError()
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        _check_homes(arguments)
        return app(list(arguments), exit_on_error=False, print_error=False) or 0
    except CycloptsError as error:
        tell(f"Error: {error} Add --help to see the usage.")
        return BAD_INPUT
    except LandshiftError as error:
        tell(f"Error: {error}")
        return BAD_INPUT
    finally:
        log.removeHandler(handler)


def _check_homes(arguments: Sequence[str]) -> None:
    for argument in arguments:
        if (found := re.match(r"(?:-[\w-]+=)?(~[\w.$-]+)(/|$)", argument)) and os.path.expanduser(found[1]) == found[1]:  # noqa: PTH111
            raise SettingError(f"There is no home folder {found[1]}. Write ~/{found[1][1:]}, or give the whole path.")


def main() -> None:
    # Here and not in the commands, which tests also run within their own process.
    if sys.argv[1:2] in (["train"], ["compare"]):
        keep_everything()
    else:
        keep_tiles()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name that the terminal's encoding lacks must not end the command
        sys.stdout.reconfigure(errors="backslashreplace")
    # A polite kill, or a closed terminal, then ends a run in good order, as Ctrl-C does.
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:  # as under nohup
            signal.signal(getattr(signal, name), lambda number, _: sys.exit(128 + number))
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:  # its reader has had enough, as `head` does; Python would flush again on leaving
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 1
    gc.freeze()  # or leaving takes a second, to look for garbage among all that torch imported
    sys.exit(status)
