"""What a user asks of `detect`, and the steps from there to a result."""

import logging
import math
import os
import shutil
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from landshift import __version__
from landshift.detectors.anychange.points import Point, spell_points
from landshift.detectors.registry import open_detector
from landshift.errors import ResultError, SettingError
from landshift.imagery.pair import Pair
from landshift.imagery.pairing import Reading, Source
from landshift.pipeline.choice import Choice, choose, is_auto
from landshift.pipeline.fingerprint import fingerprint
from landshift.pipeline.mapping import check_threshold
from landshift.pipeline.reading_order import block_cache
from landshift.pipeline.resources import library_threads
from landshift.pipeline.resume import resumable
from landshift.pipeline.run import Run
from landshift.pipeline.scope import Scope, open_scope
from landshift.pipeline.workers import Workers
from landshift.progress import Progress, silent
from landshift.results import result as files
from landshift.results.claim import Claim
from landshift.results.result import Result, open_result, staged_result

log = logging.getLogger("landshift")


@dataclass(frozen=True, kw_only=True)
class Request:
    """The keywords of `detect` that decide the result."""

    reading: Reading
    model: Source = "auto"
    coregister: bool = True
    aoi: Source | None = None
    zones: Source | None = None
    zone_field: str | None = None
    within: Source | None = None
    min_area: float = 0.0
    threshold: float | None = None
    point: Point | Sequence[Point] = ()
    set: Mapping[str, Any] | None = None
    device: str = "auto"
    notes: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.threshold is not None:
            check_threshold(self.threshold)
        if not 0 <= self.min_area < math.inf:
            raise SettingError(f"--min-area is {self.min_area:g}. Give hectares, 0 or more.")

    @classmethod
    def of(cls, **keywords: Any) -> "Request":
        """From keywords as `detect` takes them, with those of `Reading` among the rest."""
        reading = {part.name: keywords.pop(part.name) for part in fields(Reading) if part.name in keywords}
        return cls(reading=Reading(**reading), **keywords)

    def is_heavy(self) -> bool:
        """Whether the model is too large to load in many processes. A model that cannot be opened is refused."""
        model, settings = self._model
        return self.device == "cuda" if is_auto(model) else open_detector(model, settings, self.device).info.heavy

    def run(
        self,
        pair: Pair,
        claim: Claim,
        workers: Workers,
        *,
        overwrite: bool = False,
        reuse: bool = False,
        progress: Progress = silent,
    ) -> tuple[Result, bool]:
        """Map a pair that was opened with `reading`. Also says whether the result is a new one.

        With `reuse`, a result in the claimed folder that was made from the same inputs and settings is taken as it is.
        """
        out = claim.out
        if out.is_dir() and os.path.realpath(out) in map(os.path.realpath, (pair.before.label, pair.after.label)):
            raise ResultError(f"{out} is one of the images, and a result in it would be read as imagery. Change -o.")
        if self.min_area and pair.pixel_size_m is None:
            raise SettingError("--min-area is in hectares, and the images' pixel size is unknown. Add --pixel-size.")
        with ExitStack() as stack:
            stack.enter_context(library_threads(workers.threads))
            stack.enter_context(block_cache(pair))
            scope = open_scope(pair.grid, self.aoi, self.zones, self.zone_field, self.within)
            stack.enter_context(closing(scope))
            choice = choose(pair, *self._model, device=self.device, for_forest=self.within is not None)
            made_from = self._fingerprint(pair, scope, choice)
            if reuse and (earlier := _reusable(out, made_from, overwrite)):
                claim.drop_stores()
                return earlier, False

            arrays = files.arrays_to_keep(out, pair)
            written = [*self._files, *arrays, *files.free_companions(out)]
            with staged_result(claim, written, overwrite=overwrite) as folder:
                for kept, array in arrays.items():
                    shutil.copyfile(array, folder / kept)
                log.info("%s", choice)
                progress("Sampling", 0, 1)
                pair, fitted = choice.fit(pair, coregister=self.coregister, workers=workers.threads, progress=progress)
                progress("Sampling", 1, 1)
                # The sample's pixels stand in for files that have no times to go by, such as those on the web.
                seen = [date[:, ::8, ::8] for patch in pair.sample for date in (patch.before, patch.after)]
                name = fingerprint(__version__, made_from, replace(pair, sample=()), seen, fitted, strict=True)
                tiles = stack.enter_context(resumable(claim, name))
                threshold = self.threshold or fitted.plan.threshold
                summary = Run(folder, tiles, pair, scope, choice, fitted, threshold, self.min_area).write(
                    notes=self.notes,
                    reading=self.reading,
                    files=written,
                    made_from=made_from,
                    workers=workers,
                    progress=progress,
                )
        claim.drop_stores()
        return Result(out, summary), True

    @property
    def _files(self) -> list[str]:
        return [
            *files.ALWAYS_WRITTEN,
            files.KEPT_FILE,
            *[files.ZONES_FILE] * (self.zones is not None),
            *[files.AOI_FILE] * (self.aoi is not None),
        ]

    @property
    def _model(self) -> tuple[Source, dict[str, Any]]:
        model, settings = self.model, dict(self.set or {})
        if points := spell_points(self.point):
            model, settings["points"] = "anychange" if is_auto(model) else model, points
        return model, settings

    def _fingerprint(self, pair: Pair, scope: Scope, choice: Choice) -> str:
        settings = (self.coregister, float(self.min_area), self.threshold, list(self.notes), self.device)
        return fingerprint(pair, scope, choice.detector.info, settings)


def _reusable(out: Path, made_from: str, overwrite: bool) -> Result | None:
    earlier = None
    with suppress(ResultError):
        earlier = open_result(out)
    if earlier is None or earlier.summary.made_from == made_from:
        return earlier
    if not overwrite:
        raise ResultError(f"{out} was made from other inputs or settings. Add --overwrite to replace it.")
    return None
