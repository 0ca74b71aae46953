"""Roofs to build with: real ones cut from the plates, and drawn ones of kinds that the plates may lack."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from scipy import ndimage

from landshift.datasets.synthetic.canvas import Mask, Picture, Plate, billows, factor

_LEAST_PX = 40
_LONGEST_PX = 160
_MOST_ROOFS = 20_000


@dataclass(frozen=True)
class Roof:
    picture: Picture
    outline: Mask

    def turned(self, degrees: float, scale: float = 1) -> "Roof":
        height, width = self.outline.shape
        turn = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), degrees, scale)
        size = (np.abs(turn[:, :2]) @ (width, height)).astype(int) + 2
        turn[:, 2] += (size - (width, height)) / 2
        picture = cv2.warpAffine(self.picture, turn, size.tolist(), borderMode=cv2.BORDER_REPLICATE)
        return Roof(np.asarray(picture), cv2.warpAffine(self.outline.astype(np.float32), turn, size.tolist()) > 0.5)


def real_roofs(plates: Sequence[Plate]) -> list[Roof]:
    """Those that no plate's edge cuts through."""
    roofs: list[Roof] = []
    for plate in plates:
        for number, box in enumerate(ndimage.find_objects(plate.objects), 1):
            if box is None or any(s.start == 0 or s.stop == n for s, n in zip(box, plate.objects.shape, strict=True)):
                continue
            outline = plate.objects[box] == number
            if outline.sum() >= _LEAST_PX and max(outline.shape) <= _LONGEST_PX and len(roofs) < _MOST_ROOFS:
                roofs.append(Roof(plate.image[box] / np.float32(255), outline))
    return roofs


def drawn_roof(rng: Generator, width_px: int, height_px: int, colour: Picture) -> Roof:
    """A block of flats with a parapet and clutter, or a shed with two slopes and ribs."""
    outline = np.ones((height_px, width_px), bool)
    if rng.random() < 0.35:
        outline[: int(height_px * rng.uniform(0.2, 0.5)), : int(width_px * rng.uniform(0.2, 0.6))] = False
    shade = 1 + billows(rng, outline.shape, 5 * factor(rng, 2)) * rng.uniform(0.02, 0.12)
    if rng.random() < 0.25:
        shade[: height_px // 2] *= factor(rng, 1.3)
        shade[:, :: rng.integers(3, 9)] *= factor(rng, 1.12)
    else:
        _clutter(shade, rng)
        depth = cv2.distanceTransform(np.pad(outline, 1).view(np.uint8), cv2.DIST_L1, 3)[1:-1, 1:-1]
        shade[depth == 1] *= rng.uniform(0.95, 1.3)
        shade[depth == 2] *= rng.uniform(0.7, 1)
    return Roof(np.asarray(cv2.GaussianBlur(shade, (0, 0), 0.6))[..., None] * colour, outline)


def _clutter(shade: np.ndarray, rng: Generator) -> None:
    """Tanks, stair heads and light wells, each with its shadow."""
    for _ in range(rng.poisson(shade.size * rng.uniform(0.001, 0.02))):
        row, col = rng.integers(shade.shape)
        down, across = (3 * 2.5 ** rng.uniform(-0.7, 1, 2)).astype(int)
        shade[row + 1 : row + down + 2, col + 1 : col + across + 2] *= rng.uniform(0.3, 0.8)
        shade[row : row + down, col : col + across] = rng.uniform(0.5, 1.35)
