"""The decoder's attention: VAL-Att, and the vision-only kinds that its paper compares it with."""

from collections.abc import Callable
from functools import partial

import torch
from timm.layers import SelectiveKernel
from timm.layers.cbam import CbamModule
from torch import Tensor, nn
from torch.nn import functional

from landshift.nn.layers import Linear, Pointwise, channels_first, channels_last, depthwise
from landshift.nn.synercd.prompts import TEXT_WIDTH

_HEADS = 4


class LanguageAttention(nn.Module):
    """VAL-Att. The prompt is one query over all pixels, so it acts as a gate on the channels.

    The code mixes by softmax and adds the input; the paper mixes by sigmoid and does not.
    """

    def __init__(self, width: int, gate: str) -> None:
        super().__init__()
        self.gate = gate
        self.text_query, self.out_proj = Linear(TEXT_WIDTH, width), Linear(width, width)
        self.key_conv, self.value_conv = Pointwise(width, width), Pointwise(width, width)
        self.local_conv = nn.Sequential(
            depthwise(width), Pointwise(width, width), nn.BatchNorm2d(width), nn.ReLU(inplace=True)
        )
        self.fusion_gate = nn.Sequential(
            Pointwise(2 * width, width // 2), nn.ReLU(inplace=True), Pointwise(width // 2, 2)
        )

    def forward(self, x: Tensor, text: Tensor) -> Tensor:
        guided, local = x * self._attended(x, text)[..., None, None], self.local_conv(x)
        logits = self.fusion_gate(channels_first(torch.cat([channels_last(guided), channels_last(local)], dim=3)))
        if self.gate == "sigmoid":
            return torch.addcmul(logits[:, :1].sigmoid() * guided, logits[:, 1:].sigmoid(), local)
        return x + torch.lerp(local, guided.to(local.dtype), (logits[:, :1] - logits[:, 1:]).sigmoid())

    def _attended(self, x: Tensor, text: Tensor) -> Tensor:
        """With a single query, keys and values need not be made for each pixel: their weights move to it."""
        pixels = channels_last(x).flatten(1, 2)
        query = self.text_query(text.to(x.dtype)).unflatten(1, (_HEADS, -1))
        keys, values = (conv.weight.flatten(1).unflatten(0, (_HEADS, -1)) for conv in (self.key_conv, self.value_conv))
        probes = torch.einsum("bhd,hdc->bhc", query, keys) * query.shape[-1] ** -0.5
        # The keys' bias is the same for every pixel, and cancels in the softmax.
        pooled = (probes @ pixels.mT).float().softmax(dim=2).to(pixels.dtype) @ pixels
        assert self.value_conv.bias is not None
        return self.out_proj(torch.einsum("bhc,hdc->bhd", pooled, values).flatten(1) + self.value_conv.bias)


class _SelfAttention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.qkv, self.out = Linear(width, 3 * width), Linear(width, width)

    def forward(self, x: Tensor) -> Tensor:
        pixels = channels_last(x)
        q, k, v = self.qkv(pixels.flatten(1, 2)).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4).unbind()
        attended = functional.scaled_dot_product_attention(q, k, v).transpose(1, 2).reshape(pixels.shape)
        return x + channels_first(self.out(attended))


class _ShuffleAttention(nn.Module):
    """Zhang and Yang 2021: in each group, half the channels gate by channel and half by place."""

    def __init__(self, width: int, groups: int = 8) -> None:
        super().__init__()
        self.groups, half = groups, width // (2 * groups)
        self.norm = nn.GroupNorm(half, half)
        self.weights, self.biases = nn.Parameter(torch.zeros(2, half, 1, 1)), nn.Parameter(torch.ones(2, half, 1, 1))

    def forward(self, x: Tensor) -> Tensor:
        first, second = x.reshape(x.shape[0] * self.groups, -1, *x.shape[2:]).chunk(2, dim=1)
        weights, biases = self.weights.to(x.dtype), self.biases.to(x.dtype)
        first = first * (weights[0] * first.mean((2, 3), keepdim=True) + biases[0]).sigmoid()
        second = second * (weights[1] * self.norm(second) + biases[1]).sigmoid()
        return torch.cat([first, second], dim=1).reshape(x.shape).unflatten(1, (2, -1)).transpose(1, 2).flatten(1, 2)


VISION_ONLY: dict[str, Callable[[int], nn.Module]] = {
    "none": nn.Identity,
    "sa": partial(_SelfAttention, heads=1),
    "mhsa": partial(_SelfAttention, heads=_HEADS),
    "cbam": CbamModule,
    "shuffle": _ShuffleAttention,
    "sk": partial(SelectiveKernel, split_input=False),
}
