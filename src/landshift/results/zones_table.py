"""zones.csv: a row for each zone."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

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


def write_zones(path: Path, rows: Sequence[ZoneRow], class_names: Sequence[str]) -> None:
    states = ("changed", "unchanged", "unobserved")
    by_class = ["_".join(name.replace("-", " ").split()) + "_ha" for name in class_names]
    header = ["name", *(f"{s}_ha" for s in states), "changed_percent", *by_class, *(f"{s}_px" for s in states)]
    write_table(path, [header, *(_cells(row, len(by_class)) for row in rows)])


def _cells(row: ZoneRow, class_count: int) -> list[object]:
    figures = [*(row.ha or [None] * 3), row.changed_percent, *(row.class_ha or [None] * class_count)]
    return [row.name, *("" if f is None else f"{f:.6f}".rstrip("0").rstrip(".") for f in figures), *row.px]
