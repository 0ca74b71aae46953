"""A pair in which forest is cleared and grows back."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from landshift.datasets.synthetic.canvas import Cut, Mask, Picture, Plate, billows, cut, factor, heading, moved, paint

_LOSS, _GAIN = 1, 2
_TRIES = 6


class Forest:
    classes = ("no change", "forest loss", "forest gain")

    def __init__(self, plates: Sequence[Plate]) -> None:
        self._plates = plates

    def compose(self, size_px: int, rng: Generator) -> tuple[Picture, Picture, NDArray[np.uint8]]:
        """Ground is swapped for other real ground. It is change only where forest is swapped for none, or back."""
        site = cut(self._plates, size_px, rng)
        dates = [(site.image.copy(), site.objects > 0), (site.image.copy(), site.objects > 0)]
        for _ in range(rng.integers(0, 5)):
            picture, forest = dates[rng.integers(2)]
            where, plant = _patches(size_px, rng), bool(rng.random() < 0.4)
            if rng.random() < 0.3:  # whole real clearings, in their own shapes
                where = billows(rng, where.shape, size_px / 2) > rng.uniform(-1.5, 0.5)
            donor = self._donor(size_px, rng, plant)
            if rng.random() < 0.8:
                where &= (donor.objects > 0) == plant
            if rng.random() < 0.6:
                where &= forest != plant
            paint(picture, _under_one_sky(donor, site) if rng.random() < 0.7 else donor.image, where, 0.4)
            forest[where] = donor.objects[where] > 0
        (before, was), (after, now) = dates
        if rng.random() < 0.3:  # two orbits never quite agree
            before = moved(before, heading(rng), cv2.BORDER_REFLECT)
        return before, after, (_LOSS * (was & ~now) + _GAIN * (now & ~was)).astype(np.uint8)

    def _donor(self, size_px: int, rng: Generator, forest: bool) -> Cut:
        """The one of a few cuts with the most of what is wanted."""
        cuts = [cut(self._plates, size_px, rng) for _ in range(rng.integers(1, _TRIES))]
        return max(cuts, key=lambda found: np.count_nonzero((found.objects > 0) == forest))


def _under_one_sky(donor: Cut, site: Cut) -> Picture:
    """Forest looks much the same everywhere, so what sets two plates' forests apart is the air."""
    if not (donor.objects.any() and site.objects.any()):
        return donor.image
    return donor.image + site.image[site.objects > 0].mean(0) - donor.image[donor.objects > 0].mean(0)


def _patches(size_px: int, rng: Generator) -> Mask:
    """Ragged clearings, square fields or the fishbone of a road."""
    shape, style = (size_px, size_px), rng.random()
    if style < 0.45:
        across_px = 40 * factor(rng, 2.5)
        return billows(rng, shape, across_px) + 0.25 * billows(rng, shape, across_px / 5) > rng.uniform(0.2, 1.5)
    canvas, along = np.zeros(shape, np.uint8), heading(rng)
    aside = along[::-1] * (1, -1)

    def strip(centre: np.ndarray, length_px: float, width_px: float) -> None:
        corners = [
            centre + along * length_px * i + aside * width_px * j for i, j in ((1, 1), (1, -1), (-1, -1), (-1, 1))
        ]
        cv2.fillPoly(canvas, [np.round(corners).astype(np.int32)], 1)

    start = rng.uniform(0, size_px, 2)
    if style < 0.85:
        for centre in rng.uniform(0, size_px, (rng.integers(1, 8), 2)):
            strip(centre, 18 * factor(rng, 3.5), 18 * factor(rng, 3.5))
    else:
        strip(start, size_px, rng.uniform(0.5, 2))
        for step in rng.uniform(-size_px, size_px, 14):
            strip(start + along * step, rng.uniform(1.5, 7), rng.uniform(8, 50))
    return canvas > 0
