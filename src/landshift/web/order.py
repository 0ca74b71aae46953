"""What a tab has chosen for its next run, and how that becomes the keywords of `detect`."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np
import shapely

from landshift.agent.job import own_settings
from landshift.agent.workspace import Workspace
from landshift.detectors.anychange.checkpoint import PUBLISHED
from landshift.detectors.anychange.points import read_point
from landshift.detectors.protocol import ModelInfo
from landshift.detectors.registry import model_names, open_detector
from landshift.errors import SettingError
from landshift.imagery.grid import Grid
from landshift.results.kept import stored_zone_field
from landshift.results.result import Result, stored_grid
from landshift.results.vectors import append_polygons

DATES = ("before", "after")
CLICKED_MODEL = "anychange"


@cache
def models_at_hand() -> dict[str, ModelInfo]:
    return {name: open_detector(name).info for name in model_names()}


@dataclass
class Order:
    """Files are named relative to the opened folder, and are empty where none is chosen."""

    before: str = ""
    after: str = ""
    bands: str = ""
    pixel_size: float | None = None
    model: str = "auto"
    settings: dict[str, str] = field(default_factory=dict)
    min_area: float | None = None
    zones: str = ""
    within: str = ""
    mask: str = ""
    aoi: str = ""
    drawn: list[list[float]] = field(default_factory=list)
    """The corners of `aoi` as (row, col), if it was drawn on the map."""
    clicks: list[tuple[float, float, str]] = field(default_factory=list)
    """Row, column and date."""
    unlisted: dict[str, Any] = field(default_factory=dict)
    """How an earlier result's images were read, beyond what the page has fields for."""
    zone_fields: dict[str, str | None] = field(default_factory=dict)
    """By file, the field that named an earlier result's zones."""

    @classmethod
    def behind(cls, result: Result, workspace: Workspace) -> Self:
        """What would make that result again, as far as its files are within reach."""
        summary, inputs = result.summary, result.summary.inputs

        def named(path: str | None) -> str:
            reachable = path and workspace.holds(Path(path)) and Path(path.partition("#")[0]).exists()
            return workspace.name_of(Path(path).resolve()) if path and reachable else ""

        reading = inputs.reading.model_dump()
        bands = reading.pop("bands") or ""
        settings, grid = own_settings(summary.model), stored_grid(result)
        points = map(read_point, settings.pop("points", ()))
        clicks = [
            (float(row), float(col), date) for x, y, date in points for col, row in [grid.from_map(x, y, grid.crs)]
        ]
        # A network settles its second look by itself; any other setting needs its model named.
        tuned = settings.keys() - {"second_look"}
        named_model = summary.model.name in model_names() and (tuned or not summary.model.chosen_because)
        return cls(
            before=named(inputs.before.path),
            after=named(inputs.after.path),
            bands=bands if isinstance(bands, str) else ",".join(bands),
            pixel_size=None if summary.grid.crs else summary.grid.pixel_size_m,
            model=summary.model.name if named_model else "auto",
            settings={key: str(value) for key, value in settings.items()},
            clicks=clicks,
            zone_fields={named(inputs.zones): stored_zone_field(result)} if named(inputs.zones) else {},
            min_area=summary.min_area_ha or None,
            zones=named(inputs.zones),
            within=named(inputs.within),
            aoi=named(inputs.aoi),
            unlisted=reading | {"mask": inputs.masks},
        )

    def use_image(self, date: str, name: str) -> None:
        """What was drawn, clicked or carried over was of other images."""
        setattr(self, date, name)
        self.aoi = "" if self.drawn else self.aoi
        self.drawn, self.clicks, self.unlisted = [], [], {}

    def images(self, workspace: Workspace) -> tuple[Path, Path]:
        if not (self.before and self.after):
            raise SettingError("Choose or upload an image for each date.")
        return workspace.path(self.before), workspace.path(self.after)

    def reading(self) -> dict[str, Any]:
        return self.unlisted | {"bands": (self.bands or "").strip() or None, "pixel_size": self.pixel_size}

    def ground(self, workspace: Workspace) -> dict[str, Any]:
        """The keywords that do not depend on the model."""
        files = {"zones": self.zones, "within": self.within, "aoi": self.aoi}
        paths = {key: workspace.path(name) for key, name in files.items() if name}
        masks = [*self.unlisted.get("mask", ()), *([workspace.path(self.mask)] if self.mask else [])]
        rest = {"mask": masks, "min_area": self.min_area or 0.0, "zone_field": self.zone_fields.get(self.zones)}
        return self.reading() | paths | rest

    def detector(self, workspace: Workspace, grid: Grid | None) -> dict[str, Any]:
        model = workspace.model(self.model)
        settings = {key: text.strip() for key, text in self.settings.items() if text and text.strip()}
        if model == "auto":
            return {"model": model}
        # An encoder is a folder or a download, and a page may name neither at will.
        if (encoder := settings.get("encoder")) and encoder not in PUBLISHED:
            if not workspace.tree(encoder).is_dir():
                raise SettingError(f"There is no encoder '{encoder}'. Give a folder, or {', '.join(PUBLISHED)}.")
            settings["encoder"] = str(workspace.path(encoder))
        clicks = self.clicks if self.model == CLICKED_MODEL else []
        points = [(*map(float, grid.to_map(int(col) + 0.5, int(row) + 0.5)), date) for row, col, date in clicks if grid]
        return {"model": model, "set": settings, "point": points}

    def draw(self, corners: list[list[float]], grid: Grid, workspace: Workspace) -> None:
        """Take the outline through those (row, col) as the area of interest."""
        shape = shapely.make_valid(shapely.Polygon(np.fliplr(corners)), method="structure", keep_collapsed=False)
        if (shape & shapely.box(0, 0, grid.width, grid.height)).area < 1:
            raise SettingError("That outline holds no pixel of the images. Draw it again, around some ground.")
        append_polygons(file := workspace.new_path("area.gpkg"), np.array([shape]), {}, grid)
        self.aoi, self.drawn = workspace.name_of(file), corners
