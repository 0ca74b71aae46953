"""Regions as runs of pixels along the rows, rebuilt from the corners of their outlines.

Sums over runs cost as much as a region's outline does, however large its area, and know no tiles.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

_RUNS_PER_BAND = 50_000
# A position on the largest grid takes 35 bits, which leaves these for a batch's regions and a corner's turn.
_REGION_BITS = 25
_TURN_BITS = 3
_REGION_MASK = 2**_REGION_BITS - 1
# By `around`: how a corner alters the step from the left pixel to the right one, going down past it.
_TURN = np.array([(bits & 1) - (bits >> 1 & 1) - (bits >> 2 & 1) + (bits >> 3) for bits in range(16)], np.int8)

Numbers = NDArray[np.int64]


@dataclass(frozen=True)
class Runs:
    """In reading order. A run holds the columns from `start` up to, but without, `stop`."""

    row: Numbers
    start: Numbers
    stop: Numbers
    region: Numbers


def runs_by_band(
    corners: NDArray[np.void], region: Numbers, disc: NDArray[np.int64]
) -> Iterator[tuple[Runs, NDArray[np.float64]]]:
    """The runs of whole regions, a band of rows at a time, each with its count of core pixels.

    `region` numbers each corner's region from 0. A pixel is core if the region holds all of `disc` around it;
    that has a line for each of its rows: how far down, and the first and last column.
    """
    sides = _upright_edges(corners, region)
    reach = int(np.abs(disc[:, 0]).max())
    stride = int(corners["col"].max()) + 2 * int(np.abs(disc[:, 1:]).max()) + 1
    for top, bottom in _bands(*sides[0][:2]):
        starts, stops = (_down_edges(*side, top - reach, bottom + reach, stride) for side in sides)
        starts, owner, stops = starts >> _REGION_BITS, starts & _REGION_MASK, stops >> _REGION_BITS
        core = _core_px(starts, stops, disc, stride)
        own = slice(*np.searchsorted(starts, [top * stride, bottom * stride]))
        row = starts[own] // stride
        yield Runs(row, starts[own] - row * stride, stops[own] - row * stride, owner[own]), core[own]


def _upright_edges(corners: NDArray[np.void], region: Numbers) -> list[tuple[Numbers, Numbers, Numbers, Numbers]]:
    """Top, bottom, column and region of the edges where runs start, and of those where they stop."""
    height = int(corners["row"].max()) + 1
    # One number for each corner, since sorting those is much quicker than ordering records.
    keys = corners["col"] * np.int64(height) + corners["row"]
    keys <<= _REGION_BITS
    keys += region
    keys <<= _TURN_BITS
    keys += (_TURN + 2).take(corners["around"])
    keys.sort()
    step = np.cumsum((keys.astype(np.int8) & 2**_TURN_BITS - 1) - 2, dtype=np.int8)
    keys >>= _TURN_BITS
    sides = []
    for at in (np.flatnonzero(step > 0), np.flatnonzero(step < 0)):
        upper, lower = keys.take(at), keys[1:].take(at)
        top, bottom = upper >> _REGION_BITS, lower >> _REGION_BITS
        cols = top // height
        sides.append((top - cols * height, bottom - cols * height, cols, upper & _REGION_MASK))
    return sides


def _bands(tops: Numbers, bottoms: Numbers) -> Iterator[tuple[int, int]]:
    last = int(bottoms.max())
    runs_in_row = np.cumsum(np.bincount(tops, minlength=last + 1) - np.bincount(bottoms))
    cuts = np.flatnonzero(np.diff(np.cumsum(runs_in_row) // _RUNS_PER_BAND)) + 1
    return pairwise(sorted({int(tops.min()), *cuts.tolist(), last}))


def _down_edges(
    tops: Numbers, bottoms: Numbers, cols: Numbers, region: Numbers, top: int, bottom: int, stride: int
) -> Numbers:
    """Each pixel-long piece of the edges between those rows, sorted: its position, then its region's bits."""
    at = np.flatnonzero((tops < bottom) & (bottoms > top))
    first = np.maximum(tops[at], top)
    lengths = np.minimum(bottoms[at], bottom) - first
    before = np.cumsum(lengths) - lengths
    keys = np.repeat(((first - before) * stride + cols[at] << _REGION_BITS) + region[at], lengths)
    keys += np.arange(len(keys)) * (stride << _REGION_BITS)
    keys.sort()
    return keys


def _core_px(starts: Numbers, stops: Numbers, disc: NDArray[np.int64], stride: int) -> NDArray[np.float64]:
    """Each row of the disc allows some stretches as its centre; the core is where they all overlap."""
    opens, closes, lengths = [], [], stops - starts
    for down, first, last in disc.tolist():
        fits = lengths > last - first
        opens.append(starts[fits] - (down * stride + first))
        closes.append(stops[fits] - (down * stride + last))
    closed = np.sort(np.concatenate(closes))
    # All overlap just where a stretch closes only after as many more have opened as the disc has rows.
    opened = np.sort(np.concatenate(opens))[len(disc) - 1 :]
    overlap = closed[: len(opened)] - opened
    at = np.flatnonzero(overlap > 0)
    return np.bincount(np.searchsorted(starts, opened[at], "right") - 1, overlap[at], len(starts)).astype(float)
