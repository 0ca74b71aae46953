"""Landsat 4 to 9: surface reflectance of Collections 1 and 2, and Level-1 counts."""

import re
from collections import defaultdict
from pathlib import PurePosixPath

from landshift.imagery import quality
from landshift.imagery.bands import LANDSAT_OLI, LANDSAT_TM, plain
from landshift.imagery.products.dates import first_date
from landshift.imagery.products.listing import Member
from landshift.imagery.products.single_file import LANDSAT_C2_OFFSET, LANDSAT_C2_SCALE, band_layer
from landshift.imagery.scene import Band, QualityMask, Scene

_FILE = re.compile(
    r"(?P<prefix>.*)(?P<id>L[COTE]0[4-9]_(?:L[12]\w\w|CU|AK|HI)_\d{6}_\d{8}_\d{8}_0[12](?:_T1|_T2|_RT)?)_"
    r"(?:(?P<level>SR_B|sr_band|B)(?P<band>\d)|(?P<qa>QA_PIXEL|pixel_qa))(?:_\w+)?\.(?:tiff?|img)",
    re.I,
)
# Scale, offset and fill by the files' naming. Each is fixed for a whole collection, so the MTL,
# which repeats these keys with Level-1 values, is not needed.
_ENCODINGS = {
    "sr_b": (LANDSAT_C2_SCALE, LANDSAT_C2_OFFSET, (0,)),
    "sr_band": (1e-4, 0.0, (-9999, 20000)),
    "b": (1.0, 0.0, (0,)),
}


def find(members: list[Member]) -> list[Scene]:
    products: dict[tuple[PurePosixPath, str, str], list[tuple[re.Match[str], Member]]] = defaultdict(list)
    for member in members:
        if match := _FILE.fullmatch(member.name):
            products[member.path.parent, match["prefix"], match["id"].upper()].append((match, member))
    return [scene for (_, _, name), files in products.items() if (scene := _scene(name, files))]


def _scene(name: str, files: list[tuple[re.Match[str], Member]]) -> Scene | None:
    number = int(name[3])
    table = LANDSAT_OLI if number >= 8 else LANDSAT_TM
    bands = {(m["level"].lower(), int(m["band"])): file for m, file in files if m["band"] and int(m["band"]) in table}
    level = next((level for level in _ENCODINGS if any(key[0] == level for key in bands)), None)
    if level is None:
        return None
    scale, offset, fill = _ENCODINGS[level]
    masks = {m["qa"]: file for m, file in files if m["qa"]}
    return Scene(
        name=name,
        layers=tuple(
            band_layer(bands[level, band].raster(), Band(table[band], 1, scale, offset), fill)
            for band in table
            if (level, band) in bands
        ),
        named_by="product",
        sensor=f"Landsat {number} Collection {name.split('_')[5][1]}",
        date=first_date(name),
        reflectance=None if level == "b" else "surface",
        masks=tuple(QualityMask(qa, file.raster(), (1,), quality.MASKS[plain(qa)]) for qa, file in masks.items()),
    )
