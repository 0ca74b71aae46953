"""Patch analysis: what a set of regions comes to. It serves a whole map, or any choice of its regions."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from landshift.analysis.shapes import EDGE_DEPTH_PX
from landshift.analysis.spread import Parts, Spread

# Both are Forest-Chat's: a handful of pixels has no shape, and beyond this ratio a patch may be a road.
SHAPELESS_PX = 5
LINEAR_ELONGATION = 3

_BIN_EDGES = np.array([float(f"{step}e{power}") for power in range(-12, 13) for step in (1, 3)])


class SizeBin(BaseModel):
    least: float
    below: float
    count: int
    area: float


class PlaceFigures(BaseModel):
    name: str
    count: int
    area: float


class ShapeFigures(BaseModel):
    """Of the patches that are large enough to have a shape."""

    count: int
    compactness: Spread
    elongation: Spread
    linear_count: int
    linear_percent: float
    linear_area: float
    linear_length: float
    orientation_deg: float | None
    """The mean direction of the linear patches."""
    orientation_spread_deg: float | None
    """Their root-mean-square angle to it: 0 if they are parallel, and about 50 if they lie every way."""


class PatchFigures(BaseModel):
    area_unit: Literal["ha", "px"]
    length_unit: Literal["m", "px"]
    count: int
    area: float
    perimeter: float
    size: Spread
    histogram: list[SizeBin]
    shape: ShapeFigures | None
    edge_depth: float
    edge_percent: float
    core_percent: float
    places: list[PlaceFigures]
    """By where each patch's centre lies, the largest area first."""


@dataclass(frozen=True)
class Patches:
    """The fields of regions.gpkg, as arrays: `patches.where(patches["area_ha"] > 5).figures()`."""

    fields: Mapping[str, np.ndarray]
    pixel_size_m: float | None

    def __len__(self) -> int:
        return len(self["area_px"])

    def __getitem__(self, field: str) -> np.ndarray:
        return self.fields[field]

    def where(self, chosen: np.ndarray) -> "Patches":
        """Those that a mask, or an array of positions, picks."""
        return Patches({name: values[chosen] for name, values in self.fields.items()}, self.pixel_size_m)

    @property
    def area_unit(self) -> Literal["ha", "px"]:
        return "px" if self.pixel_size_m is None else "ha"

    @property
    def length_unit(self) -> Literal["m", "px"]:
        return "px" if self.pixel_size_m is None else "m"

    @property
    def area(self) -> NDArray[np.float64]:
        return np.asarray(self[f"area_{self.area_unit}"], np.float64)

    @property
    def shaped(self) -> NDArray[np.bool_]:
        return self["area_px"] > SHAPELESS_PX

    @property
    def linear(self) -> NDArray[np.bool_]:
        return self.shaped & (self["elongation"] > LINEAR_ELONGATION)

    def figures(self) -> PatchFigures | None:
        """None where there is no patch."""
        return figures_of([self])


def figures_of(parts: Sequence[Patches]) -> PatchFigures | None:
    """Of all the parts together, with no more than a few fields of one in memory."""
    if not (count := sum(map(len, parts))):
        return None
    first, area = parts[0], sum(part.area.sum() for part in parts)
    core_percent = 100 * float(sum((part["core_share"] * part.area).sum() for part in parts) / area)
    return PatchFigures(
        area_unit=first.area_unit,
        length_unit=first.length_unit,
        count=count,
        area=area,
        perimeter=sum(part[f"perimeter_{first.length_unit}"].sum() for part in parts),
        size=Spread.of(lambda: (part.area for part in parts)),
        histogram=_histogram(parts),
        shape=_shape(parts),
        edge_depth=EDGE_DEPTH_PX * (first.pixel_size_m or 1),
        edge_percent=100 - core_percent,
        core_percent=core_percent,
        places=_places(parts),
    )


def _shape(parts: Sequence[Patches]) -> ShapeFigures | None:
    shaped, linear, linear_area, linear_length = 0, 0, 0.0, 0.0
    for part in parts:
        chosen = part.linear
        shaped, linear = shaped + int(part.shaped.sum()), linear + int(chosen.sum())
        linear_area += part.area[chosen].sum()
        linear_length += part[f"length_{part.length_unit}"][chosen].sum()
    if not shaped:
        return None
    axis = _mean_axis(lambda: (part["orientation_deg"][part.linear] for part in parts), linear) if linear else None
    return ShapeFigures(
        count=shaped,
        compactness=Spread.of(lambda: (part["compactness"][part.shaped] for part in parts)),
        elongation=Spread.of(lambda: (part["elongation"][part.shaped] for part in parts)),
        linear_count=linear,
        linear_percent=100 * linear / shaped,
        linear_area=linear_area,
        linear_length=linear_length,
        orientation_deg=axis[0] if axis else None,
        orientation_spread_deg=axis[1] if axis else None,
    )


def _places(parts: Sequence[Patches]) -> list[PlaceFigures]:
    position: dict[str, int] = defaultdict(lambda: len(position))
    places: dict[str, PlaceFigures] = {}
    for part in parts:
        place = np.fromiter(map(position.__getitem__, part["place"]), np.intp, len(part))
        found = zip(position, np.bincount(place).tolist(), np.bincount(place, part.area).tolist(), strict=False)
        for name, count, area in found:
            total = places.setdefault(name, PlaceFigures(name=name, count=0, area=0))
            total.count, total.area = total.count + count, total.area + area
    return sorted(places.values(), key=lambda place: (-place.area, place.name))


def _histogram(parts: Sequence[Patches]) -> list[SizeBin]:
    counts, areas = np.zeros(len(_BIN_EDGES) - 1, np.int64), np.zeros(len(_BIN_EDGES) - 1)
    for area in (part.area for part in parts):
        # A patch of exactly a bin's least size is in it, however its sum was rounded.
        bins = np.searchsorted(_BIN_EDGES[1:-1], area * (1 + 1e-9), "right")
        counts += np.bincount(bins, minlength=len(counts))
        areas += np.bincount(bins, area, len(counts))
    first, last = np.flatnonzero(counts)[[0, -1]]
    return [
        SizeBin(least=_BIN_EDGES[at], below=_BIN_EDGES[at + 1], count=counts[at], area=areas[at])
        for at in range(first, last + 1)
    ]


def _mean_axis(degrees: Parts, count: int) -> tuple[float, float]:
    """An axis at 179° is next to one at 1°, so the angles are doubled to be averaged."""
    mean = np.angle(sum(np.exp(2j * np.radians(part)).sum() for part in degrees()))
    squares = sum(np.square(np.angle(np.exp(1j * (2 * np.radians(part) - mean)))).sum() for part in degrees())
    return round(float(np.degrees(mean)) / 2, 2) % 180, round(float(np.degrees(np.sqrt(squares / count))) / 2, 2)
