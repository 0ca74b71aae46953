"""The comparisons of two dates that make up a series. Each is a whole result of `detect`."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from landshift.analysis.tally import Tally
from landshift.errors import NothingObservedError
from landshift.imagery.pairing import open_pair
from landshift.pipeline.request import Request
from landshift.pipeline.series.history import History
from landshift.pipeline.series.record import STEPS_FOLDER
from landshift.pipeline.workers import Workers
from landshift.progress import Progress, only_warnings
from landshift.results.claim import claimed
from landshift.results.result import Result


@dataclass(frozen=True)
class Step:
    before: int
    after: int
    result: Result
    reused: bool
    taken: Tally
    """The pixels for which the series takes its word, by their value in its map."""


def run_steps(
    history: History, request: Request, out: Path, workers: Workers, *, overwrite: bool, progress: Progress
) -> Iterator[Step]:
    dates = history.sight.stack.dates
    for after, later in enumerate(dates):
        for before in history.worth_comparing(after):
            earlier = dates[before]
            folder = out / STEPS_FOLDER / f"{earlier.period.label}_{later.period.label}"
            try:
                with (
                    only_warnings(),
                    open_pair(earlier.source, later.source, request.reading) as pair,
                    claimed(folder) as claim,
                ):
                    result, new = request.run(pair, claim, workers, overwrite=overwrite, reuse=True, progress=progress)
            except NothingObservedError:
                continue
            yield Step(before, after, result, not new, history.enter(before, after, result))
        progress("Dates", after + 1, len(dates))
