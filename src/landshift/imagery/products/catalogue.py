"""From whatever the user names for one date to its scenes."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from landshift.errors import ImageryError
from landshift.imagery.addresses import is_url
from landshift.imagery.products import kompsat, landsat, loose_files, naip, planetscope, sentinel2, stac
from landshift.imagery.products.listing import Member, is_archive, list_members, local_member
from landshift.imagery.products.single_file import file_scene
from landshift.imagery.raster import Raster, SavedArray, open_raster
from landshift.imagery.scene import Scene

SENSORS = (landsat, sentinel2, planetscope, naip, kompsat)
MAX_SCENES = 200

_METADATA_SUFFIXES = (".xml", ".txt", ".json", ".geojson", ".safe")
_REMOTE_RASTER_SUFFIXES = (".tif", ".tiff", ".jp2", ".png", ".jpg", ".jpeg")
_SUBDATASET_PREFIXES = ("NETCDF:", "HDF5:", "GPKG:", "ZARR:")


def open_scenes(source: str | os.PathLike[str], bands: Sequence[str] | None = None) -> list[Scene]:
    """`source` is a raster, a product's folder, archive or metadata file, a STAC item, or a folder of these.

    `bands` names the bands of files that are no known product.
    """
    if isinstance(source, SavedArray):
        return [file_scene(Raster(source.path, source.label, source.digest), bands)]
    text = os.fspath(source)
    if is_url(text):
        if urlsplit(text).path.lower().endswith(_REMOTE_RASTER_SUFFIXES):
            return [file_scene(open_raster(text), bands)]
        return [stac.item_scene(*stac.fetch_item(text))]
    if text.upper().startswith(_SUBDATASET_PREFIXES):
        return [file_scene(Raster(text), bands)]
    path = Path(text).expanduser()
    if path.is_dir() or (path.is_file() and is_archive(path)):
        return _in_delivery(path, bands)
    if path.is_file() and path.suffix.lower() in _METADATA_SUFFIXES:
        return _by_metadata(path, bands)
    return [_one_raster(path, bands)]


def _products(members: list[Member]) -> list[Scene]:
    return [scene for sensor in SENSORS for scene in sensor.find(members)]


def _items(members: list[Member]) -> list[Scene]:
    files = (
        m
        for m in loose_files.outside_results(members)
        if m.path.suffix.lower() in (".json", ".geojson") and not m.gdal_path.startswith("/vsi")
    )
    return [stac.item_scene(item, str(m.path)) for m in files if (item := stac.parse_item(m.metadata()))]


def _in_delivery(path: Path, bands: Sequence[str] | None) -> list[Scene]:
    members = list_members(path)
    scenes = _items(members) or _with_strays_noted(_products(members), members) or loose_files.find(members, bands)
    if not scenes:
        raise ImageryError(
            f"{path} holds no image. Give a raster file, or a product's folder or archive with its band files; "
            "an archive within an archive must be unpacked first."
        )
    # An archive often lies beside the folder that it was unpacked into.
    unique = {
        (s.name, s.grid, s.date): s for s in sorted(scenes, key=lambda s: not s.rasters[0].path.startswith("/vsi"))
    }
    if len(unique) > MAX_SCENES:
        raise ImageryError(f"{path} holds {len(unique):,} scenes; the limit for one date is {MAX_SCENES}. Use a VRT.")
    return list(unique.values())


def _with_strays_noted(products: list[Scene], members: list[Member]) -> list[Scene]:
    """A product's own spare files begin as its bands do, or lie in its .SAFE; any other is worth a word."""
    starts = tuple({Path(raster.label).name[:3] for scene in products for raster in scene.rasters})
    strays = [
        m.name
        for m in loose_files.rasters_among(members)
        if not m.name.startswith(starts) and ".SAFE" not in str(m.path)
    ]
    if not products or not strays:
        return products
    names = ", ".join(strays[:3]) + "…" * (len(strays) > 3)
    note = f"{names} lay beside the products and went unused, being of no known sensor."
    return [replace(products[0], notes=(*products[0].notes, note)), *products[1:]]


def _by_metadata(path: Path, bands: Sequence[str] | None) -> list[Scene]:
    if items := _items([local_member(path)]):
        return items
    # Products share folders, and their files begin as their metadata's name does.
    members = list_members(path.parent)
    if not path.name.startswith(("MTD_", "manifest")):
        prefix = "_".join(path.stem.split("_")[:3]) + "_"
        members = [member for member in members if member.name.startswith(prefix)]
    scenes = _products(members)
    scenes = [scene for scene in scenes if path.name.upper().startswith(scene.name.upper())] or scenes
    if scenes:
        return scenes
    try:
        return [file_scene(open_raster(path), bands)]  # GDAL reads some metadata and text grids itself
    except ImageryError as error:
        raise ImageryError(
            f"{path} is not an image, a STAC item, or the metadata of a product whose band files lie beside it. "
            "Give a raster file or a product's whole folder."
        ) from error


def _one_raster(path: Path, bands: Sequence[str] | None) -> Scene:
    if path.suffix.lower() == ".hdr":  # GDAL opens ENVI by its data file
        data = (path.with_suffix(suffix) for suffix in ("", ".img", ".dat", ".bsq", ".bil", ".bip"))
        path = next((file for file in data if file.is_file()), path)
    raster = open_raster(path)
    if raster.count > 1 and bands is None:
        # A whole PlanetScope or NAIP scene is one file, with perhaps a mask beside it.
        prefix = path.stem.split("_3B_")[0]
        # Only their names are worth listing the folder for, which in a data set holds thousands of tiles.
        like_planet = any(part in path.name.lower() for part in ("_3b_", "_bgrn_", "composite.tif"))
        beside = (file for file in path.parent.iterdir() if file.name.startswith(prefix)) if like_planet else [path]
        related = [local_member(f) for f in beside if f == path or "udm2" in f.name or f.suffix.lower() == ".xml"]
        if scenes := planetscope.find(related) + naip.find(related):
            raster.close()
            return scenes[0]
    return file_scene(raster, bands)
