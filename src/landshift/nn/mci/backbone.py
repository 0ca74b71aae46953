"""The Siamese backbone: SegFormer's MiT through transformers, or any of timm's."""

from typing import Any

import torch
from torch import Tensor, nn

from landshift.errors import ModelError
from landshift.nn.layers import Linear, resized
from landshift.nn.timm_encoder import TimmEncoder

STRIDES = (4, 8, 16, 32)
MIT_SIZES: dict[str, dict[str, Any]] = {
    "mit-b0": {"hidden_sizes": [32, 64, 160, 256], "depths": [2, 2, 2, 2]},
    "mit-b1": {"hidden_sizes": [64, 128, 320, 512], "depths": [2, 2, 2, 2]},
    "mit-b2": {"hidden_sizes": [64, 128, 320, 512], "depths": [3, 4, 6, 3]},
}


class MixTransformer(nn.Module):
    """The first `levels` stages of MiT (Xie et al. 2021)."""

    def __init__(self, name: str, *, bands: int, pretrained: bool, levels: int) -> None:
        from transformers import SegformerConfig, SegformerModel  # slow to import, and timm's backbones do without

        super().__init__()
        model = SegformerModel(SegformerConfig(num_channels=bands, **MIT_SIZES[name]))
        if pretrained:
            model.load_state_dict(_pretrained_tensors(f"nvidia/{name}", bands))
        self.stages = model.stages[:levels]
        self.channels: list[int] = MIT_SIZES[name]["hidden_sizes"][:levels]
        for layer in self.modules():
            if type(layer) is nn.Linear:
                layer.__class__ = Linear  # the same weights, on the faster kernel

    def forward(self, images: Tensor) -> list[Tensor]:
        features = []
        for stage in self.stages:
            images = stage(images)
            features.append(images.contiguous(memory_format=torch.channels_last))
        return features


class TimmPyramid(TimmEncoder):
    """A plain vision transformer has one stride throughout, so its maps are resized to a pyramid."""

    def __init__(self, name: str, *, bands: int, pretrained: bool, levels: int) -> None:
        super().__init__(name, bands=bands, pretrained=pretrained, levels=levels, unused=len(STRIDES) - levels)

    def forward(self, images: Tensor) -> list[Tensor]:
        height, width = images.shape[-2:]
        strides = self.net.feature_info.reduction()[-len(self.taps) :]
        return [
            x if given == wanted else resized(x, (height // wanted, width // wanted))
            for x, given, wanted in zip(super().forward(images), strides, STRIDES, strict=False)
        ]


def create_encoder(name: str, *, bands: int, pretrained: bool, levels: int) -> MixTransformer | TimmPyramid:
    """It gives `levels` maps, finest first, at `STRIDES`."""
    if name.startswith("mit") and name not in MIT_SIZES:
        raise ValueError(f"{name!r} is not one of {', '.join(MIT_SIZES)}")
    kind = MixTransformer if name in MIT_SIZES else TimmPyramid
    return kind(name, bands=bands, pretrained=pretrained, levels=levels)


def _pretrained_tensors(repository: str, bands: int) -> dict[str, Tensor]:
    import transformers
    from timm.models import adapt_input_conv

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        tensors = transformers.SegformerModel.from_pretrained(repository).state_dict()
    except OSError as error:
        raise ModelError(
            f"{repository} cannot be downloaded from Hugging Face ({str(error).splitlines()[0].rstrip('.')}). "
            "Check the connection, or choose another backbone, as with --set backbone=resnet18.a1_in1k."
        ) from error
    first = "stages.0.patch_embeddings.proj.weight"
    return tensors | {first: adapt_input_conv(bands, tensors[first])}
