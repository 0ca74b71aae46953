import numpy as np
import pytest

from landshift.imagery.grid import Window
from landshift.imagery.pairing import Reading, open_pair, prepare
from tests.imagery.deliveries import landsat
from tests.scenery import (
    BANDS,
    CLEARING,
    CLOUD,
    box,
    changed,
    f1,
    forest,
    mask_of,
    noisy,
    painted,
    run,
    write,
    write_geojson,
    write_pair,
)

GROUND = forest()
OVERCAST = np.s_[200:260, 150:250]
CLOUDY = noisy(painted(painted(GROUND, CLEARING), OVERCAST, CLOUD), 2)


def test_plain_cloud_is_found_where_reflectance_is_known(tmp_path):
    result, change = run(tmp_path, *write_pair(tmp_path, noisy(GROUND), CLOUDY, scale=1e-4))
    assert (change[OVERCAST] == 255).all() and f1(changed(change), mask_of(CLEARING)) > 0.99
    assert result.summary.unobserved_px < 1.5 * 6000
    assert "(cloud)" in result.summary.caption and not result.summary.warnings


def test_where_it_is_not_known_the_result_says_so(tmp_path):
    result, _ = run(tmp_path, *write_pair(tmp_path, noisy(GROUND), CLOUDY))
    assert "Clouds were not screened" in result.summary.warnings[0]


def test_a_white_roof_and_bright_sand_are_no_cloud(tmp_path):
    sand = np.array([0.22, 0.32, 0.42, 0.48, 0.6, 0.55])
    after = painted(painted(GROUND, np.s_[20:27, 20:50], CLOUD), CLEARING, sand)
    result, change = run(tmp_path, *write_pair(tmp_path, noisy(GROUND), noisy(after, 2), scale=1e-4))
    assert result.summary.unobserved_px == 0 and changed(change)[21:26, 21:49].all()


def test_a_shadow_beside_a_cloud_is_not_observed_but_a_burn_and_a_flood_are(tmp_path):
    after = painted(CLOUDY, np.s_[20:50, 20:80], np.array([0.03, 0.035, 0.04, 0.07, 0.12, 0.13]))
    after = painted(after, np.s_[20:50, 150:210], np.array([0.04, 0.05, 0.04, 0.02, 0.01, 0.005]))
    after[:, 220:280, 30:100] *= 0.3
    paths = write_pair(tmp_path, noisy(GROUND), after, scale=1e-4)
    result, change = run(tmp_path, *paths)
    assert (change[220:280, 30:100] == 255).all() and "cloud shadow" in result.summary.caption
    assert changed(change)[21:49, 21:79].all() and changed(change)[21:49, 151:209].all()

    pair = prepare(open_pair(*paths, Reading()))
    whole = pair.read(pair.grid.window)
    for window in Window(180, 0, 120, 300).tiles(41):
        assert np.array_equal(pair.read(window).cover, whole.cropped(window).cover)


def test_a_products_mask_gives_hectares_in_summary_sentence_and_report(tmp_path):
    qa = np.full((300, 300), 21824, np.uint16)
    qa[OVERCAST] = 1 << 3
    result, change = run(tmp_path, landsat(tmp_path, noisy(GROUND)), landsat(tmp_path, CLOUDY, date="20210704", qa=qa))
    assert np.array_equal(change == 255, mask_of(OVERCAST))
    assert result.summary.unobserved_ha == pytest.approx(60 / 0.9996**2, rel=1e-5)
    assert "Another 60 ha could not be observed (cloud)" in result.report_path.read_text()


@pytest.mark.parametrize("form", ["raster", "values", "polygons"])
def test_the_users_own_mask(tmp_path, form):
    mask = {
        "raster": lambda: write(tmp_path / "m.tif", mask_of(OVERCAST).astype("uint8") * 255),
        "values": lambda: f"{write(tmp_path / 'm.tif', mask_of(OVERCAST).astype('uint8') * 5 + 4)}#3,8-10",
        "polygons": lambda: write_geojson(tmp_path / "m.geojson", {"cloud": box((200, 260), (150, 250))}),
    }[form]()
    _, change = run(tmp_path, *write_pair(tmp_path, noisy(GROUND), CLOUDY), mask=mask)
    assert np.array_equal(change == 255, mask_of(OVERCAST))


def test_even_haze_in_a_surface_product_is_no_cloud(tmp_path):
    hazy = GROUND + np.array([0.1, 0.07, 0.04, 0.02, 0, 0])[:, None, None]
    product = landsat(tmp_path, hazy)
    next(product.glob("*QA_PIXEL*")).unlink()
    assert run(tmp_path, product, product)[0].summary.unobserved_px == 0


@pytest.mark.parametrize("in_a_mosaic", [False, True])
def test_a_plain_file_that_is_nearly_all_cloud_is_screened_like_its_fellow(tmp_path, in_a_mosaic):
    gap, later = np.s_[70:190, 50:110], noisy(painted(GROUND, CLEARING), 2)
    overcast = painted(GROUND, np.s_[:, :], CLOUD)
    overcast[:, *gap] = later[:, *gap]
    dates = {"before.tif": noisy(GROUND, 1), "after/a.tif": overcast} | ({"after/b.tif": later} if in_a_mosaic else {})
    for name, values in dates.items():
        write(tmp_path / name, values.astype("float32"), names=BANDS)
    change = run(tmp_path, tmp_path / "before.tif", tmp_path / "after", model="dndvi")[1]
    assert (change[~mask_of(gap)] == (mask_of(CLEARING)[~mask_of(gap)] if in_a_mosaic else 255)).mean() > 0.99
    assert changed(change)[110:150, 85:95].all()
