"""The tiles of one pair, each with its survey."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from landshift.detectors.anychange.rules import Tile
from landshift.detectors.anychange.survey import Survey
from landshift.detectors.anychange.surveyor import Surveyor
from landshift.imagery.grid import Window
from landshift.imagery.pair import Pair, Patch
from landshift.progress import Progress
from landshift.threads import ordered_map

_SAMPLE_TILES = 4


@dataclass(frozen=True)
class Tiles:
    surveyor: Surveyor
    frame: Window
    side_px: int
    margin_px: int
    held: Mapping[Window, Survey] = field(default_factory=dict)
    """The few that fitting needed, by window with margin: not to be made twice even without a cache."""

    def of(self, patch: Patch) -> Tile:
        view = self.surveyor.view(patch)
        return Tile(patch, view, self.held.get(patch.window) or self.surveyor.survey(view))

    def holding(self, tiles: Sequence[Tile]) -> "Tiles":
        return replace(self, held={tile.patch.window: tile.survey for tile in tiles})

    def around(self, part: Window) -> Window:
        """The tile, without its margin, in which `part` begins."""
        side = self.side_px
        return Window(part.row // side * side, part.col // side * side, side, side) & self.frame

    def sample(self, pair: Pair) -> list[Window]:
        """A few from all over the overlap, whatever the area of interest."""
        cores = sorted({self.around(patch.window) for patch in pair.sample})
        count = min(len(cores), _SAMPLE_TILES)
        return [cores[int(position)] for position in (np.arange(count) + 0.5) * len(cores) / count]

    def read(
        self, pair: Pair, cores: Sequence[Window], workers: int, progress: Progress, stage: str
    ) -> Iterator[tuple[Window, Tile]]:
        """Those of them in which anything was observed."""

        def work(core: Window) -> Tile | None:
            patch = pair.read(core.grown(self.margin_px) & self.frame)
            return self.of(patch) if patch.observed[core.within(patch.window)].any() else None

        if cores:
            progress(stage, 0, len(cores))
        for done, (core, tile) in enumerate(zip(cores, ordered_map(work, cores, workers), strict=True), 1):
            progress(stage, done, len(cores))
            if tile is not None:
                yield core, tile
