"""The compact network: a short Siamese ResNet, shaped for 8-bit inference on a CPU."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from landshift.nn.layers import named_stages
from landshift.nn.resnet import ResNetEncoder

FINEST_STRIDE = 4


class Compact(nn.Module):
    """Exchanging the dates leaves the odds of change exactly as they were.

    `blocks`, `widths` and `depths` have one entry for each level, finest first: the encoder's residual
    blocks, the decoder's channels and the decoder's 3×3 convolutions. If `ordered`, a second
    head, which does see which date is which, tells the classes of change apart.
    """

    default_learning_rate = 4e-3
    quantises = True
    records_as_cuda_graph = True

    def __init__(
        self,
        *,
        bands: int = 3,
        classes: int = 2,
        pretrained: bool = False,
        backbone: str = "resnet18.a1_in1k",
        blocks: Sequence[int] = (2, 2, 1),
        widths: Sequence[int] = (32, 64, 96),
        depths: Sequence[int] = (1, 1, 2),
        ordered: bool = False,
    ) -> None:
        super().__init__()
        if not len(blocks) == len(widths) == len(depths):
            raise ValueError("blocks, widths and depths must be equally long")
        if min(bands, classes - 1, *widths) < 1:
            raise ValueError("it needs at least one band, two classes and one channel at each level")
        self.encoder = ResNetEncoder(backbone, bands=bands, blocks=blocks, pretrained=pretrained)
        self.stride = FINEST_STRIDE << (len(blocks) - 1)
        self.lateral = nn.ModuleList(
            _conv(2 * encoded, width, 1) for encoded, width in zip(self.encoder.channels, widths, strict=True)
        )
        self.refine = nn.ModuleList(
            nn.Sequential(*(_conv(width, width, 3) for _ in range(depth)))
            for width, depth in zip(widths, depths, strict=True)
        )
        self.narrow = nn.ModuleList(_conv(coarse, fine, 1) for fine, coarse in pairwise(widths))
        # Each cell predicts its own 4×4 pixels, so no convolution runs at full resolution.
        self.kinds = _Kinds(self.encoder.channels[-1], widths[0], classes - 1) if ordered and classes > 2 else None
        self.kinds_stride = FINEST_STRIDE if self.kinds else 1
        self.head = nn.Conv2d(widths[0], (1 if self.kinds else classes - 1) * FINEST_STRIDE**2, 3, padding=1)

    def stages(self) -> dict[str, nn.Module]:
        return named_stages(self.encoder.stages, list(self.refine)[::-1])

    def forward(self, before: Tensor, after: Tensor) -> Tensor:
        change, kinds = self.change_and_kinds(before, after)
        if kinds is not None:
            change = change + functional.interpolate(kinds.log_softmax(1), scale_factor=FINEST_STRIDE)
        # Only differences of logits matter, so that of "no change" is fixed at zero.
        return functional.pad(change, (0, 0, 0, 0, 1, 0))[..., : before.shape[-2], : before.shape[-1]]

    def change_and_kinds(self, before: Tensor, after: Tensor) -> tuple[Tensor, Tensor | None]:
        """The first head's logits for each pixel and the second's for each 4×4, padded to whole strides."""
        height, width = before.shape[-2:]
        both = torch.cat([before, after])
        if height % self.stride != 0 or width % self.stride != 0:
            both = functional.pad(both, (0, -width % self.stride, 0, -height % self.stride), "replicate")
        encoded = self.encoder(both)
        fused = [_fuse_dates(features, exactly=not self.training) for features in encoded]
        levels = [lateral(features) for lateral, features in zip(self.lateral, fused, strict=True)]
        x = self.refine[-1](levels[-1])
        for level in reversed(range(len(levels) - 1)):
            coarse = functional.interpolate(self.narrow[level](x), scale_factor=2.0)
            x = self.refine[level](levels[level] + coarse.to(x.dtype))
        change = functional.pixel_shuffle(self.head(x), FINEST_STRIDE)
        return change, self.kinds(encoded[-1], x, self.stride / FINEST_STRIDE) if self.kinds else None


class _Kinds(nn.Module):
    """The coarsest features of both dates in their order say what happened; the finest say where it ends."""

    def __init__(self, encoded: int, width: int, kinds: int) -> None:
        super().__init__()
        self.context = nn.Sequential(_conv(2 * encoded, width, 1), _conv(width, width, 3))
        self.mix, self.head = _conv(width, width, 1), nn.Conv2d(width, kinds, 1)

    def forward(self, both: Tensor, fine: Tensor, scale: float) -> Tensor:
        context = functional.interpolate(self.context(torch.cat(both.chunk(2), 1)), scale_factor=scale)
        return self.head(self.mix(fine + context.to(fine.dtype)))


def _conv(inputs: int, outputs: int, kernel: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def _fuse_dates(both: Tensor, *, exactly: bool) -> Tensor:
    """(2N, C, H, W) to (N, 2C, H, W). Maximum and minimum round nothing, so the order cannot show."""
    first, second = both.chunk(2)
    if not exactly:  # the same but for rounding, and torch is ten times as quick to differentiate it
        excess = (first - second).relu()
        return torch.cat([second + excess, first - excess], 1)
    return torch.cat([torch.maximum(first, second), torch.minimum(first, second)], 1)
