"""Made-up maps, and a labeller who knows the truth."""

import csv

import numpy as np
import rasterio
from affine import Affine

from tests.scenery import write

EQUAL_AREA = "EPSG:6933"
HECTARE_PIXELS = Affine(100, 0, 1_000_000, 0, -100, 500_000)


def write_map(path, values, crs=EQUAL_AREA, transform=HECTARE_PIXELS, names=(), **options):
    write(path, values.astype(np.uint8), crs=crs, transform=transform, **options)
    with rasterio.open(path, "r+") as file:
        file.update_tags(1, **{f"CLASS_{value}": name for value, name in dict(names).items()})
    return path


def rows_of(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def save(path, rows, **dialect):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def place(row, transform=HECTARE_PIXELS):
    col, line = ~transform @ (float(row["x"]), float(row["y"]))
    return int(line), int(col)


def label(path, truth, transform=HECTARE_PIXELS):
    """Fill in a sample from an array of labels, and return its rows."""
    rows = [row | {"reference": truth[place(row, transform)]} for row in rows_of(path)]
    save(path, rows)
    return rows


def points_at(path, places, labels, transform=HECTARE_PIXELS):
    """A reference file as another tool would write it."""
    centres = (transform @ (col + 0.5, row + 0.5) for row, col in places)
    return save(path, [{"x": x, "y": y, "reference": one} for (x, y), one in zip(centres, labels, strict=True)])


def town(shape=(200, 300)):
    """A map and its truth. The map draws one patch too small, invents one, and misses one far from both."""
    change, truth = np.zeros((2, *shape), np.uint8)
    truth[20:60, 20:80], change[22:58, 22:78] = 1, 1
    truth[100:120, 200:230], change[100:120, 200:230] = 2, 2
    change[150:160, 40:60] = 1
    truth[170:185, 250:270] = 1
    return change, truth
