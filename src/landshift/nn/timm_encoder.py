"""Any of timm's backbones, as an encoder."""

from typing import Any

import timm
import torch
from torch import Tensor, nn

from landshift.errors import ModelError
from landshift.nn.layers import channels_first


def create_backbone(name: str, *, bands: int, pretrained: bool, **options: Any) -> Any:
    # Names such as "hf-hub:…" would make timm fetch a configuration, even without weights.
    if ":" in str(name) or not timm.is_model(str(name)):
        raise ValueError(f"{name!r} is not one of timm's models, such as 'resnet18.a1_in1k'")
    try:
        return timm.create_model(name, pretrained=pretrained, in_chans=bands, **options)
    except (OSError, RuntimeError) as error:
        raise ModelError(
            f"timm cannot provide {name} ({str(error).splitlines()[0]}). Check the name and the "
            "connection to Hugging Face, or set pretrained = false under [network] in the recipe."
        ) from error


class TimmEncoder(nn.Module):
    """The last `levels` feature maps, finest first, for images of any size. The deepest `unused` are not built."""

    def __init__(self, name: str, *, bands: int, pretrained: bool, levels: int, unused: int = 0) -> None:
        super().__init__()
        families: dict[str, dict[str, Any]] = {
            "swin": {"strict_img_size": False},
            **{start: {"dynamic_img_size": True} for start in ("vit_", "deit", "eva")},
        }
        options = next((options for start, options in families.items() if str(name).startswith(start)), {})
        if unused:
            options["out_indices"] = tuple(range(-levels - unused, -unused))
        self.net = create_backbone(name, bands=bands, pretrained=pretrained, features_only=True, **options)
        self.channels: list[int] = self.net.feature_info.channels()[-levels:]
        self._channels_last = getattr(self.net, "output_fmt", "NCHW") == "NHWC"
        self.taps = nn.ModuleList(nn.Identity() for _ in self.channels)
        """Each level passes through one, so that it can be looked at."""
        try:
            with torch.no_grad():
                self.eval()(torch.zeros(1, bands, 96, 160))
        except (AssertionError, RuntimeError) as error:
            raise ValueError(f"{name} takes images of one size only, and tiles come in many") from error
        self.train()

    def forward(self, images: Tensor) -> list[Tensor]:
        features = self.net(images)[-len(self.taps) :]
        return [
            tap(channels_first(x) if self._channels_last else x) for tap, x in zip(self.taps, features, strict=True)
        ]
