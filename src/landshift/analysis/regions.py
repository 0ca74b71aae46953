"""Connected regions of change, found tile by tile and joined across the borders.

A *piece* is a set of changed pixels of one tile that are joined by their sides. Pieces that meet
across a border make a *part*, and parts that touch at a corner make a *region*.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from landshift.analysis.outlines import find_corners, is_diagonal
from landshift.imagery.grid import Window

Labels = NDArray[np.int32]


@dataclass(frozen=True)
class Pieces:
    """What joining needs to know of one tile. Its pieces are numbered from 1."""

    window: Window
    sums: NDArray[np.float64]
    """For each piece: square metres, summed score, then pixels of each class."""
    edges: tuple[Labels, Labels, Labels, Labels]
    """Top, bottom, left and right."""
    touching: Labels
    """Pairs of pieces that share a corner, as (2, n)."""


@dataclass(frozen=True)
class Regions:
    """Regions are numbered from 0, largest first."""

    px: NDArray[np.int64]
    m2: NDArray[np.float64]
    score: NDArray[np.float64]
    commonest: NDArray[np.int64]
    """Position of each region's commonest class."""
    bottom: NDArray[np.int64]
    """A row below all of the region."""
    offsets: dict[Window, int]
    """Added to a tile's labels, they give the number of each piece in the whole map."""
    part_of_piece: Labels
    region_of_part: Labels
    """-1 for the background."""
    border_corners: NDArray[np.void]

    def m2_by_label(self, window: Window, pieces: int) -> NDArray[np.float64]:
        """For each label of a tile, the area of its whole region; 0 for the background."""
        first = self.offsets[window] + 1
        return np.r_[0, self.m2[self.region_of_part[self.part_of_piece[first : first + pieces]]]]

    def in_parts(self, corners: NDArray[np.void], offset: int) -> NDArray[np.void]:
        """The same corners, labelled by part."""
        corners = corners.copy()
        for end in ("first", "last"):
            corners[end] = self.part_of_piece[corners[end] + offset]
        return corners


def label(changed: NDArray[np.bool_]) -> tuple[int, Labels]:
    count, labels = cv2.connectedComponents(changed.view(np.uint8), connectivity=4, ltype=cv2.CV_32S)
    return count - 1, np.asarray(labels, np.int32)


def find_pieces(
    window: Window,
    changed: NDArray[np.bool_],
    score: np.ndarray,
    kind: NDArray[np.uint8],
    class_values: Sequence[int],
    areas_m2: NDArray[np.float64] | None,
) -> tuple[Pieces, NDArray[np.void]]:
    """The pieces of a tile, and the corners inside it."""
    count, labels = label(changed)
    where = np.flatnonzero(changed)
    piece = labels.ravel()[where].astype(np.intp) - 1
    position = np.zeros(256, np.intp)
    position[list(class_values)] = range(len(class_values))
    by_class = np.bincount(
        piece * len(class_values) + position[kind.ravel()[where]], minlength=count * len(class_values)
    )
    sums = np.column_stack(
        [
            np.zeros(count) if areas_m2 is None else np.bincount(piece, areas_m2.ravel()[where], count),
            np.bincount(piece, score.ravel()[where], count),
            by_class.reshape(count, len(class_values)),
        ]
    )
    corners = find_corners(labels, window.row, window.col)
    edges = labels[0].copy(), labels[-1].copy(), labels[:, 0].copy(), labels[:, -1].copy()
    return Pieces(window, sums.astype(np.float64, copy=False), edges, _touching(corners)), corners


def join(tiles: Iterable[Pieces], whole: Window, tile_px: int, class_count: int) -> Regions:
    """Tiles without change may be left out."""
    # The two lines of pixels along each border, with a pixel of background at either end.
    across: dict[int, Labels] = {}
    down: dict[int, Labels] = {}
    offsets, count = {}, 0
    sums, bottoms, touching = [np.zeros((1, 2 + class_count))], [np.zeros(1, np.int64)], []
    for tile in sorted(tiles, key=lambda tile: tile.window):
        w = tile.window
        top, bottom, left, right = (np.where(edge > 0, edge + count, 0) for edge in tile.edges)
        for row, side, edge in ((w.row, 1, top), (w.row + w.height, 0, bottom)):
            across.setdefault(row, np.zeros((2, whole.width + 2), np.int32))[side, w.col + 1 :][: w.width] = edge
        for col, side, edge in ((w.col, 1, left), (w.col + w.width, 0, right)):
            down.setdefault(col, np.zeros((2, whole.height + 2), np.int32))[side, w.row + 1 :][: w.height] = edge
        offsets[w] = count
        sums.append(tile.sums)
        bottoms.append(np.full(len(tile.sums), w.row + w.height))
        touching.append(tile.touching + count)
        count += len(tile.sums)

    found = [find_corners(np.zeros((2, 2), np.int32), 0, 0)]
    found += [find_corners(lines, row - 1, -1) for row, lines in across.items()]
    for col, lines in down.items():
        corners = find_corners(lines.T, -1, col - 1)
        found.append(corners[(corners["row"] % tile_px != 0) & (corners["row"] != whole.height)])
    border_corners = np.concatenate(found)
    meeting = [lines[:, (lines > 0).all(axis=0)] for lines in (*across.values(), *down.values())]
    part_of_piece = _components(meeting, count + 1)
    links = [part_of_piece[pairs] for pairs in (*touching, _touching(border_corners))]
    group_of_part = _components(links, int(part_of_piece.max()) + 1)

    group = group_of_part[part_of_piece]
    totals = np.column_stack([np.bincount(group, column) for column in np.concatenate(sums).T])
    bottom_rows = np.zeros(len(totals), np.int64)
    np.maximum.at(bottom_rows, group, np.concatenate(bottoms))
    px = totals[:, 2:].sum(axis=1).astype(np.int64)
    kept = np.flatnonzero(px)
    kept = kept[np.lexsort((-px[kept], -totals[kept, 0]))]
    number = np.full(len(totals), -1, np.int32)
    number[kept] = np.arange(len(kept))
    return Regions(
        px=px[kept],
        m2=totals[kept, 0],
        score=totals[kept, 1] / px[kept],
        commonest=totals[kept, 2:].argmax(axis=1),
        bottom=bottom_rows[kept],
        offsets=offsets,
        part_of_piece=part_of_piece,
        region_of_part=number[group_of_part],
        border_corners=border_corners,
    )


def _touching(corners: NDArray[np.void]) -> Labels:
    diagonal = corners[is_diagonal(corners)]
    return np.stack([diagonal["first"], diagonal["last"]])


def _components(links: list[Labels], count: int) -> Labels:
    first, second = np.hstack([np.zeros((2, 0), np.int32), *links])
    graph = coo_array((np.ones(len(first), bool), (first, second)), shape=(count, count))
    return connected_components(graph, directed=False)[1]
