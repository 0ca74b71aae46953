"""`landshift demo`."""

import tempfile
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from landshift.cli.console import progress_bars
from landshift.cli.detect import show
from landshift.cli.options import AsJson


def demo(
    *,
    out: Annotated[Path, Parameter(name=["--out", "-o"])] = Path("landshift-demo"),
    overwrite: bool = False,
    as_json: AsJson = False,
) -> None:
    """Draw a small synthetic pair and run detect on it.

    Args:
        out: The result folder. An earlier demo there is replaced.
        overwrite: Replace any other result there too.
    """
    from landshift.pipeline.demo import draw_pair, is_demo
    from landshift.pipeline.detect import detect

    note = "This pair is synthetic: a drawn forest with new clearings, regrowth and a cloud. It shows no real place."
    with tempfile.TemporaryDirectory() as folder, progress_bars() as progress:
        before, after = draw_pair(Path(folder))
        result = detect(before, after, out, overwrite=overwrite or is_demo(out), notes=[note], progress=progress)
    show(result, as_json)
