"""A STAC item, local or by URL. Its cloud-optimised GeoTIFFs are read by window."""

import json
import re
import urllib.request
from dataclasses import replace
from http.client import HTTPException
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urljoin, urlsplit

from landshift.errors import ImageryError
from landshift.imagery import bands as naming
from landshift.imagery import quality
from landshift.imagery.addresses import is_url, without_secrets
from landshift.imagery.fence import current_fence, outside
from landshift.imagery.products import sentinel2
from landshift.imagery.products.dates import first_date
from landshift.imagery.products.listing import MAX_METADATA_BYTES
from landshift.imagery.products.single_file import band_layer, with_landsat_scaling, with_reflectance_judged
from landshift.imagery.raster import Raster, open_raster
from landshift.imagery.scene import Band, Layer, QualityMask, Scene

Json = dict[str, Any]

_TIMEOUT_S = 30
_MASKS = {
    **{name: ((1,), decode) for name, decode in quality.MASKS.items()},
    "udm2": (quality.PLANET_UDM2_BANDS, quality.planet_udm2),
}


def fetch_item(url: str) -> tuple[Json, str]:
    """The item, and the address that it came from after any redirection."""
    if current_fence():
        raise outside(without_secrets(url))
    try:
        with urllib.request.urlopen(url, timeout=_TIMEOUT_S) as response:
            content, location = response.read(MAX_METADATA_BYTES), response.url
    except (OSError, HTTPException, ValueError) as error:
        raise ImageryError(f"{without_secrets(url)} could not be fetched ({error}). Check the address.") from error
    if (item := parse_item(content)) is None:
        raise ImageryError(f"{without_secrets(url)} is not a STAC item. Give the address of one item, or of a GeoTIFF.")
    return item, location


def parse_item(content: bytes) -> Json | None:
    """None if the content is some other file."""
    try:
        item = json.loads(content)
    except (ValueError, RecursionError):
        return None
    if isinstance(item, dict) and isinstance(found := item.get("features"), list) and len(found) == 1:
        item = found[0]  # a search with one answer
    return item if isinstance(item, dict) and item.get("type") == "Feature" and "assets" in item else None


def item_scene(item: Json, location: str) -> Scene:
    try:
        return _scene(item, location)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise ImageryError(
            f"{without_secrets(location)} is not a valid STAC item ({error!r}). Download it again."
        ) from error


def _scene(item: Json, location: str) -> Scene:
    properties = item.get("properties") or {}
    about = f"{properties.get('constellation')} {properties.get('platform')} {item.get('collection')}".lower()
    is_sentinel2 = "sentinel2" in naming.plain(about)
    # Of one band at several resolutions or in several formats, the finest COG comes first.
    by_key: dict[str, Json] = {}
    for key, asset in sorted(item["assets"].items(), key=lambda entry: re.findall(r"(?:_\d\dm|-jp2)$", entry[0])):
        by_key.setdefault(re.sub(r"(_\d\dm|-jp2)$", "", key), asset)
    assets = list(by_key.items())
    # Renderings for the eye serve only where the item has nothing else.
    layers = _layers([(k, a) for k, a in assets if not _is_rendering(k, a)], location, is_sentinel2)
    layers = layers or _layers([(k, a) for k, a in assets if k == "visual"], location, False)
    if not layers:
        raise ImageryError(
            f"{without_secrets(location)} has no asset that names its bands (by key, or by eo:bands). "
            "Give the image itself, with --bands."
        )
    scene = Scene(
        name=str(item.get("id", without_secrets(location))),
        layers=tuple(layers),
        named_by="product",
        sensor=str(properties["platform"]) if properties.get("platform") else None,
        date=first_date(properties.get("datetime") or properties.get("start_datetime")),
        masks=tuple(
            QualityMask(key, _open(asset["href"], location), *_MASKS[naming.plain(key)])
            for key, asset in assets
            if naming.plain(key) in _MASKS
        ),
    )
    renamed = dict(zip(scene.band_names, naming.with_a_nir(list(scene.band_names)), strict=True))
    scene = scene.with_bands(lambda band: replace(band, name=renamed[band.name]))
    if is_sentinel2 and layers[0].raster.dtypes[0] in ("uint16", "int16"):
        level = "top of atmosphere" if "l1c" in about + scene.name.lower() else "surface"
        return replace(_with_sentinel2_offset(scene, properties), reflectance=level)  # type: ignore[arg-type]
    is_landsat_level2 = "landsat" in about and re.search(r"l2|_sr", about + scene.name.lower())
    return with_reflectance_judged(with_landsat_scaling(scene) if is_landsat_level2 else scene)


def _is_rendering(key: str, asset: Json) -> bool:
    return key.startswith("visual") or bool({"visual", "thumbnail", "overview"} & set(asset.get("roles") or ()))


def _layers(assets: list[tuple[str, Json]], location: str, is_sentinel2: bool) -> list[Layer]:
    layers: list[Layer] = []
    taken: set[str] = set()
    for key, asset in assets:
        described = asset.get("eo:bands") or asset.get("bands") or [{}] * (3 if key == "visual" else 1)
        stored = asset.get("raster:bands") or described
        raster = None
        for index, about in enumerate(described, 1):
            own_key = key if len(described) == 1 else naming.RGB[index - 1] if key == "visual" else ""
            name = _band_name(own_key, about, is_sentinel2)
            if name is None or name in taken or name in ("thermal", "pan"):
                continue
            taken.add(name)
            raster = raster or _open(asset["href"], location)
            # STAC 1.1 moved these fields, and lets an asset state them for all its bands.
            fields = {k.removeprefix("raster:"): v for k, v in (asset | stored[min(index, len(stored)) - 1]).items()}
            scale = float(fields.get("scale", raster.scales[index - 1]))
            band = Band(name, index, scale, float(fields.get("offset", raster.offsets[index - 1])))
            fill = sentinel2.FILL if is_sentinel2 else (float(fields["nodata"]),) if "nodata" in fields else ()
            layers.append(band_layer(raster, band, fill))
    return layers


def _band_name(key: str, about: Json, is_sentinel2: bool) -> str | None:
    # The key comes first: all three red-edge bands share one common name.
    for text in (key, about.get("name"), about.get("common_name"), about.get("eo:common_name")):
        if is_sentinel2 and str(text).upper() in naming.SENTINEL2:
            return naming.SENTINEL2[str(text).upper()]
        if text and (name := naming.known_name(text)):
            return name
    return None


def _with_sentinel2_offset(scene: Scene, properties: Json) -> Scene:
    applied = any(properties.get(f"{prefix}:boa_offset_applied") is True for prefix in ("earthsearch", "sentinel"))
    baseline = float(properties.get("s2:processing_baseline") or properties.get("processing:version") or 0)
    implied = sentinel2.OFFSET if baseline >= sentinel2.FIRST_BASELINE_WITH_OFFSET else 0.0

    def scaled(band: Band) -> Band:
        if band.scale == 1:  # the item declares no scaling
            band = replace(band, scale=sentinel2.SCALE, offset=implied)
        return replace(band, offset=0.0) if applied else band

    return sentinel2.with_offset_checked(scene.with_bands(scaled))


def _open(href: str, location: str) -> Raster:
    """An item from the web can name only web addresses, never this machine's files."""
    target = urljoin(location, href) if is_url(location) else href
    if is_url(target):
        return open_raster(target)
    parts = urlsplit(target)
    if is_url(location) or (len(parts.scheme) > 1 and parts.scheme != "file"):
        raise ImageryError(
            f"{without_secrets(location)} keeps a band at {without_secrets(href)}, and only http and https "
            "are read. Download the product, or use a catalogue that serves it over https."
        )
    local = urllib.request.url2pathname(parts.path) if parts.scheme == "file" else target
    return open_raster(Path(PurePosixPath(location).parent) / local)
