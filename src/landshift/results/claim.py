"""The hidden folder in which one run at a time prepares a result, and which outlives a run that is killed."""

import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from landshift.errors import BusyError, ResultError
from landshift.imagery.addresses import is_utf8
from landshift.results.staging import explaining_writes, undo_swap

_LOCK, _LASTING = "lock", "tiles-"


@dataclass(frozen=True)
class Claim:
    """All that is put in its folder goes when the run ends, or else when the next begins, but for the stores."""

    out: Path
    folder: Path

    def store(self, name: str) -> Path:
        """Where to put what may be of use to a later run. It stays until it is dropped."""
        return self.folder / f"{_LASTING}{name}"

    def drop_stores(self, *, but: Path | None = None) -> bool:
        """Says whether there were any."""
        return _remove([store for store in self.folder.glob(f"{_LASTING}*") if store != but])


@contextmanager
def claimed(out: Path) -> Iterator[Claim]:
    """The system releases the lock when a process ends, so a run that was killed never blocks the next."""
    with explaining_writes(out) as target:
        if not is_utf8(str(target)):
            raise ResultError(f"The path of {out} is not UTF-8, which GDAL needs. Choose another place with -o.")
        folder = _place(target)
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(folder / _LOCK, blocking=False).acquire()
        except Timeout:
            raise BusyError(
                f"Another run is writing {out}. Wait for it to end, or choose another folder with -o."
            ) from None
        try:
            with lock:
                for stage in folder.glob("*/"):
                    undo_swap(stage, target)
                try:
                    _sweep(folder)
                    yield Claim(out, folder)
                finally:
                    with suppress(OSError):  # Windows removes the lock on release instead
                        _sweep(folder)
                        (folder / _LOCK).unlink()
        finally:
            with suppress(OSError):
                folder.rmdir()


def _sweep(folder: Path) -> None:
    _remove([entry for entry in folder.iterdir() if not entry.name.startswith((_LOCK, _LASTING))])


def _remove(folders: list[Path]) -> bool:
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)
    return bool(folders)


def _place(target: Path) -> Path:
    name = target.name.casefold()
    beside = target.parent / f".landshift-{name[:40]}-{zlib.crc32(os.fsencode(name)):08x}"
    # An existing folder may be a mount point, or all that we may write to.
    return target / ".landshift-unfinished" if target.is_dir() and not beside.exists() else beside
