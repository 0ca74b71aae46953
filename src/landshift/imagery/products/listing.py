"""The files of a delivery, whether in folders or archives. Nothing is unpacked."""

import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

from landshift.errors import ImageryError
from landshift.imagery.fence import current_fence
from landshift.imagery.raster import Raster

MAX_FILES = 100_000
MAX_METADATA_BYTES = 32 * 2**20

_TAR_SUFFIXES = (".tar", ".tar.gz", ".tgz")
_ARCHIVE_ERRORS = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, tarfile.TarError, zlib.error)


@dataclass(frozen=True)
class Member:
    """A file. Its path runs through any archive as if that were a folder."""

    path: PurePosixPath
    gdal_path: str
    read_start: Callable[[int], bytes]

    @property
    def name(self) -> str:
        return self.path.name

    def raster(self) -> Raster:
        return Raster(self.gdal_path, str(self.path))

    def metadata(self) -> bytes:
        try:
            content = self.read_start(MAX_METADATA_BYTES + 1)
        except _ARCHIVE_ERRORS as error:
            raise _damaged(self.path, error) from error
        if len(content) > MAX_METADATA_BYTES:
            raise ImageryError(
                f"{self.path} is over {MAX_METADATA_BYTES >> 20} MB, the limit for metadata. Download it again."
            )
        return content

    def xml(self) -> ElementTree.Element:
        try:
            return ElementTree.fromstring(self.metadata())
        except ElementTree.ParseError as error:
            raise _damaged(self.path, error) from error


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith((".zip", *_TAR_SUFFIXES))


def list_members(path: Path) -> list[Member]:
    """Every file in a folder or archive, and in the archives that a folder holds."""
    members = list(islice(_in_folder(path) if path.is_dir() else _in_archive(path), MAX_FILES + 1))
    if len(members) > MAX_FILES:
        raise ImageryError(f"{path} holds over {MAX_FILES:,} files, which is the limit. Give a product's own folder.")
    return sorted(members, key=lambda member: member.path)


def local_member(path: Path) -> Member:
    _admit(path)
    return Member(PurePosixPath(path.as_posix()), str(path.absolute()), partial(_read_file, path))


def _in_folder(root: Path) -> Iterator[Member]:
    visited = set()
    for folder, subfolders, names in os.walk(root, followlinks=True):
        if (real := os.path.realpath(folder)) in visited:
            subfolders.clear()
            continue
        _admit(Path(folder))
        visited.add(real)
        subfolders[:] = sorted(name for name in subfolders if not _is_clutter(name))
        for name in names:
            file = Path(folder, name)
            if not _is_clutter(name):
                yield from _in_archive(file) if is_archive(file) else [local_member(file)]


def _in_archive(archive: Path) -> Iterator[Member]:
    _admit(archive)
    is_tar = archive.name.lower().endswith(_TAR_SUFFIXES)
    try:
        entries = _tar_entries(archive) if is_tar else _zip_entries(archive)
    except _ARCHIVE_ERRORS as error:
        raise _damaged(archive, error) from error
    for name, gdal_path in entries:
        inner = PurePosixPath(name.replace("\\", "/"))
        if not inner.is_absolute() and not any(map(_is_clutter, inner.parts)):
            read_start = partial(_read_tar if is_tar else _read_zip, archive, name)
            if fence := current_fence():
                fence.admit_member(name, read_start)
            yield Member(archive.as_posix() / inner, gdal_path, read_start)


def _admit(path: Path) -> None:
    if fence := current_fence():
        fence.admit(path)


def _zip_entries(archive: Path) -> list[tuple[str, str]]:
    """Each file's name, and GDAL's path to it."""
    with zipfile.ZipFile(archive) as zipped:
        names = [entry.filename for entry in zipped.infolist() if not entry.is_dir()]
    return [(name, f"/vsizip/{archive.absolute()}/{PurePosixPath(name)}") for name in names]


def _tar_entries(archive: Path) -> list[tuple[str, str]]:
    stream = ("" if archive.suffix.lower() == ".tar" else "/vsigzip/") + str(archive.absolute())

    def gdal_path(entry: tarfile.TarInfo) -> str:
        if "path" in entry.pax_headers:  # GDAL cannot find long names that are stored this way
            return f"/vsisubfile/{entry.offset_data}_{entry.size},{stream}"
        return f"/vsitar/{archive.absolute()}/{PurePosixPath(entry.name)}"

    with tarfile.open(archive) as tar:
        return [(entry.name, gdal_path(entry)) for entry in islice(tar, MAX_FILES + 1) if entry.isfile()]


def _is_clutter(name: str) -> bool:
    """Hidden files, what macOS adds to archives, and '..'."""
    return name.startswith(".") or name == "__MACOSX"


def _damaged(path: Path | PurePosixPath, error: Exception) -> ImageryError:
    cause = str(error).splitlines()[0].rstrip(":")
    return ImageryError(f"{path} is truncated or damaged ({cause}). Download or copy it again.")


def _read_file(path: Path, size: int) -> bytes:
    with path.open("rb") as file:
        return file.read(size)


def _read_zip(archive: Path, name: str, size: int) -> bytes:
    with zipfile.ZipFile(archive) as zipped, zipped.open(name) as file:
        return file.read(size)


def _read_tar(archive: Path, name: str, size: int) -> bytes:
    with tarfile.open(archive) as tar:
        file = tar.extractfile(name)
        return file.read(size) if file else b""
