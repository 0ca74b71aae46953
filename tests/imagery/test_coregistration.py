import numpy as np
import pytest
from scipy import ndimage
from skimage.registration import phase_cross_correlation

import landshift
from benchmarks.questions.scene import make_result
from landshift.imagery.pairing import Reading, open_pair, prepare
from tests.scenery import forest, noisy, painted, read, run, write_pair

GROUND = forest((400, 400))


def moved(values, rows, cols):
    return np.fft.ifft2(ndimage.fourier_shift(np.fft.fft2(values), (0, rows, cols))).real


def alignment(folder, after):
    return prepare(open_pair(*write_pair(folder, noisy(GROUND, 1), noisy(after, 2)), Reading())).alignment


@pytest.mark.parametrize("shift", [(3, 0), (-2, 3), (0.5, -0.5), (1.3, -2.7), (-0.4, 0.25), (14.6, -21.2)])
def test_a_shift_is_recovered_as_scikit_image_does(tmp_path, shift):
    found = alignment(tmp_path, moved(GROUND, *shift) * 0.8)
    first, second = (read(tmp_path / name)[3] for name in ("before.tif", "after.tif"))
    theirs = -phase_cross_correlation(first, second, upsample_factor=50, normalization=None)[0]
    assert found.applied
    assert (found.rows, found.cols) == pytest.approx(shift, abs=0.1)
    assert (found.rows, found.cols) == pytest.approx(tuple(theirs), abs=0.12)


def test_an_aligned_pair_is_left_alone_whatever_has_changed(tmp_path):
    assert not alignment(tmp_path, painted(GROUND, np.s_[:, :200])).applied


def test_ground_that_slid_in_one_corner_moves_nothing(tmp_path):
    after = GROUND.copy()
    after[:, :140] = moved(GROUND, 0, 4)[:, :140]
    assert not alignment(tmp_path, after).applied


def test_windows_that_disagree_move_nothing(tmp_path):
    after = np.concatenate(
        [moved(GROUND, 0, dx)[:, row : row + 128] for row, dx in ((0, -4), (128, 2), (256, 6), (384, 6))], axis=1
    )
    found = alignment(tmp_path, after)
    assert not found.reliable and not found.applied


def test_unrelated_images_move_nothing(tmp_path):
    found = alignment(tmp_path, forest((400, 400), seed=5))
    assert found is None or not found.applied


def test_a_misplaced_image_shows_no_change_and_the_shift_is_reported(tmp_path):
    roads = painted(painted(GROUND, np.s_[50:53, :]), np.s_[:, 200:204])
    paths = write_pair(tmp_path, noisy(roads, 1), noisy(moved(roads, 2.4, -3), 2))
    result, _ = run(tmp_path, *paths)
    assert result.summary.changed_percent < 0.05 and result.summary.shift.applied
    assert "moved back" in result.report_path.read_text()
    assert run(tmp_path, *paths, coregister=False)[0].summary.changed_percent > 1


def test_a_shift_larger_than_the_windows(tmp_path):
    found = alignment(tmp_path, moved(GROUND, -70.5, 48))
    assert found.applied and (found.rows, found.cols) == pytest.approx((-70.5, 48), abs=0.1)


def test_what_was_not_put_right_is_warned_of(tmp_path):
    turned = ndimage.rotate(GROUND, 2, axes=(1, 2), reshape=False, mode="reflect")
    assert (
        "could not be shown to line up" in run(tmp_path, *write_pair(tmp_path, GROUND, turned))[0].summary.warnings[0]
    )
    result, _ = run(tmp_path, *write_pair(tmp_path, GROUND, moved(GROUND, 0, 3)), coregister=False)
    assert "3.0 px apart" in result.summary.warnings[0]


def test_clearings_that_match_one_another_raise_no_doubt(tmp_path):
    summary = landshift.open_result(make_result(tmp_path)).summary
    assert summary.shift.reliable and not summary.shift.applied
    assert not any("line up" in warning for warning in summary.warnings)
