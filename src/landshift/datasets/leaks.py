"""Examples that show the same ground, which would flatter a score if they lay in different splits."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely
from numpy.typing import NDArray

from landshift.analysis.sentence import counted
from landshift.datasets.example import Example
from landshift.datasets.fingerprints import Packed, recognised
from landshift.datasets.landmarks import shared_landmarks
from landshift.datasets.marks import Marks, matches, turned
from landshift.datasets.traces import Trace
from landshift.errors import DatasetError

RESPLIT = "Make splits that do not with `landshift split`."
_LEAST_LANDMARKS = 2
_MOST_PAIRS_TO_TURN = 10**9  # of tiles; beyond it, seeking flipped and turned copies too would take minutes


@dataclass(frozen=True)
class Leak:
    first: int
    second: int
    """Positions in the two lists of examples."""
    how: str


def find_leaks(first: Sequence[Trace], second: Sequence[Trace]) -> list[Leak]:
    """Every two examples, one of each list, that show the same ground."""
    found: dict[tuple[int, int], str] = {}
    for how, links in (
        ("covers ground of", _on_shared_ground(first, second)),
        ("shows the same image as", _copies(first, second)),
        ("shows the same image as", _with_shared_tiles(first, second)),
        ("overlaps", _with_shared_landmarks(first, second)),
    ):
        for link in links:
            found.setdefault(link, how)
    return [Leak(*link, how) for link, how in sorted(found.items())]


def describe_leaks(leaks: Sequence[Leak], first: Sequence[Trace], second: Sequence[Trace]) -> str:
    leak, others = leaks[0], len({leak.first for leak in leaks}) - 1
    more = f", and so with {counted(others, 'more pair')} of {len(first):,}" if others else ""
    return f"{shown(first[leak.first].example)} {leak.how} {shown(second[leak.second].example)}{more}"


def refuse_or_warn(cause: str, way_out: str, *, allowed: bool) -> str:
    """The warning, for a leak that is allowed."""
    if not allowed:
        raise DatasetError(f"{cause} {way_out} Add --allow-overlap to go on regardless.")
    return f"{cause} The score is flattered."


def seen_among(traces: Sequence[Trace], known: Packed) -> list[Example]:
    """Those with a tile that a bundle remembers."""
    marks, owners = _stacked([trace.tiles for trace in traces])
    return [traces[owner].example for owner in np.unique(owners[recognised(marks, known)])]


def shown(example: Example) -> str:
    window = example.window
    return f"{example.before}" + ("" if window is None else f" (from row {window.row}, column {window.col})")


def _on_shared_ground(first: Sequence[Trace], second: Sequence[Trace]) -> Iterator[tuple[int, int]]:
    footprints = [np.array([trace.footprint for trace in traces], object) for traces in (first, second)]
    yield from map(tuple, shapely.STRtree(footprints[1]).query(footprints[0], "intersects").T.tolist())
    by_file: dict[Path, set[int]] = {}
    for position, trace in enumerate(second):
        for file in (trace.example.before, trace.example.after):
            by_file.setdefault(file.resolve(), set()).add(position)
    for position, trace in enumerate(first):
        for file in (trace.example.before, trace.example.after):
            others = by_file.get(file.resolve(), ())
            yield from ((position, other) for other in others if not (trace.frame & second[other].frame).empty)


def _copies(first: Sequence[Trace], second: Sequence[Trace]) -> Iterator[tuple[int, int]]:
    """Tiles of a scene's collar are all alike, but so are their two dates."""
    known = {trace.digests: position for position, trace in enumerate(second) if len(trace.digests) == 2}
    return ((position, known[trace.digests]) for position, trace in enumerate(first) if trace.digests in known)


def _with_shared_tiles(first: Sequence[Trace], second: Sequence[Trace]) -> Iterator[tuple[int, int]]:
    (sought, seekers), (known, owners) = (_stacked([trace.tiles for trace in traces]) for traces in (first, second))
    for view in turned(sought) if len(sought) * len(known) <= _MOST_PAIRS_TO_TURN else [sought]:
        one, other = matches(view, known)
        yield from zip(seekers[one].tolist(), owners[other].tolist(), strict=True)


def _with_shared_landmarks(first: Sequence[Trace], second: Sequence[Trace]) -> Iterator[tuple[int, int]]:
    (sought, seekers), (known, owners) = (_stacked([trace.landmarks for trace in traces]) for traces in (first, second))
    levels = [np.concatenate([trace.brightness for trace in traces]) for traces in (first, second)]
    counts = Counter[tuple[int, int]]()
    for one, other in shared_landmarks(sought, levels[0], known, levels[1]):
        counts.update(zip(seekers[one].tolist(), owners[other].tolist(), strict=True))
    return (link for link, count in counts.items() if count >= _LEAST_LANDMARKS)


def _stacked(marks: list[Marks]) -> tuple[Marks, NDArray[np.int64]]:
    """All the marks, and the position in the list that each comes from."""
    return np.concatenate(marks), np.repeat(np.arange(len(marks)), [len(part) for part in marks])
