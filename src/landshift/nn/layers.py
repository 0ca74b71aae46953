"""Layers that the networks share. Feature maps are (N, C, H, W) unless a docstring says channels last."""

from collections import OrderedDict
from collections.abc import Iterable
from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None, *, gelu: bool = False) -> Tensor:
    """For inference on a CPU it asks oneDNN, since torch's default, MKL, is under half as fast on AMD."""
    plain = torch.is_grad_enabled() or torch.compiler.is_exporting() or torch.is_autocast_enabled("cpu")
    if plain or not x.is_cpu or not _onednn_takes(x.dtype):
        y = functional.linear(x, weight, bias)
        return functional.gelu(y) if gelu else y
    return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "gelu" if gelu else "none", [], "none")


@cache
def _onednn_takes(number_type: torch.dtype) -> bool:
    if not torch.backends.mkldnn.is_available():
        return False
    return number_type == torch.float32 or (
        number_type == torch.bfloat16 and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )


class Linear(nn.Linear):
    def forward(self, x: Tensor, *, gelu: bool = False) -> Tensor:
        return linear(x, self.weight, self.bias, gelu=gelu)


class Pointwise(nn.Conv2d):
    """A 1×1 convolution, run as the matrix product that it is."""

    def __init__(self, inputs: int, outputs: int, *, bias: bool = True) -> None:
        super().__init__(inputs, outputs, 1, bias=bias)

    def forward(self, x: Tensor, *, gelu: bool = False) -> Tensor:
        return channels_first(linear(channels_last(x), self.weight.flatten(1), self.bias, gelu=gelu))


class ChannelNorm(nn.LayerNorm):
    def forward(self, x: Tensor) -> Tensor:
        return channels_first(super().forward(channels_last(x)))


class ConvNormRelu(nn.Sequential):
    def __init__(self, inputs: int, outputs: int, *, bias: bool = False) -> None:
        conv = nn.Conv2d(inputs, outputs, 3, padding=1, bias=bias)
        super().__init__(OrderedDict(conv=conv, bn=nn.BatchNorm2d(outputs), relu=nn.ReLU(inplace=True)))


def named_stages(encoder: Iterable[nn.Module], decoder: Iterable[nn.Module]) -> dict[str, nn.Module]:
    """For heat maps: each part's stages in the order that they run."""
    parts = {"encoder": encoder, "decoder": decoder}
    return {f"{part} {number}": layer for part, layers in parts.items() for number, layer in enumerate(layers, 1)}


def depthwise(channels: int, kernel: int = 3, *, bias: bool = True) -> nn.Conv2d:
    return nn.Conv2d(channels, channels, kernel, padding=kernel // 2, groups=channels, bias=bias)


def channels_last(x: Tensor) -> Tensor:
    return x.permute(0, 2, 3, 1)


def channels_first(x: Tensor) -> Tensor:
    return x.permute(0, 3, 1, 2)


def resized(x: Tensor, size: tuple[int, ...]) -> Tensor:
    # Autocast would do this in float32, for twice the memory and no gain.
    with torch.autocast(x.device.type, enabled=False):
        return functional.interpolate(x, size=tuple(size), mode="bilinear", align_corners=False)


def both_dates(before: Tensor, after: Tensor, multiple: int = 32) -> Tensor:
    """One batch, earlier dates first, padded at the bottom and right to a multiple of the stride."""
    both = torch.cat([before, after])
    height, width = both.shape[-2:]
    if not torch.compiler.is_exporting() and (height % multiple or width % multiple):
        both = functional.pad(both, (0, -width % multiple, 0, -height % multiple), "replicate")
    return both if torch.compiler.is_exporting() else both.contiguous(memory_format=torch.channels_last)


def cropped_to(logits: Tensor, image: Tensor) -> Tensor:
    return logits if torch.compiler.is_exporting() else logits[..., : image.shape[-2], : image.shape[-1]]
