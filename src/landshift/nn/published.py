"""Checkpoints of the official MambaBCD and SynerCD code, and what their networks expect."""

import re
from pathlib import Path

from torch import nn

from landshift.bundles.bundle import Normalisation
from landshift.errors import ModelError
from landshift.nn.checkpoints import Tensors, load_strictly, read_checkpoint

_IMAGENET = Normalisation(mean=[123.675, 116.28, 103.53], std=[58.395, 57.12, 57.375])
NORMALISATIONS = {
    "mambabcd-tiny": _IMAGENET,
    "mambabcd-small": _IMAGENET,
    "mambabcd-base": _IMAGENET,
    "synercd": Normalisation(mean=[127.5] * 3, std=[127.5] * 3),
}

_ARRANGEMENTS = {"1": "cat", "2": "interleave", "3": "split"}
# The Haar filters are constants, which SynerCD's trainer saves and ours has no need to.
_CONSTANTS = (".wt_filter", ".iwt_filter")


def read_published(file: Path) -> Tensors:
    """The tensors under the names that our networks use."""
    tensors = read_checkpoint(file)
    if "patch_embed.0.weight" in tensors:
        raise ModelError(
            f"{file} is a VMamba backbone, not a change model: it has no decoder. Import a MambaBCD checkpoint, "
            "or train from this one with pretrained = true and the setting encoder_weights."
        )
    if not any(key.startswith(("decoder.", "dec.")) for key in tensors):
        raise ModelError(
            f"{file} has no decoder, so it is a backbone or another kind of model. Give a whole change model."
        )
    return {_our_name(key): value for key, value in tensors.items() if not key.endswith(_CONSTANTS)}


def load_published(net: nn.Module, tensors: Tensors, file: Path, architecture: str) -> None:
    ours_alone = {key: value for key, value in net.state_dict().items() if key == "prompt_table"}
    load_strictly(
        net, ours_alone | tensors, file, architecture, "Check --arch, and give any other settings with --set."
    )


def _our_name(key: str) -> str:
    """MambaBCD's names of 2024 count stages from the finest, and today's from the deepest."""
    key = re.sub(
        r"^decoder\.st_block_([1-4])([1-3])",
        lambda m: f"decoder.stage_blocks.{4 - int(m[1])}.{_ARRANGEMENTS[m[2]]}",
        key,
    )
    key = re.sub(r"^decoder\.fuse_layer_([1-4])", lambda m: f"decoder.fuse_layers.{4 - int(m[1])}", key)
    key = re.sub(r"^decoder\.smooth_layer_([1-3])", lambda m: f"decoder.smooth_layers.{3 - int(m[1])}", key)
    # SynerCD's attention is a module of its own here, so that it can be exchanged.
    return re.sub(r"^(dec\.decode\d)\.(?!conv[12]\.|attention\.)", r"\1.attention.", key)
