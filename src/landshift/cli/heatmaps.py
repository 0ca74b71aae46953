"""`landshift heatmaps`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from landshift.cli.console import print_json, say
from landshift.cli.options import AsJson, ReadingOptions
from landshift.extras import require_extra


def heatmaps(
    before: str,
    after: str,
    /,
    *,
    out: Annotated[Path, Parameter(name=["--out", "-o"])],
    model: str = "buildings",
    window: tuple[int, int, int] | None = None,
    reading: ReadingOptions | None = None,
    overwrite: bool = False,
    as_json: AsJson = False,
) -> None:
    """Draw where each encoder and decoder stage of a network responds.

    Args:
        before: The earlier image.
        after: The later image.
        out: The PNG to write.
        model: Shipped weights, or a bundle's folder.
        window: COL ROW SIDE: the square to look at, in pixels. By default, one tile at the centre.
        overwrite: Replace the picture if it is there.
    """
    require_extra("torch")
    from landshift.experiments.heat_maps import draw_heat_maps
    from landshift.imagery.pairing import Reading

    given = Reading(**asdict(reading or ReadingOptions()))
    drawn = draw_heat_maps(before, after, model, out.expanduser(), reading=given, window=window, overwrite=overwrite)
    if as_json:
        print_json({"picture": str(out), **asdict(drawn)})
        return
    if drawn.prompt:
        say(f"Prompt: {drawn.prompt}")
    say(f"Picture: {out.absolute()}")
