"""Where a network runs, and in which number type."""

import torch
from torch import nn

from landshift.bundles.devices import check_device
from landshift.errors import SettingError
from landshift.nn.registry import is_built_in


def choose_device(name: str) -> torch.device:
    check_device(name)
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if name == "cuda" and not torch.cuda.is_available():
        raise SettingError("--device cuda was asked for, but torch finds no CUDA GPU. Use --device cpu.")
    return torch.device(name)


def has_bfloat16(device: torch.device) -> bool:
    """In hardware: emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def for_inference(net: nn.Module, *, bfloat16: bool) -> tuple[nn.Module, torch.dtype]:
    """The network, changed in place, and the type of input that it now takes.

    Casting once is faster than autocast, but only a network that says it can be cast is. The
    scan's parameters and the statistics of batch norms stay in float32.
    """
    cast = bfloat16 and getattr(net, "casts_to_bfloat16", False)
    for layer in net.modules():
        if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d) and is_built_in(net):
            layer.to(memory_format=torch.channels_last)
        if cast and isinstance(layer, nn.Conv2d | nn.ConvTranspose2d | nn.Linear | nn.LayerNorm | nn.GroupNorm):
            layer.bfloat16()
    return net, torch.bfloat16 if cast else torch.float32
