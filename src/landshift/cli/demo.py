"""`landshift demo`."""

import tempfile
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from landshift.cli.console import print_json, progress_bars, say_facts
from landshift.cli.detect import show
from landshift.cli.options import AsJson


def demo(
    *,
    out: Annotated[Path, Parameter(name=["--out", "-o"])] = Path("landshift-demo"),
    inputs: bool = False,
    overwrite: bool = False,
    as_json: AsJson = False,
) -> None:
    """Draw a small synthetic pair and run detect on it.

    Args:
        out: The result folder. An earlier demo there is replaced.
        inputs: Make no map, but write files to practise on: three dates, zones, a forest map and the true change.
        overwrite: Replace any other result there too, or earlier inputs.
    """
    from landshift.pipeline.demo import INPUTS, draw_inputs, draw_pair, is_demo
    from landshift.pipeline.detect import detect

    if inputs:
        draw_inputs(out, overwrite=overwrite)
        if as_json:
            print_json({"folder": str(out), "files": INPUTS})
        else:
            say_facts(f"Wrote {out}. It is all synthetic, and shows no real place.", INPUTS)
        return
    note = "This pair is synthetic: a drawn forest with new clearings, regrowth and a cloud. It shows no real place."
    with tempfile.TemporaryDirectory() as folder, progress_bars() as progress:
        before, after = draw_pair(Path(folder))
        result = detect(before, after, out, overwrite=overwrite or is_demo(out), notes=[note], progress=progress)
    show(result, as_json)
