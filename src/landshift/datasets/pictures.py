"""An example's images as the 8-bit pictures that `detect` would show a network."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from landshift.datasets.example import Example, Split
from landshift.datasets.survey import WHOLE_UP_TO_PX
from landshift.detectors.feed import STRIDE_PX, Feed
from landshift.errors import DatasetError
from landshift.imagery.bands import RGB
from landshift.imagery.pair import Pair
from landshift.imagery.pairing import prepare
from landshift.imagery.raster import open_raster
from landshift.pipeline.choice import NETWORK_TOLERANCE_PX


def fit_feed(example: Example, pair: Pair, bands: Sequence[str], pixel_size_m: float | None) -> tuple[Pair, Feed]:
    """The pair narrowed to `bands`, and how it becomes pictures of about that pixel size.

    Scenes as a provider delivers them are prepared as `detect` prepares them. A tile of a data set
    is taken as it is: it was aligned when it was labelled, and measuring that again takes longer than reading it.
    """
    if missing := [band for band in bands if band not in pair.bands]:
        raise DatasetError(
            f"{example.before} and its later date have no band {', '.join(missing)}, only {', '.join(pair.bands)}. "
            "Give every pair the same bands, name the files' bands with --bands, or choose others in the recipe."
        )
    if example.before.is_dir() or max(pair.grid.window.shape) > WHOLE_UP_TO_PX:
        pair = prepare(pair, extra_bands=bands, least_shift_px=NETWORK_TOLERANCE_PX)
    elif not (pair.before.eight_bit and pair.after.eight_bit):
        pair = replace(pair, bands=tuple(bands))
        if not (patch := pair.read(pair.grid.window)).observed.any():
            return pair, Feed(tuple(bands), STRIDE_PX, (None, None))
        pair = replace(pair, sample=(patch,))
    feed = Feed.fit(pair, tuple(bands), pixel_size_m)
    return replace(pair, sample=()), feed


def plain_pictures(split: Split, example: Example) -> list[NDArray[np.uint8]] | None:
    """Both dates, if they are small RGB pictures that a Pair would give just as they are stored.

    Most published sets are thousands of those, and opening them as a Pair takes three times as long.
    """
    files = (example.before, example.after)
    if split.about.bands or any(file.suffix.lower() not in (".png", ".jpg", ".jpeg", ".bmp") for file in files):
        return None
    pictures = []
    for file in files:
        with open_raster(file) as raster:
            bare = raster.colours == RGB and raster.dtypes[0] == "uint8" and not any(raster.descriptions)
            bare &= raster.nodata[0] is None and not raster.has_mask and not raster.grid.placed
            if not bare or max(raster.grid.window.shape) > WHOLE_UP_TO_PX:
                return None
            pictures.append(raster.read([1, 2, 3], raster.grid.window))
    corners = np.array([picture[:, [0, 0, -1, -1], [0, -1, 0, -1]] for picture in pictures])
    may_have_collar = ((corners == 0).all(axis=1) | (corners == 255).all(axis=1)).any()
    return None if may_have_collar or pictures[0].shape != pictures[1].shape else pictures
