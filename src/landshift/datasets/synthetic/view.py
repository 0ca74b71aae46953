"""A building as one date shows it: leaning away from the sensor, with walls and a shadow."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from landshift.datasets.synthetic.canvas import Mask, Picture, heading, moved, paint, soft
from landshift.datasets.synthetic.roofs import Roof

OFF_NADIR_DEGREES = {"small": (0, 10), "big": (15, 35)}


@dataclass(frozen=True)
class Building:
    roof: Roof
    row: int
    col: int
    """Of the roof's box, at ground level."""
    height_px: float
    wall: float
    """The walls' brightness."""


@dataclass(frozen=True)
class View:
    lean: np.ndarray
    """How far a roof is displaced (across, down), for each unit of its height."""
    sun: np.ndarray
    """The same for its shadow."""
    darkness: float

    @classmethod
    def draw(cls, rng: Generator, off_nadir: str) -> "View":
        lean = np.tan(np.radians(rng.uniform(*OFF_NADIR_DEGREES[off_nadir])))
        return cls(heading(rng) * lean, heading(rng) * rng.uniform(0.15, 0.9), rng.uniform(0.4, 0.8))

    def show(self, ground: Picture, buildings: list[Building]) -> tuple[Picture, list[Mask]]:
        """The picture, and what each building covers in it."""
        shape = ground.shape[:2]
        footprints = [placed(building.roof.outline, building, shape) for building in buildings]
        shadow = np.zeros(shape, bool)
        for building, footprint in zip(buildings, footprints, strict=True):
            shadow |= _swept(footprint, self.sun * building.height_px)
        picture = ground * (1 - self.darkness * soft(shadow, 0.8))
        covers = []
        for building, footprint in zip(buildings, footprints, strict=True):
            lean_px = self.lean * building.height_px
            covers.append(solid := _swept(footprint, lean_px))
            left, top, width, height = cv2.boundingRect(solid.view(np.uint8))
            if width:
                box = np.s_[max(top - 2, 0) : top + height + 2, max(left - 2, 0) : left + width + 2]
                roof = moved(placed(building.roof.picture, building, shape), lean_px)
                on_top = moved(footprint.view(np.uint8), lean_px) > 0
                solid_colour = np.where(on_top[box][..., None], roof[box], np.float32(building.wall))
                paint(picture[box], solid_colour, solid[box])
        return picture, covers


def placed(values: np.ndarray, building: Building, shape: tuple[int, ...]) -> np.ndarray:
    """A roof's picture or outline, on an empty canvas."""
    canvas = np.zeros((*shape, *values.shape[2:]), values.dtype)
    top, left = max(building.row, 0), max(building.col, 0)
    part = values[top - building.row :, left - building.col :][: max(shape[0] - top, 0), : max(shape[1] - left, 0)]
    canvas[top : top + part.shape[0], left : left + part.shape[1]] = part
    return canvas


def _swept(mask: Mask, reach_px: np.ndarray) -> Mask:
    across, down = np.round(reach_px).astype(int).tolist()
    # Dilation looks from each pixel along the stroke, so the stroke runs backwards from its anchor.
    start, end = (max(across, 0), max(down, 0)), (max(-across, 0), max(-down, 0))
    stroke = cv2.line(np.zeros((abs(down) + 1, abs(across) + 1), np.uint8), start, end, 1)
    return cv2.dilate(mask.view(np.uint8), stroke, anchor=start) > 0
