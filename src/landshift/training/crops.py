"""Random turned and zoomed crops, cut from scenes that stay on the training device."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from landshift.datasets.scene import Scene
from landshift.training.draws import chance, factor, uniform

_ANCHORS = 1 << 17
_STRETCH = 1.12


class CropSampler:
    """Keeps the pixels of all scenes, of any sizes, in one table, so that a batch is a few look-ups."""

    def __init__(self, scenes: Sequence[Scene], device: torch.device) -> None:
        self.device = device
        self.bands = len(scenes[0].before)
        sizes = np.array([scene.changed.shape for scene in scenes])
        ends = sizes.prod(1).cumsum()
        starts = ends - sizes.prod(1)
        self._pixels = torch.empty((ends[-1], 2 * self.bands + 1), dtype=torch.uint8, device=device)
        for scene, start, end in zip(scenes, starts, ends, strict=True):
            layers = np.concatenate([scene.before, scene.after, scene.changed[None] * np.uint8(255)])
            self._pixels[start:end] = torch.from_numpy(layers).flatten(1).T
        self._sizes = torch.from_numpy(sizes).to(device)
        self._starts = torch.from_numpy(starts).to(device)
        self._anchors = torch.from_numpy(_changed_pixels(scenes, starts)).to(device)

    def draw(self, count: int, size_px: int, *, near_change: float, warp: float, zoom: float) -> Tensor:
        """(count, 2 × bands + 1, size_px, size_px) from 0 to 1: before, after and the label."""
        anywhere = torch.randint(1 << 62, (count, 1, 1, 1), device=self.device) % len(self._pixels)
        anchor = self._anchors[torch.randint(len(self._anchors), anywhere.shape, device=self.device)]
        centre = torch.where(chance(anchor, near_change) > 0, anchor, anywhere)
        scene = torch.searchsorted(self._starts, centre, right=True) - 1
        start, (height, width) = self._starts[scene], self._sizes[scene].unbind(-1)
        down, across = _offsets(centre, size_px, warp, zoom)
        rows = _place((centre - start) // width, height, size_px) + down
        cols = _place((centre - start) % width, width, size_px) + across

        top, left = rows.floor(), cols.floor()
        row_starts = [start + _mirror(top.long() + step, height) * width for step in (0, 1)]
        columns = [_mirror(left.long() + step, width) for step in (0, 1)]
        upper, lower = (
            torch.lerp(self._look_up(row + columns[0]), self._look_up(row + columns[1]), cols - left)
            for row in row_starts
        )
        return torch.lerp(upper, lower, rows - top) / 255

    def _look_up(self, index: Tensor) -> Tensor:
        pixels = self._pixels[index[:, 0]].permute(0, 3, 1, 2)
        return pixels.to(torch.float32, memory_format=torch.contiguous_format)


def _changed_pixels(scenes: Sequence[Scene], starts: np.ndarray) -> np.ndarray:
    """Equally many from each scene that has any, so that lone houses are seen as often as estates."""
    each = max(1, _ANCHORS // len(scenes))
    anchors = []
    for scene, start in zip(scenes, starts, strict=True):
        if len(changed := np.flatnonzero(scene.changed)):
            anchors.append(start + changed[((np.arange(each) + 0.5) * len(changed) / each).astype(int)])
    return np.concatenate(anchors)


def _offsets(batch: Tensor, size_px: int, warp: float, zoom: float) -> tuple[Tensor, Tensor]:
    """Each crop pixel's rows and columns from the centre; whole numbers, and so sharp, unless warped."""
    warped = chance(batch, warp) > 0
    quarters = uniform(batch, 0, 4)
    angle = torch.where(warped, quarters, quarters.floor()) * (math.pi / 2)
    scale = factor(batch, zoom) * factor(batch, _STRETCH, channels=2)
    scale_y, scale_x = torch.where(warped, scale, 1.0).split(1, dim=1)
    steps = torch.arange(size_px, device=batch.device) - size_px // 2
    y, x = steps[:, None] * scale_y, steps * scale_x * (1 - 2 * chance(batch, 0.5))
    cos, sin = (torch.where(warped, value, value.round()) for value in (angle.cos(), angle.sin()))
    return y * cos + x * sin, x * cos - y * sin


def _place(position: Tensor, length: Tensor, size_px: int) -> Tensor:
    """A crop's centre near `position`, with the crop mostly inside the scene."""
    inset = (length // 2).clamp(max=size_px * 3 // 8)
    moved = position + (uniform(position, -0.4, 0.4) * size_px).round()
    return moved.clamp(inset, length - inset)


def _mirror(index: Tensor, length: Tensor) -> Tensor:
    index = index % (2 * length)
    return torch.minimum(index, 2 * length - 1 - index)
