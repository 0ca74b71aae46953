"""The file of points: where they lie, and how they were drawn."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from landshift.analysis.sentence import counted
from landshift.assessment.census import CODE, Design
from landshift.assessment.class_map import ClassMap, ZoneSource
from landshift.assessment.strata import WIDEST_BUFFER_PX
from landshift.errors import ResultError, TableError
from landshift.tables import Table, read_table

COLUMNS = ("x", "y", "reference")
MOST_POINTS = 100_000


@dataclass(frozen=True)
class Reference:
    table: Table
    places: NDArray[np.intp]
    """Each point's row and column."""
    design: Design | None
    """None for points that were drawn elsewhere."""

    @classmethod
    def read(cls, path: Path, class_map: ClassMap) -> Self:
        table = read_table(path, COLUMNS)
        if not 0 < len(table.rows) <= MOST_POINTS:
            raise TableError(f"{path} has {counted(len(table.rows), 'point')}. It needs from 2 to {MOST_POINTS:,}.")
        return cls(table, _places(table, class_map), _design(table))

    @property
    def strata(self) -> list[str]:
        return [text.casefold() for text in self.table.texts("stratum")]

    def zone_source(self) -> ZoneSource | None:
        """The zones by which it was drawn, if their file is still where it was."""
        file, field = (self.table.texts(column)[0] for column in ("zones_file", "zone_field"))
        path = os.path.normpath(self.table.path.parent / file)
        # The name may end in '#LAYER'.
        found = file and any(map(os.path.exists, (path, path.rpartition("#")[0])))
        return ZoneSource(path, field or None) if found else None


def refuse_to_lose_labels(path: Path) -> None:
    """Even --overwrite replaces only a sample that nobody has begun."""
    if not path.is_file() or not path.stat().st_size:
        return
    try:
        labels = sum(map(bool, read_table(path, COLUMNS).texts("reference")))
    except TableError as error:
        raise ResultError(f"{path} is not a sample, and is not replaced. Choose another name with -o.") from error
    if labels:
        raise ResultError(
            f"{path} holds {counted(labels, 'label')}, which would be lost. Choose another name with -o, or delete it."
        )


def _places(table: Table, class_map: ClassMap) -> NDArray[np.intp]:
    grid, (x, y) = class_map.grid, table.numbers("x", "y")
    # The nudge gives a point on a pixel's first edge to that pixel, whatever the rounding.
    places = np.floor(np.column_stack(grid.from_map(x, y, grid.crs))[:, ::-1] + 1e-6)
    if len(outside := np.flatnonzero(~((places >= 0) & (places < grid.window.shape)).all(axis=1))):
        corners = grid.to_map([0, grid.width, 0, grid.width], [0, 0, grid.height, grid.height])
        across, down = (f"{axis.min():.10g} to {axis.max():.10g}" for axis in corners)
        first, others = outside[0], f", as do {len(outside) - 1:,} more" * (len(outside) > 1)
        raise table.fault(
            table.rows[first],
            f"the point at x {x[first]:.10g}, y {y[first]:.10g} lies outside the map{others}. {class_map.label} runs "
            f"from {across} in x, and from {down} in y. Give the map's own coordinates, and only points on it.",
        )
    return places.astype(np.intp)


def _design(table: Table) -> Design | None:
    texts = table.texts("stratum")
    codes = [CODE.fullmatch(text.casefold()) for text in texts]
    if (first := next(filter(None, codes), None)) is None:
        return None
    for row, text, code in zip(table.rows, texts, codes, strict=True):
        if code is None or code.groups() != first.groups() or int(code[2]) > WIDEST_BUFFER_PX:
            raise table.fault(
                row,
                f"the stratum {f'is {text[:30]!r}' if text else 'is empty'}, so this point was not drawn as the others "
                "were, and would bias the estimate. Remove its row, or restore the cell.",
            )
    return Design(buffer_px=int(first[2]), per_zone=first[1] == "z")
