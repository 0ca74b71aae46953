"""What is on record about a pair, and what its reader should be warned of."""

import datetime
import math

import numpy as np
from numpy.typing import NDArray

from landshift.analysis.sentence import listed
from landshift.imagery.grid import Grid, crs_name
from landshift.imagery.ground import pixel_size_m
from landshift.imagery.image import Image
from landshift.imagery.pair import Pair
from landshift.imagery.sampling import PATCH_PX
from landshift.imagery.scene import Scene
from landshift.results.summary import GridRecord, ImageRecord, SceneRecord, ShiftRecord

_SAME_SEASON_DAYS = 60
_YEAR_DAYS = 365.25


def image_record(image: Image, used_px: NDArray[np.int64] | None = None) -> ImageRecord:
    scenes = [
        SceneRecord(
            name=scene.name,
            sensor=scene.sensor,
            date=scene.date,
            reflectance=scene.reflectance,
            cloud_screening=_cloud_screening(scene),
            used_px=None if used_px is None else int(used_px[position]),
        )
        for position, scene in enumerate(image.scenes)
    ]
    dates = sorted({scene.date for scene in scenes if scene.date and scene.used_px != 0})
    return ImageRecord(path=image.label, dates=dates, scenes=scenes)


def grid_record(grid: Grid) -> GridRecord:
    return GridRecord(
        crs=crs_name(grid.crs) if grid.crs else None,
        width=grid.width,
        height=grid.height,
        transform=list(grid.transform)[:6],
        pixel_size_m=pixel_size_m(grid),
    )


def shift_record(pair: Pair) -> ShiftRecord | None:
    if (found := pair.alignment) is None:
        return None
    return ShiftRecord(
        cols_px=round(found.cols, 2),
        rows_px=round(found.rows, 2),
        windows=found.windows,
        agreeing=found.agreeing,
        reliable=found.reliable,
        applied=found.applied,
    )


def pair_warnings(pair: Pair, tolerated_shift_px: float) -> list[str]:
    warnings = [*_date_warnings(pair.before.dates, pair.after.dates), *pair.notes]
    found = pair.alignment
    if found and found.reliable and not found.applied and found.size_px >= max(tolerated_shift_px, 1):
        warnings.append(f"The images are {found.size_px:.1f} px apart and were left so: edges will show as change.")
    elif not (found and found.reliable) and not tolerated_shift_px and min(pair.grid.window.shape) >= PATCH_PX:
        warnings.append(
            "The images could not be shown to line up. If one is turned, stretched or far off, the map is "
            "wrong: compare them with the report's swipe, and georeference one again."
        )
    unscreened = [
        name
        for name, image in (("earlier", pair.before), ("later", pair.after))
        if not all(map(_cloud_screening, image.scenes))
    ]
    if unscreened and not pair.masks:
        which = "either image" if len(unscreened) == 2 else f"the {unscreened[0]} image"
        warnings.append(
            f"Clouds were not screened in {which}, for want of a cloud mask or known reflectance. Any cloud or "
            "shadow may be mapped as change; look at the pictures, or give a mask with --mask."
        )
    levels = {
        scene.reflectance
        for image in (pair.before, pair.after)
        for scene in image.scenes
        if scene.named_by == "product"
    }
    if {"surface", "top of atmosphere"} <= levels:
        warnings.append(
            "Some scenes are corrected for the atmosphere and others are not, so faint change is less sure."
        )
    if pair.pixel_size_m is None:
        warnings.append(
            "The pixels' size on the ground is unknown, so there are no hectares. Give it with --pixel-size."
        )
    return warnings


def _date_warnings(before: list[datetime.date], after: list[datetime.date]) -> list[str]:
    if not before or not after:
        return []
    warnings = []
    if before[0] > after[-1]:
        warnings.append(
            f"The dates are in the wrong order: BEFORE is from {before[0]}, later than AFTER, from {after[-1]}. "
            "Loss and gain are therefore reversed; exchange the two images."
        )
    elif before[-1] > after[0]:
        warnings.append(f"The two periods overlap: BEFORE runs to {before[-1]}, and AFTER begins on {after[0]}.")

    def days_apart_in_the_year(dates: tuple[datetime.date, datetime.date]) -> float:
        return abs(math.remainder((dates[1] - dates[0]).days, _YEAR_DAYS))

    first, second = max(((a, b) for a in before for b in after), key=days_apart_in_the_year)
    if days_apart_in_the_year((first, second)) > _SAME_SEASON_DAYS:
        warnings.append(
            f"The images are from different seasons ({first:%B} and {second:%B}). Crops and trees that shed their "
            "leaves can look like change; images from the same month are safer."
        )
    return warnings


def _cloud_screening(scene: Scene) -> str | None:
    return listed([*(mask.name for mask in scene.masks), *["a test on its bands"] * scene.screens_clouds]) or None
