"""Plates from single-date imagery with masks or polygons, or from a labelled data set's training split."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray
from rasterio.features import rasterize
from rasterio.transform import Affine

from landshift.datasets import listing
from landshift.datasets.loading import load_split
from landshift.datasets.synthetic.canvas import Plate
from landshift.detectors.feed import Feed
from landshift.errors import DatasetError
from landshift.imagery import vectors
from landshift.imagery.bands import RGB
from landshift.imagery.grid import Grid, Window
from landshift.imagery.pair import Pair
from landshift.imagery.pairing import Reading, open_pair
from landshift.imagery.raster import open_raster

log = logging.getLogger(__name__)

_PLATE_PX = 4096
_PIECE_PX = 256
_FORMS = (
    "Give a folder with images and masks of the same names, a folder of images with one file of polygons, "
    "an image with --masks, or a labelled data set."
)


@dataclass(frozen=True)
class Found:
    plate: Plate
    pixel_size_m: float | None


def read_plates(source: Path, masks: Path | None = None) -> Iterator[Found]:
    """At their own pixel size. Of a source with splits, only that for training is read."""
    if not source.exists():
        raise DatasetError(f"{source} does not exist. {_FORMS}")
    if masks is not None:
        return _from_images(source, masks)
    if not source.is_dir():
        raise DatasetError(f"{source} is one file, so say where its objects are with --masks.")
    root = listing.first_named(listing.subfolders(source), ("train", "training")) or source
    inside = listing.subfolders(root)
    images, marks = (listing.first_named(inside, names) for names in (("images", "image"), ("masks", "mask", "labels")))
    if images and marks:
        return _from_images(images, marks)
    near = [file for folder in (root, *inside) for file in listing.entries(folder)]
    polygons = [file for file in near if file.suffix.lower() in (".geojson", ".gpkg", ".shp", ".fgb")]
    pictured = [folder for folder in (root, *inside) if listing.files_by_name(folder)]
    if len(polygons) == len(pictured) == 1:
        return _from_images(pictured[0], polygons[0])
    return _from_data_set(source)


def _from_data_set(source: Path) -> Iterator[Found]:
    """What changed is taken to stand in the later image."""
    try:
        split = load_split(source, "train", bands=RGB)
    except DatasetError as error:
        raise DatasetError(f"synth cannot use {source}. {_FORMS} As a data set: {error}") from error
    named = [value for value, name in enumerate(split.classes) if name in ("building", "built")]
    if "forest" in split.classes[1]:
        raise DatasetError(f"The labels of {source} show where forest changed, not where it stands. {_FORMS}")
    for scene in split.scenes:
        if scene.labelled.all():
            objects = np.isin(scene.label, named) if named else scene.changed
            yield Found(Plate(_last(scene.after), _numbered(objects), _last(scene.before)), split.pixel_size_m)


def _from_images(images: Path, masks: Path) -> Iterator[Found]:
    files = listing.files_by_name(images) if images.is_dir() else {images.stem: images}
    if masks.is_dir():
        marks = listing.files_by_name(masks, (*listing.RASTER_SUFFIXES, *vectors.SUFFIXES))
        if unpaired := sorted(files.keys() - marks.keys()):
            raise DatasetError(f"{files[unpaired[0]]} has no mask of the same name in {masks}. Add it, or remove that.")
        each = [(file, marks[name]) for name, file in files.items()]
    else:
        each = [(images, masks)] if len(files) > 1 and _adjoin(images, [*files.values()]) else []
        each = each or [(file, masks) for file in files.values()]
    polygons = lru_cache(maxsize=1)(vectors.read_features)  # one file may serve every image
    for image, mask in each:
        with open_pair(image, None, Reading()) as pair:
            if not set(RGB) <= set(pair.bands):
                raise DatasetError(f"{image} has no red, green and blue, only {', '.join(pair.bands)}.")
            drawn = mask.suffix.lower() in vectors.SUFFIXES
            yield from _plates(replace(pair, bands=RGB), mask, polygons(mask).on(pair.grid) if drawn else None)


def _plates(pair: Pair, mask: Path, shapes: NDArray[np.object_] | None) -> Iterator[Found]:
    for window in pair.grid.window.tiles(_PLATE_PX):
        objects = _from_raster(mask, pair.grid, window) if shapes is None else _from_polygons(shapes, window)
        if objects is None:
            log.warning("Warning: %s is not the size of its image, so both are left out.", mask)
            return
        picture, observed = _picture(pair, window)
        if picture is not None:
            yield Found(Plate(picture, objects * observed), pair.pixel_size_m)


def _picture(pair: Pair, window: Window) -> tuple[NDArray[np.uint8] | None, NDArray[np.bool_]]:
    """None if it is not mostly observed. In pieces, since each tile of a mosaic is warped over all that is read."""
    patches = {piece: pair.read(piece) for piece in window.tiles(_PIECE_PX)}
    picture, observed = np.empty((*window.shape, 3), np.uint8), np.empty(window.shape, bool)
    for piece, patch in patches.items():
        observed[piece.within(window)] = patch.observed
    if observed.mean() <= 0.5:
        return None, observed
    feed = Feed.fit(replace(pair, sample=tuple(patches.values())), RGB, None)
    for piece, patch in patches.items():
        picture[piece.within(window)] = _last(feed.eight_bit(patch)[0])
    return picture, observed


def _adjoin(folder: Path, files: list[Path]) -> bool:
    """Whether tiles make up one picture, so that a building may lie across them."""
    with open_pair(files[0], None, Reading()) as tile:
        if not tile.grid.placed:
            return False
        with open_pair(folder, None, Reading()) as whole:
            return whole.grid.width * whole.grid.height <= 1.1 * len(files) * tile.grid.width * tile.grid.height


def _from_polygons(shapes: NDArray[np.object_], window: Window) -> NDArray[np.int32]:
    box = shapely.box(window.col, window.row, window.col + window.width, window.row + window.height)
    numbered = [(shape, number) for number, shape in enumerate(shapes[shapely.intersects(shapes, box)], 1)]
    if not numbered:
        return np.zeros(window.shape, np.int32)
    return rasterize(numbered, window.shape, transform=Affine.translation(window.col, window.row), dtype="int32")


def _from_raster(file: Path, grid: Grid, window: Window) -> NDArray[np.int32] | None:
    """What is not black; or bright, where the mask goes up to white and may have greys from compression."""
    with open_raster(file) as raster:
        if raster.grid.window != grid.window:
            return None
        values = raster.read(range(1, 4 if raster.count >= 3 else 2), window)
        grey = (values if raster.palette is None else raster.palette[:3, values[0]]).max(0)
    return _numbered(grey > (127 if grey.max() == 255 else 0))


def _numbered(objects: NDArray[np.bool_]) -> NDArray[np.int32]:
    return np.asarray(cv2.connectedComponents(objects.view(np.uint8))[1], np.int32)


def _last(picture: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return np.ascontiguousarray(picture.transpose(1, 2, 0))
