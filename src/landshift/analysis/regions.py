"""Connected regions of change, joined across the borders of tiles.

Pieces that meet across a border make a *part*, and parts that touch at a corner make a *region*.
Label 0 is the background throughout, and so is region 0.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from landshift.analysis.outlines import find_corners, is_diagonal, relabelled
from landshift.imagery.grid import Window

Labels = NDArray[np.int32]


@dataclass(frozen=True)
class Pieces:
    """What joining needs to know of one tile. Its pieces are numbered from 1."""

    window: Window
    sums: NDArray[np.float64]
    """A column for each piece: square metres, summed score, then pixels of each class."""
    edges: tuple[Labels, ...]
    """Top, bottom, left and right."""
    touching: Labels
    """Pairs of pieces that share a corner, as (2, n)."""


@dataclass(frozen=True)
class Regions:
    px: NDArray[np.int64]
    m2: NDArray[np.float64]
    score: NDArray[np.float64]
    commonest: NDArray[np.int64]
    """Position of each region's commonest class."""
    region_of_part: Labels

    @classmethod
    def of(cls, sums: NDArray[np.float64], region_of_piece: Labels, region_of_part: Labels) -> "Regions":
        m2, score, *by_class = (np.asarray(np.bincount(region_of_piece, row), float) for row in sums)
        px = np.sum(by_class, axis=0).astype(np.int64)
        return cls(px, m2, score / np.maximum(px, 1), np.argmax(by_class, axis=0), region_of_part)


@dataclass(frozen=True)
class Joined:
    regions: Regions
    bottom: NDArray[np.int64]
    """For each region, a row below all of it."""
    parts: dict[Window, Labels]
    """For each tile, the part under each label from 1."""
    seam_corners: NDArray[np.void]
    """Those that lie on the tiles' borders, labelled by part."""

    def m2_of_pieces(self, tile: Window) -> NDArray[np.float64]:
        """The area of the whole region of each of a tile's pieces."""
        return self.regions.m2[self.regions.region_of_part[self.parts[tile]]]

    def in_parts(self, tile: Window, corners: NDArray[np.void]) -> NDArray[np.void]:
        return relabelled(corners, np.r_[0, self.parts[tile]])


def join(tiles: Iterable[Pieces], whole: Window, tile_px: int, class_count: int) -> Joined:
    """Tiles without change may be left out."""
    # The two lines of pixels along each border, with a pixel of background at either end.
    across: dict[int, Labels] = {}
    down: dict[int, Labels] = {}
    spans, count = {}, 0
    sums, bottoms, links = [np.zeros((2 + class_count, 1))], [np.zeros(1, np.int64)], []
    for tile in sorted(tiles, key=lambda tile: tile.window):
        w, pieces = tile.window, tile.sums.shape[1]
        top, bottom, left, right = (np.where(edge > 0, edge + count, 0) for edge in tile.edges)
        for row, side, edge in ((w.row, 1, top), (w.row + w.height, 0, bottom)):
            across.setdefault(row, np.zeros((2, whole.width + 2), np.int32))[side, w.col + 1 :][: w.width] = edge
        for col, side, edge in ((w.col, 1, left), (w.col + w.width, 0, right)):
            down.setdefault(col, np.zeros((2, whole.height + 2), np.int32))[side, w.row + 1 :][: w.height] = edge
        spans[w] = slice(count + 1, count + 1 + pieces)
        sums.append(tile.sums)
        bottoms.append(np.full(pieces, w.row + w.height))
        links.append(tile.touching + count)
        count += pieces

    found = [find_corners(np.zeros((2, 2), np.int32), 0, 0)]
    found += [find_corners(lines, row - 1, -1) for row, lines in across.items()]
    for col, lines in down.items():
        corners = find_corners(lines.T, -1, col - 1)
        found.append(corners[(corners["row"] % tile_px != 0) & (corners["row"] != whole.height)])
    seams = np.concatenate(found)
    meeting = [lines[:, (lines > 0).all(axis=0)] for lines in (*across.values(), *down.values())]
    part_of_piece = components(meeting, count + 1)
    links = [part_of_piece[pairs] for pairs in (*links, touching(seams))]
    region_of_part = components(links, int(part_of_piece.max()) + 1)

    region_of_piece = region_of_part[part_of_piece]
    regions = Regions.of(np.hstack(sums), region_of_piece, region_of_part)
    bottom_rows = np.zeros(len(regions.px), np.int64)
    np.maximum.at(bottom_rows, region_of_piece, np.concatenate(bottoms))
    parts = {tile: part_of_piece[span] for tile, span in spans.items()}
    return Joined(regions, bottom_rows, parts, relabelled(seams, part_of_piece))


def touching(corners: NDArray[np.void]) -> Labels:
    diagonal = is_diagonal(corners)
    return np.stack([corners["first"][diagonal], corners["last"][diagonal]])


def components(links: list[Labels], count: int) -> Labels:
    """The group of each label, numbered in the order of their lowest labels."""
    first, second = np.hstack([np.zeros((2, 0), np.int32), *links])
    if not len(first):
        return np.arange(count, dtype=np.int32)
    graph = coo_array((np.ones(len(first), bool), (first, second)), shape=(count, count))
    return connected_components(graph, directed=False)[1]
