"""Draw buildings on real ground: sheds, blocks of flats and dense quarters that a data set may lack.

Each crop is divided into a turned grid of lots. A lot stays empty, or gets a new building, a building
that stands on both dates, or a flat plot of another tone, which is not a building and so no change.
"""

import math

import torch
from torch import Tensor
from torch.nn import functional

from landshift.training.draws import factor, uniform

_TYPICAL_LOT_PX = 44
_TABLE_SIDE = 64


def draw_buildings(before: Tensor, after: Tensor, label: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Square crops (N, band, row, col) and their labels (N, 1, row, col), from 0 to 1."""
    lots = _Lots(after)
    across, inside_px = _footprints(lots)
    footprint = (inside_px + 0.5).clamp(0, 1)
    use = lots.random() / uniform(after, 0.1, 1.05)
    built = footprint * (use < 1)
    standing = built * (lots.random() < uniform(after, -0.2, 0.6))
    plot = footprint * (use > 1) * (use < 1.4)
    roofs = _roofs(lots, after, across, inside_px)

    after = after * (1 + plot * (lots.random() - 0.4))
    after, covered = _erect(after, roofs, built)
    # Seen from another angle, the same roof lies a little aside.
    lean_px = uniform(after, -2.5, 2.5, channels=2)
    weathered = _moved(roofs, lean_px) * factor(after, 1.3)
    before, _ = _erect(before, weathered, _moved(standing, lean_px))
    new = torch.maximum(built - standing, covered * (functional.max_pool2d(standing, 9, 1, 4) == 0))
    return before.clamp(0, 1), after.clamp(0, 1), torch.maximum(label * (1 - covered), new)


class _Lots:
    """Each pixel's position (N, 2, row, col) along the grid's axes, and values that a lot's pixels share."""

    def __init__(self, like: Tensor) -> None:
        steps = torch.arange(like.shape[-1], device=like.device)
        angle = uniform(like, 0, 2 * math.pi)
        cos, sin, rows = angle.cos(), angle.sin(), steps[:, None]
        turned = torch.cat([rows * cos + steps * sin, steps * cos - rows * sin], 1)
        self.position_px = turned + uniform(like, 0, 200, channels=2)
        self.size_px = _TYPICAL_LOT_PX * factor(like, 2.6) * factor(like, 1.4, channels=2)
        self._lot = _cells(self.position_px / self.size_px)

    def random(self, channels: int = 1) -> Tensor:
        """From 0 to 1, drawn afresh for each lot."""
        return _random_by_cell(self._lot, channels)


def _footprints(lots: _Lots) -> tuple[Tensor, Tensor]:
    """Rectangles and L shapes: the offset from each one's long axis, and the distance inside its outline."""
    size_px = lots.size_px
    half_px = size_px / 2 * (1 - uniform(size_px, 0.1, 0.65) * (0.15 + 0.85 * lots.random(2)))
    offset_px = lots.position_px % size_px - size_px / 2 + (size_px / 2 - half_px) * (2 * lots.random(2) - 1)
    rectangle = (half_px - offset_px.abs()).amin(1, keepdim=True)
    outside_notch = (half_px * 1.8 * lots.random(2) - offset_px).amax(1, keepdim=True)
    across = torch.where(half_px[:, :1] < half_px[:, 1:], offset_px[:, :1], offset_px[:, 1:])
    return across, torch.minimum(rectangle, outside_notch)


def _roofs(lots: _Lots, ground: Tensor, across: Tensor, inside_px: Tensor) -> Tensor:
    bands = ground.shape[1]
    tint = 1 + (lots.random(bands) - 0.5) * lots.random() ** 4
    colour = (0.15 + 0.8 * lots.random()) * tint
    # Concrete often has the colour of the ground that it stands on.
    colour = torch.lerp(colour, ground.mean((2, 3), keepdim=True) * 1.2, uniform(ground, -0.6, 0.9).clamp(min=0))
    pitched = lots.random() < uniform(ground, -0.3, 0.8)
    slopes = across.clamp(-1, 1) * (lots.random() - 0.5) * 0.5
    parapet = (1.5 - (inside_px - 0.5).abs()).clamp(0, 1) * uniform(ground, -0.2, 0.5)
    clutter = sum(_clutter(lots, size_px) for size_px in (3, 8))
    grey = ground.roll(1, 0).mean(1, keepdim=True)
    stains = (grey - grey.mean((2, 3), keepdim=True)) * uniform(ground, 0, 1.2)
    return colour * (1 + stains + torch.where(pitched, slopes, parapet + clutter))


def _clutter(lots: _Lots, size_px: float) -> Tensor:
    """Tanks, stair heads and their shadows on a flat roof."""
    like = lots.size_px
    where, tone = _random_by_cell(_cells(lots.position_px / (size_px * factor(like, 1.6, 2))), 2).split(1, dim=1)
    return (where < uniform(like, -0.1, 0.45)) * (tone - 0.6) * uniform(like, 0.3, 1.1)


def _erect(ground: Tensor, roofs: Tensor, footprint: Tensor) -> tuple[Tensor, Tensor]:
    """The ground with shadows, walls and roofs on it, and where the walls and roofs are."""
    shadow = _swept(footprint, uniform(ground, -1, 1, channels=2) * 7 * factor(ground, 2), steps=4)
    solid = _swept(footprint, uniform(ground, -3, 3, channels=2), steps=2)
    picture = ground * (1 - shadow * uniform(ground, 0.35, 0.8))
    picture = torch.lerp(picture, uniform(ground, 0.1, 0.7), solid)
    picture = torch.lerp(picture, roofs + 0.012 * torch.randn_like(footprint), footprint)
    # Drawn edges are sharper than any lens gives.
    softened = functional.avg_pool2d(picture, 3, 1, 1, count_include_pad=False)
    return torch.lerp(picture, softened, shadow.maximum(solid) * uniform(ground, 0.3, 1)), solid


def _swept(mask: Tensor, reach_px: Tensor, steps: int) -> Tensor:
    return torch.stack([mask, *(_moved(mask, reach_px * (step + 1) / steps) for step in range(steps))]).amax(0)


def _moved(images: Tensor, shift_px: Tensor) -> Tensor:
    size_px = images.shape[-1]
    steps = torch.linspace(-1, 1, size_px, device=images.device)
    grid = torch.stack(torch.meshgrid(steps, steps, indexing="xy"), -1)
    shift = shift_px.view(-1, 1, 1, 2) * 2 / (size_px - 1)
    return functional.grid_sample(images, grid + shift, padding_mode="border", align_corners=True)


def _cells(position: Tensor) -> Tensor:
    row, col = (position.floor().long() % _TABLE_SIDE).split(1, dim=1)
    return row * _TABLE_SIDE + col


def _random_by_cell(cells: Tensor, channels: int) -> Tensor:
    table = torch.rand(len(cells), channels, _TABLE_SIDE**2, device=cells.device)
    return table.gather(2, cells.flatten(2).expand(-1, channels, -1)).unflatten(2, cells.shape[2:])
