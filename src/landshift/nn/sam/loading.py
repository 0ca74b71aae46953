"""A SAM from a folder that transformers wrote. Only safetensors are read, and no code comes from it."""

import json
import re
from pathlib import Path

import torch
import transformers
from transformers.utils import logging

from landshift.errors import ModelError
from landshift.nn.sam.decoder import MASK_PX_PER_CELL
from landshift.nn.sam.model import CELL_PX, Sam

# SAM 2.1 is published as its video model, of which the image model is a part.
_CLASSES = {"sam": "SamModel", "sam2": "Sam2Model", "sam2_video": "Sam2Model"}


def lacks_memory(error: Exception) -> bool:
    """On a CPU, torch has no error of its own for this."""
    said = re.search("can(no|')t allocate memory|can't start new thread", str(error), re.IGNORECASE)
    return bool(said) or isinstance(error, MemoryError | torch.OutOfMemoryError)


def load_sam(folder: Path, device: torch.device, dtype: torch.dtype) -> Sam:
    way_out = "Download it again, or choose another with --set encoder=."
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        kind = json.loads((folder / "config.json").read_bytes())["model_type"]
        if kind not in _CLASSES:
            raise ValueError(f"it is a model of the type '{kind}'")
        # The attention is named, since a config may otherwise name a kernel to fetch and run.
        net, found = getattr(transformers, _CLASSES[kind]).from_pretrained(
            folder,
            dtype=torch.float32,
            use_safetensors=True,
            local_files_only=True,
            attn_implementation="sdpa",
            output_loading_info=True,
        )
        if missing := sorted(found["missing_keys"]):
            raise ValueError(f"it lacks {len(missing)} of SAM's tensors, such as {missing[0]}")
        return _tried(Sam(net, device, dtype))
    except Exception as error:  # those of transformers and safetensors share no other base class
        if lacks_memory(error):
            raise
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise ModelError(f"{folder} cannot be loaded as SAM or SAM 2 ({cause}). {way_out}") from error
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


@torch.inference_mode()
def _tried(sam: Sam) -> Sam:
    """A config can describe shapes that no published SAM has."""
    logits, _ = sam.masks(sam.encode(torch.zeros(3, 2 * CELL_PX, 2 * CELL_PX)), torch.zeros(1, 2))
    if logits.shape[2] != 2 * MASK_PX_PER_CELL:
        raise ValueError(f"its cells are not {CELL_PX} pixels wide")
    return sam
