"""The caption decoder: a transformer that reads whole sentences in training, and a word at a time after."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from landshift.nn.layers import Linear
from landshift.nn.mci.attention import Attention, FeedForward


@dataclass
class Cache:
    """Keys and values, for each layer."""

    images: list[Tensor]
    """One row for each pair, which all its sentences share."""
    words: list[Tensor | None]
    """One row for each sentence."""
    length: int = 0

    def keep(self, rows: Tensor) -> None:
        self.words = [None if earlier is None else earlier[rows] for earlier in self.words]


class Layer(nn.Module):
    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.words, self.image = Attention(width, heads, dropout), Attention(width, heads, dropout)
        self.feed_forward = FeedForward(width, dropout)

    def forward(self, x: Tensor, image: Tensor, earlier: Tensor | None) -> tuple[Tensor, Tensor]:
        words = self.words.remember(x)
        if earlier is not None:
            words = torch.cat([earlier, words], 3)
        read = self.words(x, words, causal=earlier is None)
        # A pair's sentences query its image as one long row, so that the image is never copied.
        seen = self.image(read.reshape(len(image), -1, x.shape[-1]), image)
        return x + self.feed_forward(seen).view_as(x), words


class Decoder(nn.Module):
    def __init__(self, tokens: int, width: int, *, layers: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.embedding, self.dropout = nn.Embedding(tokens, width), nn.Dropout(dropout)
        self.layers = nn.ModuleList(Layer(width, heads, dropout) for _ in range(layers))
        self.head = Linear(width, tokens)
        nn.init.normal_(self.embedding.weight, std=0.3)

    def start(self, image: Tensor) -> Cache:
        """`image` is (N, cell, width)."""
        remembered = [layer.image.remember(image) for layer in self.layers]  # type: ignore[operator, union-attr]
        return Cache(remembered, [None] * len(self.layers))

    def forward(self, tokens: Tensor, cache: Cache) -> Tensor:
        """(N, sentence, position) to the logits of each next token. After the first call, one position at a time."""
        x = self.embedding(tokens.flatten(0, 1))
        positions = torch.arange(cache.length, cache.length + tokens.shape[-1], device=x.device)
        x = self.dropout(x + _sinusoids(positions, x.shape[-1])).to(self.head.weight.dtype)
        for index, layer in enumerate(self.layers):
            x, cache.words[index] = layer(x, cache.images[index], cache.words[index])
        cache.length += tokens.shape[-1]
        return self.head(self.dropout(x)).unflatten(0, tokens.shape[:2])


def _sinusoids(positions: Tensor, width: int) -> Tensor:
    angles = positions[:, None] * (torch.arange(0, width, 2, device=positions.device) * -math.log(1e4) / width).exp()
    return torch.stack([angles.sin(), angles.cos()], -1).flatten(1)[:, :width]
