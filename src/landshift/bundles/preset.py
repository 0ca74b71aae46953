"""A bundle without weights: settings that `tune` chose for a detector that needs no training."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field


class PresetCard(BaseModel):
    """The content of its model.json."""

    model_config = ConfigDict(extra="forbid")

    format: Literal[1] = 1
    name: str
    detector: str
    settings: dict[str, Any] = {}
    """As `--set` gives them."""
    threshold: float | None = Field(default=None, gt=0, le=1)
    """None where the settings decide it."""
    tuned_on: str
    scores: dict[str, dict[str, float]] = {}


def is_preset(card_file: Path) -> bool:
    with suppress(OSError, ValueError, TypeError):  # whoever opens it will say what is wrong
        return "detector" in json.loads(card_file.read_bytes())
    return False
