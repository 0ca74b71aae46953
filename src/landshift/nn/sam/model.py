"""One face for SAM and SAM 2.1: encode a picture, then ask for the masks at points."""

from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F  # noqa: N812
from torch import Tensor, nn

from landshift.nn.sam.attention import HieraAttention, VitAttention
from landshift.nn.sam.decoder import cast_decoder, decode

CELL_PX = 16
SIDE_PX = 1024
"""What both were trained on."""
SIDE_STEP_PX = 32

_MEAN, _STD = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)


@dataclass(frozen=True)
class Encoding:
    cells: Tensor
    """The image embedding, as (row, col, channel)."""
    details: Tensor | None = None
    """SAM 2's two finer levels, gathered by cell."""


class Sam:
    """Changes transformers' `SamModel` or `Sam2Model` in place. Many threads may use it at once."""

    def __init__(self, net: Any, device: torch.device, dtype: torch.dtype) -> None:
        self.net, self.device, self.dtype = net.to(device), device, dtype
        self._hiera = hasattr(net.vision_encoder, "backbone")
        # The ViT's sums from layer to layer stay in float32, which keeps it nearer to the official answer.
        for layer in net.vision_encoder.modules():
            if self._hiera or isinstance(layer, nn.Linear | nn.Conv2d):
                layer.to(dtype)
        cast_decoder(net.mask_decoder, dtype)
        for layer in net.vision_encoder.backbone.blocks if self._hiera else net.vision_encoder.layers:
            layer.attn = (HieraAttention if self._hiera else VitAttention)(layer.attn)

    def encode(self, picture: Tensor, side_px: int | None = None) -> Encoding:
        """`picture` is RGB from 0 to 255, as (3, row, col). It is padded to whole steps, or to `side_px` square."""
        mean, std = (torch.tensor(values, device=self.device)[:, None, None] for values in (_MEAN, _STD))
        down, across = (side_px - side if side_px else -side % SIDE_STEP_PX for side in picture.shape[1:])
        pixels = F.pad((picture.to(self.device) - mean) / std, (0, across, 0, down))[None].to(self.dtype)
        pixels = pixels.contiguous(memory_format=torch.channels_last)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.dtype == torch.bfloat16):
            return self._with_hiera(pixels) if self._hiera else self._with_vit(pixels)

    def plain(self, cells: Tensor) -> Tensor:
        """In float32, and without the scale and bias of SAM's last norm, as AnyChange compares them."""
        if self._hiera:
            return cells.float()
        norm = self.net.vision_encoder.neck.layer_norm2
        return (cells.float() - norm.bias) / norm.weight

    def masks(self, encoding: Encoding, points: Tensor) -> tuple[Tensor, Tensor]:
        """As `decode` gives them, for `points` that are each (x, y) in the picture's pixels."""
        details = None if encoding.details is None else encoding.details[None]
        return self._decode(encoding.cells[None], details, points.to(self.device))

    def masks_nearby(self, encoding: Encoding, points: Tensor, span: int) -> tuple[Tensor, Tensor, Tensor]:
        """The same from only `span` cells a side around each point, with each view's first cell as (row, col).

        The decoder's time goes with the cells that it sees, and a small object is outlined as well from these.
        """
        points, shape = points.to(self.device), torch.tensor(encoding.cells.shape[:2], device=self.device)
        spans = shape.clamp(max=span)
        corners = (points.flip(1) / CELL_PX - spans / 2).round().long().clamp(min=0).minimum(shape - spans)
        rows, cols = (corners[:, axis, None] + torch.arange(int(spans[axis]), device=self.device) for axis in (0, 1))
        index = rows[:, :, None] * shape[1] + cols[:, None]
        details = None if encoding.details is None else F.embedding(index, encoding.details.flatten(0, 1))
        cells = F.embedding(index, encoding.cells.flatten(0, 1))
        return *self._decode(cells, details, points - corners.flip(1) * CELL_PX), corners

    def _decode(self, cells: Tensor, details: Tensor | None, points: Tensor) -> tuple[Tensor, Tensor]:
        """A small view is put in the middle of the square that SAM knows, and a large one is shrunk to fit it."""
        encoder, counts = self.net.prompt_encoder, (cells.shape[2], cells.shape[1])
        middle, side = points.new_tensor(counts) * CELL_PX / 2, max(SIDE_PX, max(counts) * CELL_PX)
        steps = [(torch.arange(count, device=self.device) + 0.5) * CELL_PX for count in counts]
        centres = torch.stack(torch.meshgrid(*steps, indexing="xy"), -1)
        places = self.net.shared_image_embedding((centres - middle) / side + 0.5)
        spots = ((points - middle) / side + 0.5)[None, :, None] * encoder.input_image_size
        prompts = encoder(spots, spots.new_ones(spots.shape[:3], dtype=torch.int), None, None)[0][0]
        cells = cells + encoder.no_mask_embed.weight[0].to(self.dtype)
        return decode(self.net.mask_decoder, prompts, cells, places, details)

    def _with_vit(self, pixels: Tensor) -> Encoding:
        encoder = self.net.vision_encoder
        cells, places = encoder.patch_embed.projection(pixels), encoder.pos_embed.permute(0, 3, 1, 2)
        cells = (cells + F.interpolate(places, cells.shape[2:], mode="bicubic")).permute(0, 2, 3, 1)
        for layer in encoder.layers:
            cells = layer(cells)
        return Encoding(encoder.neck(cells)[0].permute(1, 2, 0).contiguous().to(self.dtype))

    def _with_hiera(self, pixels: Tensor) -> Encoding:
        backbone, neck, decoder = self.net.vision_encoder.backbone, self.net.vision_encoder.neck, self.net.mask_decoder
        hidden = backbone.patch_embed(pixels)
        hidden, stages = hidden + backbone._get_pos_embed(hidden.shape[1:3]), []
        for position, block in enumerate(backbone.blocks):
            hidden = block(hidden)
            if position in backbone.stage_ends:
                stages.append(hidden)
        fine, half, cells, coarse = (
            _pointwise(conv, stage[0]) for conv, stage in zip(neck.convs[::-1], stages, strict=True)
        )
        cells = (
            cells + coarse.repeat_interleave(2, 0).repeat_interleave(2, 1) + self.net.no_memory_embedding.to(self.dtype)
        )
        levels = _gathered(_pointwise(decoder.conv_s1, half)), _gathered(_gathered(_pointwise(decoder.conv_s0, fine)))
        return Encoding(cells, torch.cat(levels, -1))


def _pointwise(convolution: Any, grid: Tensor) -> Tensor:
    return F.linear(grid, convolution.weight.flatten(1), convolution.bias)


def _gathered(grid: Tensor) -> Tensor:
    """Each two by two pixels as the channels of one."""
    return grid.unflatten(1, (-1, 2)).unflatten(0, (-1, 2)).transpose(1, 2).flatten(2)
