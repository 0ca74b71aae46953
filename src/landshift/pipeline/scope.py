"""The ground that the user asks about: area of interest, zones and baseline forest."""

from dataclasses import dataclass

import numpy as np
import shapely

from landshift.analysis.sentence import figure
from landshift.analysis.zones import Zones, window_around
from landshift.errors import ImageryError
from landshift.imagery.areas import Area, PolygonArea, open_area, open_features
from landshift.imagery.grid import Grid, Window
from landshift.imagery.pairing import Source
from landshift.imagery.vectors import ground_area_ha

_WORTH_MENTIONING = 0.005


@dataclass(frozen=True)
class Scope:
    frame: Window
    """The bounds of what is mapped."""
    aoi: PolygonArea | None
    zones: Zones | None
    baseline: Area | None
    notes: tuple[str, ...]


def open_scope(
    grid: Grid, aoi: Source | None, zones: Source | None, zone_field: str | None, within: Source | None
) -> Scope:
    image = shapely.box(0, 0, grid.width, grid.height)
    frame, area, outline, notes = grid.window, None, None, []
    if aoi is not None:
        area = PolygonArea(open_features(aoi).on(grid))
        outline = shapely.union_all(area.shapes)
        seen = outline & image
        if seen.area < 1:
            raise ImageryError(
                f"The area of interest in {aoi} does not overlap the images by even a pixel. "
                "Check that it is of the same place, with longitude before latitude."
            )
        frame = window_around(seen) & grid.window
        if (beyond := outline - image).area > _WORTH_MENTIONING * outline.area:
            ha = ground_area_ha(np.array([beyond]), grid)
            amount = f"{beyond.area / outline.area:.0%}" if ha is None else f"{figure(ha[0])} ha"
            notes.append(f"Of the area of interest, {amount} lies outside the images, and is in none of the figures.")

    counted = None if zones is None else Zones.on(open_features(zones), zone_field, grid, outline)
    baseline = None if within is None else open_area(within, grid, one_class=True)
    if counted is not None and not shapely.intersects(counted.area.shapes, image).any():
        notes.append(f"No zone in {zones} overlaps the images. Check that they are of the same place.")
    if isinstance(baseline, PolygonArea) and not shapely.intersects(baseline.shapes, image).any():
        raise ImageryError(f"{within} does not overlap the images. Check that it is of the same place.")
    return Scope(frame, area, counted, baseline, tuple(notes))
