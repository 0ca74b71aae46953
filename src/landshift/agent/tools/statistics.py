"""The sizes, shapes and edges of patches, and what they suggest."""

from typing import Literal

import numpy as np

from landshift.agent.session import Session
from landshift.agent.tools.selection import Chosen, OfPatches
from landshift.agent.tools.tool import Outcome, sentences
from landshift.agent.units import LengthUnit, length, number, percent, share
from landshift.analysis.patches import LINEAR_ELONGATION, SHAPELESS_PX, PatchFigures
from landshift.analysis.place import describe_axis
from landshift.analysis.sentence import counted
from landshift.analysis.tally import OBSERVED

Topic = Literal[
    "mean", "median", "spread", "histogram", "fragmentation", "shape", "perimeter", "length", "linear", "edge", "score"
]
# Rules of thumb for the wording only; no figure depends on them.
_MOSTLY_PERCENT = 50
_NOTABLY_LINEAR_PERCENT = 10
_ALIGNED_DEG = 25


class PatchStatistics(OfPatches):
    """Statistics of patches: mean or median size, spread, shape, perimeter, road-like patches, edge and core."""

    name = "patch_statistics"
    topic: Topic = "mean"
    length_unit: LengthUnit | None = None

    def run(self, session: Session) -> Outcome:
        chosen = self.chosen(session.survey)
        found = chosen.patches.figures()
        if found is None:
            return Outcome(sentences(f"There is no patch{chosen.terms} to measure.", chosen.notes), {"count": 0})
        telling = Telling(chosen, found, self.length_unit)
        text = getattr(telling, self.topic)()
        return Outcome(("\n" if "\n" in text else " ").join(filter(None, [text, chosen.notes])), found.model_dump())


class Interpret(OfPatches):
    """What the patches' sizes, edges and shapes suggest about causes, or about what may come next. No forecast."""

    name = "interpret"
    about: Literal["cause", "future"]

    def run(self, session: Session) -> Outcome:
        chosen = self.chosen(session.survey)
        limit = {
            "cause": "The map shows where the ground changed, not why or by whom; that needs a visit or records.",
            "future": "Two dates give no trend, so I forecast no figure.",
        }[self.about]
        if (found := chosen.patches.figures()) is None:
            return Outcome(f"There is no patch{chosen.terms}, so there is no pattern to interpret. {limit}")
        telling = Telling(chosen, found, None)
        readings = telling.causes() if self.about == "cause" else telling.prospects()
        measured = sentences(telling.fragmentation(), telling.linear(), chosen.notes)
        text = f"{limit}\nMeasured: {measured}\nInterpretation, not measurement: {sentences(*readings)}"
        return Outcome(text, found.model_dump())


class Telling:
    """A sentence on each topic, for some patches."""

    def __init__(self, chosen: Chosen, found: PatchFigures, length_unit: LengthUnit | None) -> None:
        self._chosen, self._found, self._length_unit = chosen, found, length_unit
        self._patches, self._sizes, self._units = chosen.patches, chosen.sizes, chosen.ground.units
        self._the = f"the {chosen.label}"

    def mean(self) -> str:
        mean, median = self._units(self._sizes.mean()), self._units(np.median(self._sizes))
        return f"The mean size of {self._the} is {mean}; the median is {median}."

    def median(self) -> str:
        mean, median = self._units(self._sizes.mean()), self._units(np.median(self._sizes))
        return f"The median size of {self._the} is {median}; the mean is {mean}."

    def spread(self) -> str:
        units, sizes = self._units, self._sizes
        return (
            f"{self.mean()} They range from {units(sizes.min())} to {units(sizes.max())}, with a standard deviation "
            f"of {units(sizes.std())} and a coefficient of variation of {number(self._found.size.variation)}."
        )

    def histogram(self) -> str:
        unit = self._found.area_unit
        bins = (
            f"- {number(item.least)} to {number(item.below)} {unit}: {counted(item.count, 'patch')}, "
            f"{number(item.area)} {unit}"
            for item in self._found.histogram
            if item.count
        )
        return "\n".join([self.spread(), *bins])

    def fragmentation(self) -> str:
        sizes, units = self._sizes, self._units
        observed = self._chosen.ground.sizes[OBSERVED].sum()
        per_km2 = (
            f", {number(100 * len(sizes) / observed)} to a km² observed" if observed and not units.in_pixels else ""
        )
        return (
            f"{units(sizes.sum())} lies in {self._the}{per_km2}. The mean size is {units(sizes.mean())} and the median "
            f"{units(np.median(sizes))}; the largest holds {percent(share(sizes.max(), sizes.sum()))} of the area, "
            f"and {percent(self._found.edge_percent)} is edge."
        )

    def shape(self) -> str:
        if (shape := self._found.shape) is None:
            return f"No patch is above {SHAPELESS_PX} pixels, so none has a shape to measure."
        mean = "mean " * (self._found.count > 1)
        small = f" Patches of {SHAPELESS_PX} pixels or fewer are left out." * (shape.count < self._found.count)
        return (
            f"For {self._the}, the {mean}compactness is {number(shape.compactness.mean)} (higher is rounder) and the "
            f"{mean}elongation, length over width, is {number(shape.elongation.mean)}.{small}"
        )

    def perimeter(self) -> str:
        total, count = self._found.perimeter, self._found.count
        each = f" in all, and {self._length(total / count)} on average" * (count > 1)
        return f"The perimeter of {self._the} is {self._length(total)}{each}, along the pixels' sides."

    def length(self) -> str:
        long, wide = (self._patches[f"{side}_{self._found.length_unit}"] for side in ("length", "width"))
        if len(long) > 1:
            return (
                f"On average {self._the} are {self._length(long.mean())} long and {self._length(wide.mean())} wide. "
                f"Their lengths add up to {self._length(long.sum())}, and the longest is {self._length(long.max())}."
            )
        bearing = self._patches["orientation_deg"][0]
        runs = "" if np.isnan(bearing) else f", and runs {self._axis(bearing)}"
        return f"T{self._the[1:]} is about {self._length(long[0])} long and {self._length(wide[0])} wide{runs}."

    def linear(self) -> str:
        shape, rule = self._found.shape, f"over {LINEAR_ELONGATION} times as long as wide"
        if shape is None or shape.orientation_deg is None:
            return f"No patch{self._chosen.terms} is road-like ({rule}): 0 of {self._found.count:,}."
        return (
            f"{shape.linear_count:,} of {self._the} {'is' if shape.linear_count == 1 else 'are'} "
            f"road-like ({rule}), or {percent(share(shape.linear_count, self._found.count))}: "
            f"{self._length(shape.linear_length)} in length and "
            f"{self._units(self._sizes[self._patches.linear].sum())} in area, on average running "
            f"{self._axis(shape.orientation_deg)}. Shape alone does not prove a road."
        )

    def edge(self) -> str:
        found, total = self._found, self._sizes.sum()
        edge, core = (
            f"{percent(value)} ({self._units(total * value / 100)})"
            for value in (found.edge_percent, found.core_percent)
        )
        depth = self._length(found.edge_depth)
        return f"Of {self._the}, {edge} is edge, within {depth} of the outside, and {core} is core."

    def score(self) -> str:
        scores = self._patches["score"]
        mean = "mean " * (len(scores) > 1)
        return (
            f"The {mean}score of {self._the} is {number(scores.mean())}, on a scale up to one. "
            "It says how strongly the model saw change, and is no measure of accuracy."
        )

    def causes(self) -> list[str]:
        built = "building" in self._chosen.ground.survey.summary.model.finds
        if self._dominated:
            size = "one large site" if built else "one event or one operation, such as a fire or a planned clearing"
        else:
            size = "many separate plots" if built else "many separate events, such as small farms, logging or harvests"
        lines = "rows of buildings along streets" if built else "roads, tracks or strips along them"
        return [
            f"{'One patch holds most' if self._dominated else 'No patch holds most'} of the change, which fits {size}.",
            f"The long, narrow patches may be {lines}." * self._has_lines,
            "They run much the same way, which suggests planning." * self._aligned,
        ]

    def prospects(self) -> list[str]:
        fullest = self._found.places[0].name
        return [
            f"New change tends to appear beside old, so the {fullest}, which holds the most, is the place to watch.",
            "Most of the changed ground is edge, which leaves a long frontier from which it could spread."
            if self._found.edge_percent > _MOSTLY_PERCENT
            else "Most of the changed ground is core, so any spread would likely start from a few large patches.",
            "The road-like patches may open the way to more."
            if self._has_lines
            else "Little suggests new access roads.",
        ]

    @property
    def _dominated(self) -> bool:
        return share(self._sizes.max(), self._sizes.sum()) > _MOSTLY_PERCENT

    @property
    def _has_lines(self) -> bool:
        return bool(self._found.shape and self._found.shape.linear_percent >= _NOTABLY_LINEAR_PERCENT)

    @property
    def _aligned(self) -> bool:
        shape = self._found.shape
        return bool(shape and shape.linear_count > 2 and (shape.orientation_spread_deg or 0) < _ALIGNED_DEG)

    def _length(self, value: float) -> str:
        return length(value, self._length_unit, self._patches.pixel_size_m)

    def _axis(self, degrees: float) -> str:
        return f"{describe_axis(degrees, self._chosen.ground.survey.grid)} ({degrees:.0f}°)"
