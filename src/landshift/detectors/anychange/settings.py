"""What `--set` may say to `anychange`, and what each mode takes where it is silent."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, Field, field_validator

from landshift.detectors.protocol import parse_settings
from landshift.errors import SettingError

NAME = "anychange"
ZOOMS = (0.5, 1, 2, 4)

# The second figure of a pair is for a run with clicks. Those of `faithful` are Forest-Chat's.
_DEFAULTS: dict[str, dict[str, Any]] = {
    "default": {
        "encoder": "sam2.1-hiera-tiny",
        "angle": (33.0, 24.0),
        "quality": (0.2, 0.1),
        "stability": (0.5, 0.35),
        "largest": 0.8,
        "similarity": 42.0,
        "ground": True,
    },
    "faithful": {
        "encoder": "sam-vit-base",
        "angle": 25.0,
        "quality": 0.5,
        "stability": (0.95, 0.85),
        "largest": 0.8,
        "similarity": 70.0,
        "grid": 16,
        "tile_px": 256,
    },
}
_OWN = {"default": ("ground", "zoom"), "faithful": ("grid", "tile_px")}


class AnyChangeSettings(BaseModel):
    mode: Literal["default", "faithful"]
    encoder: str = Field(min_length=1)
    """A short name, a repository on Hugging Face, or a folder."""
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    select: Literal["fixed", "otsu", "top"] = "fixed"
    angle: float = Field(ge=0.5, le=125)
    """Degrees by which an object's embeddings must differ: 180 less the paper's θ."""
    top: int = Field(100, ge=1, le=100_000)
    quality: float = Field(ge=0, lt=1)
    """The least IoU that SAM expects of a mask."""
    stability: float = Field(ge=0, le=1)
    largest: float = Field(gt=0, le=1)
    """The share of a tile that an object must stay below."""
    similarity: float = Field(gt=0, le=180)
    """Degrees within which an object is like one that was clicked."""
    ground: bool = False
    """Whether ground counts that SAM does not outline."""
    zoom: float | None = None
    grid: int = Field(0, ge=1, le=64)
    """Prompts along a tile's side."""
    tile_px: int = Field(0, ge=128, le=2048, multiple_of=128)
    points: tuple[str, ...] = ()
    """Each as X,Y,DATE."""

    @field_validator("mode", "precision", "select", mode="before")
    @classmethod
    def _in_any_case(cls, value: Any) -> Any:
        return value.lower() if isinstance(value, str) else value

    @field_validator("zoom")
    @classmethod
    def _keeps_tiles_on_one_lattice(cls, zoom: float | None) -> float | None:
        if zoom is not None and zoom not in ZOOMS:
            raise ValueError(f"choose {', '.join(map(str, ZOOMS))}")
        return zoom

    @property
    def faithful(self) -> bool:
        return self.mode == "faithful"

    def in_use(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude=set(_OWN["default" if self.faithful else "faithful"]))


def read_settings(given: Mapping[str, Any]) -> AnyChangeSettings:
    mode, clicked = str(given.get("mode", "default")).lower(), bool(given.get("points"))
    defaults = {
        key: value[clicked] if isinstance(value, tuple) else value
        for key, value in _DEFAULTS.get(mode, _DEFAULTS["default"]).items()
    }
    if "top" in given:
        defaults["select"] = "top"
    settings = parse_settings(AnyChangeSettings, {"mode": mode, **defaults, **given}, NAME)
    for other, keys in _OWN.items():
        if other != mode and (misplaced := [key for key in keys if key in given]):
            raise SettingError(f"--set {misplaced[0]} is for mode={other}. Leave it out, or set that mode.")
    if settings.select != "top" and "top" in given:
        raise SettingError(f"--set top is for select=top, not select={settings.select}. Leave out one of them.")
    return settings
