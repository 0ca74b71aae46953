"""A short name for everything that a result depends on, to tell whether earlier work still holds."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path

import numpy as np
import shapely

from landshift.imagery.raster import Raster

_IN_ARCHIVE = re.compile(r"^(/vsi\w+/(\d+_\d+,)?)+")
_PLAIN = (str, bytes, int, float, Path, np.generic, type(None))


def fingerprint(*values: object, strict: bool = False) -> str:
    """Of values and all that they hold, but for fields with `compare=False`.

    A raster counts by its files' sizes and times. `strict` adds the time that no program can set back,
    which copying or a change of owner also moves.
    """
    digest = hashlib.sha256()
    for part in _parts(values, strict):
        digest.update(part if isinstance(part, bytes) else repr(part).encode())
    return digest.hexdigest()[:24]


def _stamp(file: Path, strict: bool) -> tuple[int, ...]:
    facts = file.stat()
    return facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns * strict


def _parts(value: object, strict: bool) -> Iterator[object]:
    if isinstance(value, _PLAIN):
        yield value
        return
    yield type(value).__name__
    held: object = None
    if isinstance(value, Raster):
        held = (
            value.label,
            (value.grid, value.nodata, value.palette),
            value.digest or [_stamp(file, strict) for file in map(_on_disk, value.files) if file],
        )
    elif isinstance(value, np.ndarray):
        held = shapely.to_wkb(value).tolist() if value.dtype == object else (value.shape, value.tobytes())
    elif isinstance(value, list | tuple | Mapping):
        yield len(value)
        for item in value.items() if isinstance(value, Mapping) else value:
            yield from _parts(item, strict)
    elif is_dataclass(value):
        held = [getattr(value, field.name) for field in fields(value) if field.compare]
    else:
        # Of an unknown object, this has the address: it then never matches, which is the safe side.
        held = getattr(value, "__qualname__", None) or repr(value)
    yield from _parts(held, strict)


def _on_disk(gdal_path: str) -> Path | None:
    """The file itself, or the archive that holds it. None for a web address."""
    path = Path(_IN_ARCHIVE.sub("", gdal_path))
    return next((place for place in (path, *path.parents) if place.is_file()), None)
