"""`landshift detect`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from landshift.cli.console import print_json, progress_bars, say, tell
from landshift.cli.options import AsJson, DetectOptions, ReadingOptions

if TYPE_CHECKING:
    from landshift.pipeline.series.record import Series
    from landshift.results.result import Result


def detect(
    before: str,
    after: str,
    /,
    *,
    out: Annotated[Path, Parameter(name=["--out", "-o"])],
    options: DetectOptions | None = None,
    reading: ReadingOptions | None = None,
    overwrite: bool = False,
    as_json: AsJson = False,
) -> None:
    """Map what changed between two images, and write a result folder with a report.

    Args:
        before: The earlier image: a raster file, a product's folder, archive or metadata file, a STAC item,
            or a folder of products.
        after: The later image.
        out: The result folder.
        overwrite: Replace an earlier result in the folder. Other files stay.
    """
    from landshift.pipeline.detect import detect as run

    keywords = (options or DetectOptions()).keywords() | asdict(reading or ReadingOptions())
    with progress_bars() as progress:
        result = run(before, after, out, overwrite=overwrite, progress=progress, **keywords)
    show(result, as_json)


def show(result: "Result | Series", as_json: bool) -> None:
    summary = result.summary
    for warning in summary.warnings:
        tell(f"Warning: {warning}")
    if notice := summary.model.licence_notice:
        tell(notice)
    if as_json:
        print_json(summary.model_dump(mode="json"))
    else:
        say(summary.caption)
        say(f"Report: {result.report_path.absolute()}")
