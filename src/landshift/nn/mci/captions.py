"""The caption branch: BI3 on the deepest level, a projection, and the decoder."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from landshift.nn.layers import ConvNormRelu, Pointwise
from landshift.nn.mci.decoder import Decoder
from landshift.nn.mci.interaction import GRID, Interaction, as_tokens
from landshift.nn.mci.masks import narrowing

_GUIDE_CELL_PX = 4


class View(NamedTuple):
    """All that the caption branch is shown of some pairs, whatever their size. Each is (N, C, H, W)."""

    before: Tensor
    after: Tensor
    guide: Tensor
    """The chance of each class of change, coarsely; no channels unless the branch is guided by the mask."""

    @classmethod
    def of(cls, deepest: Tensor, logits: Tensor | None) -> "View":
        before, after = functional.adaptive_avg_pool2d(deepest, GRID).chunk(2)
        if logits is None:
            return cls(before, after, before[:, :0])
        chances = logits.detach().float().softmax(1)[:, 1:]
        return cls(before, after, functional.adaptive_avg_pool2d(chances, GRID * _GUIDE_CELL_PX).to(before.dtype))


class CaptionBranch(nn.Module):
    def __init__(
        self,
        encoded: int,
        width: int,
        tokens: int,
        *,
        guides: int,
        layers: int,
        decoder_layers: int,
        heads: int,
        dropout: float,
        feature_dropout: float,
    ) -> None:
        super().__init__()
        self.feature_dropout = nn.Dropout2d(feature_dropout)
        self.narrow = narrowing(encoded, width)
        self.guide = _guide_encoder(guides, width) if guides else None
        self.interaction = Interaction(width, layers=layers, heads=heads, dropout=dropout, residual=False)
        self.project = Pointwise(2 * width, width)
        self.bottleneck = nn.Sequential(
            Pointwise(width, width // 2, bias=False),
            nn.BatchNorm2d(width // 2),
            nn.ReLU(inplace=True),
            ConvNormRelu(width // 2, width // 2),
            Pointwise(width // 2, width, bias=False),
            nn.BatchNorm2d(width),
        )
        self.decoder = Decoder(tokens, width, layers=decoder_layers, heads=heads, dropout=dropout)

    def forward(self, view: View) -> Tensor:
        """What the decoder attends to, as (N, cell, width)."""
        kept = self.feature_dropout(torch.ones_like(view.before[..., :1, :1]))  # alike, or it would look like change
        both = self.narrow(torch.cat([view.before * kept, view.after * kept]))
        if self.guide is not None:
            both = both + self.guide(view.guide).repeat(2, 1, 1, 1)
        x = self.project(torch.cat(self.interaction(both), 1))
        return as_tokens((x + self.bottleneck(x)).relu())


def _guide_encoder(classes: int, width: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(classes, width, 2 * _GUIDE_CELL_PX, stride=_GUIDE_CELL_PX, padding=_GUIDE_CELL_PX // 2),
        nn.ReLU(inplace=True),
        Pointwise(width, width, bias=False),
        nn.BatchNorm2d(width),
    )
