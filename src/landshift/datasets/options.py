"""How to read a data set, where its folder does not say. The docstrings are the flags' help."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class LayoutOptions:
    subset: Path | None = None
    """A list of file names, one to a line: only those pairs are used."""
    before: str | None = None
    """The folder of earlier images within the data set, or the earlier image of its one pair."""
    after: str | None = None
    """The same for the later date."""
    label: str | None = None
    """The folder of labels; or, for one pair, a raster, polygons or a landshift result."""
    labelled_area: str | None = None
    """Polygons or a raster over the ground that was labelled, or 'all'."""
    class_field: str | None = None
    """The attribute that gives each polygon's class."""
    coding: str | None = None
    """What label values mean, as in '0=no change,128=road,255=building,9=unlabelled'."""
    binary: bool = False
    """Merge all classes of change into one."""
    off_nadir: Literal["sn", "bn"] = "sn"
    """SyntheWorld's earlier image: that with the small or the big off-nadir angle."""


@dataclass(frozen=True, kw_only=True)
class DataOptions(LayoutOptions):
    bands: str | None = None
    """The files' band order, such as red,green,blue,nir."""
    pixel_size: float | None = None
    """Metres, for images without georeferencing."""
    allow_overlap: bool = False
    """Go on where splits share ground or images, or the model was trained on them."""


AS_FOUND = DataOptions()
