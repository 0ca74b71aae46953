"""The parts of a post-norm transformer that the BI3 layers and the caption decoder share."""

from torch import Tensor, nn
from torch.nn import functional

from landshift.nn.layers import Linear


class Attention(nn.Module):
    """Keys and values are made apart from the queries, so that a decoder can keep them."""

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        if width % heads:
            raise ValueError(f"a width of {width} cannot be split among {heads} heads")
        self.heads = heads
        self.query, self.key_value, self.out = Linear(width, width), Linear(width, 2 * width), Linear(width, width)
        self.dropout, self.norm = nn.Dropout(dropout), nn.LayerNorm(width)

    def remember(self, tokens: Tensor) -> Tensor:
        """(N, token, width) to keys and values as (N, 2, head, token, width / heads)."""
        return self.key_value(tokens).unflatten(-1, (2, self.heads, -1)).permute(0, 2, 3, 1, 4)

    def forward(self, tokens: Tensor, remembered: Tensor, *, causal: bool = False) -> Tensor:
        queries = self.query(tokens).unflatten(-1, (self.heads, -1)).transpose(1, 2)
        mixed = functional.scaled_dot_product_attention(queries, remembered[:, 0], remembered[:, 1], is_causal=causal)
        return self.norm(tokens + self.dropout(self.out(mixed.transpose(1, 2).flatten(2))))


class FeedForward(nn.Module):
    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.widen, self.narrow = Linear(width, 4 * width), Linear(4 * width, width)
        self.dropout, self.norm = nn.Dropout(dropout), nn.LayerNorm(width)

    def forward(self, tokens: Tensor) -> Tensor:
        return self.norm(tokens + self.dropout(self.narrow(self.widen(tokens).relu())))
