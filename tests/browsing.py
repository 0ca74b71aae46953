"""Chromium, and what its screen shows."""

import shutil

import cv2
import numpy as np

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


def colour_at(element, across, down):
    """Red, green and blue, at shares of the element's width and height."""
    picture = cv2.imdecode(np.frombuffer(element.screenshot(), np.uint8), cv2.IMREAD_COLOR_RGB)
    row, col = int(down * picture.shape[0]), int(across * picture.shape[1])
    return picture[row - 4 : row + 4, col - 4 : col + 4].mean(axis=(0, 1))
