"""The models at hand, by name."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from landshift.bundles.bundle import CARD_FILE, open_bundle, shipped_names
from landshift.detectors.indices import BurnRatioDifference, NdviDifference
from landshift.detectors.network import Network
from landshift.detectors.protocol import Detector
from landshift.detectors.spectral.detector import Spectral
from landshift.errors import ModelError, SettingError

_UNTRAINED: dict[str, Callable[[Mapping[str, Any]], Detector]] = {
    "spectral": Spectral,
    "dndvi": NdviDifference,
    "dnbr": BurnRatioDifference,
}


def model_names() -> list[str]:
    return [*_UNTRAINED, *shipped_names()]


def open_detector(
    model: str | os.PathLike[str], settings: Mapping[str, Any] | None = None, device: str = "auto"
) -> Detector:
    """`model` is a name or a bundle's folder."""
    if device not in ("auto", "cpu", "cuda"):
        raise SettingError(f"--device {device} is not known. Choose auto, cpu or cuda.")
    settings = settings or {}
    name = model.lower() if isinstance(model, str) else None
    if name in _UNTRAINED:
        return _UNTRAINED[name](settings)
    if name in shipped_names():
        return Network(open_bundle(name), settings, device)
    folder = Path(model).expanduser()
    if not folder.exists():
        raise ModelError(
            f"There is no model '{model}'. Choose auto, {', '.join(model_names())}, or the folder of a bundle."
        )
    return Network(open_bundle(folder.parent if folder.name == CARD_FILE else folder), settings, device)
