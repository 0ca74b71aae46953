"""What synthetic pairs are cut from, and the brushes that they are painted with."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Picture = NDArray[np.float32]
"""(row, col, 3), from 0 to 1."""
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Plate:
    """One RGB image, with its buildings or its forest."""

    image: NDArray[np.uint8]
    """(row, col, 3)"""
    objects: NDArray[np.int32]
    """Each building's number, or 1 for forest; 0 elsewhere."""
    earlier: NDArray[np.uint8] | None = None
    """The same ground before those objects stood, where the plate is from a labelled pair."""


@dataclass(frozen=True)
class Cut:
    image: Picture
    objects: NDArray[np.int32]
    earlier: Picture | None


def cut(plates: Sequence[Plate], size_px: int, rng: Generator) -> Cut:
    """A square from anywhere in any plate, turned, and at a slightly other scale."""
    areas = np.array([plate.objects.size for plate in plates])
    plate = plates[rng.choice(len(plates), p=areas / areas.sum())]
    sides = np.array(plate.objects.shape[::-1])
    inset = np.minimum(sides, size_px) / 2
    # Whole pixels half of the time, so that not every picture is softened.
    angle, scale = (rng.uniform(0, 360), factor(rng, 1.25)) if rng.random() < 0.5 else (90 * rng.integers(4), 1.0)
    to_plate = cv2.getRotationMatrix2D((size_px // 2, size_px // 2), float(angle), scale)
    to_plate[:, 2] += rng.uniform(inset, sides - inset).round() - size_px // 2

    def sampled(values: np.ndarray, method: int) -> np.ndarray:
        flags = method | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(values, to_plate, (size_px, size_px), flags=flags, borderMode=cv2.BORDER_REFLECT)

    def picture(values: NDArray[np.uint8]) -> Picture:
        return sampled(values, cv2.INTER_LINEAR) / np.float32(255)

    earlier = None if plate.earlier is None else picture(plate.earlier)
    return Cut(picture(plate.image), sampled(plate.objects, cv2.INTER_NEAREST), earlier)


def paint(picture: Picture, colour: Picture | float, where: Mask, softness_px: float = 0.5) -> None:
    """In place, with a soft edge."""
    picture += soft(where, softness_px) * (colour - picture)


def soft(mask: Mask, softness_px: float) -> NDArray[np.float32]:
    """(row, col, 1)"""
    return np.asarray(cv2.GaussianBlur(mask.astype(np.float32), (0, 0), softness_px), np.float32)[..., None]


def grown(mask: Mask, by_px: int) -> Mask:
    return cv2.dilate(mask.view(np.uint8), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * by_px + 1,) * 2)) > 0


def moved(values: np.ndarray, by_px: np.ndarray, border: int = cv2.BORDER_CONSTANT) -> np.ndarray:
    """By (across, down), to the nearest pixel."""
    shift = np.column_stack([np.eye(2), np.round(by_px)])
    return cv2.warpAffine(values, shift, values.shape[1::-1], flags=cv2.INTER_NEAREST, borderMode=border)


def billows(rng: Generator, shape: tuple[int, ...], across_px: float) -> NDArray[np.float32]:
    """Smooth noise, with mean 0 and a spread near 1."""
    knots = rng.standard_normal([int(side / across_px) + 2 for side in shape[:2]], np.float32)
    return np.asarray(cv2.resize(knots, shape[1::-1], interpolation=cv2.INTER_CUBIC))


def factor(rng: Generator, most: float) -> float:
    """From 1 / most to most, evenly in the logarithm."""
    return float(most ** rng.uniform(-1, 1))


def heading(rng: Generator) -> NDArray[np.float64]:
    angle = rng.uniform(0, 2 * np.pi)
    return np.array([np.cos(angle), np.sin(angle)])
