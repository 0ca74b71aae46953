"""What differs between two dates without being change: season, haze, exposure and the sensor."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from landshift.datasets.synthetic.canvas import Picture, billows, factor

_STRAW = np.array([1.3, 1.08, 0.8], np.float32)
_LEAF = np.array([0.82, 1.08, 0.78], np.float32)
_SAND = np.array([1.14, 1.0, 0.8], np.float32)


def as_seen(picture: Picture, rng: Generator) -> NDArray[np.uint8]:
    """On some day. Haze and noise follow the picture's own contrast, so that dark imagery is not drowned."""
    spread = float(picture.std((0, 1)).mean()) + 0.01
    picture = _in_season(picture, rng)
    if rng.random() < 0.3:
        haze = rng.uniform(0.05, 0.35) * (1 + 0.25 * billows(rng, picture.shape, 128)[..., None])
        picture = picture + haze * (picture.mean() + spread * np.array([3, 3.2, 3.6], np.float32) - picture)
    picture = picture * factor(rng, 1.15) * rng.uniform(0.96, 1.04, 3).astype(np.float32)
    if rng.random() < 0.3:
        picture = np.asarray(cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.4, 1)))
    picture = picture + rng.standard_normal(picture.shape, np.float32) * spread * rng.uniform(0, 0.08)
    return (picture * 255 + 0.5).clip(0, 255).astype(np.uint8)


def arid(picture: Picture, tone: float, contrast: float) -> Picture:
    """The same ground as sand and rubble."""
    grey = picture.mean(2, keepdims=True)
    return (tone + (grey - grey.mean()) * contrast) * _SAND


def _in_season(picture: Picture, rng: Generator) -> Picture:
    """Only what is green turns to straw, or greener."""
    grey = picture.mean(2, keepdims=True)
    green = ((picture[..., 1:2] - grey) / (grey + 0.02) * 12 + 0.2).clip(0, 1)
    dryness = rng.uniform(-0.7, 0.8)
    return picture + abs(dryness) * green * (grey * (_STRAW if dryness > 0 else _LEAF) - picture)
