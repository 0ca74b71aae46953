"""The report, in a real browser."""

import numpy as np
import pytest
from affine import Affine

from tests.browsing import colour_at
from tests.scenery import GRID, box, cleared_pair, forest, noisy, painted, run, write_geojson, write_pair


@pytest.mark.parametrize("width", [1280, 375])
def test_it_works_offline_and_shows_names_as_text(tmp_path, browser, width):
    name = "<img src=x onerror=alert(1)>"
    zones = write_geojson(tmp_path / "z.geojson", {name: box((0, 200), (0, 200))})
    result, _ = run(tmp_path, *cleared_pair(tmp_path), zones=zones)
    page = browser.new_page(viewport={"width": width, "height": 800})
    events = []
    page.on("request", lambda request: events.append(request.url[:5]))
    page.on("pageerror", events.append)
    page.on("console", events.append)
    page.goto(result.report_path.as_uri())
    assert set(events) <= {"file:", "data:"}
    assert result.summary.caption in page.inner_text("main") and name in page.inner_text("main")
    assert page.evaluate("document.documentElement.scrollWidth") <= width

    red, green, _ = colour_at(page.locator("#stage"), 0.35, 0.4)
    assert red > 1.5 * green, "the map lies over the clearing"
    page.uncheck("#show")
    red, green, _ = colour_at(page.locator("#stage"), 0.35, 0.4)
    assert green > red, "left of the divider is the forest"
    page.locator("#swipe").click(position={"x": 20, "y": 60})
    red, green, _ = colour_at(page.locator("#stage"), 0.35, 0.4)
    assert red > green, "after the swipe it is bare soil"


def test_a_south_up_image_is_shown_north_up(tmp_path, browser):
    ground = forest()
    after = painted(ground, np.s_[220:280, 30:100])
    result, _ = run(tmp_path, *write_pair(tmp_path, ground, noisy(after), transform=GRID @ Affine.scale(1, -1)))
    page = browser.new_page()
    page.goto(result.report_path.as_uri())
    red, green, _ = colour_at(page.locator("#stage"), 0.2, 0.17)
    assert red > 1.5 * green and "north-west" in result.summary.caption
