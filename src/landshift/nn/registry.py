"""Architectures by name."""

import inspect
from collections.abc import Callable
from typing import Any

from torch import nn

from landshift.errors import ModelError
from landshift.nn.compact import Compact

ARCHITECTURES: dict[str, Callable[..., nn.Module]] = {"compact": Compact}
"""Each takes the keywords `bands`, `classes` and `pretrained`, and any settings of its own."""


def build(architecture: str, /, **settings: Any) -> nn.Module:
    """Make an untrained network. Nothing is downloaded unless `pretrained=True`."""
    if architecture not in ARCHITECTURES:
        raise ModelError(f"There is no architecture called {architecture!r}. Choose from: {', '.join(ARCHITECTURES)}.")
    make = ARCHITECTURES[architecture]
    known = inspect.signature(make).parameters
    if unknown := [key for key in settings if key not in known]:
        raise ModelError(f"{architecture} has no setting {unknown[0]!r}. Its settings are: {', '.join(known)}.")
    try:
        return make(**settings)
    except (TypeError, ValueError) as error:
        raise ModelError(f"{architecture} cannot be built with {settings}: {error}. Correct the settings.") from error
