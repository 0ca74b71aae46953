"""Regions and outlines against scipy's labelling and GDAL's rasterising, on random maps."""

import numpy as np
import pytest
import shapely
from affine import Affine
from hypothesis import given, settings
from hypothesis import strategies as st
from rasterio.features import rasterize
from scipy import ndimage

from landshift.analysis import spread
from landshift.analysis.patches import Patches
from landshift.imagery.grid import Grid
from landshift.pipeline import ledger, outlining, region_file
from landshift.results.vectors import append_batches
from tests.analysis.outlined import outlined, rounded


def plain(kind):
    return Grid(None, Affine.identity(), *kind.shape, stated_pixel_m=100)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    st.integers(0, 10**6),
    st.integers(1, 30),
    st.integers(1, 30),
    st.integers(2, 32),
    st.floats(0.05, 0.95),
)
def test_any_map_in_any_tiling(seed, height, width, tile_px, density):
    random = np.random.default_rng(seed)
    kind = ((random.random((height, width)) < density) * random.integers(1, 3, (height, width))).astype(np.uint8)
    fields, shapes, _ = outlined(kind, plain(kind), tile_px)

    labels, count = ndimage.label(kind > 0, np.ones((3, 3)))
    assert fields["area_px"].tolist() == sorted(np.bincount(labels.ravel())[1:], reverse=True)
    assert shapely.is_valid(shapes).all() and fields["region"].tolist() == list(range(1, count + 1))
    for number, shape in enumerate(shapes):
        inside = rasterize([shape], kind.shape) > 0
        assert np.array_equal(inside, labels == labels[inside][0])
        assert shape.area == fields["area_px"][number] == pytest.approx(fields["area_ha"][number])
        assert fields["score"][number] == pytest.approx(10 * kind[inside].mean() / 250)
        assert fields["class"][number] == np.bincount(kind[inside], minlength=3)[1:].argmax() + 1


def test_more_regions_than_are_held_at_once(monkeypatch):
    kind = np.random.default_rng(1).random((90, 120)) < 0.33
    fields, shapes, _ = outlined(kind, plain(kind), 32)
    at_once = Patches(fields, 100).figures()
    for module, name, few in (
        (ledger, "_RANKED_AT_ONCE", 70),
        (ledger, "_PAGE_BYTES", 9000),
        (region_file, "_SUMMED_AT_ONCE", 45),
        (spread, "_MOST_HELD", 20),
    ):
        monkeypatch.setattr(module, name, few)
    again, same_shapes, figures = outlined(kind, plain(kind), 32)

    assert len(shapes) > 300 and shapely.equals_exact(shapes, same_shapes).all()
    np.testing.assert_equal(again, fields)
    assert rounded(figures) == rounded(at_once) and figures.shape.linear_count
    monkeypatch.setattr(outlining, "_CORNERS_PER_BATCH", 1)
    assert set(shapely.normalize(outlined(kind, plain(kind), 32)[1])) == set(shapely.normalize(shapes))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.floats(1e-9, 1e9) | st.sampled_from([1.0, 2.0]), min_size=1, max_size=40), st.integers(1, 9))
def test_a_spread_in_parts_is_numpys(values, held):
    with pytest.MonkeyPatch.context() as patched:
        patched.setattr(spread, "_MOST_HELD", held)
        found = spread.Spread.of(lambda: np.array_split(values, 3))
    assert (found.median, found.least, found.greatest) == (np.median(values), min(values), max(values))
    assert (found.mean, found.variation) == pytest.approx((np.mean(values), np.std(values) / np.mean(values)))


@pytest.mark.parametrize("failure", [KeyboardInterrupt, OSError])
def test_a_failure_among_the_batches_is_not_lost(tmp_path, failure):
    def batches():
        yield [shapely.MultiPolygon([shapely.box(0, 0, 1, 1)]).wkb], {}
        raise failure

    with pytest.raises(failure):
        append_batches(tmp_path / "regions.gpkg", {}, batches(), plain(np.ones((2, 2))))
