import cv2
import numpy as np
import pytest
from affine import Affine

import landshift
from landshift.agent.workspace import Workspace
from landshift.errors import LandshiftError
from landshift.web.checking import REACH_PX, Checking
from tests.assessment.maps import place, rows_of, save
from tests.scenery import CLEARING, GRID, cleared_pair, mask_of


def begin(folder, transform=GRID):
    result = landshift.detect(*cleared_pair(folder, transform=transform), folder / "result", model="dndvi")
    landshift.sample(result, folder / "points.csv", points=60)
    return Checking(Workspace(folder), result, folder / "points.csv")


@pytest.mark.parametrize("transform", [GRID, Affine(10, 0, 500_000, 0, 10, 4_000_000)])
def test_a_picture_is_upright_with_its_point_in_the_middle(tmp_path, transform):
    work = begin(tmp_path, transform)
    cleared = np.pad(mask_of(CLEARING), REACH_PX)
    assert work.places == [place(row, transform) for row in rows_of(work.file)]
    for number, (row, col) in enumerate(work.places[:12]):
        before, after = (cv2.imdecode(np.frombuffer(work.picture(number, date), "u1"), 1) for date in (0, 1))
        expected = cleared[row : row + 2 * REACH_PX + 1, col : col + 2 * REACH_PX + 1][:: -1 if transform.e > 0 else 1]
        redder = after[..., 2].astype(int) - before[..., 2] > 60
        wrong = [
            np.mean(np.roll(redder, shift, (0, 1)) != expected) for shift in ((0, 0), (0, 1), (1, 0), (0, -1), (-1, 0))
        ]
        assert wrong[0] < 0.01 and (not expected.any() or wrong[0] < min(wrong[1:]))


def test_labels_go_into_the_file_as_it_now_is(tmp_path):
    work = begin(tmp_path)
    other_tab = Checking(Workspace(tmp_path), work.result, work.file)
    work.label(0, "no change")
    other_tab.label(1, "cannot tell")
    # Meanwhile somebody sorts it in a spreadsheet, and adds a title and notes.
    save(work.file, [row | {"note": "é"} for row in rows_of(work.file)[::-1]], delimiter=";")
    work.file.write_bytes(b"My points\r\n" + work.file.read_bytes())
    work.label(2, "vegetation loss")
    work.label(0, "")
    lines = work.file.read_text("utf-8-sig").splitlines()
    assert lines[0] == "My points" and all(line.endswith(";é") for line in lines[2:])
    assert [line.split(";")[5] for line in lines[-3:]] == ["vegetation loss", "cannot tell", ""]
    assert other_tab.labels()[:4] == ["", "cannot tell", "vegetation loss", ""]
    assert Checking(Workspace(tmp_path), work.result, work.file).places == work.places
    with pytest.raises(LandshiftError, match="not one of the labels"):
        work.label(3, "=1+1")


def test_points_of_another_map_are_refused_before_any_is_labelled(tmp_path):
    work = begin(tmp_path)
    other = landshift.remap(work.result, tmp_path / "other", threshold=0.01)
    with pytest.raises(LandshiftError, match="another map"):
        Checking(Workspace(tmp_path), other, work.file)
