"""PlanetScope scenes and composites, with their UDM2 masks."""

import re
from dataclasses import replace

from landshift.errors import ImageryError
from landshift.imagery import quality
from landshift.imagery.bands import RGB
from landshift.imagery.products.dates import first_date
from landshift.imagery.products.listing import Member
from landshift.imagery.products.single_file import file_scene
from landshift.imagery.scene import Band, Layer, QualityMask, Scene

_IMAGE = re.compile(r"(?P<id>.+?)_(?:3B|BGRN)_(?P<kind>Analytic(?:MS)?(?P<sr>_SR)?|Visual)(?!_DN_udm)\w*\.tiff?", re.I)
_BANDS = {
    3: RGB,
    4: ("blue", "green", "red", "nir"),
    8: ("coastal", "blue", "green1", "green", "yellow", "red", "rededge1", "nir"),
}


def find(members: list[Member]) -> list[Scene]:
    matches = [(match, member) for member in members if (match := _IMAGE.fullmatch(member.name))]
    # Of several renderings of one scene, surface reflectance is entered last.
    matches.sort(key=lambda item: (item[0]["kind"].lower() != "visual", bool(item[0]["sr"])))
    best = {(match["id"], _place(member)): (match, member) for match, member in matches}
    scenes = [_scene(match["id"], match, image, members) for match, image in best.values()]
    # An order merged by Planet is named for no scene; its mask tells what it is.
    paths = {member.path: member for member in members}
    return scenes or [
        _masked(_analytic(member, member.path.stem, surface=True), mask)
        for member in members
        if member.name.endswith("composite.tif")
        and (mask := paths.get(member.path.with_stem(f"{member.path.stem}_udm2")))
    ]


def _place(image: Member) -> tuple[float, ...]:
    """Two orders may hold different clips of one scene."""
    with image.raster() as raster:
        return tuple(raster.grid.transform)


def _scene(name: str, match: re.Match[str], image: Member, members: list[Member]) -> Scene:
    related = [member for member in members if member.name.startswith(f"{name}_")]
    related.sort(key=lambda member: -len(set(member.path.parents) & set(image.path.parents)))
    if match["kind"].lower() == "visual":
        scene = replace(file_scene(image.raster()), name=name, sensor="PlanetScope", date=first_date(name))
    else:
        scene = _analytic(image, name, surface=bool(match["sr"]))
        metadata = next((m for m in related if re.search(r"metadata\w*\.xml$", m.name, re.I)), None)
        if metadata and not match["sr"]:
            scene = _radiance_as_reflectance(scene, metadata)
    mask = next((m for m in related if re.search(r"_udm2\w*\.tiff?$", m.name, re.I)), None)
    return _masked(scene, mask) if mask else scene


def _analytic(image: Member, name: str, *, surface: bool) -> Scene:
    raster = image.raster()
    if raster.count not in _BANDS:
        raise ImageryError(
            f"{image.path} has {raster.count} bands, where PlanetScope has 3, 4 or 8. Rename it and use --bands."
        )
    bands = tuple(Band(band, index, 1e-4 if surface else 1.0) for index, band in enumerate(_BANDS[raster.count], 1))
    return Scene(
        name=name,
        layers=(Layer(raster, bands, fill=(0,)),),
        named_by="product",
        sensor="PlanetScope",
        date=first_date(name),
        reflectance="surface" if surface else None,
    )


def _radiance_as_reflectance(scene: Scene, metadata: Member) -> Scene:
    try:
        factors = {
            int(item.findtext("{*}bandNumber") or ""): float(item.findtext("{*}reflectanceCoefficient") or "")
            for item in metadata.xml().iterfind(".//{*}bandSpecificMetadata")
        }
        scaled = scene.with_bands(lambda band: replace(band, scale=factors[band.index]))
    except (KeyError, ValueError):
        return scene  # the values stay radiance, and the result says that reflectance is unknown
    return replace(scaled, reflectance="top of atmosphere")


def _masked(scene: Scene, mask: Member) -> Scene:
    raster = mask.raster()
    if raster.count != 8:
        raise ImageryError(f"{mask.path} has {raster.count} bands, where a UDM2 mask has 8. Download it again.")
    return replace(scene, masks=(QualityMask("UDM2", raster, quality.PLANET_UDM2_BANDS, quality.planet_udm2),))
