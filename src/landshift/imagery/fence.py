"""A fence around the readers: inside it they open no file, and follow no pointer, that leads out of some folders.

GDAL has many formats that name other files or addresses, so only those known to be self-contained are let in.
"""

import json
import os
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import rasterio
from rasterio.errors import RasterioError
from rasterio.io import DatasetReader

from landshift.errors import OutsideError

PLAIN_DRIVERS = ("GTiff", "PNG", "JPEG", "JP2OpenJPEG", "WEBP", "BMP", "GIF", "ENVI", "EHdr")

# TIFF, BigTIFF, PNG, JPEG 2000 and JPEG. Each has a zero byte early, which ends GDAL's search for other formats' marks.
_PLAIN_RASTER = re.compile(rb"II[*+]\0|MM\0[*+]|\x89PNG\r\n\x1a\n\0|\0\0\0\x0cjP  |\xff\xd8\xff.{0,8}?\0", re.DOTALL)
_POINTING_RASTER = re.compile(rb"CDF[\x01\x02\x05]|\x89HDF|EHFA_HEADER_TAG")
_PLAIN_VECTOR = re.compile(rb"SQLite format 3\0|\0\0'\n|fgb\x03fgb[\0\x01]")
_VECTOR_POINTERS = re.compile(rb"OGRVRT|OGRWFS|WFS_Capabilities|opengis\.net/gml|gdal_streamed_alg", re.IGNORECASE)
# GDAL opens these beside an image, in whatever format they turn out to be.
_RASTER_SIDECARS = (".ovr", ".msk", ".aux")
_METADATA_SIDECARS = (".xml", ".txt", ".dim", ".imd", ".rpb")
_LARGEST_TEXT_BYTES = 256 * 2**20

ReadStart = Callable[[int], bytes]
_current: ContextVar["Fence | None"] = ContextVar("fence", default=None)


def current_fence() -> "Fence | None":
    return _current.get()


@dataclass(frozen=True)
class Fence:
    """All its paths are resolved. Where they nest, the deepest decides."""

    allowed: tuple[Path, ...]
    hidden: tuple[Path, ...] = ()

    @contextmanager
    def raised(self) -> Iterator[None]:
        """For the readers that this thread opens."""
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)

    def holds(self, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        nearest = next((place for place in (real, *real.parents) if place in (*self.allowed, *self.hidden)), None)
        return nearest in self.allowed

    def admit(self, path: Path, label: object = None) -> None:
        """The message does not say whether anything lies there."""
        if not self.holds(path):
            raise outside(label or path)

    def admit_tree(self, folder: Path) -> None:
        self.admit(folder)
        for parent, folders, files in os.walk(folder):
            for name in (*folders, *files):
                self.admit(Path(parent, name))

    def admit_raster(self, gdal_path: str, label: str, within: tuple[Path, ...] = ()) -> tuple[str, ...]:
        """The drivers that may open it. `within` are the VRTs that led here."""
        drivers: tuple[str, ...] = PLAIN_DRIVERS
        # An archive's members were admitted as it was listed.
        if not gdal_path.startswith(("/vsizip/", "/vsitar/", "/vsisubfile/")):
            path = Path(gdal_path)
            if not path.is_absolute() or "<" in gdal_path or gdal_path.startswith("/vsi"):
                raise outside(label)
            self._admit_with_sidecars(path, label)
            if path.suffix.lower() == ".vrt":
                self._admit_sources(path.resolve(), label, within)
                drivers = ("VRT",)
            elif _POINTING_RASTER.match(_start(path)(16)):
                raise OutsideError(
                    f"{label} is netCDF, HDF or ERDAS Imagine, which can point to other files. "
                    "Save it as a GeoTIFF, or name both images on the command line of `landshift chat`."
                )
            elif within and not _PLAIN_RASTER.match(_start(path)(16)):
                raise _not_plain(label)
        try:
            quietly = warnings.catch_warnings(action="ignore")
            with rasterio.Env(), quietly, DatasetReader(gdal_path, driver=list(drivers)) as dataset:
                if dataset.tags(ns="OVERVIEWS"):
                    raise outside(label)
        except RasterioError:
            pass  # the reader reports that, with the cause
        return drivers

    def admit_member(self, name: str, read_start: ReadStart) -> None:
        """A file that GDAL may open only because it lies beside an image."""
        if name.lower().endswith(_RASTER_SIDECARS) and not _PLAIN_RASTER.match(read_start(16)):
            raise _not_plain(name)

    def admit_vectors(self, path: Path) -> None:
        self._admit_with_sidecars(path, path)
        if path.suffix.lower() not in (".zip", ".kmz"):
            self.admit_layer(str(path), _start(path))

    def admit_layer(self, label: str, read_start: ReadStart) -> None:
        if _PLAIN_VECTOR.match(read_start(16)):
            return
        content = read_start(_LARGEST_TEXT_BYTES)
        try:
            if label.lower().endswith(".kml"):
                plain = _local_name(ElementTree.fromstring(content).tag) == "kml"
            else:
                plain = isinstance(json.loads(content, object_pairs_hook=_without_linked_crs), dict)
        except (ValueError, RecursionError, ElementTree.ParseError):
            plain = False
        if not plain or _VECTOR_POINTERS.search(content):
            raise OutsideError(
                f"{label} is damaged, or of a kind that can point to other files. "
                "Save it as GeoJSON, a GeoPackage, a Shapefile or KML."
            )

    def _admit_with_sidecars(self, path: Path, label: object) -> None:
        self.admit(path, label)
        if not path.is_file():
            raise OutsideError(f"{label} is not a file. Check its name.")
        stem = path.name.lower().partition(".")[0]
        for entry in os.scandir(path.parent):
            name = entry.name.lower()
            related = name.partition(".")[0] == stem
            if entry.is_symlink() and (related or name.endswith(_METADATA_SIDECARS)):
                self.admit(Path(entry), f"{entry.name}, beside {label},")
            if related and entry.is_file():
                self.admit_member(entry.name, _start(Path(entry)))

    def _admit_sources(self, vrt: Path, label: str, within: tuple[Path, ...]) -> None:
        content = _start(vrt)(_LARGEST_TEXT_BYTES)
        try:
            root = ElementTree.fromstring(content)
        except ElementTree.ParseError:
            raise _not_plain(label) from None
        if vrt in within or b"<!" in content or b"<?" in content[1:] or _local_name(root.tag) != "vrtdataset":
            raise _not_plain(label)
        for element in root.iter():
            # To GDAL, letter case does not count, and an attribute can stand for an element.
            tag, attributes = _local_name(element.tag), {_local_name(k): v for k, v in element.attrib.items()}
            if {tag, *attributes} & {"subclass", "openoptions", "arraysource"} or "sourcefilename" in attributes:
                raise _not_plain(label)
            if tag == "sourcefilename":
                text, relative = element.text or "", attributes.get("relativetovrt", "0")
                odd = len(element) or len(attributes) < len(element.attrib) or relative not in ("0", "1")
                if odd or text != text.strip() or ":" in os.path.splitdrive(text)[1] or text.startswith("/vsi"):
                    raise outside(f"A source of {label}")
                source = (vrt.parent if relative == "1" else Path.cwd()) / text
                self.admit_raster(str(source), f"A source of {label}", (*within, vrt))


def outside(label: object) -> OutsideError:
    return OutsideError(f"{label} leads outside the opened folder. Copy it in, or open a folder that holds it.")


def _not_plain(label: str) -> OutsideError:
    return OutsideError(
        f"{label} is damaged, or of a kind that can point to other files. "
        "Save it as a GeoTIFF; a VRT may only stack or join GeoTIFF, JPEG 2000, PNG and JPEG files."
    )


def _start(path: Path) -> ReadStart:
    def read(size: int) -> bytes:
        try:
            with path.open("rb") as file:
                return file.read(min(size, path.stat().st_size))
        except OSError as error:
            raise OutsideError(f"{path} cannot be read ({error.strerror}). Check its permissions.") from error

    return read


def _local_name(tag: str) -> str:
    return tag.rpartition("}")[2].lower()


def _without_linked_crs(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """GDAL would fetch a CRS that is given as a link."""
    for key, value in pairs:
        if key.lower() == "crs" and isinstance(value, dict):
            kinds = [str(kind).lower() for name, kind in value.items() if name.lower() == "type"]
            if any(kind.startswith(("link", "url")) for kind in kinds):
                raise ValueError(key)
    return dict(pairs)
