"""The rules of the official code, with Forest-Chat's thresholds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from landshift.detectors.anychange.points import Click
from landshift.detectors.anychange.rules import Example, Tile
from landshift.detectors.anychange.settings import AnyChangeSettings
from landshift.detectors.anychange.survey import Numbers, Plane, degrees_between, resized, spread_over
from landshift.detectors.anychange.surveyor import Surveyor

_MOST_OBJECTS = 1000
_SIZE_RANGE = 4


@dataclass(frozen=True)
class FaithfulRules:
    settings: AnyChangeSettings
    surveyor: Surveyor

    def example(self, tile: Tile, click: Click) -> Example | None:
        window = tile.patch.window
        masks = self.surveyor.clicked(tile.view, click.date, int(click.row) - window.row, int(click.col) - window.col)
        good = np.flatnonzero(self._good(masks["quality"], masks["stability"]))
        if not len(good):
            return None
        area_px = float(masks["area_px"][good[0]])
        return Example(click.date, masks["vector"][good[0]], (area_px / _SIZE_RANGE, area_px * _SIZE_RANGE))

    def query(self, examples: Sequence[Example], tiles: Sequence[Tile]) -> list[Example]:
        """The mean of the examples, which is sought on both dates."""
        if not examples:
            return []
        least, most = np.mean([example.area_px for example in examples], axis=0)
        return [replace(examples[0], vector=np.mean([one.vector for one in examples], axis=0), area_px=(least, most))]

    def objects(self, tile: Tile, query: Sequence[Example]) -> tuple[Numbers, Plane]:
        survey = tile.survey
        good = self._good(survey.quality, survey.stability)
        numbers = np.concatenate([survey.distinct(np.flatnonzero(good & (survey.date == date))) for date in (0, 1)])
        numbers = numbers[survey.area_px[numbers] < self.settings.largest * tile.view.observed.size]
        if query:
            numbers = self._like(tile, numbers, query[0])
        return numbers, survey.angle[numbers]

    def draw(self, tile: Tile, numbers: Numbers, confidence: Plane, least: float) -> Plane:
        survey, plane = tile.survey, np.zeros(tile.view.observed.shape, np.float32)
        changed = survey.distinct(numbers[confidence >= least])
        changed = changed[np.argsort(-survey.angle[changed], kind="stable")[:_MOST_OBJECTS]]
        # The others stay below the threshold, and are there for a lower one.
        shown = np.concatenate([changed, numbers[confidence < least]])
        survey.paint(plane, shown, survey.angle[shown])
        return plane

    def otsu_levels(self, tile: Tile) -> Plane:
        return np.asarray(cv2.resize(tile.survey.angles, tile.view.observed.shape[::-1]))

    def _good(self, quality: np.ndarray, stability: np.ndarray) -> np.ndarray:
        return (quality > self.settings.quality) & (stability >= self.settings.stability)

    def _like(self, tile: Tile, numbers: Numbers, sought: Example) -> Numbers:
        """Of about its size, and with most pixels near its embedding."""
        survey, shape = tile.survey, tile.view.observed.shape
        numbers = numbers[(survey.area_px[numbers] > sought.area_px[0]) & (survey.area_px[numbers] < sought.area_px[1])]
        if not len(numbers):
            return numbers
        cells = self.surveyor.encodings(tile.view)["cells"][:, *self.surveyor.request.cells_of(shape)]
        near = [
            degrees_between(resized(date, spread_over(date, shape)), sought.vector) < self.settings.similarity
            for date in cells.astype(np.float32)
        ]
        shares = [near[survey.date[number]][survey.place(number)][survey.mask(number)].mean() for number in numbers]
        return numbers[np.array(shares) > 0.5]
