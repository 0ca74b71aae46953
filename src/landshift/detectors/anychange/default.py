"""The rules of the default mode. Their constants were chosen on the development data named in docs/benchmarks.md."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from landshift.detectors.anychange.pattern import novelty
from landshift.detectors.anychange.points import Click
from landshift.detectors.anychange.rules import Example, Tile
from landshift.detectors.anychange.settings import AnyChangeSettings
from landshift.detectors.anychange.survey import Numbers, Plane, degrees_between
from landshift.detectors.protocol import Fitted

# Season and sensor turn every embedding a little. The quietest ground shows by how much, and a share is taken off.
_QUIET_PERCENT, _QUIET_SHARE = 10, 0.5
# The angle between an object's means shrinks as it grows, which would hide fields; the mean of its angles does not.
_OF_MEANS = 0.35
_USUAL_STABILITY, _DEGREES_PER_STABILITY = 0.85, 20
# For ground with no outline: degrees for each e-fold of `spectral`'s evidence, and those that it must make up.
_DEGREES_PER_COLOUR, _LEAST_COLOUR, _GROUND_HANDICAP = 25, 0.1, 10
_SURELY_RECOLOURED = 1.5

_CLICK_REACH_PX = 3
_PER_LOG_AREA = 0.2
"""Of the objects under a click, a smaller one is preferred by this much quality."""
_SIZE_RANGE = 3


def quiet_angle(tiles: Iterable[Tile], cell_px: int) -> float:
    angles = [_on_observed(tile, cell_px) for tile in tiles]
    return float(np.percentile(np.concatenate(angles), _QUIET_PERCENT)) if any(map(len, angles)) else 0.0


@dataclass(frozen=True)
class DefaultRules:
    settings: AnyChangeSettings
    cell_px: int
    quiet_angle: float
    colours: Fitted | None
    """`spectral`, if ground counts that SAM does not outline."""

    def example(self, tile: Tile, click: Click) -> Example | None:
        survey, window = tile.survey, tile.patch.window
        good = self._good(tile) & (survey.date == click.date)
        for reach_px in (0, _CLICK_REACH_PX):
            spot = click.pixel.grown(reach_px)
            under = survey.touching(np.flatnonzero(good), spot.row - window.row, spot.col - window.col, spot.width)
            if len(under):
                merit = survey.quality[under] * survey.stability[under] - _PER_LOG_AREA * np.log(survey.area_px[under])
                best = under[merit.argmax()]
                return Example(survey.vector[best].astype(np.float32), int(survey.area_px[best]))
        return None

    def objects(self, tile: Tile, examples: Sequence[Example]) -> tuple[Numbers, Plane]:
        survey, numbers = tile.survey, np.flatnonzero(self._good(tile))
        if examples:
            numbers = self._like(tile, numbers, examples)
        confidence = _OF_MEANS * survey.angle + (1 - _OF_MEANS) * survey.mean_angle - _QUIET_SHARE * self.quiet_angle
        confidence += _DEGREES_PER_STABILITY * (survey.stability - _USUAL_STABILITY)
        return numbers, (confidence * _beyond_light(survey.novelty))[numbers]

    def draw(self, tile: Tile, numbers: Numbers, confidence: Plane, least: float) -> Plane:
        plane = self._ground(tile, self.colours) if self.colours else np.zeros(tile.view.observed.shape, np.float32)
        tile.survey.paint(plane, numbers, confidence)
        return plane

    def otsu_levels(self, tile: Tile) -> Plane:
        return self.draw(tile, *self.objects(tile, ()), 0)

    def _good(self, tile: Tile) -> np.ndarray:
        survey, settings = tile.survey, self.settings
        small = survey.area_px < settings.largest * tile.view.observed.size
        return small & (survey.quality > settings.quality) & (survey.stability >= settings.stability)

    def _like(self, tile: Tile, numbers: Numbers, examples: Sequence[Example]) -> Numbers:
        survey = tile.survey
        areas = [example.area_px for example in examples]
        sized = (survey.area_px >= min(areas) / _SIZE_RANGE) & (survey.area_px <= max(areas) * _SIZE_RANGE)
        query = np.mean([example.vector for example in examples], axis=0)
        numbers = numbers[sized[numbers]]
        return numbers[degrees_between(survey.vector[numbers], query) < self.settings.similarity]

    def _ground(self, tile: Tile, colours: Fitted) -> Plane:
        """Where the embeddings and the colours both changed: fields, scars and tracks that have no clear outline."""
        height, width = tile.view.observed.shape
        angles = cv2.resize(tile.survey.angles, None, fx=self.cell_px, fy=self.cell_px)[:height, :width]
        score = colours.predict(tile.patch).score
        evidence = score / np.maximum(1 - score, 1e-3)  # 1 at its threshold
        confidence = angles + _DEGREES_PER_COLOUR * np.log(evidence + _LEAST_COLOUR)
        confidence -= _QUIET_SHARE * self.quiet_angle + _GROUND_HANDICAP
        unexplained = np.maximum(novelty(tile.view.pictures, tile.view.observed), evidence / _SURELY_RECOLOURED)
        return np.maximum(confidence, 0) * _beyond_light(unexplained)


def _beyond_light(unexplained: Plane) -> Plane:
    """From 0, where light alone accounts for the difference, to 1."""
    return np.clip(2 * unexplained - 1, 0, 1)


def _on_observed(tile: Tile, cell_px: int) -> Plane:
    """Hidden ground is the same grey on both dates, and would pass for the quietest."""
    angles, observed = tile.survey.angles, tile.view.observed
    starts = [np.arange(0, side, cell_px) for side in observed.shape]
    return angles[np.logical_and.reduceat(np.logical_and.reduceat(observed, starts[0], 0), starts[1], 1)]
