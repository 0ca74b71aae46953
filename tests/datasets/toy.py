"""A tiny data set in the LEVIR layout: bright squares appear on mottled ground."""

import numpy as np
import rasterio
from scipy import ndimage

TINY_NETWORK = {"blocks": [1], "widths": [16], "depths": [1]}


def write_image(file, values):
    values = values[None] if values.ndim == 2 else values
    file.parent.mkdir(parents=True, exist_ok=True)
    count, height, width = values.shape
    options = {"driver": "PNG"} if file.suffix == ".png" else {"driver": "GTiff", "photometric": "MINISBLACK"}
    with rasterio.open(file, "w", count=count, height=height, width=width, dtype=values.dtype, **options) as image:
        image.write(values)


def toy_pair(seed, shape=(96, 80), bands=3):
    rng = np.random.default_rng(seed)
    before = rng.integers(50, 110, (bands, *shape), dtype=np.uint8)
    after = before + rng.integers(0, 8, before.shape, dtype=np.uint8)
    changed = np.zeros(shape, bool)
    for _ in range(3):
        row, col = (rng.integers(0, length - 20) for length in shape)
        changed[row : row + 20, col : col + 16] = True
    after[:, changed] = 220
    return before, after, changed


def write_example(folder, name, before, after, label, suffix=".png"):
    write_image(folder / "A" / f"{name}{suffix}", before)
    write_image(folder / "B" / f"{name}{suffix}", after)
    write_image(folder / "label" / f"{name}.png", label.astype(np.uint8))


def write_dataset(root, change_value=255):
    for offset, (split, count) in enumerate({"train": 4, "val": 2, "test": 2}.items()):
        for index in range(count):
            before, after, changed = toy_pair(10 * offset + index)
            write_example(root / split, f"pair{index}", before, after, changed * change_value)
    return root


def landscape(seed, shape):
    """As `toy_pair`, but with detail at several scales, as real ground has, and change all over."""
    rng = np.random.default_rng(seed)
    layers = [ndimage.gaussian_filter(rng.normal(size=shape), grain) * grain for grain in (1, 3, 9)]
    before = np.clip(110 + 50 * sum(layers) + np.array([5, 10, 0])[:, None, None], 1, 254).astype(np.uint8)
    changed = (np.indices(shape) % 48 < 10).all(axis=0)
    return before, np.where(changed, 220, before // 4 * 3 + 20).astype(np.uint8), changed
