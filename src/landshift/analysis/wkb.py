"""Many outlines as well-known binary, put together in arrays. A shapely object for each costs ten times as much."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_HEADER = np.dtype([("little_endian", "u1"), ("kind", "<u4"), ("members", "<u4")])
_POLYGON, _MULTIPOLYGON = 3, 6
_COUNT, _POINT = np.dtype("<u4"), np.dtype("<c16")

Numbers = NDArray[np.int64]


@dataclass(frozen=True)
class Outlines:
    """MultiPolygons, as the corners of one ring after another. A ring's first corner is not repeated."""

    x: np.ndarray
    y: np.ndarray
    ring_corners: Numbers
    """How many each ring has."""
    polygon_starts: Numbers
    """The rings that are shells. The holes of each follow it."""
    outline_starts: Numbers
    """The first polygon of each MultiPolygon."""

    def wkb(self) -> tuple[NDArray[np.uint8], Numbers]:
        """One after another, and the length of each."""
        corners, shells = self.ring_corners, self.polygon_starts
        first_shells = shells[self.outline_starts]
        headers = np.zeros(len(corners), np.int64)
        headers[shells] = _HEADER.itemsize
        headers[first_shells] = 2 * _HEADER.itemsize
        ring_bytes = _COUNT.itemsize + (corners + 1) * _POINT.itemsize
        ring_ends = np.cumsum(headers + ring_bytes)
        ring_starts, data = ring_ends - ring_bytes, np.empty(ring_ends[-1], np.uint8)

        def put(values: np.ndarray, positions: Numbers) -> None:
            size = values.dtype.itemsize
            np.ndarray(len(data) - size + 1, f"V{size}", data, strides=(1,))[positions] = values.view(f"V{size}")

        starts = ring_starts[first_shells] - 2 * _HEADER.itemsize
        put(_headers(_MULTIPOLYGON, self.outline_starts, len(shells)), starts)
        put(_headers(_POLYGON, shells, len(corners)), ring_starts[shells] - _HEADER.itemsize)
        put((corners + 1).astype(_COUNT), ring_starts)
        points, firsts = np.empty(len(self.x), _POINT), np.cumsum(corners) - corners
        points.real, points.imag = self.x, self.y
        positions = np.repeat(ring_starts + _COUNT.itemsize - firsts * _POINT.itemsize, corners)
        positions += np.arange(0, len(points) * _POINT.itemsize, _POINT.itemsize)
        put(points, positions)
        put(points[firsts], ring_ends - _POINT.itemsize)
        return data, np.diff(starts, append=len(data))


def _headers(kind: int, first_members: Numbers, members: int) -> NDArray[np.void]:
    headers = np.empty(len(first_members), _HEADER)
    headers["little_endian"], headers["kind"] = 1, kind
    headers["members"] = np.diff(first_members, append=members)
    return headers
