"""Arrays kept on disk between runs, within a limit of size. Losing one costs only time."""

import hashlib
import logging
import math
import os
import uuid
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import platformdirs

from landshift.errors import SettingError

log = logging.getLogger(__name__)

FOLDER_VARIABLE, LIMIT_VARIABLE = "LANDSHIFT_CACHE_DIR", "LANDSHIFT_CACHE_GB"
BULKY = "-bulky"
"""Ends the name of an entry that is to go before any other."""

_DEFAULT_GB = "2"
_SUFFIX = ".anychange"

Arrays = Mapping[str, np.ndarray]


def name_for(*parts: object) -> str:
    """The same for equal contents, wherever they came from."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(np.ascontiguousarray(part).data)
        digest.update(repr(part.shape if isinstance(part, np.ndarray) else part).encode())
    return digest.hexdigest()


@dataclass(frozen=True)
class Cache:
    """Any number of threads and processes may share one. What was used longest ago goes first."""

    folder: Path
    limit_bytes: int

    @classmethod
    def of_user(cls) -> "Cache":
        text = os.environ.get(LIMIT_VARIABLE) or _DEFAULT_GB
        try:
            gigabytes = float(text)
        except ValueError:
            gigabytes = math.nan
        if not 0 <= gigabytes < math.inf:
            raise SettingError(f"{LIMIT_VARIABLE} is '{text}'. Set it to a number of gigabytes, or 0 for no cache.")
        root = Path(os.environ.get(FOLDER_VARIABLE) or platformdirs.user_cache_dir("landshift"))
        return cls(root.expanduser().absolute() / "anychange", int(gigabytes * 1e9))

    def get(self, name: str) -> Arrays | None:
        file = self.folder / (name + _SUFFIX)
        if not self.limit_bytes:
            return None
        try:
            with file.open("rb") as stream, np.load(stream, allow_pickle=False) as stored:
                arrays = dict(stored)
        except (OSError, ValueError, EOFError, zipfile.BadZipFile):  # absent, or damaged: each member has a checksum
            return None
        with suppress(OSError):
            os.utime(file)
        return arrays

    def put(self, name: str, arrays: Arrays) -> None:
        if sum(array.nbytes for array in arrays.values()) >= self.limit_bytes:
            return
        # Named like an entry, so that one left by a killed run is in time dropped too.
        draft = self.folder / (uuid.uuid4().hex + _SUFFIX)
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with draft.open("wb") as stream:
                np.savez(stream, allow_pickle=False, **arrays)
            draft.replace(self.folder / (name + _SUFFIX))
            self._trim()
        except OSError as error:
            with suppress(OSError):
                draft.unlink()
            _warn_once(self.folder, error.strerror)

    def _trim(self) -> None:
        entries = []
        for file in self.folder.glob("*" + _SUFFIX):
            with suppress(FileNotFoundError):  # another run dropped it
                facts = file.stat()
                entries.append((not file.stem.endswith(BULKY), facts.st_mtime_ns, facts.st_size, file))
        excess = sum(entry[2] for entry in entries) - self.limit_bytes
        for _, _, size, file in sorted(entries):
            if excess <= 0:
                break
            file.unlink(missing_ok=True)
            excess -= size


@cache
def _warn_once(folder: Path, cause: str | None) -> None:
    log.warning(
        "%s cannot be written (%s), so the next run will encode again. Name another folder in %s.",
        *(folder, cause, FOLDER_VARIABLE),
    )
