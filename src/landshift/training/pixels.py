"""Every training pixel in one table, so that a batch of crops from scenes of any size is a few look-ups."""

import tempfile
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from landshift.datasets.scene import Scene
from landshift.errors import DatasetError

_ANCHORS_PER_SCENE = 256


@dataclass(frozen=True)
class Pool:
    """Scenes that lie together in the table."""

    pixels: range
    anchors: range
    """Its part of the table's anchors."""


@dataclass(frozen=True)
class PixelTable:
    pixels: Tensor
    """uint8 (pixel, 2 × bands + 1): before, after and the label."""
    starts: Tensor
    sizes: Tensor
    anchors: Tensor
    """Changed pixels, equally many from each scene that has any, so that lone houses are seen as often as estates."""
    real: Pool
    synthetic: Pool
    captions: list[tuple[str, ...]]
    """By scene."""


def tabulate(real: Iterable[Scene], synthetic: Iterable[Scene], device: torch.device) -> PixelTable:
    """The table is a temporary file, so that a data set may be larger than memory."""
    starts, sizes, captions, pools = [0], [], [], []
    anchors: list[NDArray[np.int64]] = []
    with tempfile.TemporaryFile() as file:
        for scenes in (real, synthetic):
            first_pixel, first_anchor = starts[-1], len(anchors) * _ANCHORS_PER_SCENE
            for scene in scenes:
                file.write(np.dstack([*scene.before, *scene.after, scene.label]).data)
                if len(changed := np.flatnonzero(scene.changed)):
                    evenly = (np.arange(_ANCHORS_PER_SCENE) + 0.5) * len(changed) / _ANCHORS_PER_SCENE
                    anchors.append(starts[-1] + changed[evenly.astype(int)])
                starts.append(starts[-1] + scene.label.size)
                sizes.append(scene.label.shape)
                captions.append(scene.captions)
            pools.append(Pool(range(first_pixel, starts[-1]), range(first_anchor, len(anchors) * _ANCHORS_PER_SCENE)))
        if any(pool.pixels and not pool.anchors for pool in pools):
            raise DatasetError("The pairs to train on show no change at all. Check the labels, or raise --fraction.")
        file.flush()
        pixels = torch.from_numpy(np.memmap(file, np.uint8).reshape(starts[-1], -1))
    if device.type == "cuda" and pixels.nbytes > torch.cuda.mem_get_info(device)[0] / 3:
        device = pixels.device
    indices = (torch.as_tensor(values, device=device) for values in (starts[:-1], sizes, np.concatenate(anchors)))
    return PixelTable(pixels.to(device), *indices, *pools, captions)  # type: ignore[arg-type,call-arg]
