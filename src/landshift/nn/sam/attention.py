"""Stand-ins for the encoders' attention layers: the same weights and answers, in a third of the time."""

from functools import reduce
from typing import Any

import torch
import torch.nn.functional as F  # noqa: N812
from torch import Tensor, nn

# So many scores stay in the processor's cache between the two products.
_SCORES_AT_ONCE = 1 << 21


def attend(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """softmax(query · key) · value, on (batch, token, channel), with no scaling."""
    if query.is_cuda or (query.dtype == torch.float32 and key.shape == value.shape):
        return F.scaled_dot_product_attention(query[None], key[None], value[None], scale=1.0)[0]
    # On a CPU the fused kernel gains nothing from bfloat16, and plain products do.
    out = query.new_empty((*query.shape[:2], value.shape[2]))
    rows = min(max(_SCORES_AT_ONCE // key.shape[1], 1), query.shape[1])
    batch = max(_SCORES_AT_ONCE // (key.shape[1] * rows), 1)
    for queries, keys, values, outs in zip(*(part.split(batch) for part in (query, key, value, out)), strict=True):
        keys, values = keys.mT.contiguous(), values.contiguous()
        for start in range(0, query.shape[1], rows):
            outs[:, start : start + rows] = (queries[:, start : start + rows] @ keys).softmax(-1) @ values
    return out


class HieraAttention(nn.Module):
    def __init__(self, original: Any) -> None:
        super().__init__()
        self.original = original

    def forward(self, hidden_states: Tensor) -> Tensor:
        layer, heads = self.original, self.original.num_attention_heads
        query, key, value = layer.qkv(hidden_states).chunk(3, -1)
        if layer.query_stride:
            for axis, stride in enumerate(layer.query_stride, 1):
                query = reduce(torch.maximum, query.unflatten(axis, (-1, stride)).unbind(axis + 1))
        mixed = attend(_by_head(query * layer.scale, heads), _by_head(key, heads), _by_head(value, heads))
        return layer.proj(_by_pixel(mixed, query.shape))


class VitAttention(nn.Module):
    """Also takes grids of another size than the one that it was trained on."""

    def __init__(self, original: Any) -> None:
        super().__init__()
        self.original = original

    def forward(self, hidden_states: Tensor) -> tuple[Tensor, None]:
        layer, (_, height, width, _) = self.original, hidden_states.shape
        query, key, value = (
            _by_head(part, layer.num_attention_heads) for part in layer.qkv(hidden_states).chunk(3, -1)
        )
        # The bias for relative position is a term for the key's row plus one for its column. As further
        # channels of the query, met by one-hot channels of the key, it needs no table of every pair of cells.
        grid = query.unflatten(1, (height, width))
        by_row = torch.einsum("bhwc,hkc->bhwk", grid, _relative(layer.rel_pos_h, height))
        by_col = torch.einsum("bhwc,wkc->bhwk", grid, _relative(layer.rel_pos_w, width))
        rows, cols = (torch.eye(side, dtype=key.dtype, device=key.device) for side in (height, width))
        places = torch.cat([rows.repeat_interleave(width, 0), cols.repeat(height, 1)], -1)
        query = torch.cat([grid * layer.scale, by_row, by_col], -1).flatten(1, 2)
        key = torch.cat([key, places.expand(len(key), -1, -1)], -1)
        return layer.proj(_by_pixel(attend(query, key, value), hidden_states.shape)), None


def _relative(table: Tensor, side: int) -> Tensor:
    reach, steps = len(table) // 2, torch.arange(side, device=table.device)
    return table[(steps[:, None] - steps).clamp(-reach, reach) + reach]


def _by_head(grid: Tensor, heads: int) -> Tensor:
    """(batch, row, col, channel) to (batch × head, cell, channel)."""
    return grid.flatten(1, 2).unflatten(-1, (heads, -1)).transpose(1, 2).flatten(0, 1)


def _by_pixel(mixed: Tensor, shape: torch.Size) -> Tensor:
    return mixed.unflatten(0, (shape[0], -1)).transpose(1, 2).reshape(shape)
