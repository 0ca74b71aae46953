"""NAIP aerial quarter quadrangles."""

import re
from dataclasses import replace

from landshift.imagery.bands import RGB
from landshift.imagery.products.dates import first_date
from landshift.imagery.products.listing import Member
from landshift.imagery.products.single_file import file_scene
from landshift.imagery.scene import Scene

_FILE = re.compile(r"(?:[a-z]{2}_)?[mn]_\d{7}_[ns][ew]_\d\d?_\w+?_\d{8}(?:_\d{8})?\.(?:tiff?|jp2)", re.I)


def find(members: list[Member]) -> list[Scene]:
    scenes = []
    for member in members:
        if _FILE.fullmatch(member.name):
            raster = member.raster()
            # Band 4 is near-infrared, even where it is tagged as alpha.
            scene = file_scene(raster, (*RGB, "nir")[: raster.count])
            scenes.append(replace(scene, named_by="product", sensor="NAIP", date=first_date(member.name)))
    return scenes
