"""zones.csv: a row for each zone."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

# A spreadsheet would run a cell that begins with one of these as a formula.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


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
    # The mark at the start tells Excel that the names are UTF-8; other readers would keep it.
    plain = all(row.name.isascii() for row in rows)
    with path.open("w", newline="", encoding="utf-8" if plain else "utf-8-sig") as file:
        table = csv.writer(file)
        table.writerow(
            [
                "name",
                *(f"{s}_ha" for s in states),
                "changed_percent",
                *map(as_text, by_class),
                *(f"{s}_px" for s in states),
            ]
        )
        for row in rows:
            figures = [
                *(row.ha or [None] * 3),
                row.changed_percent,
                *(row.class_ha or [None] * len(by_class)),
            ]
            table.writerow(
                [
                    as_text(row.name),
                    *("" if f is None else f"{f:.6f}".rstrip("0").rstrip(".") for f in figures),
                    *row.px,
                ]
            )


def as_text(cell: str) -> str:
    return f"'{cell}" if cell.startswith(_FORMULA_STARTS) else cell
