"""`landshift series`."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from landshift.cli.console import progress_bars
from landshift.cli.detect import show
from landshift.cli.options import AsJson, DetectOptions, ReadingOptions

_HIDDEN = Parameter(show=False)


# What is about one image of a pair is left out of the help, and refused with its reason.
@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class _Options(DetectOptions):
    point: Annotated[tuple[str, ...], _HIDDEN] = ()


@Parameter(name="*", group="Reading the images")
@dataclass(frozen=True, kw_only=True)
class _Reading(ReadingOptions):
    after_bands: Annotated[str | None, _HIDDEN] = None
    before_offset: Annotated[float | None, _HIDDEN] = None
    after_offset: Annotated[float | None, _HIDDEN] = None


def series(
    *images: str,
    out: Annotated[Path, Parameter(name=["--out", "-o"])],
    dates: str | None = None,
    options: _Options | None = None,
    reading: _Reading | None = None,
    overwrite: bool = False,
    as_json: AsJson = False,
) -> None:
    """Find when each pixel first changed, over three or more dates, and chart the hectares over time.

    Finished steps are reused when the command is run again, or a date is added.

    Args:
        images: Three or more, in any order. Each is anything that detect takes for one date.
        out: The folder for the series.
        dates: One for each image, in the order typed, such as 2021-07-14,2022-07,2023. By default they come from
            the images' metadata or names.
        overwrite: Replace what was made from other inputs or settings.
    """
    from landshift.pipeline.series.series import series as run

    keywords = (options or _Options()).keywords() | asdict(reading or _Reading())
    with progress_bars() as progress:
        made = run(images, out, dates=dates, overwrite=overwrite, progress=progress, **keywords)
    show(made, as_json)
