from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage, stats

import landshift
from landshift.analysis.estimator import StratifiedSample
from landshift.analysis.sample_size import Sizing
from landshift.assessment import strata as strata_module
from landshift.errors import LandshiftError
from tests.assessment.maps import EQUAL_AREA, HECTARE_PIXELS, label, place, rows_of, town, write_map
from tests.scenery import box, write_geojson


@pytest.fixture(autouse=True)
def small_tiles(monkeypatch):
    monkeypatch.setattr(strata_module, "_TILE_PX", 64)


def zones_file(path, **zones):
    return write_geojson(path, {name: box(*at, HECTARE_PIXELS) for name, at in zones.items()}, EQUAL_AREA)


def test_each_stratum_is_measured_and_evenly_sampled_across_tiles(tmp_path):
    change, _ = town()
    change[:, 85:100] = 255
    drawn = landshift.sample(write_map(tmp_path / "map.tif", change), tmp_path / "p.csv", points=4000)
    near = ndimage.maximum_filter((change > 0) & (change < 255), 17) & (change == 0)
    rows = rows_of(tmp_path / "p.csv")
    assert len({place(row) for row in rows}) == drawn.points == 4000
    for stratum, mask in zip(drawn.strata, [change == 1, change == 2, near, (change == 0) & ~near], strict=True):
        places = np.array([place(row) for row in rows if row["stratum"] == stratum.code])
        assert stratum.px == mask.sum() and len(places) == stratum.points and mask[*places.T].all()
        assert stats.ks_2samp(places @ [300, 1], np.flatnonzero(mask)).pvalue > 0.01
    # Neither the order nor any cell names the map's class.
    assert len({row["stratum"] for row in rows[:40]}) >= 3
    assert list(rows[0]) == ["point", "x", "y", "lat", "lon", "reference", "stratum"]


def test_the_seed_decides_the_points(tmp_path):
    raster = write_map(tmp_path / "map.tif", town()[0])
    for name, seed in (("a", 5), ("b", 5), ("c", 6)):
        landshift.sample(raster, tmp_path / name, seed=seed)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes() != (tmp_path / "c").read_bytes()


def test_the_size_meets_the_target_or_says_what_would(tmp_path):
    raster = write_map(tmp_path / "map.tif", town((600, 600))[0])
    usual = landshift.sample(raster, tmp_path / "p.csv")
    assert usual.points == 2000 and usual.expected[0].error_percent > 10
    asked = landshift.sample(raster, tmp_path / "p.csv", error=10, overwrite=True)
    assert asked.points == usual.expected[0].points_for_target
    assert 9.9 < asked.expected[0].error_percent <= 10


def test_labels_and_other_files_are_never_replaced(tmp_path):
    change, truth = town()
    raster, points = write_map(tmp_path / "map.tif", change), tmp_path / "p.csv"
    landshift.sample(raster, points)
    with pytest.raises(LandshiftError, match="already exists"):
        landshift.sample(raster, points)
    label(points, truth)
    kept = points.read_bytes(), raster.read_bytes()
    for out, message in ((points, "labels, which would be lost"), (raster, "is not a sample")):
        with pytest.raises(LandshiftError, match=message):
            landshift.sample(raster, out, overwrite=True)
    assert kept == (points.read_bytes(), raster.read_bytes())


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"error": 0.1}, "percentage"),
        ({"error": 5, "points": 100}, "Give one"),
        ({"points": 10**6}, "100,000"),
        ({"points": 3}, "at least 8"),
        ({"seed": -1}, "--seed"),
        ({"buffer": -1}, "--buffer"),
        ({"per_zone": True}, "No zones"),
    ],
)
def test_settings_that_cannot_be_met_are_refused(tmp_path, keywords, message):
    with pytest.raises(LandshiftError, match=message):
        landshift.sample(write_map(tmp_path / "map.tif", town()[0]), tmp_path / "p.csv", **keywords)
    assert not (tmp_path / "p.csv").exists()


def test_each_zone_gets_its_own_points_and_figures(tmp_path):
    change, truth = town()
    raster, points = write_map(tmp_path / "map.tif", change), tmp_path / "in" / "p.csv"
    areas = {"=west": ((0, 200), (0, 100)), "east": ((0, 200), (90, 280)), "elsewhere": ((500, 600), (0, 100))}
    drawn = landshift.sample(raster, points, zones=zones_file(tmp_path / "z.geojson", **areas), points=500)
    counts = Counter(row["zone"] for row in label(points, truth))
    assert (counts["'=west"], counts["east"]) == (500, 500) and 2 <= counts["outside the zones"] < 50
    assert ["overlap by 2,000 px" in one or "1 of the zones" in one for one in drawn.warnings] == [True, True]

    found = landshift.estimate(raster, points)
    assert [zone.name for zone in found.zones] == ["=west", "east"]
    for zone, cols in zip(found.zones, (np.s_[:100], np.s_[100:280]), strict=True):
        assert zone.change.mapped_px == np.count_nonzero(change[:, cols])
        assert abs(zone.change.estimated_ha - np.count_nonzero(truth[:, cols])) < zone.change.ci95_ha < 600
    assert found.change.estimated_ha == pytest.approx(sum(zone.change.estimated_ha for zone in found.zones))

    moved = (tmp_path / "z.geojson").rename(tmp_path / "moved.geojson")
    with pytest.raises(LandshiftError, match="Name it with --zones"):
        landshift.estimate(raster, points)
    assert landshift.estimate(raster, points, zones=moved).zones == found.zones


def test_a_sample_of_the_whole_can_be_divided_among_zones(tmp_path):
    change, truth = town()
    raster, points = write_map(tmp_path / "map.tif", change), tmp_path / "p.csv"
    landshift.sample(raster, points)
    label(points, truth)
    zones = zones_file(tmp_path / "z.geojson", west=((0, 200), (0, 150)), east=((0, 200), (150, 300)))
    found = landshift.estimate(raster, points, zones=zones)
    assert found.table == landshift.estimate(raster, points).table
    assert sum(zone.change.estimated_ha for zone in found.zones) == pytest.approx(found.change.estimated_ha)
    assert abs(found.zones[1].change.estimated_ha - 900) < found.zones[1].change.ci95_ha


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 10**9), min_size=3, max_size=6), st.integers(12, 5000))
def test_an_allocation_has_the_size_asked_for_and_fits_every_stratum(px, total):
    px, position = np.array(px), np.arange(len(px))
    points = Sizing(px * 0.3, px, position >= 2, position == 1).allocate(total)
    assert points.sum() == min(total, px.sum())
    assert (np.minimum(px, 2) <= points).all() and (points <= px).all()


@pytest.mark.parametrize("misses", [0.3, 1, 2, 3.5, 5, 6.5, 10, 30])
def test_intervals_hold_however_rare_the_misses_are(misses):
    """`misses` is how many a sample is expected to find on the far ground, whose points weigh most."""
    random, area, counts = np.random.default_rng(0), np.array([500.0, 700, 98_800]), [100, 100, 1000]
    rates, stratum = np.array([0.9, 0.05, misses / 1000]), np.repeat([0, 1, 2], counts)
    sample = StratifiedSample(area, stratum, np.ones(1200), everywhere := np.ones(3, bool))
    found = [sample.total(random.random(1200) < rates[stratum], doubted=everywhere) for _ in range(1500)]
    assert np.mean([abs(one.value - area @ rates) <= one.ci95 for one in found]) >= 0.935
    assert np.mean([one.value for one in found]) == pytest.approx(area @ rates, rel=0.02)
