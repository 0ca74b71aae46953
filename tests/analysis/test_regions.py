"""Regions and outlines against scipy's labelling and GDAL's rasterising, on random maps."""

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from rasterio.features import rasterize
from scipy import ndimage

from landshift.analysis.outlines import trace
from landshift.analysis.regions import find_pieces, join
from landshift.imagery.grid import Window


def regions_and_shapes(kind, tile_px):
    whole = Window(0, 0, *kind.shape)
    found = []
    for tile in whole.tiles(tile_px):
        part = np.ascontiguousarray(kind[tile.within(whole)])
        if part.any():
            found.append(find_pieces(tile, part > 0, part * 10, part, [1, 2], np.full(tile.shape, 2.0)))
    regions = join([pieces for pieces, _ in found], whole, tile_px, 2)
    corners = [regions.in_parts(inner, regions.offsets[pieces.window]) for pieces, inner in found]
    corners = np.concatenate([*corners, regions.in_parts(regions.border_corners, 0)])
    return regions, trace(corners, regions.region_of_part)[1] if len(corners) else []


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.integers(0, 10**6),
    st.integers(1, 30),
    st.integers(1, 30),
    st.integers(1, 32),
    st.floats(0.05, 0.95),
)
def test_any_map_in_any_tiling(seed, height, width, tile_px, density):
    random = np.random.default_rng(seed)
    kind = ((random.random((height, width)) < density) * random.integers(1, 3, (height, width))).astype(np.uint8)
    regions, shapes = regions_and_shapes(kind, tile_px)

    labels, _ = ndimage.label(kind > 0, np.ones((3, 3)))
    sizes = np.bincount(labels.ravel())[1:]
    assert regions.px.tolist() == sorted(sizes, reverse=True)
    assert shapely.is_valid(shapes).all() and len(shapes) == len(regions.px)
    for number, shape in enumerate(shapes):
        inside = rasterize([shape], kind.shape) > 0
        assert np.array_equal(inside, labels == labels[inside][0])
        assert shape.area == regions.px[number] == regions.m2[number] / 2
        assert regions.score[number] == pytest.approx(10 * kind[inside].mean())
        assert regions.commonest[number] == np.bincount(kind[inside], minlength=3)[1:].argmax()
