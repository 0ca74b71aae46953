"""A bundle's description, and how it is found and opened. Nothing here runs code from one."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from landshift.bundles.preset import PresetCard, is_preset
from landshift.errors import ModelError, first_fault

CARD_FILE = "model.json"
WEIGHTS_FILE = "weights.safetensors"
ONNX_FILE = "model.onnx"
SHIPPED_FOLDER = Path(__file__).parent / "shipped"

Card = TypeVar("Card", bound=BaseModel)


class Normalisation(BaseModel):
    """Per band, on values from 0 to 255: the torch network takes (value - mean) / std."""

    model_config = ConfigDict(extra="forbid")

    mean: list[float]
    std: list[float]


class BundleCard(BaseModel):
    """The content of model.json."""

    model_config = ConfigDict(extra="forbid")

    format: Literal[1] = 1
    name: str
    architecture: str
    settings: dict[str, Any] = {}
    """Keywords for `landshift.nn.build`."""
    finds: str
    """What the model looks for, as it reads after "no": "building change"."""
    classes: list[str] = Field(min_length=2, max_length=255)
    """Names by value; the first is "no change"."""
    bands: list[str] = Field(min_length=1)
    normalisation: Normalisation
    pixel_size_m: float | None = Field(default=None, gt=0)
    """The pixel size that it was trained at, to which imagery is resampled."""
    suits_pixel_size_m: tuple[float, float] | None = None
    threshold: float = Field(default=0.5, gt=0, lt=1)
    margin_px: int = Field(default=32, ge=0, le=256, multiple_of=32)
    """Context that the network needs around a tile."""
    engine: Literal["onnx", "torch"] = "onnx"
    """Which runs it faster on a CPU."""
    training_data: str
    licence: str
    scores: dict[str, dict[str, float]] = {}
    """By the data that they were measured on, then by metric."""

    @property
    def is_light(self) -> bool:
        """Whether the network is quick and looks only a short way around, so gets large tiles and a second look."""
        return self.architecture == "compact"


@dataclass(frozen=True)
class Bundle:
    folder: Path
    card: BundleCard

    @property
    def edition(self) -> tuple[object, ...]:
        """Its card, and the sizes and times of its weights. Shipped ones get new times with every install."""
        own = [] if self.folder.parent == SHIPPED_FOLDER else [self.folder / ONNX_FILE, self.folder / WEIGHTS_FILE]
        weights = [file.stat() for file in own if file.is_file()]
        return self.card.model_dump_json(), *((facts.st_size, facts.st_mtime_ns) for facts in weights)


def shipped_names() -> list[str]:
    return sorted(card.parent.name for card in SHIPPED_FOLDER.glob(f"*/{CARD_FILE}"))


def bundle_folder(model: str | os.PathLike[str]) -> Path:
    """Of shipped weights by name, or of a bundle by its folder or its model.json."""
    if isinstance(model, str) and model.lower() in shipped_names():
        return SHIPPED_FOLDER / model.lower()
    path = Path(model).expanduser()
    return path.parent if path.name == CARD_FILE else path


def open_bundle(model: str | os.PathLike[str]) -> Bundle:
    folder = bundle_folder(model)
    if is_preset(folder / CARD_FILE):
        raise ModelError(
            f"{folder} holds settings that `landshift tune` chose, and no network. "
            "Give a folder that `landshift train` wrote, or the name of shipped weights."
        )
    return Bundle(folder, read_card(folder, BundleCard))


def is_bundle(folder: Path) -> bool:
    """Of a network, or of tuned settings."""
    try:
        read_card(folder, PresetCard if is_preset(folder / CARD_FILE) else BundleCard)
    except ModelError:
        return False
    return True


def read_card(folder: Path, kind: type[Card]) -> Card:
    file = folder / CARD_FILE
    try:
        return kind.model_validate_json(file.read_bytes())
    except OSError as error:
        raise ModelError(
            f"{folder} is not a model bundle: {CARD_FILE} cannot be read ({error.strerror}). "
            "Give the folder that `landshift train` wrote, or a name from `landshift models`."
        ) from error
    except ValidationError as error:
        raise ModelError(
            f"{file} is not a model description that this version understands ({first_fault(error)}). "
            "Copy the bundle again, or upgrade landshift."
        ) from error
