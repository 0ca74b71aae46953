"""summary.json: every figure of a result, and how it was made. Hectares are null where unknown."""

import datetime
from typing import Any, Literal

from pydantic import BaseModel

from landshift.analysis.patches import PatchFigures
from landshift.imagery.grid import Window


class Figures(BaseModel):
    name: str
    px: int
    ha: float | None


class ClassFigures(Figures):
    value: int
    colour: str


class ModelRecord(BaseModel):
    name: str
    licence: str
    finds: str
    sees: str
    training_data: str | None
    chosen_because: str | None
    """Null where the user named the model."""
    threshold: float
    settings: dict[str, Any]

    @property
    def licence_notice(self) -> str:
        """Empty unless the terms of its training data may bear on the result."""
        return f"Licence of {self.name}: {self.licence}" if self.training_data else ""


class SceneRecord(BaseModel):
    name: str
    sensor: str | None
    date: datetime.date | None
    reflectance: str | None
    cloud_screening: str | None
    """The masks and tests used; null if clouds were not screened."""
    used_px: int | None = None
    """Observed pixels of the map that came from this scene."""


class ImageRecord(BaseModel):
    path: str
    dates: list[datetime.date]
    scenes: list[SceneRecord]


class ReadingRecord(BaseModel):
    """What the user said about the images, over what the files say."""

    bands: str | list[str] | None = None
    after_bands: str | list[str] | None = None
    before_offset: float | None = None
    after_offset: float | None = None


class Inputs(BaseModel):
    before: ImageRecord
    after: ImageRecord
    bands: list[str]
    aoi: str | None = None
    zones: str | None = None
    within: str | None = None
    masks: list[str] = []
    reading: ReadingRecord = ReadingRecord()


class GridRecord(BaseModel):
    crs: str | None
    width: int
    height: int
    transform: list[float]
    pixel_size_m: float | None


class ShiftRecord(BaseModel):
    """How far the later image lay from the earlier: to the right and down, in the result's pixels."""

    cols_px: float
    rows_px: float
    windows: int
    agreeing: int
    reliable: bool
    applied: bool


class Baseline(BaseModel):
    px: int
    ha: float | None
    observed_px: int
    observed_ha: float | None
    loss_px: int
    loss_ha: float | None
    loss_percent: float
    """Of the observed part."""


class RegionRecord(BaseModel):
    id: int
    class_name: str
    px: int
    area_ha: float | None
    x: float
    y: float
    """A point inside it, in the result's coordinates."""
    lon: float | None
    lat: float | None


class MapRecord(BaseModel):
    """What is said of any map, of two dates or of a series."""

    format: Literal[1]
    caption: str
    changed_px: int
    unchanged_px: int
    unobserved_px: int
    changed_ha: float | None
    unchanged_ha: float | None
    unobserved_ha: float | None
    changed_percent: float
    classes: list[ClassFigures]
    warnings: list[str]
    model: ModelRecord
    grid: GridRecord
    files: list[str]
    """Those that landshift wrote, and so may replace."""
    version: str
    created: datetime.datetime


class Summary(MapRecord):
    regions: int
    patches: PatchFigures | None = None
    """Null where nothing changed, and in results from before patches were measured."""
    unobserved: list[Figures]
    """By reason."""
    baseline: Baseline | None
    largest_regions: list[RegionRecord]
    inputs: Inputs
    frame: Window | None = None
    """The pixels around the area of interest, or all: what "the north" and "the centre" are of."""
    shift: ShiftRecord | None
    min_area_ha: float
    resumed_tiles: int
    made_from: str | None = None
    """A fingerprint of the inputs and settings, by which `batch` knows a finished pair. Null after `remap`."""
