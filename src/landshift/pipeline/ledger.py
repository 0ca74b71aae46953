"""Every finished region's fields and outline, on disk, since a map can have more regions than memory holds."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from landshift.analysis.shapes import Shapes

ROW = np.dtype(
    [("m2", "f8"), ("px", "i8"), ("score", "f8"), ("commonest", "u1"), ("outline_bytes", "i8")]
    + [(name, "u1" if name == "place" else "f8") for name in Shapes._fields]
)

_RANKED_AT_ONCE = 3_000_000
_PAGE_BYTES = 8 * 2**20


@dataclass(frozen=True)
class Page:
    """Some regions that follow one another in the ledger."""

    rows: range
    ranks: NDArray[np.int64]
    """In the whole map: 0 for the largest."""
    outlines: list[bytes]


class Ledger:
    """A file for each field of `ROW`, and one of outlines as well-known binary."""

    def __init__(self, folder: Path, *, ranked_by: str) -> None:
        self._folder, self._ranked_by = folder, ranked_by
        self.count = 0

    def add(self, rows: NDArray[np.void], outlines: NDArray[np.uint8]) -> None:
        columns: Mapping[str, np.ndarray] = {name: rows[name] for name in ROW.names or ()}
        for name, values in {**columns, "outlines": outlines}.items():
            with self._file(name).open("ab") as file:
                file.write(np.ascontiguousarray(values).data)
        self.count += len(rows)

    def column(self, name: str, rows: range) -> np.ndarray:
        if not rows:
            return np.zeros(0, ROW[name])
        return np.fromfile(self._file(name), ROW[name], len(rows), offset=rows.start * ROW[name].itemsize)

    def spans(self, most: int) -> list[range]:
        return [range(self.count)[start : start + most] for start in range(0, self.count, most)]

    def pages(self) -> Iterator[Page]:
        position = 0
        for span in self.spans(_RANKED_AT_ONCE):
            ranks, sizes = self._ranks(span), self.column("outline_bytes", span)
            cuts = np.flatnonzero(np.diff(np.cumsum(sizes + ROW.itemsize) // _PAGE_BYTES)) + 1
            for start, stop in pairwise([0, *cuts.tolist(), len(span)]):
                ends = np.cumsum(sizes[start:stop]).tolist()
                with self._file("outlines").open("rb") as file:
                    file.seek(position)
                    data = file.read(ends[-1])
                position += ends[-1]
                yield Page(span[start:stop], ranks[start:stop], [data[a:b] for a, b in pairwise([0, *ends])])

    def _ranks(self, span: range) -> NDArray[np.int64]:
        """A region's rank in its own span, plus those that go before it in each other. Ties keep their order."""
        keys = -self.column(self._ranked_by, span)
        order = np.argsort(keys, kind="stable")
        keys, ahead = keys[order], np.arange(len(span))
        for other in self.spans(_RANKED_AT_ONCE):
            if other != span:
                theirs = np.sort(-self.column(self._ranked_by, other))
                ahead += np.searchsorted(theirs, keys, "right" if other.start < span.start else "left")
        ranks = np.empty_like(ahead)
        ranks[order] = ahead
        return ranks

    def _file(self, name: str) -> Path:
        return self._folder / f"ledger-{name}"
