"""Architectures by name: landshift's own, and those that installed packages add."""

import inspect
from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import entry_points
from typing import Any, get_origin

from pydantic import TypeAdapter, ValidationError
from torch import nn

from landshift.errors import ModelError
from landshift.nn.compact import Compact
from landshift.nn.mambabcd import SIZES, MambaBCD
from landshift.nn.mci.network import MCI
from landshift.nn.synercd.network import SynerCD
from landshift.nn.unet import UNetSiamDiff

ENTRY_POINT_GROUP = "landshift.architectures"

ARCHITECTURES: dict[str, Callable[..., nn.Module]] = {
    "compact": Compact,
    "unet-siamdiff": UNetSiamDiff,
    **{f"mambabcd-{size}": partial(MambaBCD, **settings) for size, settings in SIZES.items()},
    "synercd": SynerCD,
    "mci": MCI,
}
"""Each takes the keywords `bands`, `classes` and `pretrained`, and any settings of its own."""


def build(architecture: str, /, **settings: Any) -> nn.Module:
    """Make an untrained network, in eval mode. Nothing is downloaded unless `pretrained=True`."""
    make = _maker(architecture)
    known = inspect.signature(make).parameters
    if "pretrained" not in known and not settings.get("pretrained"):
        settings.pop("pretrained", None)  # a network with no pretrained parts need not take the keyword
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in known.values())
    if not takes_any and (unknown := [key for key in settings if key not in known]):
        raise ModelError(f"{architecture} has no setting {unknown[0]!r}. Its settings are: {', '.join(known)}.")
    try:
        typed = {
            key: _typed(key, value, known[key].annotation) if architecture in ARCHITECTURES else value
            for key, value in settings.items()
        }
        return make(**typed).eval()
    except (TypeError, ValueError, IndexError, RuntimeError) as error:
        raise ModelError(f"{architecture} cannot be built with {settings}: {error}. Correct the settings.") from error


def is_built_in(net: nn.Module) -> bool:
    """Only these are known to bear tricks such as a channels-last layout."""
    return type(net).__module__.startswith("landshift.")


def _typed(key: str, value: Any, kind: Any) -> Any:
    """Otherwise the text "off" would count as true."""
    if get_origin(kind) is Sequence and isinstance(value, int):
        value = [value]
    try:
        return TypeAdapter(kind).validate_python(value)
    except ValidationError as error:
        raise ValueError(f"{key}: {error.errors()[0]['msg']}") from error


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
    except Exception as error:  # importing someone's package can raise anything
        raise ModelError(
            f"The package that adds {architecture!r} fails to load ({error}). Install it again."
        ) from error
