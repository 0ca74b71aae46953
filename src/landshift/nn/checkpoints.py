"""Other people's checkpoint files, read without running anything in them."""

import argparse
import pickle
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from landshift.errors import ModelError

Tensors = dict[str, Tensor]

_WRAPPERS = ("model", "state_dict", "model_G_state_dict", "model_state_dict")
_MISFITS_SHOWN = 4

# Trainers save scores and options beside the weights. These only rebuild such plain data.
_NUMPY_SCALAR = np.float64().__reduce__()[0]
_NUMPY_ARRAY = np.zeros(0).__reduce__()[0]
_PLAIN_DATA: list[Any] = [
    _NUMPY_SCALAR,
    (_NUMPY_SCALAR, "numpy.core.multiarray.scalar"),
    _NUMPY_ARRAY,
    (_NUMPY_ARRAY, "numpy.core.multiarray._reconstruct"),
    np.ndarray,
    argparse.Namespace,
    np.dtype,
    *(type(np.dtype(kind)) for kind in ("f8", "f4", "i8", "i4")),
]


def read_checkpoint(file: Path) -> Tensors:
    """The weights, out of any wrapping and without a leading "module." or "model."."""
    try:
        if file.suffix.lower() == ".safetensors":
            content: Any = safetensors.torch.load_file(file)
        else:
            with torch.serialization.safe_globals(_PLAIN_DATA):
                content = torch.load(file, map_location="cpu", weights_only=True)
    except (FileNotFoundError, IsADirectoryError) as error:
        raise ModelError(f"{file} is not a file that exists. Check the path.") from error
    except pickle.UnpicklingError as error:
        culprit = re.search(r"GLOBAL (\S+)", str(error))
        cause = (
            f"holds Python objects ({culprit[1]}), which could run code"
            if culprit
            else "is not a checkpoint as torch.save writes by default"
        )
        raise ModelError(f"{file} {cause}. Give a file with a state dict of tensors and plain values.") from error
    except Exception as error:  # a damaged pickle or zip can raise nearly anything
        raise ModelError(
            f"{file} is truncated, or not a checkpoint ({type(error).__name__}). Download it again."
        ) from error
    while isinstance(content, Mapping) and (
        key := next((k for k in _WRAPPERS if isinstance(content.get(k), Mapping)), None)
    ):
        content = content[key]
    if not isinstance(content, Mapping) or not content or not all(isinstance(v, Tensor) for v in content.values()):
        raise ModelError(f"{file} holds no weights, neither bare nor under {', '.join(_WRAPPERS)}. Give a state dict.")
    return {re.sub(r"^(module\.|model\.|_orig_mod\.)+", "", str(key)): value for key, value in content.items()}


def load_strictly(net: nn.Module, tensors: Tensors, file: Path, meant_for: str, way_out: str) -> None:
    wanted = net.state_dict()
    reshaped = [
        f"{name} is {tuple(tensors[name].shape)}, not {tuple(tensor.shape)}"
        for name, tensor in wanted.items()
        if name in tensors and tensors[name].shape != tensor.shape
    ]
    misfits = {
        "missing": [name for name in wanted if name not in tensors],
        "not expected": [name for name in tensors if name not in wanted],
        "of another shape": reshaped,
        "not a number": [name for name, tensor in tensors.items() if tensor.isnan().any()],
    }
    lines = [
        f"{len(names)} {fault} ({'; '.join(names[:_MISFITS_SHOWN])}{'; …' * (len(names) > _MISFITS_SHOWN)})"
        for fault, names in misfits.items()
        if names
    ]
    if lines:
        raise ModelError(f"{file} does not fit {meant_for}. Of its tensors: {', '.join(lines)}. {way_out}")
    net.load_state_dict(tensors)
