"""One run of a fitted detector over a prepared pair, into a folder."""

import datetime
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from landshift import __version__
from landshift.allocator import give_back
from landshift.analysis.classes import FOREST_LOSS, VEGETATION_LOSS, ChangeClass
from landshift.detectors.protocol import Fitted
from landshift.errors import NothingObservedError, SettingError
from landshift.imagery.pair import Pair
from landshift.imagery.pairing import Reading
from landshift.pipeline.choice import Choice, may_miss_change, missed_change
from landshift.pipeline.finish import Finish
from landshift.pipeline.mapping import Mapper
from landshift.pipeline.records import grid_record, image_record, pair_warnings, shift_record
from landshift.pipeline.resume import ScoredTiles
from landshift.pipeline.scope import Scope
from landshift.pipeline.scratch import Scratch
from landshift.pipeline.tiler import Scored, Tiler
from landshift.pipeline.workers import Workers
from landshift.progress import Progress
from landshift.results.pictures import Overview
from landshift.results.rasters import SCORE_STEPS, stored_threshold
from landshift.results.result import CHANGE_FILE
from landshift.results.summary import Inputs, ModelRecord, ReadingRecord, Summary


@dataclass(frozen=True)
class Run:
    folder: Path
    store: ScoredTiles
    pair: Pair
    scope: Scope
    choice: Choice
    fitted: Fitted
    threshold: float
    min_area_ha: float

    def write(
        self,
        *,
        notes: Sequence[str],
        reading: Reading,
        files: Sequence[str],
        made_from: str,
        workers: Workers,
        progress: Progress,
    ) -> Summary:
        pair, scope, info = self.pair, self.scope, self.choice.detector.info
        overview = Overview(pair, scope.frame, self._mapper.classes)
        scored = self._score(overview, workers, progress)
        finish = Finish(self.folder, self._mapper, scope, overview, self.min_area_ha)
        finish.keep(scored.tiles, workers)
        figures = finish.map(scored.tiles, workers, progress)
        narrow = may_miss_change(info.name, self.choice.because)
        missed = missed_change(pair, self.folder / CHANGE_FILE) if narrow else None
        cautions = [*pair_warnings(pair, self.choice.least_shift_px), *scope.notes, *figures.warnings()]
        summary = Summary(
            format=1,
            **figures.summary_fields(info.finds, missed),
            warnings=[*notes, *cautions, *self.fitted.plan.notes],
            model=self._model_record(),
            inputs=Inputs(
                before=image_record(pair.before, scored.used_px[0]),
                after=image_record(pair.after, scored.used_px[1]),
                bands=list(pair.bands),
                masks=[os.fspath(source) for source in reading.mask_files],
                reading=ReadingRecord.model_validate(vars(reading)),
                **scope.files,
            ),
            grid=grid_record(pair.grid),
            shift=shift_record(pair),
            min_area_ha=self.min_area_ha,
            resumed_tiles=scored.resumed,
            made_from=made_from,
            files=sorted(files),
            version=__version__,
            created=datetime.datetime.now(datetime.UTC).replace(microsecond=0),
        )
        finish.tell(summary, figures)
        return summary

    def _score(self, overview: Overview, workers: Workers, progress: Progress) -> Scored:
        self._mapper.scratch.folder.mkdir()
        tiler = Tiler(
            pair=replace(self.pair, sample=()),
            fitted=self.fitted,
            store=self.store,
            lens=overview.lens,
            aoi=self.scope.aoi,
            reach=self.scope.reach(self.pair.grid, self.min_area_ha),
        )
        scored = tiler.run(workers, overview.paste, progress)
        if not scored.used_px[0].any():
            raise NothingObservedError(
                f"No pixel in {self.scope.files.get('aoi', 'the overlap')} was observed on both dates. "
                "Choose clearer images, or a wider area."
            )
        self.pair.close()  # frees its decoded blocks; the few later reads open the files again
        if len(scored.tiles) > 1:
            give_back()
        return scored

    @cached_property
    def _mapper(self) -> Mapper:
        return Mapper(
            grid=self.pair.grid,
            frame=self.scope.frame,
            scored=self.store,
            scratch=Scratch(self.folder / "scratch"),
            tile_px=self.fitted.plan.tile_px,
            classes=self._classes(),
            threshold=stored_threshold(self.threshold) / SCORE_STEPS,
            baseline=self.scope.baseline,
            zones=self.scope.zones,
        )

    def _classes(self) -> tuple[ChangeClass, ...]:
        classes = self.fitted.plan.classes
        if self.scope.baseline is None:
            return classes
        if not any(item.removes_plants for item in classes):
            raise SettingError(
                f"--within needs a map of vegetation loss, which {self.choice.detector.info.name} cannot make from "
                "these bands. Use --model spectral, dndvi or dnbr, and name the bands with --bands."
            )
        return (FOREST_LOSS, *classes) if VEGETATION_LOSS in classes else classes

    def _model_record(self) -> ModelRecord:
        info = self.choice.detector.info
        return ModelRecord(
            name=info.name,
            licence=info.licence,
            finds=info.finds,
            sees=info.sees,
            training_data=info.training_data,
            chosen_because=self.choice.because,
            threshold=self._mapper.threshold,
            settings={**info.settings, **self.fitted.plan.settled},
        )
