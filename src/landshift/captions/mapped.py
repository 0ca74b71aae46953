"""A stored result, read again for what its sentences need: where the change is, and the images behind it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from landshift.analysis.classes import UNCHANGED, UNOBSERVED
from landshift.analysis.facts import Facts
from landshift.analysis.place import count_by_ninth, describe_place, names_of_ninths
from landshift.analysis.sentence import Amount, Findings
from landshift.imagery.grid import Grid, Window
from landshift.imagery.pair import Pair
from landshift.imagery.pairing import Reading
from landshift.imagery.raster import open_raster
from landshift.pipeline.reopening import reopen_pair, stored_shift_px
from landshift.results.pictures import is_mirrored
from landshift.results.result import Result, stored_grid
from landshift.results.vectors import read_fields

_TILE_PX = 2048


@dataclass(frozen=True)
class Mapped:
    result: Result

    @cached_property
    def grid(self) -> Grid:
        return stored_grid(self.result)

    @property
    def frame(self) -> Window:
        return self.result.summary.frame or self.grid.window

    @property
    def least_shift_px(self) -> float:
        """With which `prepare` leaves the images as the map saw them."""
        return stored_shift_px(self.result)

    def changed(self, windows: list[Window]) -> Iterator[tuple[Window, NDArray[np.bool_]]]:
        with open_raster(self.result.change_path) as change:
            for window in windows:
                values = change.read([1], window)[0]
                yield window, (values != UNCHANGED) & (values != UNOBSERVED)

    def facts(self) -> Facts:
        s = self.result.summary
        ninths = np.zeros((3, 3), np.int64)
        for tile, changed in self.changed(list(self.frame.tiles(_TILE_PX))):
            ninths += count_by_ninth(changed, tile, self.frame)
        observed_ha = None if s.changed_ha is None or s.unchanged_ha is None else s.changed_ha + s.unchanged_ha
        found = Findings(
            finds=s.model.finds,
            observed=Amount("", s.changed_px + s.unchanged_px, observed_ha),
            changed=Amount("", s.changed_px, s.changed_ha),
            changed_percent=s.changed_percent,
            classes=[Amount(item.name, item.px, item.ha) for item in s.classes],
            regions=s.regions,
            place=describe_place(ninths, self.grid),
            unobserved=Amount("", s.unobserved_px, s.unobserved_ha),
        )
        shown = slice(None, None, -1 if is_mirrored(self.grid) else 1)
        (sizes,) = read_fields(
            self.result.regions_path, only=["area_px" if observed_ha is None else "area_ha"]
        ).values()
        return Facts(found, ninths[shown], names_of_ninths(self.grid)[shown] if self.grid.placed else None, sizes)

    def open_pair(self, reading: Reading) -> Pair:
        """The images as they were read for the map, but for what `reading` sets."""
        return reopen_pair(self.result, reading)
