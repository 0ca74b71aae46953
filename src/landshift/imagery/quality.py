"""What the providers' quality bands mean."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from landshift.imagery.cover import Cover


def _bit_table(meanings: dict[int, Cover]) -> NDArray[np.uint8]:
    values = np.arange(256)
    return np.max([(values >> bit & 1) * cover for bit, cover in meanings.items()], axis=0).astype(np.uint8)


_LANDSAT_C1 = _bit_table({0: Cover.NO_DATA, 3: Cover.SHADOW, 4: Cover.SNOW, 5: Cover.CLOUD})
_LANDSAT_C2 = _bit_table(
    {0: Cover.NO_DATA, 1: Cover.CLOUD, 2: Cover.CLOUD, 3: Cover.CLOUD, 4: Cover.SHADOW, 5: Cover.SNOW}
)
# Class 2, "dark area", stays observed: fresh burns fall into it.
_SCL = np.zeros(256, np.uint8)
_SCL[[0, 1]], _SCL[3], _SCL[[8, 9, 10]], _SCL[11] = Cover.NO_DATA, Cover.SHADOW, Cover.CLOUD, Cover.SNOW


def landsat_collection1(stored: NDArray[Any]) -> NDArray[np.uint8]:
    return _look_up(_LANDSAT_C1, stored[0])


def landsat_collection2(stored: NDArray[Any]) -> NDArray[np.uint8]:
    return _look_up(_LANDSAT_C2, stored[0])


def sentinel2_scl(stored: NDArray[Any]) -> NDArray[np.uint8]:
    return _look_up(_SCL, stored[0])


def sentinel2_classi(stored: NDArray[Any]) -> NDArray[np.uint8]:
    """Level-1C's bands: opaque cloud, cirrus, snow."""
    return _worst(stored, (Cover.CLOUD, Cover.CLOUD, Cover.SNOW))


PLANET_UDM2_BANDS = (2, 3, 4, 5, 6, 8)


def planet_udm2(stored: NDArray[Any]) -> NDArray[np.uint8]:
    """Snow, shadow, light haze, heavy haze and cloud, then the old mask, whose first bit is fill."""
    meanings = (Cover.SNOW, Cover.SHADOW, Cover.CLOUD, Cover.CLOUD, Cover.CLOUD, Cover.NO_DATA)
    return _worst([*stored[:5], stored[5].astype(np.uint8) & 1], meanings)


def _worst(flags: Any, meanings: tuple[Cover, ...]) -> NDArray[np.uint8]:
    return np.maximum.reduce([(flag != 0) * np.uint8(cover) for flag, cover in zip(flags, meanings, strict=True)])


def _look_up(table: NDArray[np.uint8], stored: NDArray[Any]) -> NDArray[np.uint8]:
    if stored.dtype.kind == "f":  # as in stacks exported with one type for all bands
        stored = np.nan_to_num(stored, nan=1).astype(np.int64)
    return table.take(stored.astype(np.uint8))


def sentinel2_qa60(stored: NDArray[Any]) -> NDArray[np.uint8]:
    """Bit 10 is opaque cloud, and bit 11 cirrus."""
    return _worst([np.nan_to_num(stored[0]).astype(np.int64) >> 10 & 3], (Cover.CLOUD,))


MASKS = {"scl": sentinel2_scl, "qapixel": landsat_collection2, "pixelqa": landsat_collection1, "qa60": sentinel2_qa60}
"""By the name of a single band, in lower case and without punctuation."""
NOT_IMAGERY = {*MASKS, "qa10", "qa20", "qaradsat", "radsatqa", "srqaaerosol", "sraerosol", "aot", "wvp"}
WEAK = (sentinel2_qa60, sentinel2_classi)
"""These miss much cloud."""
