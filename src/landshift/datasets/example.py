"""The files of a data set, before any is opened."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from landshift.datasets.description import UNSPLIT, Description
from landshift.imagery.grid import Window
from landshift.imagery.pair import Pair
from landshift.imagery.pairing import Reading, open_pair


@dataclass(frozen=True)
class Example:
    name: str
    before: Path
    after: Path
    label: Path | None
    """A raster, polygons or a result folder. A data set of captions may have none."""
    captions: tuple[str, ...] = ()
    window: Window | None = None
    """The part of the pair that belongs to the example, if not all."""
    unchanged: Path | None = None
    """A raster of what is known not to have changed; what neither it nor the label marks is unlabelled."""
    labelled_area: str | None = None

    def frame(self, pair: Pair) -> Window:
        return (self.window or pair.grid.window) & pair.grid.window


@dataclass(frozen=True)
class Split:
    dataset: Path
    name: str
    examples: tuple[Example, ...]
    about: Description
    """What the layout, the data set's own file and the flags say, the last of them winning."""

    def __str__(self) -> str:
        return str(self.dataset) if self.name == UNSPLIT else f"{self.dataset} ({self.name})"

    def open(self, example: Example, *, swap_dates: bool = False) -> Pair:
        dates = (example.after, example.before) if swap_dates else (example.before, example.after)
        return open_pair(*dates, Reading(bands=self.about.bands, pixel_size=self.about.pixel_size))


def pooled(by_split: Mapping[str, Sequence[Example]]) -> list[Example]:
    """Each example once. A name that comes up in several splits gets the split's before it."""
    origins = {example: name for name, examples in by_split.items() for example in examples}
    uses = Counter(example.name for example in origins)
    return [
        replace(example, name=f"{origin}_{example.name}") if uses[example.name] > 1 else example
        for example, origin in origins.items()
    ]
