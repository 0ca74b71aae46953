"""From the ledger to regions.gpkg, the patch figures, and the few regions that the report shows."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import shapely

from landshift.analysis.patches import Patches, PatchFigures, figures_of
from landshift.analysis.place import names_of_ninths
from landshift.analysis.shapes import shape_fields
from landshift.imagery.ground import M2_PER_HA, pixel_size_m
from landshift.pipeline.ledger import Ledger
from landshift.pipeline.mapping import Mapper
from landshift.results.rasters import SCORE_STEPS
from landshift.results.vectors import Batch, append_batches

LARGEST_SHOWN = 6
_SUMMED_AT_ONCE = 500_000

_Source = tuple[str, Callable[[np.ndarray], np.ndarray]]
"""The ledger's column that a field is made from, and how."""


@dataclass(frozen=True)
class LargeRegion:
    outline: shapely.Geometry
    """In pixels."""
    class_name: str
    px: int
    m2: float


@dataclass(frozen=True)
class RegionFile:
    ledger: Ledger
    mapper: Mapper

    def write(self, path: Path) -> list[LargeRegion]:
        """Returns the largest few, in order."""
        largest: dict[int, tuple[range, bytes]] = {}

        def batches() -> Iterator[Batch]:
            for page in self.ledger.pages():
                for at in np.flatnonzero(page.ranks < LARGEST_SHOWN).tolist():
                    largest[int(page.ranks[at])] = page.rows[at : at + 1], page.outlines[at]
                order = page.ranks.argsort()
                yield [page.outlines[at] for at in order.tolist()], self._fields(page.rows, page.ranks, order)

        nothing = np.zeros(0, np.intp)
        append_batches(path, self._fields(range(0), nothing, nothing), batches(), self.mapper.grid)
        return [self._large(*largest.pop(rank)) for rank in sorted(largest)]

    def patch_figures(self) -> PatchFigures | None:
        size_m, spans = pixel_size_m(self.mapper.grid), self.ledger.spans(_SUMMED_AT_ONCE)
        return figures_of([Patches(_Fields(self.ledger, self._sources, rows), size_m) for rows in spans])

    def _fields(self, rows: range, ranks: np.ndarray, order: np.ndarray) -> dict[str, np.ndarray]:
        fields = {"region": (ranks + 1).astype(np.int32), **_Fields(self.ledger, self._sources, rows)}
        return {name: values[order] for name, values in fields.items()}

    def _large(self, row: range, outline: bytes) -> LargeRegion:
        commonest, px, m2 = (self.ledger.column(name, row).item() for name in ("commonest", "px", "m2"))
        to_pixels = np.reshape(~self.mapper.grid.transform, (3, 3))[:2]
        shape = shapely.from_wkb(outline)
        corners = shapely.get_coordinates(shape) @ to_pixels[:, :2].T
        corners += to_pixels[:, 2]
        shape = shapely.set_coordinates(shape, corners.round(out=corners))
        return LargeRegion(shape, self.mapper.classes[commonest].name, px, m2)

    @cached_property
    def _sources(self) -> dict[str, _Source]:
        grid, classes = self.mapper.grid, self.mapper.classes
        size_m = pixel_size_m(grid)
        return {
            "class": ("commonest", np.array([item.value for item in classes], np.int32).take),
            "class_name": ("commonest", np.array([item.name for item in classes], object).take),
            "area_ha": ("m2", lambda m2: m2 * (np.nan if size_m is None else 1 / M2_PER_HA)),
            "area_px": ("px", np.asarray),
            "score": ("score", lambda score: score / SCORE_STEPS),
            **{field: (name, np.asarray) for name, field in shape_fields(size_m).items()},
            "place": ("place", names_of_ninths(grid).take),
        }


@dataclass(frozen=True)
class _Fields(Mapping[str, np.ndarray]):
    """Those of some regions, each read when it is asked for."""

    ledger: Ledger
    sources: Mapping[str, _Source]
    rows: range

    def __getitem__(self, field: str) -> np.ndarray:
        column, convert = self.sources[field]
        return convert(self.ledger.column(column, self.rows))

    def __iter__(self) -> Iterator[str]:
        return iter(self.sources)

    def __len__(self) -> int:
        return len(self.sources)
