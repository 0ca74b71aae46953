"""From a stored result back to its grid and the images behind it."""

import math
from dataclasses import replace
from pathlib import Path

from landshift.errors import ResultError
from landshift.imagery.pair import Pair
from landshift.imagery.pairing import Reading, open_pair
from landshift.results.result import Result, stored_grid


def stored_shift_px(result: Result) -> float:
    """The `least_shift_px` with which `prepare` leaves the images as the map saw them."""
    shift = result.summary.shift
    return 0 if shift and shift.applied else math.inf


def reopen_pair(result: Result, reading: Reading) -> Pair:
    """The images as they were read for the map, but for what `reading` sets."""
    inputs, folder, grid = result.summary.inputs, result.folder, stored_grid(result)
    # Only files: a URL in a summary is not one that the user named.
    if lost := [path for path in (inputs.before.path, inputs.after.path) if not Path(path).expanduser().exists()]:
        raise ResultError(
            f"{folder} was made from {lost[0]}, which is not a file here. "
            "Run this command from the folder in which detect ran, or give it both images."
        )
    stored = Reading(**inputs.reading.model_dump(), pixel_size=grid.stated_pixel_m)
    given = {name: value for name, value in vars(reading).items() if value is not None}
    pair = open_pair(inputs.before.path, inputs.after.path, replace(stored, **given))
    if pair.grid.offset_in(grid) != (0, 0) or pair.grid.window != grid.window:
        pair.close()
        raise ResultError(
            f"{inputs.before.path} and {inputs.after.path} are not the images that {folder} was made from. "
            "Give it both images."
        )
    return pair
