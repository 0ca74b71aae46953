"""The survey of the official algorithm: an even grid of prompts that each see the whole tile."""

from functools import lru_cache, partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from landshift.detectors.anychange.cache import Arrays
from landshift.detectors.anychange.engine import Engine, open_engine
from landshift.detectors.anychange.request import Request, View
from landshift.detectors.anychange.survey import (
    Outline,
    Plane,
    Survey,
    cell_weights,
    degrees_between,
    measure,
    outline_of,
    resized,
    resizing,
    spread_over,
    stability_of,
)
from landshift.nn.sam.decoder import MASK_PX_PER_CELL
from landshift.nn.sam.model import CELL_PX, SIDE_PX, Encoding

_BATCH = 8
# Resizing moves a mask's stability by much less, so one that is this far short is never resized.
_SURELY_UNSTABLE = 0.2
_MOST_ANGLES_PX = 256


def scan(view: View, request: Request, threads: int) -> tuple[Survey, Arrays]:
    """With the encodings, which clicks need."""
    engine, shape = open_engine(request), view.observed.shape
    encodings = engine.share(partial(engine.encode, request, side_px=SIDE_PX), view.pictures, threads)
    steps = (torch.arange(request.grid) + 0.5) / request.grid
    points = torch.cartesian_prod(steps, steps).flip(1) * torch.tensor(shape[::-1]) * request.zoom
    outlines = []
    for date, encoding in enumerate(encodings):
        work = partial(_outlines, engine, encoding, request, view.observed, date)
        outlines += [outline for batch in engine.share(work, points.split(_BATCH), threads) for outline in batch]

    cells = [engine.sam.plain(one.cells[request.cells_of(shape)]).numpy(force=True) for one in encodings]
    coarser = spread_over(cells[0], [min(side, _MOST_ANGLES_PX) for side in shape])
    angles = degrees_between(*(resized(date, coarser) for date in cells))
    stored = {
        name: torch.stack(parts).half().numpy(force=True)
        for name in ("cells", "details")
        if (parts := [getattr(one, name) for one in encodings])[0] is not None
    }
    return measure(outlines, cells, spread_over(cells[0], shape), np.zeros(shape, np.float32), angles), stored


def clicked(view: View, request: Request, stored: Arrays, date: int, row: float, col: float) -> Arrays:
    """The quality, stability, area and mean embedding of each mask that SAM gives for a click."""
    engine, shape = open_engine(request), view.observed.shape
    encoding = Encoding(
        **{name: torch.tensor(both[date]).to(engine.sam.device, engine.sam.dtype) for name, both in stored.items()}
    )
    work = partial(_outlines, engine, encoding, request, view.observed, date)
    (outlines,) = engine.share(work, [torch.tensor([[col, row]]) * request.zoom], 1)
    cells = stored["cells"][date][request.cells_of(shape)].astype(np.float32)
    return {
        "quality": np.array([outline.quality for outline in outlines]),
        "stability": np.array([outline.stability for outline in outlines]),
        "area_px": np.array([np.count_nonzero(outline.mask) for outline in outlines]),
        "vector": cell_weights(outlines, spread_over(cells, shape)) @ cells.reshape(-1, cells.shape[2]),
    }


def _outlines(
    engine: Engine, encoding: Encoding, request: Request, observed: NDArray[np.bool_], date: int, points: Tensor
) -> list[Outline]:
    logits, quality = (part.flatten(0, 1).float().numpy(force=True) for part in engine.sam.masks(encoding, points))
    down, across = (_to_pixels(side, request.zoomed(side)) for side in observed.shape)
    outlines = []
    for plane, expected in zip(logits, quality.tolist(), strict=True):
        plane = plane[: down.shape[1], : across.shape[1]]
        if expected > request.quality and stability_of(plane) >= request.stability - _SURELY_UNSTABLE:
            plane = down @ plane @ across.T
            if (stability := stability_of(plane)) >= request.stability:
                outlines += outline_of((plane > 0) & observed, date, expected, stability)
    return outlines


@lru_cache(maxsize=8)
def _to_pixels(side: int, used: int) -> Plane:
    """SAM enlarges logits to its input, cuts off the padding, and resizes them to the image: here, one matrix."""
    matrix = resizing(used, side) @ resizing(SIDE_PX // CELL_PX * MASK_PX_PER_CELL, SIDE_PX)[:used]
    return matrix[:, : np.flatnonzero(matrix.any(axis=0))[-1] + 1]
