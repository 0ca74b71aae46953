"""Patch analysis: what a set of regions comes to. It serves a whole map, or any choice of its regions."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from landshift.analysis.shapes import EDGE_DEPTH_PX

# Both are Forest-Chat's: a handful of pixels has no shape, and beyond this ratio a patch may be a road.
SHAPELESS_PX = 5
LINEAR_ELONGATION = 3

_BIN_EDGES = np.array([float(f"{step}e{power}") for power in range(-12, 13) for step in (1, 3)])


class Spread(BaseModel):
    mean: float
    median: float
    least: float
    greatest: float
    variation: float
    """The standard deviation over the mean."""

    @classmethod
    def of(cls, values: NDArray[np.float64]) -> "Spread":
        mean = values.mean()
        return cls(
            mean=mean,
            median=np.median(values),
            least=values.min(),
            greatest=values.max(),
            variation=values.std() / mean,
        )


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
    def linear(self) -> NDArray[np.bool_]:
        return (self["area_px"] > SHAPELESS_PX) & (self["elongation"] > LINEAR_ELONGATION)

    def figures(self) -> PatchFigures | None:
        """None where there is no patch."""
        if not len(self):
            return None
        area = self.area
        core_percent = 100 * float(np.average(self["core_share"], weights=area))
        return PatchFigures(
            area_unit=self.area_unit,
            length_unit=self.length_unit,
            count=len(self),
            area=area.sum(),
            perimeter=self[f"perimeter_{self.length_unit}"].sum(),
            size=Spread.of(area),
            histogram=_histogram(area),
            shape=self._shape(),
            edge_depth=EDGE_DEPTH_PX * (self.pixel_size_m or 1),
            edge_percent=100 - core_percent,
            core_percent=core_percent,
            places=self._places(),
        )

    def _shape(self) -> ShapeFigures | None:
        shaped, linear = self["area_px"] > SHAPELESS_PX, self.linear
        if not shaped.any():
            return None
        orientation, spread = _mean_axis(self["orientation_deg"][linear]) if linear.any() else (None, None)
        return ShapeFigures(
            count=shaped.sum(),
            compactness=Spread.of(self["compactness"][shaped]),
            elongation=Spread.of(self["elongation"][shaped]),
            linear_count=linear.sum(),
            linear_percent=100 * linear.sum() / shaped.sum(),
            linear_area=self.area[linear].sum(),
            linear_length=self[f"length_{self.length_unit}"][linear].sum(),
            orientation_deg=orientation,
            orientation_spread_deg=spread,
        )

    def _places(self) -> list[PlaceFigures]:
        position: dict[str, int] = defaultdict(lambda: len(position))
        place = np.fromiter(map(position.__getitem__, self["place"]), np.intp, len(self))
        found = zip(position, np.bincount(place).tolist(), np.bincount(place, self.area).tolist(), strict=True)
        places = [PlaceFigures(name=name, count=count, area=area) for name, count, area in found]
        return sorted(places, key=lambda place: (-place.area, place.name))


def _histogram(area: NDArray[np.float64]) -> list[SizeBin]:
    # A patch of exactly a bin's least size is in it, however its sum was rounded.
    bins = np.searchsorted(_BIN_EDGES[1:-1], area * (1 + 1e-9), "right")
    counts, areas = np.bincount(bins).tolist(), np.bincount(bins, area).tolist()
    found = zip(pairwise(_BIN_EDGES), counts, areas, strict=False)
    return [SizeBin(least=a, below=b, count=count, area=total) for (a, b), count, total in found][bins.min() :]


def _mean_axis(degrees: NDArray[np.float64]) -> tuple[float, float]:
    """An axis at 179° is next to one at 1°, so the angles are doubled to be averaged."""
    doubled = np.exp(2j * np.radians(degrees))
    mean = np.angle(doubled.mean())
    off = np.angle(doubled * np.exp(-1j * mean))
    return round(float(np.degrees(mean)) / 2, 2) % 180, round(float(np.degrees(np.sqrt(np.mean(off**2)))) / 2, 2)
