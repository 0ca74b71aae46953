"""The decoder: join the dates, merge from coarse to fine under attention, and predict."""

from collections import OrderedDict
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from landshift.nn.layers import ConvNormRelu, channels_first, channels_last, linear, resized
from landshift.nn.synercd.attention import VISION_ONLY, LanguageAttention

HEADS = ("final", "fina2", "fina3", "fina4")
"""From the finest stage to the coarsest. Only the first predicts; the others help training."""

_HEAD_WIDTH = 32


class Decoder(nn.Module):
    def __init__(self, encoded: Sequence[int], width: int, classes: int, attention: str, gate: str) -> None:
        super().__init__()
        for stage, channels in enumerate(encoded, 1):
            self.add_module(f"diffc{stage}", ConvNormRelu(2 * channels, width, bias=True))
            self.add_module(f"decode{stage}", _Stage(width, attention, gate, merges=stage > 1))
        for name in HEADS:
            self.add_module(name, _Head(width, classes))

    def forward(self, features: list[Tensor], text: Tensor, size: tuple[int, ...], heads: int) -> list[Tensor]:
        decoded: list[Tensor] = []
        for stage, both in enumerate(reversed(features), 1):
            joined = channels_first(torch.cat(channels_last(both).chunk(2), dim=3))
            x = self.get_submodule(f"diffc{len(features) + 1 - stage}")(joined)
            decoded.insert(0, self.get_submodule(f"decode{stage}")(x, decoded[0] if decoded else None, text))
        return [self.get_submodule(name)(x, size) for name, x in zip(HEADS[:heads], decoded, strict=False)]


class _Stage(nn.Module):
    def __init__(self, width: int, attention: str, gate: str, *, merges: bool) -> None:
        super().__init__()
        if merges:
            self.conv1, self.conv2 = ConvNormRelu(width, width), ConvNormRelu(width, width)
        self.attention = LanguageAttention(width, gate) if attention == "val" else VISION_ONLY[attention](width)

    def forward(self, x: Tensor, coarser: Tensor | None, text: Tensor) -> Tensor:
        if coarser is not None:
            x = self.conv2(x + resized(self.conv1(coarser), x.shape[-2:]))
        return self.attention(x, text) if isinstance(self.attention, LanguageAttention) else self.attention(x)


class _Head(nn.ModuleList):
    """Resize the features to the image, then two 3×3 convolutions."""

    def __init__(self, width: int, classes: int) -> None:
        last = nn.Sequential(OrderedDict(conv=nn.Conv2d(_HEAD_WIDTH, classes, 3, padding=1)))
        super().__init__([ConvNormRelu(width, _HEAD_WIDTH, bias=True), last])

    def forward(self, x: Tensor, size: tuple[int, ...]) -> Tensor:
        conv, norm, relu = self[0].children()
        return self[1](relu(norm(convolved_after_resizing(x, conv, size))))


def convolved_after_resizing(x: Tensor, conv: nn.Module, size: tuple[int, ...]) -> Tensor:
    """`conv(resized(x, size))` for a 3×3 convolution, at a sixteenth of the arithmetic or less.

    Both steps are linear, so the channels can be mixed first, once for each of the nine taps. The
    taps are then resized, shifted and summed: across, and then down.
    """
    assert isinstance(conv, nn.Conv2d) and conv.bias is not None
    height, width = size
    pixels = channels_last(x)
    by_column = [
        resized(channels_first(linear(pixels, weight.flatten(0, 1))), (x.shape[-2], width))
        for weight in conv.weight.permute(3, 2, 0, 1).unbind()
    ]
    by_row = [resized(part, (height, width)) for part in _shifted_sum(by_column, 3).chunk(3, dim=1)]
    return _shifted_sum(by_row, 2) + conv.bias.to(x.dtype)[:, None, None]


def _shifted_sum(taps: list[Tensor], axis: int) -> Tensor:
    """Each pixel takes the first tap from the pixel before it, and the last from the one after."""
    earlier, total, later = taps
    length = total.shape[axis] - 1
    if torch.compiler.is_exporting() or torch.is_grad_enabled():
        across = [0, 0] * (3 - axis)
        from_earlier = functional.pad(earlier.narrow(axis, 0, length), [*across, 1, 0])
        return total + from_earlier + functional.pad(later.narrow(axis, 1, length), [*across, 0, 1])
    total.narrow(axis, 1, length).add_(earlier.narrow(axis, 0, length))
    total.narrow(axis, 0, length).add_(later.narrow(axis, 1, length))
    return total
