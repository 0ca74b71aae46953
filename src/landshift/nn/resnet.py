"""The first stages of a timm ResNet, as an encoder."""

from collections.abc import Sequence
from typing import cast

import timm
from timm.models.resnet import ResNet
from torch import Tensor, nn

from landshift.nn.timm_encoder import create_backbone


class ResNetEncoder(nn.Module):
    """Keeps the first `blocks[i]` residual blocks of stage i, and gives features at strides 4, 8, 16, …"""

    def __init__(self, backbone: str, *, bands: int, blocks: Sequence[int], pretrained: bool) -> None:
        super().__init__()
        net = _create(backbone, bands, pretrained)
        stages: list[nn.Sequential] = [getattr(net, f"layer{number}") for number in (1, 2, 3, 4)]
        available = [len(stage) for stage in stages]
        if not 1 <= len(blocks) <= 4 or any(not 1 <= n <= most for n, most in zip(blocks, available, strict=False)):
            raise ValueError(f"the stages of {backbone} have from 1 to {available} blocks")
        self.stem = nn.Sequential(net.conv1, net.bn1, net.act1, net.maxpool)
        self.stages = nn.ModuleList(stage[:count] for stage, count in zip(stages, blocks, strict=False))
        self.channels = [cast(int, info["num_chs"]) for info in net.feature_info[1 : 1 + len(blocks)]]

    def forward(self, images: Tensor) -> list[Tensor]:
        x = self.stem(images)
        features = []
        for stage in self.stages:
            x = stage(x)
            features.append(x)
        return features


def _create(backbone: str, bands: int, pretrained: bool) -> ResNet:
    if str(backbone).partition(".")[0] not in timm.list_models(module="resnet"):
        raise ValueError(f"{backbone!r} is not one of timm's ResNets, such as 'resnet18.a1_in1k'")
    return cast(ResNet, create_backbone(backbone, bands=bands, pretrained=pretrained))
