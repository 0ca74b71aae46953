"""KOMPSAT-3 and 3A, one file of 14-bit counts to a band.

KOMPSAT-2 is left to `--bands`: published sources disagree on its band order.
"""

import re
from collections import defaultdict
from pathlib import PurePosixPath

from landshift.imagery.products.dates import first_date
from landshift.imagery.products.listing import Member
from landshift.imagery.products.single_file import band_layer
from landshift.imagery.scene import Band, Scene

_FILE = re.compile(r"(?P<id>K(?P<model>3A?)_.+)_(?P<band>P?[BGRN]|MS[1-4])\.tiff?", re.I)
_BANDS = {"blue": ("B", "MS1"), "green": ("G", "MS2"), "red": ("R", "MS3"), "nir": ("N", "MS4")}


def find(members: list[Member]) -> list[Scene]:
    products: dict[tuple[PurePosixPath, str, str], dict[str, Member]] = defaultdict(dict)
    for member in members:
        if match := _FILE.fullmatch(member.name):
            code = match["band"].upper().removeprefix("P")  # pan-sharpened
            band = next(name for name, codes in _BANDS.items() if code in codes)
            products[member.path.parent, match["id"], match["model"].upper()][band] = member
    return [
        Scene(
            name=name,
            layers=tuple(band_layer(files[band].raster(), Band(band), (0,)) for band in _BANDS if band in files),
            named_by="product",
            sensor=f"KOMPSAT-{model}",
            date=first_date(name),
        )
        for (_, name, model), files in products.items()
    ]
