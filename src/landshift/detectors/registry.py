"""The models at hand, by name."""

import os
from collections.abc import Callable, Mapping
from typing import Any

from landshift.bundles.bundle import CARD_FILE, bundle_folder, open_bundle, read_card, shipped_names
from landshift.bundles.devices import check_device
from landshift.bundles.preset import PresetCard, is_preset
from landshift.detectors.anychange.detector import AnyChange
from landshift.detectors.indices import BurnRatioDifference, NdviDifference
from landshift.detectors.network import Network
from landshift.detectors.preset import Preset
from landshift.detectors.protocol import Detector
from landshift.detectors.spectral.detector import Spectral
from landshift.errors import ModelError

_UNTRAINED: dict[str, Callable[[Mapping[str, Any], str], Detector]] = {
    "spectral": lambda settings, _: Spectral(settings),
    "dndvi": lambda settings, _: NdviDifference(settings),
    "dnbr": lambda settings, _: BurnRatioDifference(settings),
    "anychange": AnyChange,
}


def model_names() -> list[str]:
    return [*_UNTRAINED, *shipped_names()]


def open_detector(
    model: str | os.PathLike[str], settings: Mapping[str, Any] | None = None, device: str = "auto"
) -> Detector:
    """`model` is a name or a bundle's folder."""
    check_device(device)
    settings = settings or {}
    name = model.lower() if isinstance(model, str) else None
    if name in _UNTRAINED:
        return _UNTRAINED[name](settings, device)
    folder = bundle_folder(model)
    if not folder.exists():
        raise ModelError(
            f"There is no model '{model}'. Choose auto, {', '.join(model_names())}, or the folder of a bundle."
        )
    if not is_preset(folder / CARD_FILE):
        return Network(open_bundle(folder), settings, device)
    card = read_card(folder, PresetCard)
    if card.detector not in _UNTRAINED:
        raise ModelError(f"{folder} is for the detector '{card.detector}', which is not known. Upgrade landshift.")
    return Preset(card, _UNTRAINED[card.detector]({**card.settings, **settings}, device))
