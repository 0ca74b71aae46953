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
_Ground = Annotated[str | None, Parameter(group="Choosing the ground")]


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


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class DetectOptions:
    model: str = "auto"
    """auto, a name from `landshift models`, or a bundle's folder."""
    threshold: float | None = None
    """The score, from 0 to 1, at which a pixel counts as changed. Each model has its own default."""
    min_area: float = 0.0
    """Hectares; smaller patches count as unchanged."""
    point: Annotated[tuple[str, ...], Parameter(allow_leading_hyphen=True, show_default=False)] = ()
    """X,Y[,before], in map coordinates or else pixels: anychange keeps changes like that object. May be repeated."""
    set: ModelSettings = ()
    aoi: _Ground = None
    """Polygons: map only the ground inside them."""
    zones: _Ground = None
    """Polygons: give figures for each, in zones.csv and the report."""
    zone_field: _Ground = None
    """The field that names the zones."""
    within: _Ground = None
    """A baseline forest map, as polygons or a raster. Vegetation loss inside it is forest loss."""
    coregister: Annotated[bool, Parameter(negative="--no-coregister", group="Reading the images")] = True
    """Measure and correct a shift between the dates."""
    workers: Annotated[int | None, Parameter(group="Running")] = None
    """How many cores to use on this machine. By default all, up to 8."""
    scheduler: Annotated[str | None, Parameter(group="Running")] = None
    """The address of a Dask scheduler, such as tcp://10.0.0.5:8786. Its workers then do the mapping."""
    device: Annotated[str, Parameter(group="Running")] = "auto"
    """auto, cpu or cuda, for networks that run in torch."""

    def keywords(self) -> dict[str, Any]:
        """As `landshift.detect` takes them."""
        return vars(self) | {"set": parse_assignments(self.set)}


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
