"""zones.csv: a row for each zone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from landshift.analysis.zones import Zones
from landshift.imagery.ground import M2_PER_HA
from landshift.tables import write_table


@dataclass(frozen=True)
class ZoneRow:
    """Each triple is changed, unchanged and unobserved. Hectares are None where unknown."""

    name: str
    px: tuple[int, int, int]
    ha: tuple[float, float, float] | None
    """Ground beyond the imagery counts as unobserved here, though it has no pixels."""
    changed_percent: float | None
    """Of the observed part; None if there is none."""
    class_ha: tuple[float, ...] | None


def zone_rows(zones: Zones, counts: Mapping[int, np.ndarray], class_count: int) -> list[ZoneRow]:
    """From the sums of what `Zones.count` gave."""
    rows = []
    nothing = np.zeros((2, 2 + class_count))
    for position, name in enumerate(zones.names):
        px, m2 = counts.get(position, nothing)
        ha = m2 / M2_PER_HA
        amounts = px if zones.outside_ha is None else ha
        changed, observed = amounts[2:].sum(), amounts[2:].sum() + amounts[0]
        rows.append(
            ZoneRow(
                name,
                (int(px[2:].sum()), int(px[0]), int(px[1])),
                None if zones.outside_ha is None else (changed, ha[0], ha[1] + zones.outside_ha[position]),
                100 * (changed / observed) if observed else None,
                None if zones.outside_ha is None else tuple(ha[2:]),
            )
        )
    return rows


def column_name(name: str) -> str:
    return "_".join(name.replace("-", " ").split())


def write_zones(path: Path, rows: Sequence[ZoneRow], class_names: Sequence[str]) -> None:
    states = ("changed", "unchanged", "unobserved")
    by_class = [f"{column_name(name)}_ha" for name in class_names]
    header = ["name", *(f"{s}_ha" for s in states), "changed_percent", *by_class, *(f"{s}_px" for s in states)]
    write_table(path, [header, *(_cells(row, len(by_class)) for row in rows)])


def _cells(row: ZoneRow, class_count: int) -> list[object]:
    figures = [*(row.ha or [None] * 3), row.changed_percent, *(row.class_ha or [None] * class_count)]
    return [row.name, *("" if f is None else f"{f:.6f}".rstrip("0").rstrip(".") for f in figures), *row.px]
