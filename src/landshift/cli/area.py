"""`landshift sample` and `landshift estimate`."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from landshift.cli.console import print_json, progress_bars, say, tell
from landshift.cli.options import AsJson

if TYPE_CHECKING:
    from landshift.assessment.sample import Expectation, Sample


def sample(
    result: Path,
    /,
    *,
    out: Annotated[Path, Parameter(name=["--out", "-o"])],
    error: float | None = None,
    points: int | None = None,
    seed: int = 0,
    buffer: int = 8,
    per_zone: bool = False,
    zones: str | None = None,
    zone_field: str | None = None,
    overwrite: bool = False,
    as_json: AsJson = False,
) -> None:
    """Draw random points at which to check a map, so that estimate can give its area with an interval.

    Args:
        result: A folder that detect wrote, or an 8-bit raster of classes.
        out: The CSV file of points.
        error: The 95% margin to aim for, in percent of the changed area. By default 10, as far as 2,000 points go.
        points: How many to draw, in place of --error; for each zone, if there are zones.
        seed: The same seed draws the same points.
        buffer: Unchanged ground within this many pixels of change is a stratum of its own.
        per_zone: Size the sample for each of the zones with which the map was made.
        zones: Do so for the polygons of this file.
        zone_field: The field that names them. Polygons of one name are one zone.
        overwrite: Replace an earlier sample, unless it has labels.
    """
    from landshift.assessment.sample import sample as draw

    size = {"error": error, "points": points, "seed": seed, "buffer": buffer}
    where = {"per_zone": per_zone, "zones": zones, "zone_field": zone_field}
    with progress_bars() as progress:
        drawn = draw(result, out, **size, **where, overwrite=overwrite, progress=progress)  # type: ignore[arg-type]
    for warning in drawn.warnings:
        tell(f"Warning: {warning}")
    if as_json:
        print_json(drawn.model_dump(mode="json"))
        return
    _show_sample(drawn, sized_by_hand=points is not None)
    say("\nLabel them on the Check page of `landshift serve`, or fill in the reference column. Then run")
    say(f"  {shlex.join(['landshift', 'estimate', str(result), '--reference', str(out)])}")


def estimate(
    result: Path,
    /,
    *,
    reference: Path,
    zones: str | None = None,
    zone_field: str | None = None,
    report: Annotated[bool, Parameter(negative="--no-report")] = True,
    as_json: AsJson = False,
) -> None:
    """Estimate each class's true area with a 95% interval, and the map's accuracy, from labelled points.

    Args:
        result: A folder that detect wrote, or an 8-bit raster of classes.
        reference: A CSV with x, y (the map's coordinates) and reference (a class's value or name, or 'cannot tell').
            Without the stratum column that sample writes, the strata are the map's classes.
        zones: Polygons that each get figures too. A sample that was drawn by zones finds its own.
        zone_field: The field that names them.
        report: Write the figures into report.html and estimate.json.
    """
    from landshift.assessment.estimate import estimate as work_out

    with progress_bars() as progress:
        found = work_out(result, reference, zones=zones, zone_field=zone_field, report=report, progress=progress)
    for warning in found.warnings:
        tell(f"Warning: {warning}")
    if as_json:
        print_json(found.model_dump(mode="json"))
        return
    say(f"{found.caption}\n")
    _say_table(found.table)
    if found.zones:
        _say_table(found.zone_table)
    say(f"Overall accuracy is {found.overall}. {found.method}")


def _show_sample(drawn: "Sample", *, sized_by_hand: bool) -> None:
    from landshift.analysis.sentence import Amount, capitalised, counted

    say(f"{counted(drawn.points, 'point')} are in {drawn.file}. Labelling takes about {drawn.time}.\n")
    if (whole := drawn.expected[0]).zone is not None:
        rows = ([str(zone.zone), f"{zone.points:,}", zone.margin] for zone in drawn.expected)
        _say_table([["Zone", "Points", "Expected margin"], *rows])
        say("Those margins are for a map of usual accuracy. --error or --points asks for others.")
        return
    rows = ([capitalised(one.name), str(Amount("", one.px, one.ha)), f"{one.points:,}"] for one in drawn.strata)
    _say_table([["Stratum", "Area", "Points"], *rows])
    more = "" if sized_by_hand else _way_to_the_target(whole, drawn.target_error_percent)
    say(f"For a map of usual accuracy, expect the changed area within {whole.margin}.{more}")


def _way_to_the_target(whole: "Expectation", target: float) -> str:
    if whole.error_percent is None or whole.error_percent <= target:
        return ""
    if whole.points_for_target is None:
        return " Change is too rare here for a narrow margin; more --points, or a smaller --aoi, narrow it."
    return f" ± {target:g}% would take {whole.points_for_target:,} points: add --error {target:g}."


def _say_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for name, *cells in rows:
        say("   ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]))
    say("")
