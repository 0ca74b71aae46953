"""Which ground each date saw, on the series' grid."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from landshift.imagery.areas import Area
from landshift.imagery.bands import usual_bands
from landshift.imagery.cover import Cover
from landshift.imagery.grid import Window
from landshift.pipeline.scratch import Scratch
from landshift.pipeline.series.stack import Stack
from landshift.results.result import Result, stored_grid


@dataclass(frozen=True)
class Sight:
    stack: Stack
    aoi: Area | None
    masks: list[Area]
    scratch: Scratch
    _drifts: dict[int, NDArray[np.float64]] = field(default_factory=dict)
    """How far each date lies right of and below the first, in pixels."""
    _saved: set[tuple[int, Window]] = field(default_factory=set)

    def follow(self, before: int, after: int, step: Result) -> None:
        """A step's map lies on its earlier image, so the shifts that the steps corrected add up."""
        grid, own, shift = self.stack.whole.grid, stored_grid(step), step.summary.shift
        moved = np.zeros(2)
        if shift and shift.applied:
            moved = np.diff(grid.locate(own, [0, shift.cols_px], [0, shift.rows_px]))[:, 0]
        self._drifts.setdefault(after, self._drifts.get(before, 0) + moved)

    def window(self, date: int, tile: Window) -> Window:
        """Where a tile's ground lies on that date."""
        cols, rows = map(round, self._drifts.get(date, (0, 0)))
        return Window(tile.row + rows, tile.col + cols, *tile.shape)

    def saw(self, date: int, tile: Window) -> NDArray[np.bool_]:
        """By the image alone. Its comparison with another can find more shadow."""
        if self.stack.dates[date].overcast:
            return np.zeros(tile.shape, bool)
        window, name = self.window(date, tile), f"saw{date}"
        if (date, window) in self._saved:
            bits = np.unpackbits(self.scratch.load(name, window, np.uint8), count=tile.height * tile.width)
            return bits.view(bool).reshape(tile.shape)
        image = self.stack.dates[date].image
        saw = image.read(usual_bands(image.band_names), self.stack.whole.grid, window)[1] == Cover.CLEAR
        if self.aoi is not None:
            saw &= self.aoi.read(window)
        for mask in self.masks:
            saw &= ~mask.read(window)
        self.scratch.save(name, window, np.packbits(saw))
        self._saved.add((date, window))
        return saw

    def close(self) -> None:
        """Free the decoded blocks. A later read opens the files again."""
        for date in self.stack.dates:
            date.image.close()
        for mask in self.masks:
            mask.close()
