"""The hidden folder in which one run at a time prepares a result, and which outlives a run that is killed."""

import os
import shutil
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from landshift.errors import ResultError
from landshift.results.staging import explaining_writes, undo_swap

_LOCK = "lock"


@dataclass
class Claim:
    folder: Path
    keep: bool = False
    """Whether what it holds is of use to a later run."""

    def clear(self, *, but: Collection[str] = ()) -> None:
        for entry in list(self.folder.iterdir()):
            if entry.name not in (_LOCK, *but):
                shutil.rmtree(entry, ignore_errors=True)


@contextmanager
def claimed(out: Path) -> Iterator[Claim]:
    """The system releases the lock when a process ends, so a run that was killed never blocks the next."""
    with explaining_writes(out) as target:
        folder = _place(target)
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(folder / _LOCK, blocking=False).acquire()
        except Timeout:
            raise ResultError(
                f"Another run is writing {out}. Wait for it to end, or choose another folder with -o."
            ) from None
        claim = Claim(folder, keep=any(folder.glob("*/")))
        try:
            with lock:
                try:
                    for stage in folder.glob("*/"):
                        undo_swap(stage, target)
                    yield claim
                finally:
                    if not claim.keep:
                        claim.clear()
                        with suppress(OSError):  # Windows removes it on release instead
                            (folder / _LOCK).unlink()
        finally:
            with suppress(OSError):
                folder.rmdir()


def _place(target: Path) -> Path:
    name = target.name.casefold()
    beside = target.parent / f".landshift-{name[:40]}-{zlib.crc32(os.fsencode(name)):08x}"
    # An existing folder may be a mount point, or all that we may write to.
    return target / ".landshift-unfinished" if target.is_dir() and not beside.exists() else beside
