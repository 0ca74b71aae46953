"""The baseline: a Siamese U-Net on the differences of an encoder's features."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from landshift.nn.layers import ConvNormRelu, both_dates, cropped_to, named_stages
from landshift.nn.timm_encoder import TimmEncoder


class UNetSiamDiff(nn.Module):
    """`widths` are the decoder's, coarsest first. With fewer encoder levels, the last of them are used."""

    def __init__(
        self,
        *,
        bands: int = 3,
        classes: int = 2,
        pretrained: bool = False,
        backbone: str = "resnet50.a1_in1k",
        widths: Sequence[int] = (256, 128, 64, 32, 16),
    ) -> None:
        super().__init__()
        self.encoder = TimmEncoder(backbone, bands=bands, pretrained=pretrained, levels=len(widths))
        deepest, *skips = self.encoder.channels[::-1]
        widths = widths[-len(self.encoder.channels) :]
        self.decoder = nn.ModuleList(
            nn.Sequential(ConvNormRelu(coarser + skip, width), ConvNormRelu(width, width))
            for coarser, skip, width in zip([deepest, *widths], [*skips, 0], widths, strict=False)
        )
        self.head = nn.Conv2d(widths[-1], classes, 3, padding=1)

    def forward(self, before: Tensor, after: Tensor) -> Tensor:
        both = both_dates(before, after)
        x, *skips = (later - earlier for earlier, later in (level.chunk(2) for level in self.encoder(both)[::-1]))
        for stage, skip in zip(self.decoder, skips, strict=False):
            x = stage(torch.cat([functional.interpolate(x, size=skip.shape[-2:]), skip], dim=1))
        return cropped_to(self.head(self.decoder[-1](functional.interpolate(x, size=both.shape[-2:]))), before)

    def stages(self) -> dict[str, nn.Module]:
        return named_stages(self.encoder.taps, self.decoder)
