"""A folder from no known sensor: one file to a band, or whole images to be mosaicked."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from landshift.errors import ImageryError
from landshift.imagery import bands as naming
from landshift.imagery import quality
from landshift.imagery.products.dates import first_date
from landshift.imagery.products.listing import Member
from landshift.imagery.products.single_file import (
    band_layer,
    file_scene,
    sentinels,
    with_landsat_scaling,
    with_reflectance_judged,
)
from landshift.imagery.raster import Raster
from landshift.imagery.scene import Band, QualityMask, Scene

_SUFFIXES = {".tif", ".tiff", ".jp2", ".img", ".vrt", ".png", ".jpg", ".jpeg", ".bsq", ".bil", ".bip", ".dat"}
_NOT_IMAGERY = re.compile(r"(?<![a-z])(thumb\w*|preview|browse|quicklook|qa|udm2?|\w*mask)(?![a-z])", re.I)


def find(members: list[Member], given: Sequence[str] | None) -> list[Scene]:
    images = rasters_among(members)
    rasters = [member.raster() for member in images]
    # Beside georeferenced files, the others are pictures of them.
    rasters = [raster for raster in rasters if raster.grid.placed] or rasters
    planes = [raster for raster in rasters if raster.count == 1 and raster.palette is None]
    if len(planes) < 2:
        return [file_scene(raster, given) for raster in [r for r in rasters if r not in planes] or planes]

    # Files that cover the same ground are the bands of one scene, or of one scene per date.
    groups: dict[Any, list[Raster]] = defaultdict(list)
    for raster in planes:
        path = PurePosixPath(raster.label)
        groups[path.parent, first_date(path.name), _first_on_same_ground(raster, planes).label].append(raster)
    return [file_scene(group[0], given) if len(group) == 1 else _stacked(group, given) for group in groups.values()]


def rasters_among(members: list[Member]) -> list[Member]:
    """Without previews, unknown masks, and landshift's own results."""
    headed = {member.path.with_suffix("") for member in members if member.path.suffix.lower() == ".hdr"}
    return [
        member
        for member in outside_results(members)
        if (member.path.suffix.lower() in _SUFFIXES or member.path in headed)
        and (_mask_kind(member.path) or not _NOT_IMAGERY.search(member.path.stem))
    ]


def outside_results(members: list[Member]) -> list[Member]:
    results = {member.path.parent for member in members if member.name in ("regions.gpkg", "first_change.tif")}
    return [member for member in members if member.path.parent not in results]


def _mask_kind(path: PurePosixPath) -> str | None:
    words = re.split(r"[-_. ]+", path.stem.lower())
    runs = {"".join(words[start : start + length]) for start in range(len(words)) for length in (1, 2)}
    return next((kind for kind in quality.MASKS if kind in runs), None)


def _first_on_same_ground(raster: Raster, candidates: list[Raster]) -> Raster:
    grid = raster.grid
    for other in candidates:
        cols, rows = other.grid.locate(grid, [0, grid.width], [0, grid.height])
        sides = (cols / other.grid.width, rows / other.grid.height)
        if all(abs(ends - [0, 1]).max() < 0.05 for ends in sides):
            return other
    return raster


def _stacked(rasters: list[Raster], given: Sequence[str] | None) -> Scene:
    kinds = {raster: _mask_kind(PurePosixPath(raster.label)) for raster in rasters}
    masks = tuple(QualityMask(kind, raster, (1,), quality.MASKS[kind]) for raster, kind in kinds.items() if kind)
    rasters = [raster for raster in rasters if not kinds[raster]] or rasters
    rasters = sorted(
        rasters, key=lambda r: [int(p) if p.isdigit() else p for p in re.split(r"([0-9]+)", r.label.lower())]
    )
    paths = [PurePosixPath(raster.label) for raster in rasters]
    # What differs between the file names says which band each is.
    words = [re.split(r"[-_. ]+", path.stem) for path in paths]
    common = set.intersection(*map(set, words))
    labels = [" ".join(word for word in row if word not in common) or row[-1] for row in words]
    if is_landsat := all(re.search(r"sr_b(and)?\d", path.stem, re.I) for path in paths):
        labels = [label if label.lower().startswith("sr") else f"SR {label}" for label in labels]
    known = [
        naming.known_name(label) or naming.known_name(raster.descriptions[0] or "") or by_code
        for label, raster, by_code in zip(labels, rasters, naming.names_from_labels(labels), strict=True)
    ]
    names = naming.with_a_nir([name or naming.plain(label) for name, label in zip(known, labels, strict=True)])
    named_by: Any = "metadata" if any(known) else "label"
    listed = ", ".join(path.name for path in paths)
    if given is not None and not (all(known) and set(given) == set(names)):
        if len(given) != len(rasters):
            raise ImageryError(
                f"--bands names {len(given)} bands, but {paths[0].parent} has {len(rasters)} band files. "
                f"Name them in this order, with '{naming.SKIP}' for one to leave out: {listed}."
            )
        names, named_by = list(given), "user"
    elif len(set(names)) < len(names):
        raise ImageryError(f"The files in {paths[0].parent} do not say which band each is ({listed}). Use --bands.")
    # Counts are never zero where a sensor saw the ground.
    zero = (0,) if len(rasters) >= 3 and all(raster.dtypes[0].startswith("uint") for raster in rasters) else ()
    scene = Scene(
        name=paths[0].parent.name or paths[0].stem,
        layers=tuple(
            band_layer(raster, Band(name, 1, raster.scales[0], raster.offsets[0]), (*sentinels(raster), *zero))
            for raster, name in zip(rasters, names, strict=True)
            if name != naming.SKIP
        ),
        named_by=named_by,
        masks=masks,
    )
    if is_landsat:
        scene = with_landsat_scaling(scene)
    return with_reflectance_judged(replace(scene, date=first_date(paths[0].name) or first_date(scene.name)))
