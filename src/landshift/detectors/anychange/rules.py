"""What the two modes have in common: from a tile's survey to the confidence, in degrees, that each object changed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from landshift.detectors.anychange.points import Click
from landshift.detectors.anychange.request import View
from landshift.detectors.anychange.survey import Numbers, Plane, Survey
from landshift.imagery.pair import Patch

DEGREES_PER_SCORE = 125
"""The map stores scores in steps of 0.004, which is then half a degree."""


@dataclass(frozen=True)
class Tile:
    patch: Patch
    """With its margin."""
    view: View
    survey: Survey


@dataclass(frozen=True)
class Example:
    """An object that was clicked, or a kind of object that is sought."""

    date: int
    vector: Plane
    area_px: tuple[float, float]
    """The least and the most."""
    reach: float = 1.0
    """Its share of the angle within which objects are alike."""


class Rules(Protocol):
    def example(self, tile: Tile, click: Click) -> Example | None: ...

    def query(self, examples: Sequence[Example], tiles: Sequence[Tile]) -> list[Example]:
        """What to seek, given the clicked objects and a few of the scene's tiles."""

    def objects(self, tile: Tile, query: Sequence[Example]) -> tuple[Numbers, Plane]:
        """Those that pass the filters and answer the query, if there is one; and their confidence."""

    def draw(self, tile: Tile, numbers: Numbers, confidence: Plane, least: float) -> Plane:
        """The confidence at each pixel. `least` is what will count as changed."""

    def otsu_levels(self, tile: Tile) -> Plane:
        """For each pixel, the confidence on which Otsu's threshold is found."""
