"""Where tiles wait on disk between the steps, so that memory does not grow with the scene."""

import shutil
import uuid
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike, NDArray

from landshift.imagery.grid import Window


@dataclass(frozen=True)
class Scratch:
    folder: Path

    def save(self, name: str, tile: Window, array: np.ndarray) -> None:
        """Whole or not at all, since a worker that was given up for lost may be saving the same tile."""
        draft = self.folder / uuid.uuid4().hex
        # Not numpy's own writing, which hides why it failed.
        draft.write_bytes(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
        draft.replace(self._file(name, tile))

    def load(self, name: str, tile: Window, dtype: DTypeLike) -> np.ndarray:
        return np.fromfile(self._file(name, tile), dtype)

    def take(self, name: str, tile: Window, dtype: DTypeLike) -> np.ndarray:
        """Load what is needed only once."""
        array = self.load(name, tile, dtype)
        self._file(name, tile).unlink()
        return array

    def scores(self, tile: Window) -> NDArray[np.uint8]:
        """Two planes: the stored score, and the class if changed. See `tiler.score_tile`."""
        return self.load("scores", tile, np.uint8).reshape(2, *tile.shape)

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def _file(self, name: str, tile: Window) -> Path:
        return self.folder / f"{name}-{tile.row}-{tile.col}"
