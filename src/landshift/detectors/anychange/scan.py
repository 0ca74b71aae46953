"""The default mode's survey: close prompts that each see only their surroundings, and a few that see the whole tile."""

from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from landshift.detectors.anychange.engine import Engine, open_engine
from landshift.detectors.anychange.pattern import Pattern
from landshift.detectors.anychange.request import Request, View
from landshift.detectors.anychange.survey import (
    Outline,
    Survey,
    degrees_between,
    distinct,
    measure,
    outline_of,
    resizing,
    stability_of,
)
from landshift.nn.sam.decoder import MASK_PX_PER_CELL
from landshift.nn.sam.model import CELL_PX, Encoding

# Prompts, in SAM's pixels: how far apart, and how many at once.
_NEAR_STEP_PX, _NEAR_BATCH = 32, 48
_FAR_STEP_PX, _FAR_BATCH = 256, 8
_NEAR_SPAN_CELLS = 14
# Where the dates' embeddings are closer than this, every other close prompt is left out.
_ALIKE_DEGREES = 50


@dataclass(frozen=True)
class _Candidate:
    box: tuple[int, int, int, int]
    """Row, column, height and width, in the decoder's pixels; a rim of one is included."""
    logits: NDArray[np.float32]
    quality: float
    stability: float


def scan(view: View, request: Request, threads: int) -> Survey:
    engine = open_engine(request)
    encodings = engine.share(partial(engine.encode, request), view.pictures, threads)
    cell_px = round(CELL_PX / request.zoom)
    cells = [engine.sam.plain(one.cells[request.cells_of(view.observed.shape)]).numpy(force=True) for one in encodings]
    angles = degrees_between(*cells)
    far = _prompts(view.observed, _FAR_STEP_PX, request.zoom, np.ones(angles.shape, bool)).split(_FAR_BATCH)
    near = _prompts(view.observed, _NEAR_STEP_PX, request.zoom, angles > _ALIKE_DEGREES).split(_NEAR_BATCH)
    batches = [(close, batch) for close, batches in ((False, far), (True, near)) for batch in batches if len(batch)]
    outlines = []
    for date, encoding in enumerate(encodings):
        by_batch = engine.share(partial(_candidates, engine, encoding, request), batches, threads)
        found = [candidate for batch in by_batch for candidate in batch]
        for number in distinct([one.box for one in found], [one.quality for one in found]):
            outlines += _enlarged(found[number], date, cell_px // MASK_PX_PER_CELL, view.observed)
    spread = [resizing(count, count * cell_px) for count in angles.shape]
    return measure(outlines, cells, spread, Pattern.of(view).novelty, angles)


def _prompts(observed: NDArray[np.bool_], step_px: int, zoom: float, dense: NDArray[np.bool_]) -> Tensor:
    """An even grid of (x, y) in SAM's pixels, on observed ground; a chequerboard outside the `dense` cells."""
    counts = [max(round(side * zoom / step_px), 1) for side in observed.shape]
    axes = [(np.arange(count) + 0.5) * side / count for count, side in zip(counts, observed.shape, strict=True)]
    rows, cols = np.meshgrid(*axes, indexing="ij")
    wanted = dense[(rows * zoom / CELL_PX).astype(int), (cols * zoom / CELL_PX).astype(int)]
    wanted |= np.indices(counts).sum(axis=0) % 2 == 0
    points = np.stack([cols, rows], -1)[wanted & observed[rows.astype(int), cols.astype(int)]]
    return torch.tensor(points * zoom, dtype=torch.float32)


def _candidates(engine: Engine, encoding: Encoding, request: Request, batch: tuple[bool, Tensor]) -> list[_Candidate]:
    near, points = batch
    if near:
        answer = engine.sam.masks_nearby(encoding, points, _NEAR_SPAN_CELLS)
    else:
        answer = (*engine.sam.masks(encoding, points), torch.zeros(len(points), 2))
    logits, quality, corners = (part.float().numpy(force=True) for part in answer)
    whole = [side * MASK_PX_PER_CELL for side in encoding.cells.shape[:2]]
    found = []
    for prompt, choice in np.argwhere(quality > request.quality).tolist():
        plane = logits[prompt, choice]
        stability = stability_of(plane)
        if stability < request.stability:
            continue
        left, top, width, height = cv2.boundingRect((plane > 0).view(np.uint8))
        row, col = (int(start) * MASK_PX_PER_CELL for start in corners[prompt])
        rows, cols = _with_rim(top, height, row, whole[0]), _with_rim(left, width, col, whole[1])
        # An object that runs out of the view is left to the prompts that see the whole tile.
        if width and min(rows.start, cols.start) >= 0 and rows.stop <= len(plane) and cols.stop <= plane.shape[1]:
            cut = plane[rows, cols].copy()
            box = (row + rows.start, col + cols.start, *cut.shape)
            found.append(_Candidate(box, cut, float(quality[prompt, choice]), stability))
    return found


def _with_rim(start: int, size: int, origin: int, end: int) -> slice:
    """One wider on each side, but not beyond the tile, in a view that begins at `origin`."""
    return slice(max(start - 1, -origin), min(start + size + 1, end - origin))


def _enlarged(found: _Candidate, date: int, factor: int, observed: NDArray[np.bool_]) -> list[Outline]:
    row, col, height, width = (value * factor for value in found.box)
    seen = observed[row : row + height, col : col + width]
    mask = cv2.resize(found.logits, (width, height))[: seen.shape[0], : seen.shape[1]] > 0
    return outline_of(mask & seen, date, found.quality, found.stability, row, col)
