"""What is true of a map, for writing sentences and for checking them."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from affine import Affine
from numpy.typing import NDArray

from landshift.analysis.classes import UNCHANGED, UNOBSERVED
from landshift.analysis.place import count_by_ninth, describe_place
from landshift.analysis.sentence import Amount, Findings
from landshift.analysis.tally import CHANGED, OBSERVED, Tally
from landshift.imagery.grid import Grid
from landshift.imagery.ground import M2_PER_HA


@dataclass(frozen=True)
class Facts:
    found: Findings
    ninths: NDArray[np.int64]
    """Changed pixels in each cell of a 3 × 3 division, as the pictures show it."""
    compass: NDArray[np.object_] | None
    """Each cell's name, if the pictures are on a map."""
    patch_sizes: NDArray[np.float64]
    """In hectares, or in pixels where those are unknown."""

    @classmethod
    def of_mask(
        cls, mask: NDArray[np.uint8], classes: Sequence[str], finds: str, pixel_size_m: float | None = None
    ) -> "Facts":
        """Of a plain picture coded as change.tif is. `classes` names the values from 1 up."""
        grid = Grid(None, Affine.identity(), *mask.shape)
        changed, tally = (mask != UNCHANGED) & (mask != UNOBSERVED), Tally.of(mask, None)
        ninths = count_by_ninth(changed, grid.window, grid.window)
        stats = cv2.connectedComponentsWithStats(changed.view(np.uint8), connectivity=8)[2]
        pixel_ha = None if pixel_size_m is None else pixel_size_m**2 / M2_PER_HA

        def amount(part: slice | int, name: str = "") -> Amount:
            px = int(tally.px[part].sum())
            return Amount(name, px, None if pixel_ha is None else px * pixel_ha)

        found = Findings(
            finds=finds,
            observed=amount(OBSERVED),
            changed=amount(CHANGED),
            changed_percent=tally.percent(CHANGED, OBSERVED),
            classes=[amount(value, name) for value, name in enumerate(classes, 1)],
            regions=len(stats) - 1,
            place=describe_place(ninths, grid),
            unobserved=amount(UNOBSERVED),
        )
        return cls(found, ninths, None, np.asarray(stats[1:, cv2.CC_STAT_AREA], np.float64) * (pixel_ha or 1))

    @property
    def largest_percent(self) -> float:
        """The largest patch, of the observed area."""
        return self.found.changed_percent * float(self.patch_sizes.max() / self.patch_sizes.sum())
