"""--aoi, --zones and --within."""

import csv
import shutil

import numpy as np
import pyogrio.raw
import pytest
import shapely
from affine import Affine
from rasterio.features import rasterize

from landshift import LandshiftError
from tests.scenery import (
    GRID,
    UTM,
    box,
    changed,
    cleared_pair,
    geodesic_ha,
    in_degrees,
    mask_of,
    run,
    write,
    write_geojson,
)

HA_PER_PX = 0.01 / 0.9996**2
TRIANGLE = shapely.Polygon([GRID @ point for point in ((90.2, 90.1), (260.3, 120.4), (120.1, 230.3))])


@pytest.fixture
def pair(tmp_path):
    return cleared_pair(tmp_path)


def write_layer(path, shapes, crs=UTM, **options):
    pyogrio.raw.write(path, shapely.to_wkb(shapes), [], [], geometry_type="Unknown", crs=crs, **options)
    return path


def saved_as(folder, form, shape):
    if form == "geojson":
        return write_geojson(folder / "a.GeoJSON", {"a": shape})
    if form == "gpkg":
        return write_layer(folder / "a.gpkg", [in_degrees(shape)], "EPSG:4326")
    if form in ("kml", "kmz"):
        points = " ".join(f"{x},{y},0" for x, y in shapely.get_coordinates(in_degrees(shape)))
        (folder / "kml").mkdir()
        (folder / "kml/doc.kml").write_text(
            '<kml xmlns="http://www.opengis.net/kml/2.2"><Document><Folder><Placemark><Point><coordinates>15,36'
            "</coordinates></Point></Placemark></Folder><Folder><Placemark><name>Lot</name><Polygon><outerBoundaryIs>"
            f"<LinearRing><coordinates>{points}</coordinates></LinearRing></outerBoundaryIs></Polygon></Placemark>"
            "</Folder></Document></kml>"
        )
        return (
            folder / "kml/doc.kml"
            if form == "kml"
            else shutil.move(shutil.make_archive(folder / "a", "zip", folder / "kml"), folder / "a.kmz")
        )
    (folder / "in/lots").mkdir(parents=True)
    path = write_layer(folder / "in/lots/a.shp", [shape])
    return path if form == "shp" else shutil.make_archive(folder / "a", "zip", folder / "in")


@pytest.mark.parametrize("form", ["geojson", "gpkg", "kml", "kmz", "shp", "zip"])
def test_inside_the_area_of_interest_the_map_is_the_same_and_outside_nothing_counts(tmp_path, pair, form):
    _, whole = run(tmp_path, *pair)
    result, change = run(tmp_path, *pair, aoi=saved_as(tmp_path, form, TRIANGLE))
    inside = rasterize([TRIANGLE], whole.shape, transform=GRID) > 0
    assert np.array_equal(change, np.where(inside, whole, 255))
    summary = result.summary
    assert (summary.changed_px + summary.unchanged_px, summary.unobserved_px) == (inside.sum(), 0)
    outline = shapely.from_wkb(pyogrio.raw.read(result.folder / "aoi.gpkg")[2][0])
    assert (outline ^ TRIANGLE).area < 1


def test_an_area_wholly_within_the_change_is_still_seen_to_have_changed(tmp_path, pair):
    aoi = write_geojson(tmp_path / "a.json", {"a": box((110, 150), (90, 170))})
    assert run(tmp_path, *pair, aoi=aoi)[0].summary.changed_percent == 100


def test_ground_of_interest_beyond_the_images_is_mentioned(tmp_path, pair):
    aoi = write_geojson(tmp_path / "a.json", {"a": box((0, 100), (250, 350))})
    assert any("50 ha lies outside" in warning for warning in run(tmp_path, *pair, aoi=aoi)[0].summary.warnings)


def test_zones(tmp_path, pair):
    zones = {
        "West": box((0, 300), (0, 130)),
        '=HYPERLINK("x")': box((0, 300), (130, 400)),
        "<script>São João</script>": box((100, 130), (80, 180)),
        "Far away": box((9000, 9100), (0, 100)),
    }
    result, _ = run(tmp_path, *pair, zones=write_geojson(tmp_path / "z.geojson", zones))
    with (result.folder / "zones.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [row["name"] for row in rows] == ["West", '\'=HYPERLINK("x")', "<script>São João</script>", "Far away"]
    figures = np.array([[float(row[f"{s}_ha"]) for s in ("changed", "unchanged", "unobserved")] for row in rows])
    expected = [[3000, 36_000, 0], [3000, 48_000, 30_000], [3000, 0, 0], [0, 0, 10_000]]
    np.testing.assert_allclose(figures, np.multiply(expected, HA_PER_PX), rtol=1e-4, atol=1e-3)
    np.testing.assert_allclose(figures.sum(axis=1), [geodesic_ha(zone) for zone in zones.values()], rtol=1e-4)
    assert "&lt;script&gt;São João" in result.report_path.read_text(encoding="utf-8")


def test_zones_that_meet_on_pixel_centres_share_no_pixel(tmp_path, pair):
    quarters = [box(rows, cols) for rows in ((0, 120.5), (120.5, 300)) for cols in ((0, 99.5), (99.5, 300))]
    result, _ = run(tmp_path, *pair, zones=write_layer(tmp_path / "z.gpkg", quarters))
    with (result.folder / "zones.csv").open() as file:
        assert sum(int(row["changed_px"]) + int(row["unchanged_px"]) for row in csv.DictReader(file)) == 90_000


@pytest.mark.parametrize("form", ["polygons", "raster", "coarse", "values"])
def test_loss_inside_the_baseline_is_forest_loss_and_a_field_beside_it_is_not(tmp_path, pair, form):
    woods = mask_of(np.s_[:, :120]).astype("uint8")
    within = {
        "polygons": lambda: write_geojson(tmp_path / "f.geojson", {"f": box((0, 300), (0, 120))}),
        "raster": lambda: write(tmp_path / "f.tif", woods, nodata=0),
        "coarse": lambda: write(tmp_path / "f.tif", woods[::3, ::3], transform=GRID @ Affine.scale(3)),
        "values": lambda: f"{write(tmp_path / 'f.tif', woods * 70 + 10)}#30-100",
    }[form]()
    result, change = run(tmp_path, *pair, within=within)
    summary = result.summary
    assert {item.name: item.px for item in summary.classes if item.px} == {"forest loss": 2400, "vegetation loss": 3600}
    assert summary.baseline.loss_percent == pytest.approx(100 * 2400 / 36_000) and "6.67% was lost" in summary.caption
    assert changed(change).sum() == 6000


def test_what_is_unclear_is_refused_with_the_way_out(tmp_path, pair):
    write_layer(tmp_path / "two.gpkg", [TRIANGLE], layer="lots")
    write_layer(tmp_path / "two.gpkg", [TRIANGLE], layer="parks")
    write_layer(tmp_path / "bare.shp", [TRIANGLE])
    (tmp_path / "bare.prj").unlink()
    (tmp_path / "junk.geojson").write_text("{")
    cases = [
        ({"aoi": tmp_path / "two.gpkg"}, r"two\.gpkg#lots"),
        ({"aoi": tmp_path / "bare.shp"}, r"\.prj"),
        ({"aoi": tmp_path / "junk.geojson"}, "cannot be read as polygons"),
        ({"aoi": tmp_path / "none.kml"}, "does not exist"),
        ({"aoi": write_layer(tmp_path / "point.gpkg", [TRIANGLE.centroid])}, "no polygon"),
        ({"aoi": write_layer(tmp_path / "far.gpkg", [box((900, 999), (0, 99))])}, "does not overlap"),
        ({"zones": f"{tmp_path / 'two.gpkg'}#parks", "zone_field": "owner"}, "no field 'owner'"),
        ({"within": write(tmp_path / "cover.tif", mask_of(np.s_[:99]).astype("uint8") + 1)}, r"values \(1, 2\)"),
        ({"within": f"{tmp_path / 'cover.tif'}#1", "model": "buildings"}, "vegetation loss"),
    ]
    for keywords, message in cases:
        with pytest.raises(LandshiftError, match=message):
            run(tmp_path, *pair, **keywords)
        assert not (tmp_path / "out").exists()


def test_the_minimum_area_is_of_the_whole_region_even_beyond_the_area_of_interest(tmp_path, pair):
    aoi = write_geojson(tmp_path / "a.json", {"a": box((0, 105), (0, 85))})
    result, change = run(tmp_path, *pair, aoi=aoi, min_area=1)
    assert (result.summary.changed_px, result.summary.unchanged_px) == (25, 105 * 85 - 25)
    assert np.array_equal(change != 255, mask_of(np.s_[:105, :85]))
    assert run(tmp_path, *pair, aoi=aoi, min_area=61)[0].summary.changed_px == 0


def test_coordinates_that_cannot_be_meant_are_refused(tmp_path, pair):
    in_metres = tmp_path / "metres.geojson"
    in_metres.write_text(shapely.to_geojson(TRIANGLE))
    with pytest.raises(LandshiftError, match="latitudes beyond 90"):
        run(tmp_path, *pair, aoi=in_metres)
    with pytest.raises(LandshiftError, match="does not overlap"):
        run(tmp_path, *pair, mask=write_layer(tmp_path / "far.gpkg", [shapely.box(100, -20, 106, 3)], "EPSG:4326"))
    plain = cleared_pair(tmp_path / "plain", crs=None, transform=None)
    with pytest.raises(LandshiftError, match="the images have none"):
        run(tmp_path, *plain, aoi=write_geojson(tmp_path / "a.json", {"a": TRIANGLE}))
    in_metres.write_text(shapely.to_geojson(shapely.box(80, 100, 90, 110)))
    assert run(tmp_path, *plain, aoi=in_metres)[0].summary.changed_px == 100


def test_an_empty_baseline_and_skipped_zones_are_mentioned(tmp_path, pair):
    zones = write_layer(tmp_path / "z.gpkg", [TRIANGLE, TRIANGLE.centroid])
    within = f"{write(tmp_path / 'f.tif', np.ones((300, 300), 'uint8'))}#7"
    warnings = " ".join(run(tmp_path, *pair, zones=zones, within=within)[0].summary.warnings)
    assert "marks no forest" in warnings and "not polygons" in warnings
