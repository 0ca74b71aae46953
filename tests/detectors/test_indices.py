import numpy as np
import pytest

from landshift import LandshiftError
from tests.scenery import BANDS, CLEARING, cleared_pair, counts, f1, forest, mask_of, painted, run, write, write_pair


def burn_pair(folder, drops):
    """One column for each fall in the burn ratio, from 0.5, beside as many unburnt ones."""
    ratios = np.array([np.full(2 * len(drops), 0.5), 0.5 - np.r_[drops, np.zeros(len(drops))]])
    return [
        write(folder / f"{date}.tif", np.float32([1 + ratio, 1 - ratio])[:, None] / 5, names=("nir", "swir2"))
        for date, ratio in enumerate(ratios)
    ]


def test_the_usgs_severity_classes(tmp_path):
    drops = [-0.3, -0.24, 0.099, 0.101, 0.269, 0.271, 0.439, 0.441, 0.659, 0.661, 1.2]
    result, change = run(tmp_path, *burn_pair(tmp_path, drops), model="dnbr")
    names = {0: "unburnt"} | {item.value: item.name.removesuffix("-severity burn") for item in result.summary.classes}
    expected = (
        ["strong regrowth", "unburnt", "unburnt"]
        + 2 * ["low"]
        + 2 * ["moderate-low"]
        + 2 * ["moderate-high"]
        + 2 * ["high"]
    )
    assert [names[value] for value in change[0, : len(drops)]] == expected


def test_severity_bounds_are_settings(tmp_path):
    paths = burn_pair(tmp_path, [0.15, 0.25, 0.5])
    assert run(tmp_path, *paths, model="dnbr", set={"low": "0.2", "high": 0.45})[1][0, :3].tolist() == [0, 1, 4]
    with pytest.raises(LandshiftError, match="must rise"):
        run(tmp_path, *paths, model="dnbr", set={"high": 0.2})


def test_dndvi_finds_loss_one_way_and_gain_the_other(tmp_path):
    before, after = cleared_pair(tmp_path)
    assert f1(run(tmp_path, before, after, model="dndvi")[1] == 1, mask_of(CLEARING)) > 0.999
    assert f1(run(tmp_path, after, before, model="dndvi")[1] == 2, mask_of(CLEARING)) > 0.999


@pytest.mark.parametrize("model", ["dndvi", "dnbr"])
def test_dark_water_is_not_mapped(tmp_path, model):
    dates = [painted(forest(), CLEARING, np.array([0.02, 0.02, 0.004, nir, 0.003, 0.002])) for nir in (0.012, 0.002)]
    assert run(tmp_path, *write_pair(tmp_path, *dates, scale=1e-4), model=model)[0].summary.changed_px == 0


@pytest.mark.parametrize(("kind", "scale"), [("float32", 1), ("int16", 10_000)])
def test_dndvi_of_a_ready_made_index(tmp_path, kind, scale):
    dates = [np.where(mask_of(CLEARING), low, 0.8) * scale for low in (0.8, 0.3)]
    paths = [write(tmp_path / f"{number}.tif", date.astype(kind)) for number, date in enumerate(dates)]
    assert np.array_equal(run(tmp_path, *paths, model="dndvi", bands="ndvi")[1] == 1, mask_of(CLEARING))


def test_an_index_across_unlike_units_is_refused(tmp_path):
    before = write(tmp_path / "a.tif", counts(forest()), names=BANDS, scale=1e-4)
    with pytest.raises(LandshiftError, match="unlike units"):
        run(tmp_path, before, write(tmp_path / "b.tif", counts(forest(), 2000), names=BANDS), model="dnbr")
