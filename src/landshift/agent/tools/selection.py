"""The arguments that tools share: which change, on which ground, in which patches."""

import operator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from landshift.agent.kinds import Kind, find_kind
from landshift.agent.parts import Cut, Part, Side
from landshift.agent.survey import Survey, sizes
from landshift.agent.tools.tool import Name, Tool, sentences
from landshift.agent.units import NO_GROUND_SIZE, AreaUnit, Units, written
from landshift.analysis.patches import Patches
from landshift.analysis.sentence import counted, listed
from landshift.analysis.stated import HECTARES_IN
from landshift.errors import SettingError

Size = Annotated[float | None, Field(ge=0)]
Order = Literal[
    "largest", "smallest", "longest", "most elongated", "most compact", "least compact", "strongest", "weakest"
]
BOUNDS = {"over": operator.gt, "at_least": operator.ge, "under": operator.lt, "at_most": operator.le}
_SORT_KEYS = {
    "largest": ("area", -1),
    "smallest": ("area", 1),
    "longest": ("length", -1),
    "most elongated": ("elongation", -1),
    "most compact": ("compactness", -1),
    "least compact": ("compactness", 1),
    "strongest": ("score", -1),
    "weakest": ("score", 1),
}


@dataclass(frozen=True)
class Ground:
    survey: Survey
    part: Part | None
    zone: str | None
    units: Units
    outside: bool = False

    @property
    def is_whole(self) -> bool:
        return self.part is None and self.zone is None

    @property
    def name(self) -> str:
        if self.outside:
            return f"the {self.part.name if self.part else 'ground'} outside {self.zone}"
        return " of ".join(filter(None, [f"the {self.part.name}" if self.part else None, self.zone]))

    @property
    def where(self) -> str:
        return "" if self.is_whole else f" in {self.name}"

    @property
    def sizes(self) -> np.ndarray:
        """By value, as `units` takes them."""
        pixels = self.units.in_pixels
        here = sizes(self.survey.tally(self.part, self.zone, in_pixels=pixels), in_pixels=pixels)
        if not self.outside:
            return here
        # Stored hectares are rounded to the sixth decimal.
        return np.maximum(Ground(self.survey, self.part, None, self.units).sizes - here, 0).round(5)

    @property
    def whole(self) -> "Ground":
        return Ground(self.survey, None, None, self.units)

    def within(self, side: Side, cut: Cut) -> "Ground":
        """A part of the zone; or, outside one, of the scene."""
        return replace(self, part=self.survey.part(side, cut, None if self.outside else self.zone))

    def holds_centres(self) -> NDArray[np.bool_]:
        inside = np.ones(len(self.survey.patches), bool)
        if self.part:
            (top, bottom), (left, right) = self.part.window.ranges
            cols, rows = self.survey.centres.T
            inside &= (top <= rows) & (rows < bottom) & (left <= cols) & (cols < right)
        return inside & (self.survey.centred_in(self.zone) != self.outside) if self.zone else inside


class OnGround(Tool):
    part: Side | None = None
    """Only this part of the scene."""
    cut: Cut = "half"
    """Whether `part` is a half (or a quarter, for a corner), a third or a ninth."""
    zone: Name | None = None
    """Only this zone; `part` is then of the zone."""
    outside: bool = False
    """All but that zone."""
    unit: AreaUnit | None = None
    """Of the answer; by default hectares."""

    def ground(self, survey: Survey) -> Ground:
        zone = self.zone and survey.zoning.named(self.zone)
        if self.outside and not zone:
            raise SettingError("I can measure outside one zone at a time. Name it.")
        ground = Ground(survey, None, zone, Units.asked(self.unit, survey.pixel_size_m), self.outside)
        return ground.within(self.part, self.cut) if self.part else ground


class OfKind(OnGround):
    kind: Name | None = None
    """Only this class of change, such as "vegetation loss"."""


class Bounded(OfKind):
    over: Size = None
    at_least: Size = None
    under: Size = None
    at_most: Size = None
    size_unit: AreaUnit = "ha"
    """Of those four limits on size."""

    @property
    def limits(self) -> dict[str, float]:
        return {name: value for name in BOUNDS if (value := getattr(self, name)) is not None}

    def within_limits(self, values: np.ndarray) -> NDArray[np.bool_]:
        # A size that equals a limit does so however its sum was rounded.
        return np.all(
            [
                np.ones(len(values), bool),
                *(
                    BOUNDS[name](np.where(np.isclose(values, limit, 1e-9, 0), limit, values), limit)
                    for name, limit in self.limits.items()
                ),
            ],
            axis=0,
        )

    def sized(self, patches: Patches) -> NDArray[np.bool_]:
        if self.size_unit == "px" or not self.limits:
            return self.within_limits(patches["area_px"])
        if patches.pixel_size_m is None:
            raise SettingError(f"{NO_GROUND_SIZE} Or give the limit in pixels.")
        return self.within_limits(patches.area / HECTARES_IN[self.size_unit])

    def limits_in_words(self) -> str:
        return listed([f"{name.replace('_', ' ')} {written(v, self.size_unit)}" for name, v in self.limits.items()])


@dataclass(frozen=True)
class Chosen:
    ground: Ground
    kind: Kind
    positions: NDArray[np.intp]
    """Among the map's patches."""
    label: str
    """As it reads after "the"."""
    terms: str
    """What sets them apart, as it reads after "patches"."""

    @cached_property
    def patches(self) -> Patches:
        return self.ground.survey.patches.where(self.positions)

    @property
    def sizes(self) -> np.ndarray:
        return self.ground.survey.patches["area_px" if self.ground.units.in_pixels else "area_ha"][self.positions]

    @property
    def notes(self) -> str:
        by_centre = "A patch counts whole, where its centre lies." * (not self.ground.is_whole)
        by_class = "A patch goes by its commonest class." * (not self.kind.is_all)
        return sentences(by_centre, by_class, self.kind.note, self.ground.units.note)


class OfPatches(Bounded):
    linear: bool = False
    """Only long, narrow patches, like roads."""
    order: Order = "largest"
    first: Annotated[int | None, Field(ge=1)] = None
    """Only so many, in that order."""
    skip: Annotated[int, Field(ge=0)] = 0
    """So many are passed over first: 1 for the second largest."""
    region: Annotated[int | None, Field(ge=1)] = None
    """Only the patch of this number."""

    @property
    def picks_patches(self) -> bool:
        """Whether it chooses by anything but class and ground."""
        return bool(self.limits or self.linear or self.first or self.skip or self.region)

    def chosen(self, survey: Survey) -> Chosen:
        ground, kind, patches = self.ground(survey), find_kind(self.kind, survey.summary), survey.patches
        keep = ground.holds_centres() & np.isin(patches["class"], kind.values) & self.sized(patches)
        keep &= patches.linear if self.linear else True
        keep &= patches["region"] == self.region if self.region else True
        field, sign = _SORT_KEYS[self.order]
        key = patches[
            {"area": f"area_{patches.area_unit}", "length": f"length_{patches.length_unit}"}.get(field, field)
        ]
        positions = np.flatnonzero(keep)[np.argsort(sign * key[keep], kind="stable")][self.skip :][: self.first]
        terms = f" of {kind.name}" * bool(self.kind) + f" {self.limits_in_words()}".rstrip() + ground.where
        return Chosen(ground, kind, positions, self._label(len(positions)) + terms, terms)

    def _label(self, count: int) -> str:
        noun = "road-like patch" if self.linear else "patch"
        if self.region:
            return f"patch numbered {self.region}"
        if self.first is None:
            return counted(count, noun) + f" after the {self.skip} {self.order}" * bool(self.skip)
        if self.first == 1:
            return f"{ordinal(self.skip + 1)} " * bool(self.skip) + f"{self.order} {noun}"
        return "next " * bool(self.skip) + counted(count, f"{self.order} {noun}")


def ordinal(number: int) -> str:
    words = ("second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
    ending = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return words[number - 2] if 2 <= number <= 10 else f"{number}{ending}"
