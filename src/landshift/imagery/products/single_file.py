"""Any one raster file as a scene: which bands it has, and how it marks what is missing."""

import datetime
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from landshift.errors import ImageryError
from landshift.imagery import bands as naming
from landshift.imagery import clouds, quality
from landshift.imagery.grid import Window
from landshift.imagery.products.dates import dates_in, first_date
from landshift.imagery.raster import FLOAT_FILL_FROM, Raster
from landshift.imagery.scene import Band, Layer, QualityMask, Scene

_DATE_TAGS = ("acquisitiondatetime", "acquisitiontime", "acquisitiondate", "dateacquired", "sensingtime")
_CORNER_PX = 16
_SENTINELS = (-9999, -32768)

BRIGHTEST_DARK_BLUE = 0.18
"""In reflectance: the darkest tenth of any land is darker."""
LANDSAT_C2_SCALE, LANDSAT_C2_OFFSET = 2.75e-5, -0.2


def band_layer(raster: Raster, band: Band, fill: Sequence[float] = ()) -> Layer:
    """One band of a product, missing at the product's fill values and at the file's own."""
    return Layer(raster, (band,), tuple({*fill, *_declared_nodata(raster, [band.index])}))


def file_scene(raster: Raster, given: Sequence[str] | None = None) -> Scene:
    """`given` names the bands in file order, over whatever the file says."""
    notes: list[str] = []
    labels = {index: naming.plain(text or "") for index, text in enumerate(raster.descriptions, 1)}
    masks = tuple(
        QualityMask(str(raster.descriptions[index - 1]), raster, (index,), decode)
        for index, label in labels.items()
        if (decode := quality.MASKS.get(label))
    )
    indexes = [index for index, label in labels.items() if label not in quality.NOT_IMAGERY] or list(labels)
    alpha = None
    if given is not None and len(given) == raster.count and given[-1] != naming.SKIP:
        indexes = list(labels)
    elif raster.count > 1 and raster.colours[-1] == "alpha" and not _is_picture(raster, raster.count):
        alpha = indexes.pop()
    if given is not None and len(given) == raster.count:
        given = [given[index - 1] for index in indexes]

    named_by: Any
    if raster.palette is not None:
        indexes, names, named_by = [1, 2, 3], list(naming.RGB), "colour"
    elif given is None:
        names, named_by = _names_in_file(raster, indexes, notes)
    elif len(given) == len(indexes):
        names, named_by = list(given), "user"
    else:
        raise ImageryError(
            f"--bands names {len(given)} bands, but {raster.label} has {len(indexes)}. Name each in file order, "
            f"with '{naming.SKIP}' for one to leave out; --after-bands names those of the later image alone."
        )
    scaling = [(1.0, 0.0)] * 3 if raster.palette is not None else list(zip(raster.scales, raster.offsets, strict=True))
    bands = tuple(
        Band(name, index, *scaling[index - 1])
        for name, index in zip(names, indexes, strict=True)
        if name != naming.SKIP
    )
    scene = Scene(
        name=PurePosixPath(raster.label).name,
        layers=(_with_fill(Layer(raster, bands, alpha=alpha), notes),),
        named_by=named_by,
        sensor=raster.tags.get("sensor_type") or raster.tags.get("SATELLITEID"),
        date=_date_of(raster),
        masks=masks,
        notes=tuple(notes),
    )
    if any(label.startswith("srb") for label in labels.values()):
        scene = with_landsat_scaling(scene)
    return with_reflectance_judged(scene)


def with_landsat_scaling(scene: Scene) -> Scene:
    """For Landsat surface reflectance that does not say how it is stored: Collection 2 has zero at 7273."""
    layer = scene.layers[0]
    if layer.raster.dtypes[0] == "int16" or any(band.scale != 1 for band in scene.bands):
        return scene
    if not (values := layer.glimpse(layer.bands[0])).size or np.percentile(values, 5) < 6000:
        return scene
    return scene.with_bands(lambda band: replace(band, scale=LANDSAT_C2_SCALE, offset=LANDSAT_C2_OFFSET))


def with_reflectance_judged(scene: Scene) -> Scene:
    """Take values for reflectance where bands are named, scaled to fractions, and look like it."""
    seen = {}
    for layer in scene.layers:
        for band in layer.bands:
            fractions = band.scale < 1e-3 or layer.raster.dtypes[0].startswith("float")
            if fractions and band.name in clouds.NEEDED_BANDS:
                seen[band.name] = layer.glimpse(band)
    if len(seen) < len(clouds.NEEDED_BANDS) or not all(values.size for values in seen.values()):
        return scene
    darkest_blue = np.percentile(seen["blue"], 10)
    # Pictures stretched to run from 0 to 1 have a far brighter blue than land has.
    if not -0.02 < darkest_blue < BRIGHTEST_DARK_BLUE or not 0.02 < np.percentile(seen["nir"], 90) < 1.2:
        return scene
    return replace(scene, reflectance="top of atmosphere" if darkest_blue > clouds.BLUE_OF_AIR else "surface")


def _is_picture(raster: Raster, index: int) -> bool:
    """Whether a band tagged as alpha holds imagery, as NAIP's near-infrared does."""
    values = raster.glimpse([index])[0]
    shown = values[values != 0]
    return bool(shown.size and np.mean(shown != np.median(shown)) > 0.5)


def _names_in_file(raster: Raster, indexes: list[int], notes: list[str]) -> tuple[list[str], str]:
    labels = [(raster.descriptions[index - 1] or "").strip() for index in indexes]
    numbered = [f"band{index}" for index in indexes]

    def complete(names: Sequence[str | None], rest: Sequence[str]) -> list[str] | None:
        filled = [name or other for name, other in zip(names, rest, strict=True)]
        return filled if any(names) and len(set(filled)) == len(filled) else None

    spare = [naming.plain(label) or number for label, number in zip(labels, numbered, strict=True)]
    described = complete([naming.known_name(label) for label in labels], spare)
    if names := described or complete(naming.names_from_labels(labels), spare):
        return naming.with_a_nir(names), "metadata"
    centres = [_wavelength_um(raster.band_tags[index - 1]) for index in indexes]
    if all(centres) and (names := complete(naming.names_from_wavelengths(centres), spare)):  # type: ignore[arg-type]
        return names, "metadata"
    if names := complete([naming.known_name(raster.colours[index - 1]) for index in indexes], numbered):
        if len(names) == 4 and set(names[:3]) == set(naming.RGB) and names[3] != "nir":
            names[3] = "nir"
            tag = " is tagged as transparency but holds a picture, and" * (raster.colours[3] == "alpha")
            notes.append(f"Band 4 of {raster.label}{tag} was taken for near-infrared; if it is not, use --bands.")
        return names, "colour"
    if all(labels) and len(set(spare)) == len(spare):
        return spare, "label"
    return numbered, "position"


def _wavelength_um(tags: dict[str, str]) -> float | None:
    lowered = {key.lower(): value for key, value in tags.items()}
    try:
        value = float((lowered.get("wavelength") or lowered["central_wavelength_um"]).split()[0])
    except (KeyError, IndexError, ValueError):
        return None
    # No optical band lies between 20 and 200 in either unit, so the number tells which it is in.
    return value / 1000 if 200 < value < 20_000 else value if 0.2 < value < 20 else None


def _declared_nodata(raster: Raster, indexes: Sequence[int]) -> set[float]:
    if raster.palette is not None:
        return {value for value in raster.nodata if value is not None}
    declared = (raster.nodata[index - 1] for index in indexes)
    # NaN and fill at a float's limit are found without being declared.
    return {value for value in declared if value is not None and abs(value) < FLOAT_FILL_FROM}


def _with_fill(layer: Layer, notes: list[str]) -> Layer:
    raster = layer.raster
    declared = _declared_nodata(raster, [band.index for band in layer.bands])
    if len(declared) == 1 and raster.dtypes[0] == "uint8" and 3 <= raster.count <= 4:
        # In a photograph, a single channel at 0 or 255 is only a deep colour.
        return replace(layer, blank=declared.pop())
    if declared or layer.alpha or raster.has_mask or raster.palette is not None:
        return replace(layer, fill=tuple(declared))
    if raster.dtypes[0] != "uint8" or raster.count > 4:
        return replace(layer, fill=sentinels(raster), blank=0 if len(layer.bands) >= 3 else None)
    if len(layer.bands) < 3 or (blank := _collar(layer)) is None:
        return layer
    notes.append(f"{raster.label} declares no fill value, but has a blank corner: {blank:g} was taken for no data.")
    return replace(layer, blank=blank)


def sentinels(raster: Raster) -> tuple[float, ...]:
    """Values that no image holds by measurement, whether or not it declares them."""
    return () if raster.dtypes[0].startswith(("uint", "int8", "complex")) else _SENTINELS


def _collar(layer: Layer) -> float | None:
    """In a photograph, black and white are fill only if it has a collar, which always takes in a corner."""
    raster, grid = layer.raster, layer.raster.grid
    if min(grid.height, grid.width) < 2 * _CORNER_PX:
        return None
    for row in (0, grid.height - _CORNER_PX):
        for col in (0, grid.width - _CORNER_PX):
            corner = raster.read([band.index for band in layer.bands], Window(row, col, _CORNER_PX, _CORNER_PX))
            if corner.flat[0] in (0, 255) and (corner == corner.flat[0]).all():
                return float(corner.flat[0])
    return None


def _date_of(raster: Raster) -> datetime.date | None:
    tags = {naming.plain(key): value for key, value in raster.tags.items()}
    for key in _DATE_TAGS:
        if date := first_date(tags.get(key)):
            return date
    in_name = set(dates_in(PurePosixPath(raster.label).name))
    return in_name.pop() if len(in_name) == 1 else None
