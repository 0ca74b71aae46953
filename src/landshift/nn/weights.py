"""A network's tensors, to and from a bundle."""

from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn

from landshift.bundles.bundle import CARD_FILE, WEIGHTS_FILE, open_bundle
from landshift.errors import ModelError
from landshift.nn.registry import build


def stored_tensors(net: nn.Module) -> dict[str, Tensor]:
    """The state as a bundle keeps it: kernels in float16, and the few other numbers as they are."""
    return {
        name: (tensor.half() if tensor.ndim > 1 and tensor.is_floating_point() else tensor).cpu().contiguous()
        for name, tensor in net.state_dict().items()
    }


def load(bundle: str | Path) -> nn.Module:
    """The network of a bundle or of shipped weights, in float32 and eval mode."""
    opened = open_bundle(bundle)
    card, file = opened.card, opened.folder / WEIGHTS_FILE
    # The card's own settings come first, so that it cannot ask for a download.
    settings = card.settings | {"bands": len(card.bands), "classes": len(card.classes), "pretrained": False}
    net = build(card.architecture, **settings)
    try:
        tensors = safetensors.torch.load_file(file)
    except (OSError, safetensors.SafetensorError) as error:
        raise ModelError(f"{file} is missing or damaged ({error}). Copy the bundle again.") from error
    if misfits := _misfits(net.state_dict(), tensors):
        raise ModelError(
            f"{file} does not fit the {card.architecture} network that {CARD_FILE} describes: "
            f"{'; '.join(misfits[:3])} ({len(misfits)} in all). Use the two files of one training run."
        )
    net.load_state_dict(tensors)
    return net.to(torch.float32).eval()


def _misfits(wanted: dict[str, Tensor], found: dict[str, Tensor]) -> list[str]:
    misfits = [f"{name} is not expected" for name in found if name not in wanted]
    for name, tensor in wanted.items():
        if name not in found:
            misfits.append(f"{name} is missing")
        elif found[name].shape != tensor.shape:
            misfits.append(f"{name} has shape {tuple(found[name].shape)}, not {tuple(tensor.shape)}")
    return misfits
