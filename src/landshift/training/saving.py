"""The files of a bundle, which appear whole or not at all."""

from contextlib import AbstractContextManager
from pathlib import Path

import safetensors.torch
from torch import Tensor

from landshift.bundles.bundle import CARD_FILE, ONNX_FILE, WEIGHTS_FILE, BundleCard, is_bundle
from landshift.datasets.fingerprints import FINGERPRINTS_FILE
from landshift.results.staging import refuse_to_replace, staged_folder

_FILES = (WEIGHTS_FILE, ONNX_FILE, FINGERPRINTS_FILE, CARD_FILE)


def check_destination(out: Path, *, overwrite: bool) -> None:
    refuse_to_replace(out, overwrite, _FILES, is_bundle)


def staged_bundle(out: Path, *, overwrite: bool) -> AbstractContextManager[Path]:
    return staged_folder(out, overwrite=overwrite, owned=_FILES, is_ours=is_bundle)


def save_bundle(folder: Path, card: BundleCard, tensors: dict[str, Tensor], onnx: bytes | None) -> None:
    (folder / WEIGHTS_FILE).write_bytes(safetensors.torch.save(tensors))
    if onnx is not None:
        (folder / ONNX_FILE).write_bytes(onnx)
    (folder / CARD_FILE).write_text(card.model_dump_json(indent=2) + "\n", encoding="utf-8")
