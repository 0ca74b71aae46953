"""What a bundle remembers of the images that it has seen: a mark for each 256 px tile of each date."""

import struct
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from landshift.datasets.marks import BITS, CELLS, Marks, cells_of, grey, marks_of, matches, turned
from landshift.errors import ModelError
from landshift.imagery.grid import Window

FINGERPRINTS_FILE = "fingerprints.bin"
TILE_PX = 256

_HEADER = struct.Struct("<8sII")
_MAGIC = b"LSFP0001"
_MARK_BYTES = -(-BITS // 8)
_SMALLEST_TILE_PX = 2 * CELLS

Packed = NDArray[np.uint8]
"""(mark, byte)"""


def _none() -> Packed:
    return np.zeros((0, _MARK_BYTES), np.uint8)


@dataclass(frozen=True, eq=False)
class Fingerprints:
    training: Packed = field(default_factory=_none)
    validation: Packed = field(default_factory=_none)

    @classmethod
    def of_pictures(cls, pictures: Iterable[NDArray[np.uint8]]) -> "Fingerprints":
        """Of images that were trained on, each as (band, row, col) with red, green and blue first."""
        marks = [tile_marks(grey(picture), Window(0, 0, *picture.shape[1:])) for picture in pictures]
        return cls(pack(np.concatenate(marks))) if marks else cls()

    def __or__(self, other: "Fingerprints") -> "Fingerprints":
        pairs = ((self.training, other.training), (self.validation, other.validation))
        return Fingerprints(*(np.unique(np.concatenate(both), axis=0) for both in pairs))

    def __len__(self) -> int:
        return len(self.training) + len(self.validation)

    def save(self, folder: Path) -> None:
        header = _HEADER.pack(_MAGIC, len(self.training), len(self.validation))
        (folder / FINGERPRINTS_FILE).write_bytes(header + self.training.tobytes() + self.validation.tobytes())


def read_fingerprints(folder: Path) -> Fingerprints:
    """Those of a bundle; none if it has no such file."""
    file = folder / FINGERPRINTS_FILE
    if not file.is_file():
        return Fingerprints()
    content = file.read_bytes()
    magic, training, validation = _HEADER.unpack(content[: _HEADER.size].ljust(_HEADER.size))
    if magic != _MAGIC or len(content) != _HEADER.size + (training + validation) * _MARK_BYTES:
        raise ModelError(f"{file} is damaged, or from a newer landshift. Copy the bundle again, or upgrade.")
    packed = np.frombuffer(content, np.uint8, offset=_HEADER.size).reshape(-1, _MARK_BYTES)
    return Fingerprints(packed[:training], packed[training:])


def tile_marks(picture: NDArray[np.float32], window: Window, frame: Window | None = None) -> Marks:
    """For a grey picture of `window`, which starts on a tile's corner. Tiles are cut down to `frame`."""
    tiles = (tile & (frame or window) for tile in window.tiles(TILE_PX))
    cells = [cells_of(picture[tile.within(window)]) for tile in tiles if min(tile.shape) >= _SMALLEST_TILE_PX]
    return marks_of(np.array(cells, np.float32).reshape(-1, CELLS, CELLS))[0]


def pack(marks: Marks) -> Packed:
    return np.unique(np.packbits(marks > 0, axis=1), axis=0)


def recognised(marks: Marks, known: Packed) -> NDArray[np.int64]:
    """The positions of the marks that are among `known`, flipped and turned ones too."""
    bits = np.unpackbits(known, axis=1, count=BITS).view(np.int8)
    return np.unique(np.concatenate([matches(view, bits)[0] for view in turned(marks)]))
