"""The recipe: everything about a training run but the data, as read from TOML."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from landshift.errors import SettingError

Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]
LossName = Literal["cross_entropy", "dice", "focal", "contrastive", "lovasz"]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Description(_Table):
    """What the bundle says about itself."""

    name: str | None = None
    finds: str = "change"
    bands: list[str] | None = Field(default=None, min_length=1)
    pixel_size_m: Positive | None = None
    suits_pixel_size_m: tuple[Positive, Positive] | None = None
    margin_px: int = Field(default=32, ge=0, le=256, multiple_of=32)
    training_data: str | None = None
    licence: str = "Not stated: the terms of its training data apply."


class Network(_Table):
    architecture: str = "compact"
    pretrained: bool = False
    settings: dict[str, Any] = {}

    @field_validator("settings")
    @classmethod
    def _leave_to_the_data(cls, settings: dict[str, Any]) -> dict[str, Any]:
        if fixed := sorted({"bands", "classes", "pretrained"} & settings.keys()):
            raise ValueError(f"{fixed[0]} comes from the data, or is a key of [network] itself")
        return settings


class Schedule(_Table):
    steps: int = Field(default=4000, ge=1)
    minutes: Positive | None = None
    """Where given, the schedule is fitted to this time, and `steps` is not used."""
    batch: int = Field(default=16, ge=2)
    crop_px: int = Field(default=128, ge=32, multiple_of=32)
    learning_rate: Positive | None = None
    """By default, the architecture's own."""
    weight_decay: float = Field(default=0.05, ge=0)
    validations: int = Field(default=8, ge=1)
    bfloat16: bool = True
    """Where the hardware has it."""


class Augmentation(_Table):
    """Shares are of the crops in a batch; those from `relight` on are drawn for each date."""

    near_change: Share = 0.3
    warp: Share = 0.5
    zoom: float = Field(default=1.5, ge=1, le=4)
    paste: Share = 0.4
    repaint: Share = 0.2
    unchanged: Share = 0.1
    shift: Share = 0.3
    coarsen: Share = 0.08
    relight: Share = 0.7
    blur: Share = 0.2
    noise: Share = 0.2
    jpeg: Share = 0.15


class Recipe(_Table):
    seed: int = Field(default=0, ge=0, lt=2**63)
    model: Description = Description()
    network: Network = Network()
    schedule: Schedule = Schedule()
    augmentation: Augmentation = Augmentation()
    loss: dict[LossName, Annotated[float, Field(ge=0)]] | None = None
    """Weights of the losses to sum. By default, the architecture's own."""

    @field_validator("loss")
    @classmethod
    def _some_loss(cls, loss: dict[LossName, float] | None) -> dict[LossName, float] | None:
        if loss is not None and not any(loss.values()):
            raise ValueError("at least one loss must have a weight")
        return loss


def read_recipe(
    file: Path | None,
    *,
    architecture: str | None = None,
    minutes: float | None = None,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Recipe:
    """The recipe in `file`, or the default one, with the options that were given laid over it."""
    table = _validate(_read_toml(file) if file else {}, f"The recipe {file}").model_dump()
    if architecture not in (None, table["network"]["architecture"]):
        table["network"] |= {"architecture": architecture, "settings": {}}  # they were the other's
    table["network"]["settings"] |= settings or {}
    if "pretrained" in (settings or {}):
        table["network"]["pretrained"] = table["network"]["settings"].pop("pretrained")
    if seed is not None:
        table["seed"] = seed
    if minutes is not None:
        table["schedule"]["minutes"] = minutes
    return _validate(table, "An option")


def _read_toml(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file.read_text(encoding="utf-8"))
    except OSError as error:
        raise SettingError(f"The recipe {file} cannot be read ({error.strerror}). Check its path.") from error
    except ValueError as error:
        raise SettingError(f"The recipe {file} is not TOML ({error}). Correct it.") from error


def _validate(table: dict[str, Any], source: str) -> Recipe:
    try:
        return Recipe.model_validate(table)
    except ValidationError as error:
        faults = "; ".join(
            f"{'.'.join(map(str, fault['loc']))}: "
            + ("there is no such key" if fault["type"] == "extra_forbidden" else fault["msg"])
            for fault in error.errors()
        )
        raise SettingError(
            f"{source} cannot be used ({faults}). docs/training.md lists the keys and their values."
        ) from error
