"""A small map's regions, by the steps that `detect` takes."""

import json
import tempfile
from pathlib import Path

import numpy as np

from landshift.analysis.classes import ChangeClass
from landshift.pipeline.mapping import Mapper
from landshift.pipeline.outlining import outline_regions
from landshift.pipeline.region_file import RegionFile
from landshift.pipeline.scratch import Scratch
from landshift.pipeline.workers import Workers
from landshift.progress import silent
from landshift.results.vectors import read_fields, read_polygons

CLASSES = (ChangeClass(1, "one", "#000000"), ChangeClass(2, "two", "#ffffff"))


def rounded(figures):
    """Sums differ in their last digits with the order of the regions."""
    return json.loads(figures.model_dump_json(), parse_float=lambda text: float(f"{float(text):.10g}"))


def outlined(kind, grid, tile_px=64):
    """The fields of regions.gpkg and its shapes in pixels, largest first, and the patch figures.

    A pixel's stored score is ten times its class.
    """
    with tempfile.TemporaryDirectory() as folder:
        scratch, tiles, path = Scratch(Path(folder)), list(grid.window.tiles(tile_px)), Path(folder, "regions.gpkg")
        for tile in tiles:
            part = kind[tile.within(grid.window)].astype(np.uint8)
            scratch.save("scores", tile, np.stack([part * 10, part]))
        mapper = Mapper(
            grid=grid,
            frame=grid.window,
            scored=scratch,
            scratch=scratch,
            tile_px=tile_px,
            classes=CLASSES,
            threshold=0.01,
            baseline=None,
            zones=None,
        )
        regions = RegionFile(outline_regions(mapper, tiles, Workers(1), silent), mapper)
        regions.write(path)
        fields = read_fields(path)
        order = fields["region"].argsort()
        in_order = {name: values[order] for name, values in fields.items()}
        return in_order, read_polygons(path, grid, [])[0][order], regions.patch_figures()
