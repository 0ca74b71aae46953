"""`landshift batch`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from landshift.cli.console import print_json, progress_bars, say, tell
from landshift.cli.options import AsJson, DetectOptions, ReadingOptions

SOME_FAILED = 1
_MOST_FAILURES_TOLD = 10


def batch(
    pairs: Path,
    /,
    *,
    out: Annotated[Path, Parameter(name=["--out", "-o"])],
    options: DetectOptions | None = None,
    reading: ReadingOptions | None = None,
    overwrite: bool = False,
    as_json: AsJson = False,
) -> int:
    """Map every pair in a table: a result folder each, one table of figures, and an index page.

    Finished pairs are skipped. A pair that fails stops no other, and makes the exit status 1.

    Args:
        pairs: A CSV file with the columns name, before and after. Paths are from its own folder.
        out: The folder for the results.
        overwrite: Replace results that were made from other inputs or settings.
    """
    from landshift.pipeline.batch.batch import batch as run
    from landshift.pipeline.batch.index import INDEX_FILE, TABLE_FILE

    keywords = (options or DetectOptions()).keywords() | asdict(reading or ReadingOptions())
    with progress_bars() as progress:
        done = run(pairs, out, overwrite=overwrite, progress=progress, **keywords)
    failed, table, index = done.failed, done.folder / TABLE_FILE, done.folder / INDEX_FILE
    for pair in failed[:_MOST_FAILURES_TOLD]:
        tell(f"Failed: {pair.name or 'a row'}: {pair.error}")
    if len(failed) > _MOST_FAILURES_TOLD:
        tell(f"The other {len(failed) - _MOST_FAILURES_TOLD:,} failures are in {table}.")
    if warned := sum(bool(pair.warnings) for pair in done.pairs):
        tell(f"Warning: {warned:,} of the results have warnings, which the index page lists.")
    for notice in done.licence_notices:
        tell(notice)
    if as_json:
        counts = {"mapped": len(done.done) - done.skipped, "skipped": done.skipped, "failed": len(failed)}
        totals = {"changed_ha": done.changed_ha, "changed_px": done.changed_px, "caption": done.caption}
        print_json(counts | totals | {"table": str(table), "index": str(index), "pairs": list(map(asdict, done.pairs))})
    else:
        say(done.caption + f" {done.skipped:,} had been finished earlier." * bool(done.skipped))
        say(f"Table: {table}\nIndex: {index}")
    return SOME_FAILED if failed else 0
