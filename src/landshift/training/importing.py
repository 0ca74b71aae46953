"""`import`: a published checkpoint becomes a bundle."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch

from landshift.bundles.bundle import BundleCard
from landshift.errors import ModelError, SettingError
from landshift.imagery.bands import RGB
from landshift.imagery.pairing import check_pixel_size
from landshift.nn import build
from landshift.nn.published import NORMALISATIONS, load_published, read_published
from landshift.nn.synercd.network import SynerCD
from landshift.nn.weights import stored_tensors
from landshift.training.export import export_if_possible
from landshift.training.saving import save_bundle, staged_bundle

log = logging.getLogger(__name__)


def import_checkpoint(
    checkpoint: Path,
    architecture: str,
    out: Path,
    *,
    settings: Mapping[str, Any] | None = None,
    finds: str = "change",
    pixel_size_m: float | None = None,
    licence: str | None = None,
    prompt_table: Path | None = None,
    onnx: bool = True,
    overwrite: bool = False,
) -> BundleCard:
    """Every tensor must fit. `prompt_table` is a .npy of SynerCD's twelve embeddings, or of one for all."""
    if architecture not in NORMALISATIONS:
        raise ModelError(
            f"There are no published checkpoints of {architecture!r}. Choose from: {', '.join(NORMALISATIONS)}."
        )
    check_pixel_size(pixel_size_m)
    if prompt_table is not None and architecture != "synercd":
        raise SettingError("--prompt-table is for synercd alone. Leave it out.")
    settings = dict(settings or {})
    if fixed := sorted({"bands", "classes", "pretrained"} & settings.keys()):
        raise SettingError(f"--set {fixed[0]} cannot be used: published checkpoints are of RGB, with two classes.")
    if settings.get("text_encoder") == "none":
        log.warning("These weights were not trained on plain codes for the prompts, so their maps will differ.")
    with staged_bundle(out, overwrite=overwrite) as folder:
        tensors = read_published(checkpoint)
        net = build(architecture, **settings | {"bands": 3, "classes": 2, "pretrained": False}).eval()
        load_published(net, tensors, checkpoint, architecture)
        if isinstance(net, SynerCD) and prompt_table is not None:
            net.prompt_table.copy_(_read_table(prompt_table, net.prompt_table.shape))
        elif isinstance(net, SynerCD) and "prompt_table" not in tensors:
            net.fetch_parts(required=True)
        card = BundleCard(
            name=out.resolve().name,
            architecture=architecture,
            settings=settings,
            finds=finds,
            classes=["no change", finds],
            bands=list(RGB),
            normalisation=NORMALISATIONS[architecture],
            pixel_size_m=pixel_size_m,
            engine="torch",
            training_data=f"Not recorded: imported from {checkpoint.name}",
            licence=licence or "Not stated: the terms of the checkpoint and of its training data apply.",
        )
        graph = export_if_possible(net, bands=3, classes=2, normalisation=card.normalisation) if onnx else None
        save_bundle(folder, card, stored_tensors(net.state_dict()), graph)
    return card


def _read_table(file: Path, shape: torch.Size) -> torch.Tensor:
    try:
        table = np.atleast_2d(np.load(file, allow_pickle=False))
        if table.shape[-1] != shape[1] or not np.isfinite(table).all():
            raise ValueError(f"it has shape {table.shape}, or values that are no numbers")
        return torch.tensor(np.broadcast_to(table, shape), dtype=torch.float32)
    except (OSError, ValueError, TypeError, EOFError) as error:
        raise ModelError(f"{file} is not a table of prompts ({error}). Give a .npy of shape {tuple(shape)}.") from error
