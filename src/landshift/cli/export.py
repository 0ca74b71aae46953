"""`landshift export`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from landshift.cli.console import print_json, say
from landshift.cli.options import AsJson


def export(
    result: Path,
    /,
    *,
    out: Annotated[Path, Parameter(name=["--out", "-o"])],
    overwrite: bool = False,
    as_json: AsJson = False,
) -> None:
    """Save a result's regions as GeoJSON, in longitude and latitude.

    Args:
        result: A folder that detect wrote.
        out: The file, such as regions.geojson.
        overwrite: Replace the file if it exists.
    """
    from landshift.analysis.sentence import counted
    from landshift.results.result import open_result

    count = open_result(result).to_geojson(out, overwrite=overwrite)
    if as_json:
        print_json({"file": str(out), "regions": count})
    else:
        say(f"Saved {counted(count, 'region')}: {out.absolute()}")
