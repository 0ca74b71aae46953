"""Sharing out a table of pairs: small ones a pair to a worker, large ones tile by tile."""

import logging
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from landshift.detectors.registry import model_names
from landshift.errors import BusyError, ClusterError, LandshiftError, ResultError
from landshift.imagery.addresses import without_secrets
from landshift.imagery.areas import split_source
from landshift.imagery.pairing import Reading, Source, open_pair
from landshift.pipeline.batch.index import refuse_foreign_index, write_index
from landshift.pipeline.batch.outcome import Batch, Outcome
from landshift.pipeline.batch.pairs import FILE_OPTIONS, Entry, absolute, read_pairs
from landshift.pipeline.batch.processes import in_processes
from landshift.pipeline.request import Request
from landshift.pipeline.workers import Workers, open_workers
from landshift.progress import Progress, only_warnings, silent
from landshift.results.claim import claimed
from landshift.results.summary import Summary

log = logging.getLogger("landshift")

_LARGEST_SMALL_PX = 2048**2
_FEWEST_FOR_PROCESSES = 24
"""Fewer are done before the processes have started."""
_FIGURES = {column.name for column in fields(Outcome)} & set(Summary.model_fields)

Attempt = tuple[Outcome, bool]
"""With whether the pair had been finished earlier."""


def batch(
    pairs: Source,
    out: Source,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
    **options: Any,
) -> Batch:
    """Run `detect` on each row of a CSV with the columns name, before and after, into `out`/name.

    `options` are keywords of `detect`. A pair that fails is listed in the answer's `failed`, and stops no other.
    One that was finished with the same inputs and settings is skipped; `overwrite` replaces those that were not.

    Raises:
        LandshiftError: if the table, an option, the folder or the cluster cannot be used at all.
    """
    folder = Path(absolute(out))
    request = Request.of(**options)
    heavy = request.is_heavy()
    for file in filter(None, (request.aoi, request.zones, request.within, *request.reading.mask_files)):
        split_source(file)  # refuses now what would fail every pair
    entries = read_pairs(Path(pairs).expanduser())
    if folder.is_file():
        raise ResultError(f"{out} is a file. Give -o the name of a folder.")
    with open_workers(workers, scheduler) as team, claimed(folder) as claim:
        refuse_foreign_index(folder)
        job = _Job(folder, Path(mkdtemp(dir=claim.folder)), _from_anywhere(options), overwrite)
        attempts: dict[int, Attempt] = {}

        def record(position: int, attempt: Attempt) -> None:
            attempts[position] = attempt
            progress("Pairs", len(attempts), len(entries))

        folder.resolve().mkdir(exist_ok=True)
        progress("Pairs", 0, len(entries))
        for position, small in enumerate(_small_ones(job, entries, team, heavy)):
            if small is not None:
                record(position, small)
        for position, entry in enumerate(entries):
            if position not in attempts and (large := job.attempt(entry, team, progress=progress)):
                record(position, large)
        ordered = [attempts[position] for position in range(len(entries))]
        done = Batch(folder, [outcome for outcome, _ in ordered], skipped=sum(earlier for _, earlier in ordered))
        write_index(done)
    return done


@dataclass(frozen=True)
class _Job:
    folder: Path
    token: Path
    """A folder that lasts as long as this run holds the batch's."""
    options: Mapping[str, Any]
    overwrite: bool

    def if_small(self, entry: Entry) -> Attempt | None:
        """On one thread of another process."""
        # Or the results would go to a disk of the worker's own, or it would work on for a run that has ended.
        if not self.token.is_dir():
            raise ResultError(f"{self.folder} is not there")
        return self.attempt(entry, Workers(1), most_px=_LARGEST_SMALL_PX)

    def attempt(
        self, entry: Entry, workers: Workers, *, most_px: float = math.inf, progress: Progress = silent
    ) -> Attempt | None:
        if entry.fault:
            return _failed(entry, entry.fault)
        try:
            request = self._request(entry)
            with only_warnings(), open_pair(entry.before, entry.after, request.reading) as pair:
                if math.prod(pair.grid.window.shape) > most_px:
                    return None
                with claimed(self.folder / entry.folder) as claim:
                    result, new = request.run(
                        pair, claim, workers, overwrite=self.overwrite, reuse=True, progress=progress
                    )
        except ClusterError:
            raise
        except BusyError as error:  # as by a worker of a run that was killed, so it is tried again at the end
            return _failed(entry, str(error)) if most_px == math.inf else None
        except LandshiftError as error:
            return _failed(entry, str(error))
        except Exception as error:  # whatever one pair does, the rest go on
            log.debug("%s failed", entry.name, exc_info=True)
            return _failed(entry, f"{type(error).__name__}: {error}. Run detect on this pair alone to see more.")
        summary = result.summary
        figures = {name: getattr(summary, name) for name in _FIGURES}
        model = summary.model
        figures |= {"model": model.name, "finds": model.finds, "licence": model.licence_notice}
        figures |= {"warnings": tuple(summary.warnings)}
        return replace(_blank(entry), status="ok", folder=entry.folder, **figures), not new

    def _request(self, entry: Entry) -> Request:
        """A row's options replace the batch's, but its mask is one more."""
        masks = [file for options in (self.options, entry.options) for file in _masks(options)]
        return Request.of(**{**self.options, **entry.options, "mask": masks})


def _masks(options: Mapping[str, Any]) -> Sequence[Source]:
    return Reading(mask=options.get("mask", ())).mask_files


def _small_ones(job: _Job, entries: Sequence[Entry], team: Workers, heavy: bool) -> Iterator[Attempt | None]:
    def lost(entry: Entry) -> Attempt:
        return _failed(entry, "Its process ended abruptly: a file may be damaged, or memory may have run out.")

    if team.cluster:
        return team.cluster.map(job.if_small, entries, lost)
    if team.threads == 1 or heavy or len(entries) < _FEWEST_FOR_PROCESSES:
        return iter(())
    return in_processes(job.if_small, entries, team.threads, lost)


def _blank(entry: Entry) -> Outcome:
    return Outcome(entry.name, before=without_secrets(entry.before), after=without_secrets(entry.after))


def _failed(entry: Entry, cause: str) -> Attempt:
    return replace(_blank(entry), error=cause), False


def _from_anywhere(options: Mapping[str, Any]) -> dict[str, Any]:
    def located(files: Source | Sequence[Source]) -> str | list[str]:
        return absolute(files) if isinstance(files, str | os.PathLike) else [absolute(file) for file in files]

    model = options.get("model", "auto")
    named = isinstance(model, str) and model.lower() in ("auto", *model_names())
    files = (*FILE_OPTIONS, *["model"] * (not named))
    return {name: located(value) if value and name in files else value for name, value in options.items()}
