"""The small files that other programs read: a STAC item and QGIS styles."""

from pathlib import Path

from landshift.imagery.grid import Grid
from landshift.results.result import CHANGE_STYLE_FILE, ITEM_FILE, REGIONS_STYLE_FILE
from landshift.results.stac import write_item
from landshift.results.styles import write_raster_style, write_regions_style
from landshift.results.summary import Summary


def write_companions(folder: Path, summary: Summary, grid: Grid) -> None:
    """Those among the summary's files."""
    if ITEM_FILE in summary.files:
        write_item(folder / ITEM_FILE, summary, grid)
    if CHANGE_STYLE_FILE in summary.files:
        write_raster_style(folder / CHANGE_STYLE_FILE, summary.classes, f"no {summary.model.finds}")
    if REGIONS_STYLE_FILE in summary.files:
        write_regions_style(folder / REGIONS_STYLE_FILE, summary.classes)
