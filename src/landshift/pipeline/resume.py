"""Scored tiles that a later run can take over, if this one does not end."""

import logging
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass

import numpy as np
from numpy.typing import NDArray

from landshift.errors import ClusterError, LandshiftError
from landshift.imagery.grid import Window
from landshift.pipeline.scratch import Scratch
from landshift.results.claim import Claim
from landshift.results.thumbnails import Thumbnails

log = logging.getLogger("landshift")

# After bad input or a full disk a run leaves nothing behind, unless it has done this much.
_TILES_WORTH_KEEPING = 200


@dataclass(frozen=True)
class Receipt:
    """What a scored tile gave, beside its scores."""

    used_px: NDArray[np.int64]
    """The observed pixels that came from each scene: the earlier date's, then the later's."""
    thumbnails: Thumbnails


@dataclass(frozen=True)
class ScoredTiles(Scratch):
    def put(self, tile: Window, planes: NDArray[np.uint8], receipt: Receipt) -> None:
        small = receipt.thumbnails
        numbers = np.array([len(receipt.used_px), *astuple(small.window), *receipt.used_px], np.int64)
        body = np.concatenate([numbers.view(np.uint8), small.dates.reshape(-1)])
        self.save("scores", tile, planes)
        self.save("receipt", tile, np.concatenate([_checksum(planes, body), body]))

    def get(self, tile: Window) -> Receipt | None:
        """None unless the tile is whole: after a power cut, a file may have its name and not its content."""
        try:
            checksum, body = np.split(self.load("receipt", tile, np.uint8), [8])
            if not np.array_equal(checksum, _checksum(self.load("scores", tile, np.uint8), body)):
                return None
        except FileNotFoundError:
            return None
        scenes, *box = body[:40].view(np.int64).tolist()
        used_px, pixels = np.split(body[40:], [8 * scenes])
        window = Window(*box)
        return Receipt(used_px.view(np.int64), Thumbnails(window, pixels.reshape(2, *window.shape, 3)))

    def count(self) -> int:
        return sum(1 for _ in self.folder.glob("receipt-*"))


@contextmanager
def resumable(claim: Claim, name: str) -> Iterator[ScoredTiles]:
    """The tiles stored under `name`, which stands for all that they depend on. Any others are dropped."""
    tiles = ScoredTiles(claim.store(name))
    if claim.drop_stores(but=tiles.folder):
        log.info("An unfinished run had other inputs or settings, so this one starts afresh.")
    tiles.folder.mkdir(exist_ok=True)
    try:
        yield tiles
    except BaseException as error:
        at_fault = isinstance(error, LandshiftError | OSError) and not isinstance(error, ClusterError)
        if (count := tiles.count()) >= (_TILES_WORTH_KEEPING if at_fault else 1):
            log.warning(
                "%s finished tiles are kept in %s. The same command continues from them; to give up, delete it.",
                *(f"{count:,}", claim.folder),
            )
        else:
            claim.drop_stores()
        raise


def _checksum(planes: NDArray[np.uint8], body: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return np.array([zlib.crc32(planes.data), zlib.crc32(body.data)], np.uint32).view(np.uint8)
