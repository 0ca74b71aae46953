import json

import numpy as np
import pytest
from affine import Affine
from pyproj import Geod

import landshift
from landshift.errors import LandshiftError, TableError
from tests.assessment.maps import label, place, points_at, rows_of, save, town, write_map

NAMES = {1: "built", 2: "demolished", 3: "changed"}


@pytest.fixture
def checked(tmp_path):
    """A map, a labelled sample of it, and that sample's rows."""
    change, truth = town()
    raster = write_map(tmp_path / "map.tif", change, names=NAMES)
    landshift.sample(raster, points := tmp_path / "points.csv", points=600)
    return raster, points, label(points, truth)


def test_the_worked_example_of_olofsson_et_al(tmp_path):
    pixels = [200_000, 150_000, 3_200_000, 6_450_000]
    matrix = [[66, 0, 5, 4], [0, 55, 8, 12], [1, 0, 153, 11], [2, 1, 9, 313]]
    grid = Affine(30, 0, 0, 0, -30, 0)
    raster = write_map(
        tmp_path / "map.tif", np.repeat(np.uint8([1, 2, 3, 4]), pixels).reshape(2500, 4000), transform=grid
    )
    starts = np.cumsum([0, *pixels])
    places = [
        divmod(start + 997 * n, 4000) for start, row in zip(starts, matrix, strict=False) for n in range(sum(row))
    ]
    labels = np.concatenate([np.repeat([1, 2, 3, 4], row) for row in matrix])
    found = landshift.estimate(raster, points_at(tmp_path / "points.csv", places, labels, grid))

    def column(name):
        return [getattr(item, name) for item in found.classes]

    assert column("value") == [1, 2, 3, 4]
    assert column("mapped_ha") == pytest.approx([18_000, 13_500, 288_000, 580_500], abs=0.1)
    assert column("estimated_ha") == pytest.approx([21_158, 11_686, 285_770, 581_386], abs=0.6)
    assert column("ci95_ha") == pytest.approx([6_158, 3_756, 15_510, 16_282], abs=0.6)
    assert column("users_accuracy") == pytest.approx([0.880, 0.733, 0.927, 0.963], abs=5e-4)
    assert column("producers_accuracy") == pytest.approx([0.749, 0.847, 0.935, 0.962], abs=5e-4)
    assert (found.overall_accuracy, found.overall_accuracy_ci95) == pytest.approx((0.947, 0.018), abs=5e-4)
    assert column("users_accuracy_ci95")[0] == pytest.approx(1.96 * np.sqrt(0.88 * 0.12 / 74))
    assert found.error_matrix[0] == pytest.approx(0.02 * np.array(matrix[0]) / 75)
    assert "21,158 ± 6,158 ha" in found.caption
    assert "little or no variance" in found.warnings[0]


def test_a_sample_gives_what_the_formula_does_by_hand(checked):
    raster, points, rows = checked
    found = landshift.estimate(raster, points)
    share = {s.code: np.mean([row["reference"] > 0 for row in rows if row["stratum"] == s.code]) for s in found.strata}
    variance = sum(s.px**2 * share[s.code] * (1 - share[s.code]) / (s.points - 1) for s in found.strata)
    heaviest = max(s.px / s.points for s in found.strata)
    assert found.change.estimated_ha == pytest.approx(sum(s.px * share[s.code] for s in found.strata))
    assert found.change.standard_error_ha == pytest.approx(np.sqrt(variance))
    assert found.change.ci95_ha == pytest.approx(1.96 * np.sqrt(variance + 3 * heaviest**2))
    assert abs(found.change.estimated_ha - 3300) < found.change.ci95_ha
    assert sum(item.estimated_ha for item in found.classes) == pytest.approx(60_000)


def test_when_every_pixel_is_checked_the_area_is_exact(tmp_path):
    change, truth = (values[::8, ::8] for values in town())
    raster = write_map(tmp_path / "map.tif", change)
    landshift.sample(raster, tmp_path / "p.csv", points=5000, buffer=1)
    label(tmp_path / "p.csv", truth)
    found = landshift.estimate(raster, tmp_path / "p.csv")
    assert [item.estimated_ha for item in found.classes] == pytest.approx(np.bincount(truth.ravel()))
    assert found.change.ci95_ha == 0 and found.overall_accuracy == pytest.approx(np.mean(change == truth))


@pytest.mark.parametrize("ours", [True, False])
def test_a_stratum_without_errors_is_never_called_certain(tmp_path, ours):
    change, _ = town()
    raster, points = write_map(tmp_path / "map.tif", change), tmp_path / "p.csv"
    landshift.sample(raster, points, points=200, buffer=0)
    rows = label(points, change)
    save(points, rows if ours else [{key: row[key] for key in ("x", "y", "reference")} for row in rows])
    found = landshift.estimate(raster, points)
    unchanged = found.strata[-1]
    assert found.change.standard_error_ha == pytest.approx(0, abs=1e-6)
    assert found.change.ci95_ha > 3 * unchanged.ha / unchanged.points  # the rule of three
    assert "No error was found in 'no change'" in found.warnings[0]


def test_pixels_of_unequal_area_do_not_bias_it(tmp_path):
    grid, truth = Affine(0.1, 0, 10, 0, -0.5, 80), np.zeros((160, 100), int)
    truth[:80] = 1  # half of the pixels, and a third of the ground
    raster = write_map(tmp_path / "map.tif", np.zeros_like(truth), "EPSG:4326", grid)
    landshift.sample(raster, tmp_path / "p.csv", points=3000)
    label(tmp_path / "p.csv", truth, grid)
    found = landshift.estimate(raster, tmp_path / "p.csv").change
    lon = np.linspace(10, 20, 200)
    true_ha = Geod(ellps="WGS84").polygon_area_perimeter([*lon, *lon[::-1]], [40] * 200 + [80] * 200)[0] / 1e4
    assert abs(found.estimated_ha - true_ha) < found.ci95_ha < 0.06 * true_ha


def test_without_a_ground_size_there_are_pixels_and_no_hectares(tmp_path):
    change, truth = town()
    raster = write_map(tmp_path / "map.tif", change, None, None)
    landshift.sample(raster, tmp_path / "p.csv")
    label(tmp_path / "p.csv", truth, Affine.identity())
    found = landshift.estimate(raster, tmp_path / "p.csv")
    assert (found.change.mapped_ha, found.change.estimated_ha, found.change.ci95_ha) == (None, None, None)
    assert abs(found.change.estimated_px - 3300) < found.change.ci95_px and "pixels" in found.caption
    json.dumps(found.model_dump(mode="json"), allow_nan=False)


def test_the_file_survives_a_spreadsheet(checked):
    raster, points, rows = checked
    clean = landshift.estimate(raster, points)
    words = {0: " No Change", 1: "BUILT", 2: "2,0"}
    saved = [
        {"Stratum": row["stratum"], " Reference": words[row["reference"]], "X": f"{row['x']}".replace(".", ",")}
        | {"Y": f"{float(row['y']):.0f}", "My note": "a; b"}
        for row in sorted(rows, key=lambda row: row["stratum"])
    ]
    found = landshift.estimate(raster, save(points, [*saved, saved[3]], delimiter=";"))
    assert found.table == clean.table and found.left_out["repeated"] == 1


@pytest.mark.parametrize("word", ["change", "255", "Changed", "TRUE"])
def test_labels_that_name_no_class_give_all_change_as_one(checked, word):
    raster, points, rows = checked
    clean = landshift.estimate(raster, points)
    found = landshift.estimate(raster, save(points, [row | {"reference": row["reference"] and word} for row in rows]))
    assert [item.name for item in found.classes] == ["no change", "change"]
    assert found.change == clean.change and found.classes[1].estimated_ha == clean.change.estimated_ha
    assert any("estimated as one" in warning for warning in found.warnings)


def test_ones_from_a_mask_keep_the_total_and_are_questioned(checked):
    raster, points, rows = checked
    clean = landshift.estimate(raster, points)
    found = landshift.estimate(raster, save(points, [row | {"reference": min(row["reference"], 1)} for row in rows]))
    assert found.change == clean.change
    assert [item.estimated_ha for item in found.classes[1:]] == [clean.change.estimated_ha, 0]
    assert found.classes[1].ci95_ha == clean.change.ci95_ha
    assert any("If 1 stands for any change" in warning for warning in found.warnings)


def test_points_without_an_answer_are_left_out_and_counted(checked):
    raster, points, rows = checked
    fewer = landshift.estimate(raster, save(points, rows[:400]))
    rest = [row | {"reference": "" if n % 4 else "Cannot tell"} for n, row in enumerate(rows[400:])]
    found = landshift.estimate(raster, save(points, rows[:400] + rest))
    assert found.classes == fewer.classes and found.points == 400
    assert (found.left_out["unlabelled"], found.left_out["cannot_tell"]) == (150, 50)


def test_a_sample_that_lost_its_stratum_column_is_not_misweighted(checked):
    raster, points, rows = checked
    clean = landshift.estimate(raster, points)
    found = landshift.estimate(raster, save(points, [row | {"stratum": ""} for row in rows]))
    assert found.classes == clean.classes and "not drawn evenly" in found.warnings[0]
    # Nothing shows that this one is ours, so its strata are the map's classes.
    found = landshift.estimate(raster, save(points, [{k: row[k] for k in ("x", "y", "reference")} for row in rows]))
    assert len(found.strata) == 3 and "not drawn evenly" in found.warnings[0]


def test_unobserved_ground_and_its_points_are_left_out(tmp_path):
    change = np.repeat([0, 1, 2, 255], [50, 29, 1, 20])[:, None] * np.ones(100, int)
    places = [(10, n) for n in range(10)] + [(60, n) for n in range(10)] + [(90, 0)]
    points = points_at(tmp_path / "p.csv", places, [1, *[0] * 9, 0, 0, *[1] * 8, 1])
    found = landshift.estimate(write_map(tmp_path / "map.tif", change), points)
    assert found.unobserved_ha == pytest.approx(2000) and found.left_out["unobserved"] == 1
    # Class 2 has no point: it counts as mapped, and all of it widens the interval.
    assert found.change.estimated_ha == pytest.approx(500 + 0.8 * 2900 + 100)
    assert found.change.ci95_ha == pytest.approx(1.96 * np.hypot(5000 * 0.1, 2900 * 0.4 / 3) + 100)
    assert "leaves out 2,000 ha" in found.caption and any("too few points" in one for one in found.warnings)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda rows: [rows[0] | {"reference": "bilt"}, *rows[1:]], "line 2: the reference 'bilt' is no class"),
        (lambda rows: [rows[0] | {"reference": "-1"}, *rows[1:]], "the reference '-1' is no class"),
        (lambda rows: [*rows, rows[0] | {"x": "12.5"}], "line 602: the point at x 12.5, .* outside the map"),
        (lambda rows: [*rows, rows[0] | {"stratum": ""}], "line 602: the stratum is empty"),
        (lambda rows: [*rows, rows[0] | {"reference": 3}], "also on line 2, with another label"),
        (lambda rows: [row | {"x": rows[n - 1]["x"]} for n, row in enumerate(rows)], "does not lie in its stratum"),
        (lambda rows: [row | {"stratum": row["stratum"][4:]} for row in rows], "is not the map's class there"),
        (lambda rows: [row | {"reference": ""} for row in rows], "has no labels yet"),
        (lambda rows: [row | {"reference": row["reference"] or ""} for row in rows], "write 0 or 'no change'"),
        (lambda rows: [row for row in rows if row["reference"] != 2], "too few labelled points in 'demolished'"),
    ],
)
def test_a_file_that_would_mislead_is_refused(checked, edit, message):
    raster, points, rows = checked
    with pytest.raises(TableError, match=message):
        landshift.estimate(raster, save(points, edit(rows)))


def test_a_sample_of_another_map_is_refused(checked, tmp_path):
    change, _ = town()
    change[0, 0] = 1
    with pytest.raises(LandshiftError, match="drawn from another map"):
        landshift.estimate(write_map(tmp_path / "other.tif", change), checked[1])


def test_another_tools_stratum_column_may_name_the_maps_classes(checked):
    raster, points, _ = checked
    change, truth = town()
    landshift.sample(raster, points := points.with_name("plain.csv"), buffer=0, points=300)
    label(points, truth)
    expected = landshift.estimate(raster, points).change
    found = landshift.estimate(raster, save(points, [r | {"stratum": change[place(r)] + 7} for r in rows_of(points)]))
    assert (found.change.estimated_ha, found.change.standard_error_ha) == (
        expected.estimated_ha,
        expected.standard_error_ha,
    )
