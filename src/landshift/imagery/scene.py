"""One acquisition: named bands in physical units, and the masks that came with them."""

import datetime
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from landshift.imagery import clouds, quality
from landshift.imagery.cover import Cover
from landshift.imagery.grid import Grid, Window
from landshift.imagery.ground import pixel_size_m
from landshift.imagery.raster import FLOAT_FILL_FROM, Raster
from landshift.imagery.resample import Pixels, resample


@dataclass(frozen=True)
class Band:
    """A stored value v means v × scale + offset."""

    name: str
    index: int = 1
    scale: float = 1.0
    offset: float = 0.0


@dataclass(frozen=True)
class Layer:
    """The bands of one file, and how that file marks missing pixels."""

    raster: Raster
    bands: tuple[Band, ...]
    fill: tuple[float, ...] = ()
    """Stored values that mean no data in any one band."""
    blank: float | None = None
    """A stored value that means no data only where every band has it."""
    alpha: int | None = None

    def read(self, bands: Sequence[Band], window: Window) -> Pixels:
        """Stored values, finite everywhere."""
        indexes = [band.index for band in bands]
        palette = self.raster.palette
        stored = self.raster.read(indexes if palette is None else [1], window)
        if np.iscomplexobj(stored):
            stored = np.abs(stored)
        gaps = [(stored == value).any(axis=0) for value in self.fill]
        if self.blank is not None:
            gaps.append((stored == self.blank).all(axis=0))
        if self.alpha is not None:
            gaps.append(self.raster.read([self.alpha], window)[0] == 0)
        if self.raster.has_mask:
            gaps.append(self.raster.read_mask(window))
        if palette is not None:
            gaps.append(palette[3][stored[0]] == 0)
            stored = palette[np.subtract(indexes, 1)][:, stored[0]]
        if stored.dtype.kind == "f":
            # Not only NaN and infinity: fill at the type's limit often goes undeclared.
            gaps.append(~(np.abs(stored) < FLOAT_FILL_FROM).all(axis=0))
        if not gaps or not (gap := np.logical_or.reduce(gaps)).any():
            return stored, np.zeros(window.shape, np.uint8)
        np.copyto(stored, 0, where=gap)
        return stored, gap.view(np.uint8) * np.uint8(Cover.NO_DATA)

    def glimpse(self, band: Band) -> NDArray[np.float64]:
        """A few thousand of a band's observed values, in physical units."""
        stored = self.raster.glimpse([band.index])[0].astype(np.float64)
        missing = np.isin(stored, [*self.fill, self.blank or 0]) | ~(np.abs(stored) < FLOAT_FILL_FROM)
        return stored[~missing] * band.scale + band.offset


@dataclass(frozen=True)
class QualityMask:
    """A product's own word on cloud, shadow, snow and fill."""

    name: str
    raster: Raster
    indexes: tuple[int, ...]
    decode: Callable[[NDArray[Any]], NDArray[np.uint8]]
    """From stored values as (band, row, col) to `Cover`."""

    def read(self, window: Window) -> Pixels:
        return np.empty((0, *window.shape), np.uint8), self.decode(self.raster.read(self.indexes, window))


@dataclass(frozen=True)
class Scene:
    name: str
    layers: tuple[Layer, ...]
    named_by: Literal["product", "user", "metadata", "colour", "label", "position"]
    """Where the band names come from. Labels tell bands apart but do not say what they are."""
    sensor: str | None = None
    date: datetime.date | None = None
    reflectance: Literal["surface", "top of atmosphere"] | None = None
    masks: tuple[QualityMask, ...] = ()
    shift_px: tuple[float, float] = (0, 0)
    """How far right and down it lies from its true place, in the pixels of the pair that it is part of."""
    notes: tuple[str, ...] = ()

    @property
    def bands(self) -> tuple[Band, ...]:
        return tuple(band for layer in self.layers for band in layer.bands)

    @property
    def band_names(self) -> tuple[str, ...]:
        return tuple(band.name for band in self.bands)

    @property
    def rasters(self) -> list[Raster]:
        return [layer.raster for layer in self.layers] + [mask.raster for mask in self.masks]

    @cached_property
    def grid(self) -> Grid:
        """That of the finest band."""
        return min((layer.raster.grid for layer in self.layers), key=lambda g: abs(g.transform.determinant))

    @property
    def screens_clouds(self) -> bool:
        """Whether clouds are sought in the bands, for want of a good mask."""
        able = self.reflectance is not None and set(clouds.NEEDED_BANDS) <= set(self.band_names)
        return able and all(mask.decode in quality.WEAK for mask in self.masks)

    def with_bands(self, change: Callable[[Band], Band]) -> "Scene":
        layers = (replace(layer, bands=tuple(map(change, layer.bands))) for layer in self.layers)
        return replace(self, layers=tuple(layers))

    def read(self, names: Sequence[str], grid: Grid, window: Window) -> Pixels | None:
        """Those bands on a window of any grid; None if the scene has none of it.

        Values keep the file's type where they need no scaling or resampling, else are float32.
        """
        grid = grid.shifted(*self.shift_px)
        if not self.screens_clouds:
            return self._read_masked(names, grid, window)
        screen = clouds.Screen(pixel_size_m(grid), top_of_atmosphere=self._seen_through_air)
        wide = window.grown(screen.reach_px)
        all_names = [*names, *(n for n in clouds.USEFUL_BANDS if n in self.band_names and n not in names)]
        pixels = self._read_masked(all_names, grid, wide)
        if pixels is None:
            return None
        values, cover = pixels
        cover = np.maximum(cover, screen.cover(dict(zip(all_names, values, strict=True)), cover))
        rows, cols = window.within(wide)
        return values[: len(names), rows, cols], cover[rows, cols]

    @cached_property
    def _seen_through_air(self) -> bool:
        """By its darkest blue as well as by its label, or a hazy scene would be all cloud."""
        blue = next(layer.glimpse(band) for layer in self.layers for band in layer.bands if band.name == "blue")
        return self.reflectance != "surface" or bool(blue.size and np.percentile(blue, 10) > clouds.BLUE_OF_AIR)

    def _read_masked(self, names: Sequence[str], grid: Grid, window: Window) -> Pixels | None:
        by_grid: dict[Grid, list[tuple[Layer, list[Band]]]] = {}
        for layer in self.layers:
            if wanted := [band for name in names for band in layer.bands if band.name == name]:
                by_grid.setdefault(layer.raster.grid, []).append((layer, wanted))

        bands, parts, covers = [], [], []
        for source, layers in by_grid.items():
            pixels = resample(partial(_read_layers, layers), source, grid, window)
            if pixels is None:
                return None
            bands += [band for _, wanted in layers for band in wanted]
            parts.append(pixels[0])
            covers.append(pixels[1])
        for mask in self.masks:
            pixels = resample(mask.read, mask.raster.grid, grid, window)
            covers.append(np.full(window.shape, Cover.NO_DATA, np.uint8) if pixels is None else pixels[1])
        return _in_physical_units(parts, bands, names), covers[0] if len(covers) == 1 else np.maximum.reduce(covers)


def _read_layers(layers: list[tuple[Layer, list[Band]]], window: Window) -> Pixels:
    values, covers = zip(*(layer.read(bands, window) for layer, bands in layers), strict=True)
    return (values[0], covers[0]) if len(layers) == 1 else (np.concatenate(values), np.maximum.reduce(covers))


def _in_physical_units(parts: list[NDArray[Any]], bands: list[Band], names: Sequence[str]) -> NDArray[Any]:
    unscaled = all(band.scale == 1 and band.offset == 0 for band in bands)
    if unscaled and len(parts) == 1 and [band.name for band in bands] == list(names):
        return parts[0]
    values = np.empty((len(names), *parts[0].shape[1:]), np.float32)
    for band, stored in zip(bands, (plane for part in parts for plane in part), strict=True):
        out = values[names.index(band.name)]
        np.multiply(stored, band.scale, out=out, dtype=np.float32, casting="unsafe")
        if band.offset:
            out += np.float32(band.offset)
    return values
