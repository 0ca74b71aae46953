"""Areas, lengths and shares, in the unit that was asked for."""

from dataclasses import dataclass
from typing import Literal

from landshift.analysis.sentence import counted, figure, hectares
from landshift.analysis.stated import HECTARES_IN, METRES_IN
from landshift.errors import SettingError

AreaUnit = Literal["ha", "acres", "km2", "m2", "mi2", "ft2", "pitches", "px"]
LengthUnit = Literal["m", "km", "ft", "mi"]

NO_GROUND_SIZE = "The pixels' size on the ground is unknown; tell me how many metres wide a pixel is."

_WRITTEN = {"km2": "km²", "m2": "m²", "mi2": "square miles", "ft2": "square feet", "pitches": "football pitches"}


def number(value: float) -> str:
    return figure(value, 4)


def share(part: float, whole: float) -> float:
    return 100 * part / whole if whole else 0.0


def percent(value: float) -> str:
    """Never rounds a part up to the whole."""
    return f"{figure(min(value, 99.9) if value < 100 - 1e-9 else value)}%"


def written(value: float, unit: str) -> str:
    if unit == "px":
        return counted(round(value), "pixel") if value % 1 == 0 else f"{number(value)} pixels"
    # Hectares have the caption's digits, so that one area reads the same in both.
    return f"{hectares(value) if unit == 'ha' else number(value)} {_WRITTEN.get(unit, unit)}"


@dataclass(frozen=True)
class Units:
    """Sizes come in as hectares, or as pixels where `in_pixels`."""

    area: str
    note: str = ""

    @classmethod
    def asked(cls, unit: AreaUnit | None, pixel_size_m: float | None) -> "Units":
        if pixel_size_m is None:
            return cls("px", "" if unit in (None, "px") else f"{NO_GROUND_SIZE} Until then I can give only pixels.")
        return cls(unit or "ha", "A pitch is taken as 105 by 68 m." if unit == "pitches" else "")

    @property
    def in_pixels(self) -> bool:
        return self.area == "px"

    def value(self, size: float) -> float:
        return float(size) / HECTARES_IN.get(self.area, 1)

    def __call__(self, size: float) -> str:
        return written(self.value(size), self.area)


def length(value: float, unit: LengthUnit | None, pixel_size_m: float | None) -> str:
    """`value` is in metres, or in pixels where the ground size is unknown."""
    if pixel_size_m is None:
        if unit:
            raise SettingError(NO_GROUND_SIZE)
        return f"{number(value)} pixels"
    return f"{number(value / METRES_IN[unit or 'm'])} {unit or 'm'}"
