"""Architectures by name: landshift's own, and those that installed packages add."""

import inspect
from collections.abc import Callable
from functools import partial
from importlib.metadata import entry_points
from typing import Any

from torch import nn

from landshift.errors import ModelError
from landshift.nn.compact import Compact
from landshift.nn.mambabcd import SIZES, MambaBCD
from landshift.nn.synercd.network import SynerCD
from landshift.nn.unet import UNetSiamDiff

ENTRY_POINT_GROUP = "landshift.architectures"

ARCHITECTURES: dict[str, Callable[..., nn.Module]] = {
    "compact": Compact,
    "unet-siamdiff": UNetSiamDiff,
    **{f"mambabcd-{size}": partial(MambaBCD, **settings) for size, settings in SIZES.items()},
    "synercd": SynerCD,
}
"""Each takes the keywords `bands`, `classes` and `pretrained`, and any settings of its own."""


def build(architecture: str, /, **settings: Any) -> nn.Module:
    """Make an untrained network. Nothing is downloaded unless `pretrained=True`."""
    make = _maker(architecture)
    known = inspect.signature(make).parameters
    if "pretrained" not in known and not settings.get("pretrained"):
        settings.pop("pretrained", None)  # a network with no pretrained parts need not take the keyword
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in known.values())
    if not takes_any and (unknown := [key for key in settings if key not in known]):
        raise ModelError(f"{architecture} has no setting {unknown[0]!r}. Its settings are: {', '.join(known)}.")
    try:
        return make(**settings)
    except (TypeError, ValueError) as error:
        raise ModelError(f"{architecture} cannot be built with {settings}: {error}. Correct the settings.") from error


def _maker(architecture: str) -> Callable[..., nn.Module]:
    """A name can only pick among what is installed: it is never a path to import."""
    if architecture in ARCHITECTURES:
        return ARCHITECTURES[architecture]
    added = entry_points(group=ENTRY_POINT_GROUP)
    if architecture not in added.names:
        raise ModelError(
            f"There is no architecture called {architecture!r}. Choose from: "
            f"{', '.join([*ARCHITECTURES, *sorted(added.names)])}; or install the package that adds it."
        )
    try:
        return added[architecture].load()
    except (ImportError, AttributeError) as error:
        raise ModelError(
            f"The package that adds {architecture!r} fails to load ({error}). Install it again."
        ) from error
