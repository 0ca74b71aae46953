"""All that is needed to tell whether two examples show the same ground, from one reading of their images."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import shapely
from affine import Affine
from numpy.typing import NDArray

from landshift.datasets.example import Example, Split
from landshift.datasets.fingerprints import TILE_PX, Packed, pack, tile_marks
from landshift.datasets.landmarks import find_landmarks
from landshift.datasets.marks import BITS, Marks, grey
from landshift.datasets.pictures import fit_feed, plain_pictures
from landshift.imagery.bands import display_bands
from landshift.imagery.grid import Grid, Window
from landshift.pipeline.resources import library_threads, worker_count
from landshift.progress import Progress, silent
from landshift.threads import ordered_map

_PIECE_PX = 4 * TILE_PX
_EDGE_POINTS = 8
_MOST_LANDMARKS = 1_000_000  # in a split, which bounds the time to match them


@dataclass(frozen=True)
class Trace:
    example: Example
    grid: Grid
    frame: Window
    tiles: Marks
    touched: Marks
    """Of the whole tiles that the frame takes only a part of: whoever scores those has seen some of it."""
    landmarks: Marks
    brightness: NDArray[np.float32]
    """Under each landmark."""
    digests: frozenset[bytes]
    """Of each date's very pixels, for pictures too flat to be marked."""

    @property
    def footprint(self) -> shapely.Geometry | None:
        """In degrees, a little within the frame, since neighbouring tiles often share a row of pixels."""
        if self.grid.crs is None:
            return None
        inner = self.frame.grown(-min(2, min(self.frame.shape) // 4))
        box = shapely.box(inner.col, inner.row, inner.col + inner.width, inner.row + inner.height)
        outline = shapely.get_coordinates(shapely.segmentize(box, max(inner.shape) / _EDGE_POINTS))
        lon, lat = self.grid.to_lonlat(*outline.T)
        return shapely.make_valid(shapely.Polygon(np.column_stack([np.unwrap(lon, period=360), lat])))


def read_traces(split: Split, progress: Progress = silent) -> list[Trace]:
    traces, workers = list[Trace](), worker_count(None)
    with library_threads(1):
        for trace in ordered_map(partial(_trace, split), split.examples, workers):
            traces.append(trace)
            progress(f"Fingerprinting {split.name}", len(traces), len(split.examples))
    return traces


def packed_tiles(traces: Sequence[Trace]) -> Packed:
    return pack(np.concatenate([marks for trace in traces for marks in (trace.tiles, trace.touched)]))


def _trace(split: Split, example: Example) -> Trace:
    most = max(_MOST_LANDMARKS // (2 * len(split.examples)), 1)
    if (pictures := plain_pictures(split, example)) is not None:
        grid = Grid(None, Affine.identity(), *pictures[0].shape[1:])
        return _marked(example, grid, most, lambda piece: [date[:, *piece.within(grid.window)] for date in pictures])
    with split.open(example) as opened:
        pair, feed = fit_feed(example, opened, display_bands(opened.bands), None)
        return _marked(example, pair.grid, most, lambda piece: feed.eight_bit(pair.read(piece)))


def _marked(
    example: Example, grid: Grid, most_landmarks: int, read: Callable[[Window], list[NDArray[np.uint8]]]
) -> Trace:
    none, frame = np.zeros((0, BITS), np.int8), (example.window or grid.window) & grid.window
    tiles, touched, landmarks, brightness = [none], [none], [none], [np.zeros(0, np.float32)]
    hashes = [hashlib.sha256(repr(frame).encode()) for _ in range(2)]
    for piece in _pieces(frame, grid.window):
        for date, hashed in zip(read(piece), hashes, strict=True):
            hashed.update(date.tobytes())
            picture = grey(date)
            tiles.append(tile_marks(picture, piece, frame))
            if piece & frame != piece:
                touched.append(tile_marks(picture, piece))
            # Georeferencing tells the same more surely.
            if grid.crs is None:
                marks, levels = find_landmarks(picture[(piece & frame).within(piece)], most_landmarks)
                landmarks.append(marks)
                brightness.append(levels)
    own, partly, spots = (np.concatenate(found) for found in (tiles, touched, landmarks))
    digests = frozenset(hashed.digest() for hashed in hashes)
    return Trace(example, grid, frame, own, partly, spots, np.concatenate(brightness), digests)


def _pieces(frame: Window, whole: Window) -> Iterator[Window]:
    """They cover the frame with whole tiles of the pair's own lattice."""
    top, left = frame.row // TILE_PX * TILE_PX, frame.col // TILE_PX * TILE_PX
    height, width = (
        -((start - end) // TILE_PX) * TILE_PX for start, (_, end) in zip((top, left), frame.ranges, strict=True)
    )
    return (Window(top, left, height, width) & whole).tiles(_PIECE_PX)
