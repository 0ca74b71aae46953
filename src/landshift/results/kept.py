"""remap.zip: what a result needs, beside score.tif, to be mapped at another threshold.

That is each pixel's class if changed, and the report's two pictures. Classes are stored as bit
planes: compressing them as a raster would cost several percent of a run.
"""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, PositiveInt

from landshift.analysis.classes import ChangeClass
from landshift.errors import ResultError
from landshift.imagery.grid import Window
from landshift.results.result import KEPT_FILE, Result

_PLAN, _PICTURES = "plan.json", ("before.jpg", "after.jpg")
_SCORE = "score"
_BITS = [1 << position for position in range(8)]


class KeptPlan(BaseModel):
    classes: tuple[ChangeClass, ...]
    tile_px: PositiveInt
    tiles: list[Window]
    zone_field: str | None


def packed(tile: Window, kind: NDArray[np.uint8], score: NDArray[np.uint8] | None) -> dict[str, bytes]:
    """A tile's entries. `score` is for a tile of which score.tif does not have all that was scored."""
    used = int(np.bitwise_or.reduce(kind, axis=None))
    planes = {str(bit): np.packbits(kind & np.uint8(bit)) for bit in _BITS if used & bit}
    planes |= {} if score is None else {_SCORE: np.ascontiguousarray(score)}
    return {_entry(tile, name): _deflated(plane) for name, plane in planes.items()}


def write_kept(path: Path, plan: KeptPlan, jpegs: Sequence[bytes], tiles: Iterable[dict[str, bytes]]) -> None:
    with ZipFile(path, "w") as archive:
        for entries in ({_PLAN: plan.model_dump_json().encode()}, dict(zip(_PICTURES, jpegs, strict=True))):
            _add(archive, entries)
        for entries in tiles:
            _add(archive, entries)


@dataclass(frozen=True)
class Kept:
    archive: ZipFile

    @property
    def plan(self) -> KeptPlan:
        return KeptPlan.model_validate_json(self.archive.read(_PLAN))

    @property
    def jpegs(self) -> list[bytes]:
        return [self.archive.read(name) for name in _PICTURES]

    def kind(self, tile: Window) -> NDArray[np.uint8]:
        kind = np.zeros(tile.height * tile.width, np.uint8)
        for bit in _BITS:
            if (plane := self._plane(tile, str(bit))) is not None:
                kind |= np.unpackbits(plane, count=kind.size) * np.uint8(bit)
        return kind.reshape(tile.shape)

    def score(self, tile: Window) -> NDArray[np.uint8] | None:
        plane = self._plane(tile, _SCORE)
        return None if plane is None else plane.reshape(tile.shape)

    def _plane(self, tile: Window, name: str) -> NDArray[np.uint8] | None:
        if (entry := _entry(tile, name)) not in self.archive.NameToInfo:
            return None
        return np.frombuffer(zlib.decompressobj().decompress(self.archive.read(entry), tile.height * tile.width), "u1")


def has_kept(result: Result) -> bool:
    return (result.folder / KEPT_FILE).is_file()


@contextmanager
def open_kept(result: Result) -> Iterator[Kept]:
    path = result.folder / KEPT_FILE
    if not has_kept(result):
        raise ResultError(f"{result.folder} has no {KEPT_FILE}, which another threshold needs. Run detect again.")
    try:
        with ZipFile(path) as archive:
            yield Kept(archive)
    except (BadZipFile, KeyError, ValueError, zlib.error) as error:
        raise ResultError(f"{path} is damaged. Copy it again, or run detect again.") from error


def stored_zone_field(result: Result) -> str | None:
    if not (result.summary.inputs.zones and has_kept(result)):
        return None
    with open_kept(result) as kept:
        return kept.plan.zone_field


def _entry(tile: Window, name: str) -> str:
    return f"{tile.row}-{tile.col}/{name}"


def _deflated(plane: NDArray[np.uint8]) -> bytes:
    """Here and not by the archive, so that it is done on the workers' threads, and by runs alone."""
    deflate = zlib.compressobj(1, strategy=zlib.Z_RLE)
    return deflate.compress(plane.data) + deflate.flush()


def _add(archive: ZipFile, entries: dict[str, bytes]) -> None:
    for name, data in entries.items():
        archive.writestr(name, data)
