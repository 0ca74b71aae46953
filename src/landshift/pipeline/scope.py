"""The ground that the user asks about: area of interest, zones and baseline forest."""

import os
from dataclasses import dataclass

import numpy as np
import shapely

from landshift.analysis.sentence import figure
from landshift.analysis.zones import Zones, window_around
from landshift.errors import ImageryError
from landshift.imagery.areas import Area, PolygonArea, open_area, open_features
from landshift.imagery.grid import Grid, Window
from landshift.imagery.ground import M2_PER_HA, pixel_size_m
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
    files: dict[str, str]
    """Those given, by option."""
    zone_field: str | None

    def close(self) -> None:
        if self.baseline is not None:
            self.baseline.close()

    def reach(self, grid: Grid, min_area_ha: float) -> PolygonArea | None:
        """What must be scored to tell which regions in the area of interest are too small.

        A region that runs further out than the least area has pixels is large enough.
        """
        if self.aoi is None or not min_area_ha:
            return self.aoi
        # A tenth is added for pixels smaller than the central one.
        pixels = min(1.1 * min_area_ha * M2_PER_HA / (pixel_size_m(grid) or 1) ** 2 + 2, max(grid.window.shape))
        left, top, right, bottom = shapely.bounds(self.aoi.shapes[~shapely.is_empty(self.aoi.shapes)]).T
        return PolygonArea(shapely.box(left - pixels, top - pixels, right + pixels, bottom + pixels))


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
    if counted is not None and counted.skipped:
        notes.append(f"{counted.skipped:,} of the features in {zones} are not polygons, and have no row.")
    if counted is not None and any(0 < size < 1 for size in shapely.area(counted.area.shapes)):
        notes.append(f"Some zones in {zones} are smaller than a pixel, so their figures say little or are zero.")
    given = {"aoi": aoi, "zones": zones, "within": within}
    files = {option: os.fspath(file) for option, file in given.items() if file is not None}
    return Scope(frame, area, counted, baseline, tuple(notes), files, zone_field)
