"""The encoder: blocks around the three-branch TSC mixer, or around ELGCA."""

from collections import OrderedDict
from collections.abc import Callable, Sequence

import torch
from timm.layers import DropPath
from torch import Tensor, nn
from torch.nn import functional

from landshift.nn.layers import ChannelNorm, Pointwise, channels_first, channels_last, depthwise
from landshift.nn.ss2d import SS2D
from landshift.nn.synercd.frequency import TRANSFORM_BANDS, dct_filtered, fft_filtered, haar_filtered

_BRANCH_SHARE = 0.25
_STATES = 16
_DROP_PATH = 0.1


class Encoder(nn.Module):
    def __init__(
        self, bands: int, widths: Sequence[int], depths: Sequence[int], mixer: Callable[[int], nn.Module]
    ) -> None:
        super().__init__()
        self.channels = list(widths)
        for stage, (inputs, width, depth) in enumerate(zip([bands, *widths[:-1]], widths, depths, strict=True), 1):
            kernel, stride = (7, 4) if stage == 1 else (5, 2)
            embed = nn.Sequential(OrderedDict(proj=nn.Conv2d(inputs, width, kernel, stride, kernel // 2)))
            self.add_module(f"patch_embed{stage}", embed)
            self.add_module(f"block{stage}", nn.Sequential(*(_Block(width, mixer(width)) for _ in range(depth))))

    @property
    def taps(self) -> list[nn.Module]:
        return [self.get_submodule(f"block{stage}") for stage in (1, 2, 3, 4)]

    def forward(self, x: Tensor) -> list[Tensor]:
        features = []
        for stage, blocks in enumerate(self.taps, 1):
            x = blocks(self.get_submodule(f"patch_embed{stage}")(x))
            features.append(x)
        return features


class _Block(nn.Module):
    def __init__(self, width: int, mixer: nn.Module) -> None:
        super().__init__()
        self.layer_norm1, self.layer_norm2 = ChannelNorm(width, eps=1e-6), ChannelNorm(width, eps=1e-6)
        self.att = mixer
        self.mlp = nn.ModuleDict(
            {"fc1": Pointwise(width, 4 * width), "pos": depthwise(4 * width), "fc2": Pointwise(4 * width, width)}
        )
        self.drop = DropPath(_DROP_PATH)

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.drop(self.att(self.layer_norm1(x)))
        hidden = self.mlp["pos"](self.mlp["fc1"](self.layer_norm2(x), gelu=True))
        return x + self.drop(self.mlp["fc2"](functional.gelu(hidden)))


class TSC(nn.Module):
    """Global, local and identity branches over shares of the channels. One that is off joins the identity."""

    def __init__(self, width: int, *, wemamba: bool, local_kernels: Sequence[int], transform: str, levels: int) -> None:
        super().__init__()
        # The nearest multiple of 16, with ties upward.
        wide = max(int(width * _BRANCH_SHARE / 16 + 0.5), 1) * 16 if wemamba else 0
        local = int(width * _BRANCH_SHARE) if local_kernels else 0
        if wide + local > width or local < len(local_kernels):
            raise ValueError(f"a width of {width} has no room for these branches")
        self.shares = [wide, local, width - wide - local]
        self.global_op = _WaveletMamba(wide, transform, levels) if wide else nn.Identity()
        self.local_op = _Local(local, local_kernels) if local else nn.Identity()
        norm = nn.BatchNorm2d(width)
        nn.init.zeros_(norm.weight)
        self.proj = nn.Sequential(nn.ReLU(), nn.Sequential(OrderedDict(c=Pointwise(width, width, bias=False), bn=norm)))

    def forward(self, x: Tensor) -> Tensor:
        wide, local, rest = x.split(self.shares, dim=1)
        parts = [self.global_op(wide), self.local_op(local), rest]
        return x + self.proj(channels_first(torch.cat([channels_last(part) for part in parts if part.shape[1]], dim=3)))


class _Scale(nn.Module):
    def __init__(self, channels: int, start: float) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.full((1, channels, 1, 1), start))

    def forward(self, x: Tensor) -> Tensor:
        return x * self.weight.to(x.dtype)


class _WaveletMamba(nn.Module):
    def __init__(self, channels: int, transform: str, levels: int) -> None:
        super().__init__()
        self.transform = transform
        self.global_atten = SS2D(channels, states=_STATES, gated=True)
        self.base_scale = _Scale(channels, 1.0)
        bands = channels * TRANSFORM_BANDS[transform]
        self.wavelet_convs = nn.ModuleList(depthwise(bands, bias=False) for _ in range(levels))
        self.wavelet_scale = nn.ModuleList(_Scale(bands, 0.1) for _ in range(levels))

    def forward(self, x: Tensor) -> Tensor:
        scanned = self.base_scale(channels_first(self.global_atten(channels_last(x).contiguous())))
        filters: list[nn.Module] = [
            nn.Sequential(*pair) for pair in zip(self.wavelet_convs, self.wavelet_scale, strict=True)
        ]
        if not filters:
            return scanned
        if self.transform == "dwt":
            return scanned + haar_filtered(x, filters)
        return scanned + (dct_filtered if self.transform == "dct" else fft_filtered)(x, filters[0])


class _Local(nn.Module):
    """The official code has one 3×3 kernel; the paper gives each group of channels its own size."""

    def __init__(self, channels: int, kernels: Sequence[int]) -> None:
        super().__init__()
        self.groups = {
            f"dwconv{k}x{k}": len(part)
            for k, part in zip(kernels, torch.arange(channels).tensor_split(len(kernels)), strict=True)
        }
        for kernel, (name, size) in zip(kernels, self.groups.items(), strict=True):
            self.add_module(name, depthwise(size, kernel, bias=False))
        self.bn1, self.bn2 = nn.BatchNorm2d(channels), nn.BatchNorm2d(channels)
        self.dwconv1x1 = depthwise(channels, 1, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        groups = zip(self.groups, channels_last(x).split(list(self.groups.values()), dim=3), strict=True)
        x = torch.cat([self.get_submodule(name)(channels_first(part.contiguous())) for name, part in groups], dim=1)
        return self.bn2(self.dwconv1x1(self.bn1(x).relu()))


class ELGCA(nn.Module):
    """ELGCNet's mixer: local detail in half the channels, and pooled attention across the others."""

    def __init__(self, width: int) -> None:
        super().__init__()
        if width % 4:
            raise ValueError("ELGCA needs widths that are multiples of 4")
        self.dwconv, self.qkvl = depthwise(width // 2), Pointwise(width // 2, width)

    def forward(self, x: Tensor) -> Tensor:
        first, second = x.chunk(2, dim=1)
        q, k, v, local = self.qkvl(second.contiguous(memory_format=torch.channels_last), gelu=True).chunk(4, dim=1)
        q, k = functional.avg_pool2d(q, 3, 2, 1), functional.max_pool2d(k, 2, 2, ceil_mode=True)
        weights = (q.flatten(2) @ k.flatten(2).mT).softmax(dim=1)
        mixed = (weights.mT.to(v.dtype) @ v.flatten(2)).reshape(v.shape)
        return torch.cat([functional.gelu(self.dwconv(first)), local, mixed], dim=1)
