"""Patch figures in a stored result."""

import json
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

import landshift
from landshift.detectors.spectral.detector import Spectral
from landshift.errors import ResultError
from landshift.pipeline import outlining
from tests.analysis.outlined import rounded
from tests.scenery import cleared_pair, forest, noisy, painted, run, texture, write_pair


def test_they_are_whole_in_any_tiles_and_can_be_made_again_from_the_folder(tmp_path, monkeypatch):
    ground = forest((520, 300))
    after = np.where(texture((520, 300), 3, 5) > 0.8, painted(ground, np.s_[:, :]), ground)
    paths = write_pair(tmp_path, noisy(ground, 1), noisy(after, 2))
    whole, _ = run(tmp_path, *paths, workers=1)
    expected = whole.patches()
    assert len(expected) > 30 and rounded(expected.figures()) == rounded(whole.summary.patches)
    assert whole.summary.patches.area == pytest.approx(whole.summary.changed_ha)

    fit = Spectral.fit
    monkeypatch.setattr(Spectral, "fit", lambda *given: replace(f := fit(*given), plan=replace(f.plan, tile_px=128)))
    monkeypatch.setattr(outlining, "_CORNERS_PER_BATCH", 100)
    tiled = run(tmp_path, *paths, workers=3)[0].patches()
    for name in ("perimeter_m", "length_m", "compactness", "elongation", "orientation_deg", "core_share", "place"):
        np.testing.assert_array_equal(np.sort(tiled[name]), np.sort(expected[name]))


@pytest.mark.parametrize(("pixel_size", "unit", "scale"), [(None, "px", 1), (30, "m", 30)])
def test_a_plain_picture_is_measured_in_pixels_or_by_the_stated_size(tmp_path, pixel_size, unit, scale):
    result, _ = run(tmp_path, *cleared_pair(tmp_path, crs=None, transform=None), pixel_size=pixel_size)
    patches, figures = result.patches(), result.summary.patches
    lengths = [patches[f"{name}_{unit}"][0] / scale for name in ("perimeter", "length", "width")]
    assert lengths == pytest.approx([320, 100, 60])
    assert (patches["orientation_deg"][0], patches["place"][0]) == (90, "centre")
    assert (figures.length_unit, figures.edge_depth) == (unit, 3 * scale)
    assert figures.core_percent == pytest.approx(100 * 94 * 54 / 6000)
    assert "84.6% is core" in result.report_path.read_text()


def test_an_empty_map_has_the_fields_and_no_figures(tmp_path):
    result, _ = run(tmp_path, *write_pair(tmp_path, noisy(forest(), 1), noisy(forest(), 2)))
    assert result.summary.patches is None and result.patches()["compactness"].shape == (0,)


def test_a_folder_without_patch_figures_still_opens(tmp_path):
    result, _ = run(tmp_path, *cleared_pair(tmp_path))
    summary = json.loads((result.folder / "summary.json").read_text())
    del summary["patches"]
    (result.folder / "summary.json").write_text(json.dumps(summary))
    with closing(sqlite3.connect(result.regions_path)) as database:
        database.execute("ALTER TABLE regions DROP COLUMN perimeter_m")
    older = landshift.open_result(result.folder)
    assert older.summary.caption == result.summary.caption
    with pytest.raises(ResultError, match="Run detect again"):
        older.patches()
