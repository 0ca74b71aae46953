"""MambaBCD (Chen et al. 2024), the network of SAMBA. Modules have the names of today's official code."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from timm.layers import DropPath
from timm.models import adapt_input_conv
from torch import Tensor, nn

from landshift.nn.checkpoints import load_strictly, read_checkpoint
from landshift.nn.layers import (
    ChannelNorm,
    Linear,
    Pointwise,
    both_dates,
    channels_first,
    channels_last,
    cropped_to,
    named_stages,
    resized,
)
from landshift.nn.ss2d import SS2D

SIZES: dict[str, dict[str, Any]] = {
    "tiny": {"width": 96, "depths": (2, 2, 4, 2), "drop_path": 0.2},
    "small": {"width": 96, "depths": (2, 2, 15, 2), "drop_path": 0.3},
    "base": {"width": 128, "depths": (2, 2, 15, 2), "drop_path": 0.6},
}
_DECODER_DROP_PATH = 0.1


class MambaBCD(nn.Module):
    """`encoder_weights` is an ImageNet VMamba of the same size, read for training or if `pretrained`."""

    default_loss = (("cross_entropy", 1.0), ("lovasz", 0.75))
    default_learning_rate = 5e-4
    casts_to_bfloat16 = True

    def __init__(
        self,
        *,
        width: int,
        depths: Sequence[int],
        drop_path: float,
        bands: int = 3,
        classes: int = 2,
        pretrained: bool = False,
        encoder_weights: str | Path | None = None,
        decoder_width: int = 128,
    ) -> None:
        super().__init__()
        if len(depths) != 4 or min(depths) < 1 or not 0 <= drop_path < 1:
            raise ValueError("depths must be four numbers of at least 1, and drop_path from 0 to under 1")
        widths = [width << stage for stage in range(4)]
        self.encoder = _Encoder(bands, widths, depths, drop_path)
        self.decoder = _Decoder(widths[::-1], decoder_width)
        self.main_clf = Pointwise(decoder_width, classes)
        for layer in self.encoder.modules():
            if isinstance(layer, nn.Linear):
                nn.init.trunc_normal_(layer.weight, std=0.02)
        self._encoder_weights, self._bands = encoder_weights, bands
        if pretrained and encoder_weights is None:
            raise ValueError("VMamba is not on timm's hub, so pretrained needs encoder_weights, its ImageNet file")
        if pretrained:
            self.fetch_parts()

    def fetch_parts(self) -> None:
        if self._encoder_weights is not None:
            self.encoder.load_imagenet(Path(self._encoder_weights).expanduser(), self._bands)

    def forward(self, before: Tensor, after: Tensor) -> Tensor:
        both = both_dates(before, after)
        return cropped_to(resized(self.main_clf(self.decoder(self.encoder(both))), both.shape[-2:]), before)

    def stages(self) -> dict[str, nn.Module]:
        encoded = (self.encoder.get_submodule(f"outnorm{stage}") for stage in range(4))
        return named_stages(encoded, [self.decoder.fuse_layers[0], *self.decoder.smooth_layers])


class _Block(nn.Module):
    """VMamba's VSS block."""

    def __init__(self, channels: int, drop_path: float) -> None:
        super().__init__()
        self.norm, self.op = nn.LayerNorm(channels), SS2D(channels, states=1, gated=False)
        self.norm2 = nn.LayerNorm(channels)
        self.mlp = nn.ModuleDict({"fc1": Linear(channels, 4 * channels), "fc2": Linear(4 * channels, channels)})
        self.drop = DropPath(drop_path)

    def forward(self, x: Tensor) -> Tensor:
        x = channels_last(x)
        x = x + self.drop(self.op(self.norm(x)))
        return channels_first(x + self.drop(self.mlp["fc2"](self.mlp["fc1"](self.norm2(x), gelu=True))))


def _numbered(layers: dict[int, nn.Module]) -> nn.Sequential:
    """The official code has permutations in the gaps, and its checkpoints count them."""
    sequence = nn.Sequential()
    for number, layer in layers.items():
        sequence.add_module(str(number), layer)
    return sequence


def _halving(inputs: int, outputs: int) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 3, stride=2, padding=1)


class _Encoder(nn.Module):
    def __init__(self, bands: int, widths: list[int], depths: Sequence[int], drop_path: float) -> None:
        super().__init__()
        half = widths[0] // 2
        stem = {0: _halving(bands, half), 2: ChannelNorm(half), 4: nn.GELU(), 5: _halving(half, widths[0])}
        self.patch_embed = _numbered(stem | {7: ChannelNorm(widths[0])})
        rates = iter(torch.linspace(0, drop_path, sum(depths), device="cpu").tolist())
        self.layers = nn.ModuleList()
        for stage, (width, depth) in enumerate(zip(widths, depths, strict=True)):
            blocks = nn.Sequential(*(_Block(width, next(rates)) for _ in range(depth)))
            down = _numbered({1: _halving(width, 2 * width), 3: ChannelNorm(2 * width)} if stage < 3 else {})
            self.layers.append(nn.ModuleDict({"blocks": blocks, "downsample": down}))
            self.add_module(f"outnorm{stage}", ChannelNorm(width))

    def forward(self, images: Tensor) -> list[Tensor]:
        x, features = self.patch_embed(images), []
        for stage, layer in enumerate(self.layers):
            x = layer.get_submodule("blocks")(x)
            features.append(self.get_submodule(f"outnorm{stage}")(x))
            x = layer.get_submodule("downsample")(x)
        return features

    def load_imagenet(self, file: Path, bands: int) -> None:
        """A classifier has a head, which is left, and no output norms, which start afresh."""
        tensors = {key: value for key, value in read_checkpoint(file).items() if not key.startswith("classifier.")}
        if (stem := "patch_embed.0.weight") in tensors and bands != 3:
            tensors[stem] = adapt_input_conv(bands, tensors[stem])
        fresh = {key: value for key, value in self.state_dict().items() if key.startswith("outnorm")}
        load_strictly(self, fresh | tensors, file, "this VMamba encoder", "Give the ImageNet file of the same size.")


class _Decoder(nn.Module):
    """From the deepest stage up, each scans the two dates arranged in three ways."""

    def __init__(self, encoded: list[int], width: int) -> None:
        super().__init__()

        def arrangement(inputs: int) -> nn.Sequential:
            return _numbered({0: Pointwise(inputs, width), 2: _Block(width, _DECODER_DROP_PATH)})

        self.stage_blocks = nn.ModuleList(
            nn.ModuleDict(
                {"cat": arrangement(2 * inputs), "interleave": arrangement(inputs), "split": arrangement(inputs)}
            )
            for inputs in encoded
        )
        self.fuse_layers = nn.ModuleList(
            nn.Sequential(Pointwise(5 * width, width), nn.BatchNorm2d(width), nn.ReLU(inplace=True)) for _ in encoded
        )
        self.smooth_layers = nn.ModuleList(_Residual(width) for _ in encoded[1:])

    def forward(self, features: list[Tensor]) -> Tensor:
        x = self._fused(0, features[-1])
        for stage, smooth in enumerate(self.smooth_layers, 1):
            finer = self._fused(stage, features[-1 - stage])
            x = smooth(finer + resized(x, finer.shape[-2:]))
        return x

    def _fused(self, stage: int, both: Tensor) -> Tensor:
        def scanned(name: str, arranged: Tensor) -> Tensor:
            return channels_last(self.stage_blocks[stage].get_submodule(name)(channels_first(arranged)))

        dates = channels_last(both).chunk(2)
        width = both.shape[-1]
        joined = scanned("cat", torch.cat(dates, dim=3))
        interleaved = scanned("interleave", torch.stack(dates, dim=3).flatten(2, 3)).unflatten(2, (width, 2)).flatten(3)
        beside = scanned("split", torch.cat(dates, dim=2)).unflatten(2, (2, width))
        return self.fuse_layers[stage](channels_first(torch.cat([joined, interleaved, *beside.unbind(2)], dim=3)))


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(width, width, 3, padding=1, bias=False), nn.BatchNorm2d(width)
        self.conv2, self.bn2 = nn.Conv2d(width, width, 3, padding=1, bias=False), nn.BatchNorm2d(width)

    def forward(self, x: Tensor) -> Tensor:
        return (x + self.bn2(self.conv2(self.bn1(self.conv1(x)).relu()))).relu()
