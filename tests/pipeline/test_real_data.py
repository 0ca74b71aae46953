"""The accuracy that the docs promise, on real imagery."""

import pytest

from benchmarks.accuracy import Bench
from tests.scenery import DATA, needs_data

pytestmark = needs_data


@pytest.fixture
def figures(tmp_path):
    return lambda suite: [value for _, value in getattr(Bench(DATA, tmp_path), suite)()]


def test_taizhou_and_bastrop(figures):
    assert figures("taizhou")[0] >= 0.945 and figures("bastrop")[0] >= 0.85


def test_cold_springs_with_no_flags(figures):
    observed, clear, cloud_left, _ = figures("cold_springs")
    assert min(observed, clear) >= 0.78 and cloud_left == 0


def test_oscd_band_folders_find_much_of_the_labelled_change(figures):
    assert min(figures("oscd")[1::2]) > 0.3


def test_relit_copies_are_empty(figures):
    assert max(figures("relit")) <= 0.05


def test_a_planted_clearing_in_four_projections(figures):
    found = figures("clearing")
    assert found[::2] == [1] * 4 and max(found[1::2]) < 3


def test_however_the_second_date_is_delivered(figures):
    found = figures("resaved")
    assert min(found[:3]) >= 0.97 and min(found[3:5]) >= 0.9 and min(found[5:8]) >= 0.8 and found[8] <= 0.2
