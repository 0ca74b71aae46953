"""Options that several commands share."""

import tomllib
from dataclasses import dataclass
from typing import Annotated, Any

from cyclopts import Parameter

from landshift.errors import SettingError

AsJson = Annotated[bool, Parameter(name="--json", help="Print one JSON object, and nothing else, on standard output.")]
WithOnnx = Annotated[
    bool,
    Parameter(
        negative="--no-onnx", help="Export a graph that runs without torch. A large network takes a minute or two."
    ),
]
ModelSettings = Annotated[
    tuple[str, ...],
    Parameter(name="--set", show_default=False, help="KEY=VALUE, one of the model's own settings. May be repeated."),
]
NetworkSettings = Annotated[
    tuple[str, ...],
    Parameter(name="--set", show_default=False, help="KEY=VALUE, one of the architecture's settings. May be repeated."),
]


@Parameter(name="*", group="Reading the images")
@dataclass(frozen=True, kw_only=True)
class ReadingOptions:
    bands: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None
    """The files' band order, such as red,green,blue,nir. Other names: coastal, swir1, swir2, ndvi; - skips a band."""
    after_bands: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None
    """The later image's band order, where it differs."""
    pixel_size: float | None = None
    """Metres, for images without georeferencing."""
    mask: tuple[str, ...] = ()
    """Polygons, or a raster that is not zero, over ground to treat as not observed. May be repeated."""
    before_offset: float | None = None
    """The reflectance offset of the earlier image, where its metadata is wrong: -0.1 or 0 for Sentinel-2."""
    after_offset: float | None = None
    """The same for the later image."""


def parse_assignments(texts: tuple[str, ...], flag: str = "--set") -> dict[str, str]:
    settings = {}
    for text in texts:
        key, equals, value = text.partition("=")
        if not equals:
            raise SettingError(f"{flag} {text} has no value. Write it as KEY=VALUE.")
        settings[key.strip().lower().replace("-", "_")] = value.strip()
    return settings


def parse_typed(texts: tuple[str, ...], flag: str = "--set") -> dict[str, Any]:
    """Values as TOML spells them, but with quotes and a list's brackets optional."""

    def typed(text: str) -> Any:
        for spelling in (text, text.lower(), f"[{text}]"):
            try:
                return tomllib.loads(f"value = {spelling}")["value"]
            except tomllib.TOMLDecodeError:
                continue
        return text

    return {key: typed(text) for key, text in parse_assignments(texts, flag).items()}
