"""A network's tensors, to and from a bundle."""

from collections.abc import Mapping
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn

from landshift.bundles.bundle import CARD_FILE, WEIGHTS_FILE, open_bundle
from landshift.errors import ModelError
from landshift.nn.checkpoints import load_strictly
from landshift.nn.registry import build


def stored_tensors(state: Mapping[str, Tensor], *, small: bool = False) -> dict[str, Tensor]:
    """The state as a bundle keeps it. If `small`, kernels are rounded to float16."""
    return {
        # Copied, since safetensors refuses tensors that share memory, as tied weights do.
        name: (tensor.half() if small and tensor.ndim > 1 and tensor.is_floating_point() else tensor)
        .cpu()
        .clone(memory_format=torch.contiguous_format)
        for name, tensor in state.items()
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
    meant_for = f"the {card.architecture} network that {CARD_FILE} describes"
    load_strictly(net, tensors, file, meant_for, "Use the two files of one training run.")
    return net.to(torch.float32).eval()
