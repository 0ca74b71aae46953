"""The commands on a result folder, and what they leave in it."""

import json

import numpy as np
import pytest

import landshift
from landshift.agent.session import Session
from landshift.agent.tools.telling import About
from landshift.agent.workspace import Workspace
from landshift.cli.app import run
from landshift.results.estimate import stored_estimate
from tests.assessment.maps import label, place, points_at, save, write_map
from tests.scenery import CLEARING, GRID, box, cleared_pair, mask_of, write_geojson

TRUTH = mask_of(CLEARING).astype(int)


@pytest.fixture
def result(tmp_path):
    return landshift.detect(*cleared_pair(tmp_path), tmp_path / "result", model="dndvi")


def labelled(result, **keywords):
    landshift.sample(result, points := result.folder / "points.csv", **keywords)
    return points, label(points, TRUTH, GRID)


def test_the_commands_give_the_contracts_keys_and_update_the_report(result, tmp_path, capsys):
    folder, points = str(result.folder), tmp_path / "p.csv"
    assert run(["sample", folder, "-o", str(points)]) == 0
    assert "Labelling takes about" in capsys.readouterr().out
    assert run(["estimate", folder, "--reference", str(points)]) == 2
    rows = label(points, TRUTH, GRID)
    assert "has not been checked" in result.report_path.read_text()

    assert run(["estimate", folder, "--reference", str(save(tmp_path / "few.csv", rows[:200]))]) == 0
    first = stored_estimate(result).caption
    assert first in capsys.readouterr().out
    assert run(["estimate", folder, "--reference", str(points), "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    keys = {"value", "name", "mapped_ha", "estimated_ha", "ci95_ha", "users_accuracy", "producers_accuracy"}
    assert all(keys <= set(item) for item in found["classes"]) and found["overall_accuracy"] > 0.99
    assert found["classes"][1]["mapped_ha"] == pytest.approx(result.summary.changed_ha)
    page = result.report_path.read_text()
    assert page.count(found["caption"]) == page.count("The estimated area") == 1
    assert first not in page and "has not been checked" not in page

    session = Session(Workspace(tmp_path))
    session.use_result(result)
    assert found["caption"] in About(subject="accuracy").run(session).text


@pytest.mark.parametrize("again", ["detect", "remap"])
def test_a_new_map_takes_the_estimate_away_and_leaves_the_labels(result, tmp_path, again):
    points, _ = labelled(result)
    landshift.estimate(result, points)
    if again == "detect":
        landshift.detect(tmp_path / "before.tif", tmp_path / "after.tif", result.folder, overwrite=True)
    else:
        landshift.remap(result, result.folder, threshold=0.9, overwrite=True)
    assert points.exists() and not (result.folder / "estimate.json").exists()
    assert "The estimated area" not in result.report_path.read_text()


def test_a_users_own_estimate_json_is_left_alone(result):
    (own := result.folder / "estimate.json").write_text("{}")
    found = landshift.estimate(result, labelled(result)[0])
    assert "not in the report" in found.warnings[-1]
    landshift.remap(result, result.folder, threshold=0.9, overwrite=True)
    assert own.read_text() == "{}"


def test_the_results_own_zones_and_area_of_interest_are_kept_to(tmp_path):
    aoi = write_geojson(tmp_path / "aoi.geojson", {"aoi": box((50, 250), (0, 300))})
    zones = {"<b>west</b>": box((0, 300), (0, 120)), "east": box((0, 300), (120, 300))}
    ground = {"aoi": aoi, "zones": write_geojson(tmp_path / "zones.geojson", zones)}
    result = landshift.detect(*cleared_pair(tmp_path), tmp_path / "result", model="dndvi", **ground)
    points, rows = labelled(result, per_zone=True, points=150)
    assert len(rows) == 300 and all(50 <= place(row, GRID)[0] < 250 for row in rows)
    found = landshift.estimate(result, points)
    assert found.unobserved_px == 0
    assert [zone.change.estimated_ha for zone in found.zones] == pytest.approx([24, 36], rel=0.05)
    assert "&lt;b&gt;west" in result.report_path.read_text()


def test_another_tools_map_in_a_folder_is_measured_itself_and_named_by_its_summary(result, tmp_path, caplog):
    change = np.repeat([1, 2], [10, 30])[:, None] * np.ones(50, int)
    write_map(result.change_path, change)
    classes = [{"value": 1, "name": "Deforestation"}, {"value": 2, "name": "Stable forest"}]
    (result.folder / "summary.json").write_text(json.dumps({"classes": classes, "changed_ha": 1}))
    labels = ["deforestation"] * 3 + ["STABLE_FOREST"] * 5
    points = points_at(tmp_path / "p.csv", [(row, col) for row in (0, 20) for col in range(4)], labels)
    found = landshift.estimate(result.folder, points)
    assert [item.estimated_ha for item in found.classes] == pytest.approx([375, 1625])
    assert "no report is updated" in caplog.text
