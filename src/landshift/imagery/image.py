"""One date of a pair: a scene, or several laid over one another."""

import datetime
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from landshift.errors import ImageryError
from landshift.imagery.addresses import without_secrets
from landshift.imagery.cover import Cover
from landshift.imagery.grid import Grid, Window
from landshift.imagery.overlap import union_grid
from landshift.imagery.products.catalogue import open_scenes
from landshift.imagery.raster import Raster
from landshift.imagery.scene import Scene


@dataclass(frozen=True)
class Image:
    label: str
    scenes: tuple[Scene, ...]
    """In order of preference: a pixel comes from the first that saw it clearly."""

    @cached_property
    def grid(self) -> Grid:
        if len(self.scenes) == 1:
            return self.scenes[0].grid
        commonest = Counter(scene.grid.crs for scene in self.scenes).most_common(1)[0][0]
        return union_grid(sorted((scene.grid for scene in self.scenes), key=lambda grid: grid.crs != commonest))

    @property
    def band_names(self) -> tuple[str, ...]:
        """Those that every scene has."""
        return tuple(n for n in self.scenes[0].band_names if all(n in scene.band_names for scene in self.scenes))

    @property
    def dates(self) -> list[datetime.date]:
        return sorted({scene.date for scene in self.scenes if scene.date})

    @property
    def has_reflectance(self) -> bool:
        return all(scene.reflectance for scene in self.scenes)

    @property
    def eight_bit(self) -> bool:
        """Whether its values are those of a picture, from 0 to 255."""
        layers = [layer for scene in self.scenes for layer in scene.layers]
        stored = all(layer.raster.dtypes[0] == "uint8" or layer.raster.palette is not None for layer in layers)
        return stored and all(0.1 < band.scale < 10 for layer in layers for band in layer.bands)

    def read(
        self, names: Sequence[str], grid: Grid, window: Window
    ) -> tuple[NDArray[np.generic], NDArray[np.uint8], NDArray[np.uint8] | None]:
        """Values, cover and, where there are several scenes, the position of each pixel's scene."""
        values = None
        cover = np.full(window.shape, Cover.NO_DATA, np.uint8)
        source = np.zeros(window.shape, np.uint8) if len(self.scenes) > 1 else None
        for position, scene in enumerate(self.scenes):
            if (pixels := scene.read(names, grid, window)) is None:
                continue
            if source is None:
                return *pixels, None
            if values is None:
                values = np.zeros((len(names), *window.shape), np.float32)
            better = pixels[1] < cover
            np.copyto(values, pixels[0], where=better)
            np.copyto(cover, pixels[1], where=better)
            source[better] = position
            if not cover.any():
                break
        return np.zeros((len(names), *window.shape), np.uint8) if values is None else values, cover, source

    def placed_on(self, grid: Grid) -> "Image":
        """The same pixels with the georeferencing of `grid`, which has their size."""
        (scene,) = self.scenes
        move = grid.transform @ ~scene.grid.transform

        def placed(raster: Raster) -> Raster:
            return raster.placed_on(replace(raster.grid, crs=grid.crs, transform=move @ raster.grid.transform))

        layers = tuple(replace(layer, raster=placed(layer.raster)) for layer in scene.layers)
        masks = tuple(replace(mask, raster=placed(mask.raster)) for mask in scene.masks)
        return replace(self, scenes=(replace(scene, layers=layers, masks=masks),))

    def close(self) -> None:
        for scene in self.scenes:
            for raster in scene.rasters:
                raster.close()


def open_image(
    source: str | os.PathLike[str],
    *,
    bands: Sequence[str] | None = None,
    offset: float | None = None,
    latest_first: bool = False,
) -> Image:
    """`offset` replaces whatever is added to every band's scaled values."""
    label = without_secrets(os.fspath(source))
    try:
        scenes = open_scenes(source, bands)
    except OSError as error:
        raise ImageryError(f"{label} cannot be read: {error.strerror}. Check the path and its permissions.") from error
    if offset is not None:
        scenes = [
            replace(scene.with_bands(lambda band: replace(band, offset=offset)), notes=_other_notes(scene))
            for scene in scenes
        ]
    scenes.sort(key=lambda s: ((s.date or datetime.date.min).toordinal() * (-1 if latest_first else 1), s.name))
    image = Image(label, tuple(scenes))
    if len(scenes) > 1:
        listed = ", ".join(scene.name for scene in scenes[:3])
        if not all(scene.grid.crs for scene in scenes):
            raise ImageryError(
                f"{label} holds {len(scenes)} images ({listed}…), which cannot be mosaicked without georeferencing. "
                "Give one file."
            )
        unnamed = {len(scene.bands) for scene in scenes if scene.named_by == "position"}
        if not image.band_names or len(unnamed) > 1:
            raise ImageryError(f"The images in {label} ({listed}…) have unlike bands. Give one, or use --bands.")
    return image


def _other_notes(scene: Scene) -> tuple[str, ...]:
    return tuple(note for note in scene.notes if "--before-offset" not in note)
