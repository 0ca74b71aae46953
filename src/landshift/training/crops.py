"""Random turned and zoomed crops, cut from the table of pixels on its device."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from landshift.datasets.scene import UNLABELLED
from landshift.training.draws import chance, factor, uniform
from landshift.training.pixels import PixelTable, Pool
from landshift.training.recipe import Augmentation

ANY_KIND = 254
"""In a label: change, from a data set that does not say of which class."""
_STRETCH = 1.12


class Batch(NamedTuple):
    """Each is (N, channel, row, col). All but `kind` run from 0 to 1."""

    before: Tensor
    after: Tensor
    label: Tensor
    """How much of each pixel changed."""
    known: Tensor
    """How much of it has a label."""
    kind: Tensor
    """The class of change, where there is any; or `ANY_KIND`."""


class CropSampler:
    def __init__(self, table: PixelTable, real_per_synthetic: float = 7) -> None:
        self.table, self.device = table, table.pixels.device
        self.bands = table.pixels.shape[1] // 2
        self._synthetic_share = 1 / (1 + real_per_synthetic) if table.synthetic.pixels else 0

    def draw(self, count: int, size_px: int, shares: Augmentation) -> Batch:
        table = self.table
        centre = self._centres(table.real, count, shares.near_change)
        if self._synthetic_share:
            others = self._centres(table.synthetic, count, shares.near_change)
            centre = torch.where(chance(centre, self._synthetic_share) > 0, others, centre)
        scene = torch.searchsorted(table.starts, centre, right=True) - 1
        start, (height, width) = table.starts[scene], table.sizes[scene].unbind(-1)
        down, across = _offsets(centre, size_px, shares)
        rows = _place((centre - start) // width, height, size_px) + down
        cols = _place((centre - start) % width, width, size_px) + across

        top, left = rows.floor(), cols.floor()
        row_starts = [start + _mirror(top.long() + step, height) * width for step in (0, 1)]
        columns = [_mirror(left.long() + step, width) for step in (0, 1)]
        corners = [self._look_up(row + column) for row in row_starts for column in columns]
        upper, lower = (torch.lerp(a[:, :-1], b[:, :-1], cols - left) for a, b in (corners[:2], corners[2:]))
        before, after, label, known = (torch.lerp(upper, lower, rows - top) / 255).split([self.bands] * 2 + [1, 1], 1)
        return Batch(before, after, label, known, torch.stack([corner[:, -1:] for corner in corners]).amax(0))

    def _centres(self, pool: Pool, count: int, near_change: float) -> Tensor:
        anywhere, anchor = (
            among.start + torch.randint(1 << 62, (count, 1, 1, 1), device=self.device) % len(among)
            for among in (pool.pixels, pool.anchors)
        )
        return torch.where(chance(anchor, near_change) > 0, self.table.anchors[anchor], anywhere)

    def _look_up(self, index: Tensor) -> Tensor:
        """Both dates, 255 where changed, 255 where labelled, and the class."""
        pixels = self.table.pixels.index_select(0, index.flatten()).view(len(index), *index.shape[2:], -1)
        planes = pixels.permute(0, 3, 1, 2).to(torch.float32, memory_format=torch.contiguous_format)
        known = (UNLABELLED - planes[:, -1:]).clamp_(max=1)
        kind = planes[:, -1:] * known
        return torch.cat([planes[:, :-1], kind.clamp(max=1) * 255, known * 255, kind], 1)


def _offsets(batch: Tensor, size_px: int, shares: Augmentation) -> tuple[Tensor, Tensor]:
    """Each crop pixel's rows and columns from the centre; whole numbers, and so sharp, unless warped."""
    warped = chance(batch, shares.warp) > 0
    skewed = warped & shares.any_angle
    quarters = uniform(batch, 0, 4)
    angle = torch.where(skewed, quarters, quarters.floor()) * (math.pi / 2)
    least, most = map(math.log, shares.zoom_range)
    zoom = torch.where(warped, uniform(batch, least, most).exp(), 1.0)
    scale_y, scale_x = (torch.where(skewed, factor(batch, _STRETCH, channels=2), 1.0) / zoom).split(1, dim=1)
    steps = torch.arange(size_px, device=batch.device) - size_px // 2
    y, x = steps[:, None] * scale_y, steps * scale_x * (1 - 2 * chance(batch, 0.5))
    cos, sin = (torch.where(skewed, value, value.round()) for value in (angle.cos(), angle.sin()))
    return y * cos + x * sin, x * cos - y * sin


def _place(position: Tensor, length: Tensor, size_px: int) -> Tensor:
    """A crop's centre near `position`, with the crop mostly inside the scene."""
    inset = (length // 2).clamp(max=size_px * 3 // 8)
    moved = position + (uniform(position, -0.4, 0.4) * size_px).round()
    return moved.clamp(inset, length - inset)


def _mirror(index: Tensor, length: Tensor) -> Tensor:
    index = index % (2 * length)
    return torch.minimum(index, 2 * length - 1 - index)
