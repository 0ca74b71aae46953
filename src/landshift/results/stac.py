"""A result as a STAC 1.1 item, written directly: pystac takes longer to import than a small pair to map."""

import hashlib
import re
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from pydantic_core import to_json
from pyproj import CRS

from landshift.analysis.classes import UNCHANGED, UNOBSERVED
from landshift.analysis.sentence import capitalised
from landshift.imagery.grid import Grid
from landshift.imagery.lonlat import bounding_box, in_degrees
from landshift.results import result as files
from landshift.results.summary import Summary

Json = dict[str, Any]

_EXTENSIONS = [
    f"https://stac-extensions.github.io/{name}/v2.0.0/schema.json" for name in ("projection", "classification")
]
_COG = "image/tiff; application=geotiff; profile=cloud-optimized"
_GPKG = "application/geopackage+sqlite3"
_ASSETS = {
    files.CHANGE_FILE: ("Change map", _COG, "data"),
    files.SCORE_FILE: ("Strength of change, from 0 to 250", _COG, "data"),
    files.REGIONS_FILE: ("Regions of change", _GPKG, "data"),
    files.ZONES_FILE: ("Figures by zone", "text/csv", "data"),
    files.AOI_FILE: ("Area of interest", _GPKG, "metadata"),
    files.SUMMARY_FILE: ("Figures, and how they were made", "application/json", "metadata"),
    files.REPORT_FILE: ("Report", "text/html", "overview"),
}
_FIGURES = ("changed_ha", "unchanged_ha", "unobserved_ha", "changed_percent", "regions", "warnings")
_POINTS_PER_SIDE = 16
_NO_DATES = (
    "Neither image has a date, so datetime is when the map was made.",
    "Only one image has a date, so datetime is not the whole period.",
)


def write_item(path: Path, summary: Summary, grid: Grid) -> None:
    model = summary.model
    assets: dict[str, Json] = {
        name.partition(".")[0]: {"href": f"./{name}", "title": title, "type": media, "roles": [role]}
        for name, (title, media, role) in _ASSETS.items()
        if name in summary.files
    }
    for raster in ("change", "score"):
        assets[raster] |= {"data_type": "uint8", "nodata": UNOBSERVED}
    assets["change"]["classification:classes"] = _classes(summary)
    item = {
        "type": "Feature",
        "stac_version": "1.1.0",
        "stac_extensions": _EXTENSIONS,
        "id": _identifier(summary),
        **_footprint(summary, grid),
        "properties": {
            "title": capitalised(model.finds),
            **_dated_description(summary),
            "created": summary.created,
            **_projection(grid),
            **{f"landshift:{key}": getattr(summary, key) for key in _FIGURES},
            "landshift:model": model.name,
            "landshift:model_licence": model.licence,
            "landshift:threshold": model.threshold,
            "landshift:version": summary.version,
        },
        "links": [],
        "assets": assets,
    }
    path.write_bytes(to_json(item, indent=2) + b"\n")


def _identifier(summary: Summary) -> str:
    """The same for the same map wherever it is kept, and another for any other."""
    decisive = summary.model_dump_json(include={"inputs", "grid", "frame", "model", "min_area_ha", "classes"})
    return f"landshift-{hashlib.sha256(decisive.encode()).hexdigest()[:16]}"


def _dated_description(summary: Summary) -> Json:
    known = [image.dates for image in (summary.inputs.before, summary.inputs.after) if image.dates]
    days = sorted(day for dates in known for day in dates)
    if len(known) == 2:
        period = {"start_datetime": f"{days[0]}T00:00:00Z", "end_datetime": f"{days[-1]}T23:59:59Z"}
        return {"description": summary.caption, "datetime": None, **period, "landshift:dated_by": "both images"}
    # STAC has no way to leave the time out.
    return {
        "description": f"{summary.caption} {_NO_DATES[len(known)]}",
        "datetime": f"{days[-1]}T00:00:00Z" if days else summary.created,
        "landshift:dated_by": "one image" if days else "time of processing",
    }


def _footprint(summary: Summary, grid: Grid) -> Json:
    if grid.crs is None:
        return {"geometry": None}
    frame = summary.frame or grid.window
    outline = shapely.box(frame.col, frame.row, frame.col + frame.width, frame.row + frame.height)
    (shape,) = in_degrees(np.array([outline]), grid, max(frame.shape) / _POINTS_PER_SIDE)
    return {"geometry": None} if shape is None else {"geometry": shape.__geo_interface__, "bbox": bounding_box(shape)}


def _projection(grid: Grid) -> Json:
    fields: Json = {"proj:code": grid.crs and _code(grid.crs), "proj:shape": [grid.height, grid.width]}
    if grid.crs and not fields["proj:code"]:
        fields["proj:wkt2"] = grid.crs
    if grid.placed:
        fields["proj:transform"] = list(grid.transform)[:6]
    return fields


@lru_cache(maxsize=256)
def _code(crs: str) -> str | None:
    """Only one that the CRS itself carries: a search of the register is slow, and can find a near miss."""
    named = CRS.from_wkt(crs).to_json_dict().get("id")
    return named and f"{named['authority']}:{named['code']}"


def _classes(summary: Summary) -> list[Json]:
    def entry(value: int, title: str, **more: object) -> Json:
        name = "-".join(re.findall(r"[0-9A-Za-z]+", title)) if title.isascii() else ""
        return {"value": value, "name": name or f"class-{value}", "title": title, **more}

    return [
        entry(UNCHANGED, f"no {summary.model.finds}", count=summary.unchanged_px),
        *(entry(item.value, item.name, color_hint=item.colour[1:].upper(), count=item.px) for item in summary.classes),
        entry(UNOBSERVED, "not observed", nodata=True),
    ]
