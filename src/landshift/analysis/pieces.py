"""The change within one tile, as *pieces*: sets of pixels that are joined by their sides.

Most regions lie within one tile and are finished there. Only the others' pieces wait to be joined.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from landshift.analysis.outlines import find_corners, relabelled
from landshift.analysis.regions import Labels, Pieces, Regions, components, touching
from landshift.imagery.grid import Window


@dataclass(frozen=True)
class TileRegions:
    regions: Regions
    """As far as the tile shows them. Their parts are its pieces."""
    at_border: NDArray[np.bool_]
    """By label: whether the piece's region may go on in another tile."""
    inner_corners: NDArray[np.void]
    border: Pieces
    border_corners: NDArray[np.void]
    """Those of `border`, with its labels."""


def label(changed: NDArray[np.bool_]) -> tuple[int, Labels]:
    count, labels = cv2.connectedComponents(changed.view(np.uint8), connectivity=4, ltype=cv2.CV_32S)
    return count - 1, np.asarray(labels, np.int32)


def find_regions(
    window: Window,
    changed: NDArray[np.bool_],
    score: np.ndarray,
    kind: NDArray[np.uint8],
    class_values: Sequence[int],
    areas_m2: NDArray[np.float64] | None,
    *,
    only_tile: bool = False,
) -> TileRegions:
    """The regions of a map's only tile all count as being at its border, so that they are finished in one batch."""
    count, labels = label(changed)
    where = np.flatnonzero(changed)
    piece, rows = labels.ravel()[where].astype(np.intp), count + 1
    position = np.zeros(256, np.intp)
    position[list(class_values)] = range(len(class_values))
    by_class = np.bincount(position.take(kind.ravel()[where]) * rows + piece, minlength=rows * len(class_values))
    sums = np.vstack(
        [
            np.zeros(rows) if areas_m2 is None else np.bincount(piece, areas_m2.ravel()[where], rows),
            np.bincount(piece, score.ravel()[where], rows),
            by_class.reshape(-1, rows),
        ],
        dtype=np.float64,
    )
    corners = find_corners(labels, window.row, window.col)
    group = components([touching(corners)], rows)

    edges = labels[0], labels[-1], labels[:, 0], labels[:, -1]
    reaches = np.full(rows, only_tile)
    reaches[group[np.concatenate(edges)]] = True
    at_border = reaches[group]
    at_border[0] = False
    renumbered = np.cumsum(at_border, dtype=np.int32)
    waits = at_border.take(corners["first"])
    waiting = relabelled(corners.compress(waits), renumbered)
    border = Pieces(window, sums[:, at_border], tuple(renumbered[edge] for edge in edges), touching(waiting))
    return TileRegions(Regions.of(sums, group, group), at_border, corners.compress(~waits), border, waiting)
