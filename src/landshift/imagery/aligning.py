"""Moving the later date, and any stray scene of a mosaic, onto the earlier one."""

import math
from dataclasses import replace

import numpy as np

from landshift.imagery.coregistration import measure_alignment, window_shift
from landshift.imagery.cover import Cover
from landshift.imagery.grid import Grid, Window
from landshift.imagery.pair import Alignment, Pair, Patch
from landshift.imagery.sampling import with_sample

# A smaller shift does less harm than the interpolation that would remove it.
SMALLEST_SHIFT_PX = 0.3
_WHOLE_PIXEL_WITHIN = 0.1
_FAR_FROM_PX, _FAR_REACH_PX = 12, 256


def aligned(pair: Pair, least_shift_px: float, workers: int) -> Pair:
    """For a sampled pair. A shift under `least_shift_px` is measured and left."""
    least = max(least_shift_px, SMALLEST_SHIFT_PX)
    for date in (1, 0):
        pair = _with_scenes_agreeing(pair, date, least, workers)
    found = measure_alignment(pair.sample)
    if found is None or not found.reliable:
        found = _far_alignment(pair, workers) or found
    if not found or not found.reliable or found.size_px < least:
        return replace(pair, alignment=found)
    cols, rows = _snapped(found.cols, found.rows)
    return with_sample(replace(pair, alignment=replace(found, cols=cols, rows=rows, applied=True)), workers)


def _snapped(cols: float, rows: float) -> tuple[float, float]:
    """Whole pixels are copied, not interpolated."""
    near = max(abs(cols - round(cols)), abs(rows - round(rows))) <= _WHOLE_PIXEL_WITHIN
    return (round(cols), round(rows)) if near else (cols, rows)


def _with_scenes_agreeing(pair: Pair, date: int, least: float, workers: int) -> Pair:
    """Each scene of a date is measured against the other date, and moved to lie as the best matched does."""
    image = (pair.before, pair.after)[date]
    if len(image.scenes) == 1:
        return pair
    measured = (measure_alignment([_of_scene(p, date, i) for p in pair.sample]) for i in range(len(image.scenes)))
    found = {position: each for position, each in enumerate(measured) if each and each.reliable}
    if not found:
        return pair
    best, sign = max(found.values(), key=lambda each: each.agreeing), 1 if date else -1
    scenes, notes = list(image.scenes), []
    for position, each in found.items():
        shift = _snapped(sign * (each.cols - best.cols), sign * (each.rows - best.rows))
        if math.hypot(*shift) >= least:
            scenes[position] = replace(scenes[position], shift_px=shift)
            notes.append(
                f"{scenes[position].name} lay {math.hypot(*shift):.1f} px off its date's other scenes, and was moved."
            )
    if not notes:
        return pair
    image, pair = replace(image, scenes=tuple(scenes)), replace(pair, notes=(*pair.notes, *notes))
    return with_sample(replace(pair, after=image) if date else replace(pair, before=image), workers)


def _of_scene(patch: Patch, date: int, position: int) -> Patch:
    others = (patch.sources[date] != position) * np.uint8(Cover.MASKED)
    return replace(patch, covers=(np.maximum(patch.covers[0], others), patch.covers[1]))


def _far_alignment(pair: Pair, workers: int) -> Alignment | None:
    """A shift too large for the sample's windows: guessed from one wide window, and confirmed by them."""
    fullest = max(pair.sample, key=lambda patch: (patch.observed.sum(), -_off_centre(patch.window, pair.grid)))
    wide = fullest.window.grown(_FAR_REACH_PX) & pair.grid.window
    guess = window_shift(replace(pair, bands=pair.bands[:3]).read(wide))
    if guess is None or math.hypot(*guess) < _FAR_FROM_PX:
        return None
    rows, cols = map(round, guess)
    trial = Alignment(cols, rows, windows=1, agreeing=1, reliable=True, applied=True)
    rest = measure_alignment(with_sample(replace(pair, alignment=trial), workers).sample)
    return replace(rest, cols=cols + rest.cols, rows=rows + rest.rows) if rest and rest.reliable else None


def _off_centre(window: Window, grid: Grid) -> float:
    return math.hypot(window.row + (window.height - grid.height) / 2, window.col + (window.width - grid.width) / 2)
