"""The rules of the default mode. Their constants were chosen on the development data named in docs/benchmarks.md."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from landshift.detectors.anychange.pattern import Pattern
from landshift.detectors.anychange.points import Click
from landshift.detectors.anychange.rules import Example, Tile
from landshift.detectors.anychange.settings import AnyChangeSettings
from landshift.detectors.anychange.survey import Numbers, Plane, Survey, degrees_between
from landshift.detectors.protocol import Fitted

# Season and sensor turn every embedding a little. The quietest ground shows by how much, and a share is taken off.
_QUIET_PERCENT, _QUIET_SHARE = 10, 0.7
_LOUDEST_QUIET = 45
"""Beyond this, it is not that the season differs but that everything has changed."""
# The angle between an object's means shrinks as it grows, which would hide fields; the mean of its angles does not.
_OF_MEANS = 0.35
_USUAL_STABILITY, _DEGREES_PER_STABILITY = 0.85, 20
# For ground with no outline: degrees for each e-fold of `spectral`'s evidence, and those that it must make up.
_DEGREES_PER_COLOUR, _LEAST_COLOUR, _GROUND_HANDICAP = 25, 0.1, 10
_SURELY_RECOLOURED = 1.5

_CLICK_REACH_PX = 3
_PER_LOG_AREA = 0.2
"""Of the objects under a click, a smaller one is preferred by this much quality."""
_SIZE_RANGE = 4
_MOST_HEARD = 30
_OWN_REACH = 0.7
"""Each click also seeks its own near likenesses, in case the clicks are on different kinds of thing."""


def quiet_angle(tiles: Iterable[Tile], cell_px: int) -> float:
    angles = [_on_observed(tile, cell_px) for tile in tiles]
    if not any(map(len, angles)):
        return 0.0
    return min(float(np.percentile(np.concatenate(angles), _QUIET_PERCENT)), _LOUDEST_QUIET)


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
                sizes = (survey.area_px[best] / _SIZE_RANGE, survey.area_px[best] * _SIZE_RANGE)
                return Example(click.date, survey.vector[best].astype(np.float32), sizes, _OWN_REACH)
        return None

    def query(self, examples: Sequence[Example], tiles: Sequence[Tile]) -> list[Example]:
        by_date = [[example for example in examples if example.date == date] for date in (0, 1)]
        return [*examples, *(self._kind(group, tiles) for group in by_date if group)]

    def objects(self, tile: Tile, query: Sequence[Example]) -> tuple[Numbers, Plane]:
        survey, numbers = tile.survey, np.flatnonzero(self._good(tile))
        if query:
            numbers = numbers[np.any([self._like(survey, numbers, sought) for sought in query], axis=0)]
        confidence = _OF_MEANS * survey.angle + (1 - _OF_MEANS) * survey.mean_angle - _QUIET_SHARE * self.quiet_angle
        confidence += _DEGREES_PER_STABILITY * (survey.stability - _USUAL_STABILITY)
        return numbers, (confidence * _beyond_light(survey.novelty))[numbers].astype(np.float32)

    def draw(self, tile: Tile, numbers: Numbers, confidence: Plane, least: float) -> Plane:
        plane = np.zeros(tile.view.observed.shape, np.float32)
        tile.survey.paint(plane, numbers, confidence)
        return plane if self.colours is None else self._with_ground(plane, tile, self.colours)

    def otsu_levels(self, tile: Tile) -> Plane:
        return self.draw(tile, *self.objects(tile, ()), 0)

    def _good(self, tile: Tile) -> np.ndarray:
        survey, settings = tile.survey, self.settings
        small = survey.area_px < settings.largest * tile.view.observed.size
        return small & (survey.quality > settings.quality) & (survey.stability >= settings.stability)

    def _kind(self, examples: Sequence[Example], tiles: Sequence[Tile]) -> Example:
        """A few clicks are a poor sample of their kind, so the changed objects most like them are heard too."""
        sizes = (min(one.area_px[0] for one in examples), max(one.area_px[1] for one in examples))
        kind = Example(examples[0].date, _direction([one.vector for one in examples]), sizes)
        found = [(tile, *self.objects(tile, [kind])) for tile in tiles]
        alike = np.concatenate(
            [tile.survey.vector[numbers[sure >= self.settings.angle]] for tile, numbers, sure in found]
        )
        nearest = alike[np.argsort(degrees_between(alike, kind.vector), kind="stable")[:_MOST_HEARD]]
        return replace(kind, vector=kind.vector + _direction(nearest)) if len(nearest) else kind

    def _like(self, survey: Survey, numbers: Numbers, sought: Example) -> NDArray[np.bool_]:
        areas = survey.area_px[numbers]
        like = (survey.date[numbers] == sought.date) & (areas >= sought.area_px[0]) & (areas <= sought.area_px[1])
        like[like] = (
            degrees_between(survey.vector[numbers[like]], sought.vector) < self.settings.similarity * sought.reach
        )
        return like

    def _with_ground(self, objects: Plane, tile: Tile, colours: Fitted) -> Plane:
        """Adds where embeddings and colours both changed: fields, scars and tracks that have no clear outline."""
        height, width = tile.view.observed.shape
        angles = cv2.resize(tile.survey.angles, None, fx=self.cell_px, fy=self.cell_px)[:height, :width]
        score = colours.predict(tile.patch).score
        evidence = score / np.maximum(1 - score, 1e-3)  # 1 at its threshold
        confidence = angles + _DEGREES_PER_COLOUR * np.log(evidence + _LEAST_COLOUR)
        confidence -= _QUIET_SHARE * self.quiet_angle + _GROUND_HANDICAP
        pattern = Pattern.of(tile.view)
        confidence *= _beyond_light(np.maximum(pattern.novelty, evidence / _SURELY_RECOLOURED))
        # A cell's embedding also tells of its neighbours, which would put a rim around every change.
        return np.where(pattern.same() & (evidence < 1), np.float32(0), np.maximum(confidence, objects))


def _direction(vectors: ArrayLike) -> Plane:
    mean = np.asarray(vectors, np.float32).mean(axis=0)
    return mean / max(np.linalg.norm(mean), 1e-12)


def _beyond_light(unexplained: Plane) -> Plane:
    """From 0, where light alone accounts for the difference, to 1."""
    return np.clip(2 * unexplained - 1, 0, 1)


def _on_observed(tile: Tile, cell_px: int) -> Plane:
    """Hidden ground is the same grey on both dates, and would pass for the quietest."""
    angles, observed = tile.survey.angles, tile.view.observed
    starts = [np.arange(0, side, cell_px) for side in observed.shape]
    return angles[np.logical_and.reduceat(np.logical_and.reduceat(observed, starts[0], 0), starts[1], 1)]
