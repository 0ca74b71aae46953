"""Bi-temporal iterative interaction (BI3): each date's deepest map attends to how the other differs."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from landshift.nn.layers import Pointwise, channels_first, channels_last, resized
from landshift.nn.mci.attention import Attention, FeedForward

GRID = 8
"""Cells along each side of the deepest map of a 256 px pair."""


def as_tokens(x: Tensor) -> Tensor:
    return channels_last(x).flatten(1, 2)


class Positions(nn.Module):
    """Learned row and column embeddings. They are stretched over the map, so that it may have any size."""

    def __init__(self, width: int, spread: float) -> None:
        super().__init__()
        self.rows = nn.Parameter(spread * torch.randn(1, width // 2, GRID, 1))
        self.columns = nn.Parameter(spread * torch.randn(1, width - width // 2, 1, GRID))

    def forward(self, x: Tensor) -> Tensor:
        table = torch.cat([self.rows.expand(-1, -1, -1, GRID), self.columns.expand(-1, -1, GRID, -1)], 1)
        return x + resized(table, x.shape[-2:]).to(x.dtype)


class LocalEnhancement(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.views = nn.ModuleList(
            nn.Conv2d(width, width, (rows, cols), padding=(rows // 2, cols // 2), groups=width, bias=False)
            for rows, cols in ((3, 3), (1, 5), (5, 1))
        )
        self.norm, self.mix = nn.BatchNorm2d(3 * width), Pointwise(3 * width, width)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.mix(functional.gelu(self.norm(torch.cat([view(x) for view in self.views], 1))))


class Block(nn.Module):
    """Updates one date."""

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.local = LocalEnhancement(width)
        self.difference = nn.Sequential(Pointwise(width, width, bias=False), nn.BatchNorm2d(width), nn.ReLU())
        self.attention, self.feed_forward = Attention(width, heads, dropout), FeedForward(width, dropout)

    def forward(self, own: Tensor, other: Tensor) -> Tensor:
        own, other = self.local(torch.cat([own, other])).chunk(2)
        remembered = self.attention.remember(as_tokens(self.difference(own * (other - own))))
        tokens = self.feed_forward(self.attention(as_tokens(own), remembered))
        return channels_first(tokens.unflatten(1, own.shape[-2:]))


class Interaction(nn.Module):
    """A stack of BI3 layers, each with a block for either date.

    The mask branch's is `residual`: it adds each block's result to its input, and the later date's
    block sees the earlier date as just updated. The caption branch's replaces both dates at once.
    """

    def __init__(self, width: int, *, layers: int, heads: int, dropout: float, residual: bool) -> None:
        super().__init__()
        self.residual = residual
        # Where a pixel lies in its tile says nothing about its class, but much about the words for it.
        self.positions = Positions(width, spread=0.0 if residual else 0.5)
        self.earlier, self.later = (nn.ModuleList(Block(width, heads, dropout) for _ in range(layers)) for _ in "ab")

    def forward(self, both: Tensor) -> tuple[Tensor, Tensor]:
        before, after = self.positions(both).chunk(2)
        for earlier, later in zip(self.earlier, self.later, strict=True):
            if self.residual:
                before = before + earlier(before, after)
                after = after + later(after, before)
            else:
                before, after = earlier(before, after), later(after, before)
        return before, after
