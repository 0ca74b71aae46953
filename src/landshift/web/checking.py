"""Going through a file of points, to label each from both dates. Nothing here tells what the map says."""

import secrets
import threading
from functools import lru_cache
from pathlib import Path

import numpy as np

from landshift.agent.workspace import Workspace
from landshift.assessment.class_map import ClassMap
from landshift.assessment.estimate import census_at, estimate
from landshift.assessment.evidence import confirmed_design
from landshift.assessment.labels import CANNOT_TELL, NAMES, UNLABELLED, read_labels
from landshift.assessment.reference import Reference
from landshift.errors import ResultError, SettingError, TableError
from landshift.imagery.grid import Window
from landshift.imagery.pairing import Reading, prepare
from landshift.pipeline.reopening import reopen_pair, stored_shift_px
from landshift.pipeline.resources import worker_count
from landshift.progress import silent
from landshift.results.estimate import Estimate
from landshift.results.overlay import BACKGROUND
from landshift.results.pictures import encoded, is_mirrored
from landshift.results.result import Result
from landshift.results.staging import write_whole
from landshift.results.thumbnails import Lens

REACH_PX = 128
"""A picture shows this many pixels on each side of the point."""

# Tabs may label one file together, so each save starts from what is in the file.
_saving = threading.Lock()


class Checking:
    """Points are numbered in the order in which they are shown, and found in the file by their pixel."""

    def __init__(self, workspace: Workspace, result: Result, file: Path) -> None:
        self.id, self.result, self.file, self._workspace = secrets.token_hex(6), result, file, workspace
        with workspace.confined():
            self._map = ClassMap.open(result)
            self._stamp, self._reference = self._stamp_now(), Reference.read(file, self._map)
            census = census_at(self._reference, self._map, None, None, silent)
            confirmed_design(self._reference, census)  # before hours go into the wrong map
            self._values = sorted({*self._map.names, *(cell.value for cell in census.sizes.observed)})
            self.places = _in_random_order(self._reference)
            self.labels()
            pair = reopen_pair(result, Reading())
            self.pair = prepare(pair, least_shift_px=stored_shift_px(result), workers=worker_count(None))
        self._lens = Lens.fit(self.pair, 1, pair.grid.window)
        self.choices = [*map(self._map.name, self._values), NAMES[CANNOT_TELL]]
        # The browser asks for both dates of a point, and they are read together.
        self._pictures, self._reading = lru_cache(16)(self._read_both), threading.Lock()

    def labels(self) -> list[str]:
        """What the file now says of each point."""
        with _saving:
            reference = self._current()
            values = read_labels(reference.table, self._map, self._values).tolist()
        found = {
            (row, col): NAMES.get(value) or self._map.name(value)
            for (row, col), value in zip(reference.places.tolist(), values, strict=True)
            if value != UNLABELLED
        }
        return [found.get(place, "") for place in self.places]

    def label(self, number: int, label: str) -> None:
        """Save one of `choices`, or take a label back with an empty one. The rest of the file stays as it is."""
        if label and label not in self.choices:
            raise SettingError(f"'{label[:60]}' is not one of the labels.")
        with _saving:
            reference = self._current()
            table, rows = reference.table, np.flatnonzero((reference.places == self.places[number]).all(axis=1))
            if not len(rows):
                raise TableError(f"This point is no longer in {self.file}. Open the file again.")
            self._stamp = None  # should the write fail, what is held here is no longer the file's
            for row in rows:
                table.rows[row].cells[table.position("reference") or 0] = label
            try:
                write_whole(self._workspace.path(self.file), table.text())
            except ResultError as error:
                advice = "Close it in any other program, and check that the disk has room."
                raise TableError(f"{self.file.name} cannot be written. {advice}") from error
            self._stamp = self._stamp_now()

    def picture(self, number: int, date: int) -> bytes:
        with self._reading:
            return self._pictures(number)[date]

    def estimate(self) -> Estimate:
        with self._workspace.confined():
            return estimate(self._workspace.result(self.result.folder), self._workspace.path(self.file))

    def _current(self) -> Reference:
        if (stamp := self._stamp_now()) != self._stamp or stamp is None:
            self._reference, self._stamp = Reference.read(self._workspace.path(self.file), self._map), stamp
        return self._reference

    def _stamp_now(self) -> tuple[int, int, int] | None:
        facts = self.file.stat() if self.file.is_file() else None
        return (facts.st_ino, facts.st_mtime_ns, facts.st_size) if facts else None

    def _read_both(self, number: int) -> list[bytes]:
        window = Window(*self.places[number], 1, 1).grown(REACH_PX)
        part, pictures = window & self.pair.grid.window, np.full((2, *window.shape, 3), BACKGROUND, np.uint8)
        with self._workspace.confined():
            pictures[:, *part.within(window)] = self._lens.render(self.pair.read(part), part.shape)
        return [encoded(picture[::-1] if is_mirrored(self.pair.grid) else picture, "png") for picture in pictures]


def _in_random_order(reference: Reference) -> list[tuple[int, int]]:
    """A file that is sorted, by class or by place, would give the map away, and bias a count that stops early."""
    numbers = reference.table.texts("point")
    if reference.design and all(number.isdecimal() for number in numbers):
        order = np.argsort([float(number) for number in numbers], kind="stable")  # as `sample` shuffled them
    else:
        order = np.random.default_rng(0).permutation(len(numbers))
    return list(dict.fromkeys((row, col) for row, col in reference.places[order].tolist()))
