"""Sentinel-2 Level-1C and Level-2A, as a .SAFE or as loose band files."""

import datetime
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path, PurePosixPath

import numpy as np

from landshift.errors import ImageryError
from landshift.imagery import quality
from landshift.imagery.bands import SENTINEL2
from landshift.imagery.products.dates import first_date
from landshift.imagery.products.listing import Member, local_member
from landshift.imagery.products.single_file import band_layer
from landshift.imagery.scene import Band, QualityMask, Scene

FILL = (0, 65535)  # no data; saturated
SCALE = 1e-4
OFFSET = -0.1
FIRST_BASELINE_WITH_OFFSET = 4.0

_BAND_FILE = re.compile(r"(?:(.*)[_-])?(B0[1-9]|B1[0-2]|B8A|SCL)(?:_(\d\d)m)?(?:_\(?\w*\)?)?\.(?:jp2|tiff?)", re.I)
_TELLTALE = re.compile(r"(?<![A-Za-z0-9])(?:T\d\d[A-Z]{3}|S2[A-D]|[Ss]entinel-?2)(?![A-Za-z0-9])")


def find(members: list[Member]) -> list[Scene]:
    groups: dict[tuple[PurePosixPath, str], dict[str, Member]] = defaultdict(dict)
    matches = [(_BAND_FILE.fullmatch(m.name), m) for m in members if "QI_DATA" not in m.path.parts]
    # A band may come at several resolutions: the finest is entered last.
    for match, member in sorted(((x, m) for x, m in matches if x), key=lambda item: -int(item[0][3] or 0)):
        folder = member.path.parent
        folder = folder.parent if re.fullmatch(r"R\d\dm", folder.name) else folder
        groups[folder, match[1] or ""][match[2].upper()] = member
    return [
        _scene(folder, prefix, files, members)
        for (folder, prefix), files in sorted(groups.items())
        if {"B02", "B03", "B04", "B08"} & set(files)
        and (_TELLTALE.search(prefix or folder.name) or {"B8A", "B12", "SCL"} & set(files) or _only_10m(files))
    ]


def with_offset_checked(scene: Scene) -> Scene:
    """Drop an offset that the pixels disprove, as they do where a distributor has applied it already."""
    if not any(band.offset for band in scene.bands):
        return scene
    for layer in scene.layers:
        for band in layer.bands:
            if band.name in ("blue", "red", "cirrus", "swir2"):
                values = layer.glimpse(band)
                if values.size and np.mean(values < -0.03) > 0.05:
                    note = (
                        f"The offset of {band.offset:g} was not applied to {scene.name}, since it would make much "
                        "of the reflectance negative. To set it yourself, use --before-offset or --after-offset."
                    )
                    return replace(scene.with_bands(lambda b: replace(b, offset=0.0)), notes=(*scene.notes, note))
    return scene


def _only_10m(files: dict[str, Member]) -> bool:
    """Landsat's band 8 would come with its bands 5 to 7."""
    return {"B02", "B03", "B04", "B08"} <= set(files) and not {"B05", "B06", "B07"} & set(files)


def _scene(folder: PurePosixPath, prefix: str, files: dict[str, Member], members: list[Member]) -> Scene:
    nearby = [
        m
        for m in members
        if re.fullmatch(r"MTD_MSIL(1C|2A)\.xml", m.name) and m.path.parent in (folder, *folder.parents)
    ]
    metadata = max(nearby, key=lambda member: len(member.path.parts), default=None)
    hints = metadata.name if metadata else f"{folder}/{prefix}"
    level2 = "SCL" in files or "L2A" in hints or any(re.search(r"_\d\dm\.", m.name) for m in files.values())

    masks = []
    if "SCL" in files:
        masks.append(QualityMask("SCL", files["SCL"].raster(), (1,), quality.sentinel2_scl))
    elif coarse := next((m for m in members if m.path == folder.parent / "QI_DATA/MSK_CLASSI_B00.jp2"), None):
        masks.append(QualityMask("MSK_CLASSI", coarse.raster(), (1, 2, 3), quality.sentinel2_classi))
    scene = Scene(
        name=prefix or folder.name,
        layers=tuple(
            band_layer(files[code].raster(), Band(name, scale=SCALE), FILL)
            for code, name in SENTINEL2.items()
            if code in files
        ),
        named_by="product",
        sensor="Sentinel-2 " + ("L2A" if level2 else "L1C"),
        reflectance="surface" if level2 else "top of atmosphere",
        masks=tuple(masks),
    )
    if metadata:
        return _with_metadata(scene, metadata)
    scene = replace(scene, date=_sensing_date(folder, prefix))
    return _if_rescaled(scene) or _with_offset_judged(scene, f"{folder}/{prefix}")


def _if_rescaled(scene: Scene) -> Scene | None:
    """Exports, such as the Copernicus Browser's, hold reflectance itself, or stretch it over their type."""
    first = scene.layers[0]
    kind = np.dtype(first.raster.dtypes[0])
    if kind.kind == "f" and np.max(first.glimpse(first.bands[0]), initial=0) < 3 * SCALE:
        return scene.with_bands(lambda band: replace(band, scale=1.0))
    if kind == np.uint8:
        return replace(scene.with_bands(lambda band: replace(band, scale=1.0)), reflectance=None)
    if kind == np.uint16 and "(raw)" in first.raster.label.lower():
        return scene.with_bands(lambda band: replace(band, scale=1 / 65535))
    return None


def _with_metadata(scene: Scene, metadata: Member) -> Scene:
    root = metadata.xml()
    try:
        steps = root.findtext(".//BOA_QUANTIFICATION_VALUE") or root.findtext(".//QUANTIFICATION_VALUE")
        scale = 1 / float(steps or "")
        names = list(SENTINEL2.values())
        listed = [*root.iter("BOA_ADD_OFFSET"), *root.iter("RADIO_ADD_OFFSET")]
        offsets = {names[int(item.attrib["band_id"])]: float(item.text or "") * scale for item in listed}
    except (ValueError, LookupError, ZeroDivisionError) as error:
        raise ImageryError(f"{metadata.path} does not say how its values are scaled. Download it again.") from error
    scene = scene.with_bands(lambda band: replace(band, scale=scale, offset=offsets.get(band.name, 0.0)))
    name = (root.findtext(".//PRODUCT_URI") or scene.name).strip().removesuffix(".SAFE")
    return replace(scene, name=name, date=first_date(root.findtext(".//PRODUCT_START_TIME")))


def _with_offset_judged(scene: Scene, path: str) -> Scene:
    """The offset follows the baseline in a name, or else the pixels; never the date."""
    offset = scene.with_bands(lambda band: replace(band, offset=OFFSET))
    if baseline := re.search(r"_N(\d\d)\.?(\d\d)(?!\d)", path):
        old = float(f"{baseline[1]}.{baseline[2]}") < FIRST_BASELINE_WITH_OFFSET
        return scene if old else with_offset_checked(offset)
    darkest = [np.percentile(v, 0.5) for layer in offset.layers if (v := layer.glimpse(layer.bands[0])).size]
    if min(darkest, default=-1) < -0.01:
        return scene
    note = (
        f"{scene.name} comes without its metadata, and no band has values much under 1000, so the offset of newer "
        "Sentinel-2 products was applied. To set it yourself, use --before-offset or --after-offset."
    )
    return replace(offset, notes=(note,))


def _sensing_date(folder: PurePosixPath, prefix: str) -> datetime.date | None:
    if "_OPER_" not in prefix:
        return first_date(prefix) or first_date(folder.name)
    # These names carry the time of processing. OSCD lists the true dates beside imgs_1 and imgs_2.
    listing = Path(folder).absolute().parent / "dates.txt"
    if not listing.is_file() or not (number := re.fullmatch(r"imgs_(\d)\w*", Path(folder).absolute().name)):
        return None
    line = re.search(rb"date_%b:.*" % number[1].encode(), local_member(listing).metadata())
    return first_date(line[0].decode("latin-1")) if line else None
