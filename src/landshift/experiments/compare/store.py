"""What has been trained and scored already, by what it was made from."""

import hashlib
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from landshift.errors import ResultError

_MARK = "runs/.landshift-compare"


class Store:
    def __init__(self, folder: Path) -> None:
        """Refuses a folder that holds anything but an earlier comparison."""
        if folder.is_file() or (folder.is_dir() and any(folder.iterdir()) and not (folder / _MARK).exists()):
            raise ResultError(f"{folder} holds other things than a comparison. Choose a new folder with -o.")
        self.folder = folder

    def place(self, kind: str, name: str, *made_from: Any) -> Path:
        """The same for the same `made_from`, whatever the name, so that rows share what they can."""
        try:
            (self.folder / _MARK).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / _MARK).touch()
        except OSError as error:
            raise ResultError(f"{self.folder} cannot be written ({error.strerror}). Choose another with -o.") from error
        key, slug = digest(made_from), re.sub(r"\W+", "-", name.lower()).strip("-")[:48]
        return next((self.folder / kind).glob(f"*-{key}"), self.folder / kind / f"{slug}-{key}")


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:12]


def stamp(paths: Iterable[Path | None]) -> str:
    """Changes whenever one of the files, or a file in one of the folders, does."""
    return digest([(file.name, (seen := file.stat()).st_size, seen.st_mtime_ns) for file in _files(paths)])


def content_stamp(path: Path) -> str:
    """Slower, but it tells apart two models' files that have the same names, sizes and times, as from an archive."""
    hashes = []
    for file in _files([path]):
        with file.open("rb") as opened:
            hashes.append((file.name, hashlib.file_digest(opened, "sha256").hexdigest()))
    return digest(hashes)


def _files(paths: Iterable[Path | None]) -> list[Path]:
    found = {file for path in paths if path for file in (path.rglob("*") if path.is_dir() else [path])}
    return sorted(filter(Path.is_file, found))
