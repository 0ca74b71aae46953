"""The app as people use it: the real command, in Chromium."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
from affine import Affine
from playwright.sync_api import expect
from scipy import ndimage

import landshift
from landshift.datasets.layout import find_split
from landshift.errors import SettingError
from tests.assessment.maps import place as pixel_of
from tests.assessment.maps import rows_of
from tests.browsing import colour_at
from tests.datasets.toy import landscape, write_dataset
from tests.scenery import (
    CLEARING,
    FOREST,
    GRID,
    SOIL,
    changed,
    cleared_pair,
    forest,
    mask_of,
    noisy,
    painted,
    read,
    write_pair,
    write_picture,
)

PATIENCE_MS = 240_000
TOKEN = "abcdefghij0123456789"
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    pytest.importorskip("nicegui")
    folder, errors = tmp_path_factory.mktemp("opened"), tmp_path_factory.mktemp("log") / "errors"
    environment = os.environ | {"LANDSHIFT_TOKEN": TOKEN, "LANDSHIFT_CACHE_DIR": str(errors.parent)}
    command = [sys.executable, "-m", "landshift", "serve", folder, "--port", "0"]
    with (
        errors.open("w") as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True, env=environment) as process,
    ):
        try:
            address = process.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:"), errors.read_text()
            yield SimpleNamespace(folder=folder, cache=errors.parent, address=address, root=address.partition("?")[0])
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0 and "Traceback" not in errors.read_text(), errors.read_text()


@pytest.fixture(scope="module")
def context(browser, server):
    """One for all tabs, as in one person's browser."""
    expect.set_options(timeout=PATIENCE_MS)
    context = browser.new_context(viewport={"width": 1280, "height": 720})
    context.set_default_timeout(PATIENCE_MS)
    assert context.request.get(server.root).status == 401
    assert context.request.get(server.address).url == server.root
    return context


@pytest.fixture
def new_tab(context, server):
    faults = []

    def open_tab(path="", width=1280):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 720})
        own = (server.root, server.root.replace("http", "ws"), "data:", "blob:")
        for event in ("request", "websocket"):
            page.on(event, lambda request: request.url.startswith(own) or faults.append(request.url))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.goto(server.root + path)
        return page

    yield open_tab
    for page in context.pages:
        page.close()
    assert not faults


def settled(page):
    """No job runs, and every tile is on the screen."""
    expect(page.locator(".notice.progress")).to_be_hidden()
    assert not page.get_by_role("alert").all_inner_texts()
    expect(page.locator(".leaflet-after-pane .leaflet-tile-loaded").first).to_be_attached()
    expect(page.locator(".leaflet-tile:not(.leaflet-tile-loaded)")).to_have_count(0)


def mapped(page):
    """The amount of change that is shown, once there is a map."""
    expect(page.locator(".figures").or_(page.get_by_role("alert")).first).to_be_visible()
    settled(page)
    return page.locator(".figures b").first.inner_text()


def hectares(text):
    return float(re.search(r"([\d.]+) ha", text)[1])


def place(page, across, down):
    """Where, on the screen, a square scene that fills the map has those shares of its width and height."""
    box = page.locator(".scene").bounding_box()
    side = min(box["width"], box["height"])
    return box["width"] / 2 + (across - 0.5) * side, box["height"] / 2 + (down - 0.5) * side, box


def colour(page, across, down):
    x, y, box = place(page, across, down)
    return colour_at(page.locator(".scene"), x / box["width"], y / box["height"])


def click(page, across, down):
    x, y, box = place(page, across, down)
    page.mouse.click(box["x"] + x, box["y"] + y)


def download(page, title):
    with page.expect_download() as coming:
        page.locator(".download", has_text=title).click()
    return coming.value.path()


def ask(page, question):
    before = page.locator(".answer").count()
    page.get_by_label("Your question").fill(question)
    page.get_by_label("Your question").press("Enter")
    expect(page.locator(".answer")).to_have_count(before + 1)
    return page.locator(".answer").last


def choose(page, opener, *names):
    opener.click()
    for name in names:
        page.locator(".picker").get_by_role("button").filter(has_text=name).first.click()
    expect(page.locator(".picker")).to_have_count(0)


def test_upload_detect_swipe_ask_download(new_tab, tmp_path):
    after = painted(painted(forest(), np.s_[100:160, 80:140]), np.s_[220:260, 200:260], FOREST + (SOIL - FOREST) / 3)
    files = write_pair(tmp_path, noisy(forest(), 1), noisy(after, 2))
    page = new_tab()
    for date, file in zip(("Before", "After"), files, strict=True):
        page.get_by_label(f"{date} files").set_input_files(file.rename(tmp_path / f"{date} <é>.tif"))
        expect(page.locator(".drop", has_text=f"{date} _é_.tif")).to_be_visible()
    page.get_by_role("button", name="Map the change").click()
    assert hectares(mapped(page)) == pytest.approx(36 + 24, rel=0.01)
    red, green, _ = colour(page, 0.37, 0.43)
    assert red > 1.5 * green, "the map lies over the clearing"

    page.get_by_role("switch", name="Show the map").click()
    expect(page.locator(".leaflet-change-pane img")).to_have_count(0)
    canopy = colour(page, 0.2, 0.2)
    assert colour(page, 0.37, 0.43) == pytest.approx(canopy, abs=40), "left of the divider is the forest"
    page.locator(".divider").drag_to(page.locator(".scene"), target_position={"x": 70, "y": 400})
    assert colour(page, 0.37, 0.43)[0] > canopy[0] + 80, "after the swipe it is bright soil"
    page.get_by_role("switch", name="Show the map").click()

    first = mapped(page)
    assert hectares(ask(page, "how many hectares changed?").inner_text()) == pytest.approx(hectares(first), abs=0.06)
    ask(page, MARKUP)
    assert MARKUP in page.get_by_role("log").inner_text()
    assert ask(page, "draw the change map").locator("img").evaluate("img => img.decode().then(() => img.naturalWidth)")
    scores = read(download(page, "Scores"))[0]
    largest = json.loads(download(page, "regions.geojson").read_text())["features"][0]
    assert largest["properties"]["area_px"] == 60 * 60
    assert largest["geometry"]["coordinates"][0][0][0] == pytest.approx([15.01, 36.13], abs=0.02)
    assert changed(read(download(page, "Change map"))[0]).sum() == pytest.approx(6000, rel=0.01)

    # Between the faint clearing's score and the other's.
    between = (np.median(scores[220:260, 200:260]) + np.median(scores[100:160, 80:140])) / 2 / 250
    track = page.locator(".q-slider__track-container")
    track.click(position={"x": between * track.bounding_box()["width"], "y": 8})
    expect(page.locator(".figures")).not_to_contain_text(first)
    shown = mapped(page)
    summary = json.loads(download(page, "All figures").read_text())
    change = changed(read(download(page, "Change map"))[0])
    np.testing.assert_array_equal(change, scores >= round(summary["model"]["threshold"] * 250))
    assert summary["changed_ha"] == pytest.approx(36, rel=0.03)
    assert shown in summary["caption"] and shown in download(page, "Report").read_text()
    assert hectares(ask(page, "how many hectares changed?").inner_text()) == pytest.approx(hectares(shown), abs=0.06)
    faint, strong = colour(page, 0.77, 0.8), colour(page, 0.37, 0.43)
    assert faint[0] / faint[1] < 1.5 < strong[0] / strong[1], "only one is still painted"

    expect(page.locator(".moved")).to_have_count(1)

    other = new_tab()
    expect(other.get_by_text("What changed here?")).to_be_visible()
    expect(other.locator(".answer, .drop.filled")).to_have_count(0)
    other.close()
    page.reload()
    expect(page.locator(".figures")).to_contain_text(shown)
    expect(page.locator(".answer")).to_have_count(4)


def on_an_object(files, settings, out):
    """Where a random SAM happens to outline something. The server then finds its survey in the cache."""
    for point in product((50, 44, 56), range(40, 90, 6), ["before"]):
        with suppress(SettingError):
            if landshift.detect(*files, out, point=point, set=settings, overwrite=True).summary.changed_px:
                return point
    pytest.fail("this SAM outlines nothing")


def test_a_click_gives_a_mask_on_plain_pictures_within_a_drawn_area(new_tab, server, tiny_sams, tmp_path, monkeypatch):
    dates = zip(("first.png", "second.png"), landscape(0, (128, 128)), strict=False)
    files = [write_picture(server.folder / name, date) for name, date in dates]
    settings = {"angle": "2", "similarity": "180", "zoom": "4", "stability": "0", "quality": "0"}
    monkeypatch.setenv("LANDSHIFT_CACHE_DIR", str(server.cache))
    encoder = shutil.copytree(tiny_sams["hiera"], server.folder / "sam")
    point = on_an_object(files, settings | {"encoder": str(encoder)}, tmp_path / "out")
    page = new_tab()
    for zone, name in zip(range(2), ("first.png", "second.png"), strict=True):
        choose(page, page.locator(".drop").nth(zone).get_by_role("button", name="Choose"), name)
    settled(page)

    page.get_by_label("Draw an area of interest").click()
    expect(page.locator(".scene.drawing")).to_be_visible()
    for corner in ((0.25, 0.25), (0.9, 0.25), (0.9, 0.75), (0.25, 0.75), (0.25, 0.25)):
        click(page, *corner)
    expect(page.get_by_text("Drawn on the map")).to_be_visible()

    page.get_by_role("combobox", name="Model").click()
    page.get_by_role("option", name="anychange").click()
    expect(page.get_by_text("Its first run downloads")).to_be_visible()
    page.get_by_text("More options").click()
    for key, value in (settings | {"encoder": "sam"}).items():
        page.get_by_label(key, exact=True).fill(value)
    page.get_by_label("Click objects for AnyChange").click()
    expect(page.locator(".scene.pointing")).to_be_visible()
    click(page, (point[0] + 0.5) / 128, (point[1] + 0.5) / 128)
    shown = mapped(page)

    summary, change = json.loads(download(page, "All figures").read_text()), read(download(page, "Change map"))[0]
    ((x, y, date),) = (point.split(",") for point in summary["model"]["settings"]["points"])
    assert (float(x), float(y), date) == pytest.approx(point, abs=1)
    ((rows, cols),) = ndimage.find_objects(np.uint8(change != 255))
    assert (rows.start, rows.stop, cols.start, cols.stop) == pytest.approx((32, 96, 32, 115), abs=2)
    assert changed(change).any() and summary["changed_ha"] is None
    assert shown == f"{changed(change).sum():,} pixels"


def test_on_a_phone_a_south_up_result_is_upright_and_its_regions_zoom(new_tab, server):
    after = painted(painted(forest(), np.s_[220:280, 60:130]), np.s_[40:60, 200:220])
    files = write_pair(server.folder / "south", forest(), noisy(after), transform=GRID @ Affine.scale(1, -1))
    landshift.detect(*files, server.folder / "south" / "map")
    page = new_tab("?result=south/map", width=375)
    expect(page.locator(".lead")).to_contain_text("north-west")
    settled(page)
    red, green, _ = colour(page, 0.33, 0.2)
    assert red > 1.5 * green and page.evaluate("document.documentElement.scrollWidth") <= 375

    page.get_by_role("tab", name="Regions").click()
    page.get_by_role("row").filter(has_text="4 ha").click()
    expect(page.locator("path.region")).to_be_visible()
    settled(page)
    red, green, _ = colour(page, 0.4, 0.5)
    assert red > 1.5 * green, "the small clearing is now in the middle"


def test_a_caption_is_still_there_after_a_reload(new_tab, server):
    data = write_dataset(server.folder / "toy")
    page = new_tab("captions")
    page.get_by_role("button", name="Choose a data set").click()
    page.locator(".picker").get_by_role("button", name="toy").click()
    expect(page.locator(".picker").get_by_role("button", name="train")).to_be_visible()
    page.get_by_role("button", name="Use this folder").click()
    expect(page.locator(".triptych img")).to_have_count(3)
    page.get_by_label("What changed?").fill("Three white roofs appear.")
    page.get_by_label("What changed?").press("Enter")
    expect(page.get_by_text("1 of 8 pairs done")).to_be_visible()
    expect(page.get_by_text("by rule")).to_have_count(4)

    page.reload()
    expect(page.get_by_role("heading", name="pair1")).to_be_visible()
    page.get_by_label("Previous pair").click()
    expect(page.get_by_label("What changed?")).to_have_value("three white roofs appear")
    (pair,) = find_split(data, "train", captioned=True).examples
    assert pair.captions[0] == "three white roofs appear" and len(pair.captions) == 5


def test_points_are_labelled_by_keyboard_and_give_an_estimate(new_tab, server):
    result = landshift.detect(*cleared_pair(server.folder / "checked"), server.folder / "checked/result", model="dndvi")
    page = new_tab("?result=checked/result")
    page.get_by_role("link", name="Check it with a sample").click()
    page.get_by_label("Points").fill("24")
    page.get_by_role("button", name="Draw a sample").click()

    def press(key, at):
        expect(page.get_by_text(f"Point {at} of 24")).to_be_visible()
        expect(page.locator(".labeller")).to_have_attribute("data-ready", "true")
        page.keyboard.press(key)

    for key, at in (("?", 1), ("1", 2), ("Backspace", 3), ("ArrowRight", 2), ("ArrowLeft", 2)):
        press(key, at)
    rows = rows_of(points := result.folder / "points.csv")
    assert [row["reference"] for row in rows[:3]] == ["cannot tell", "", ""]
    assert not any(row["stratum"] in page.content() for row in rows)

    page.close()
    page = new_tab("check?result=checked/result")
    page.get_by_role("button", name="Go on with points.csv").click()
    truth = [bool(mask_of(CLEARING)[pixel_of(row, GRID)]) for row in rows]
    for at, is_cleared in enumerate(truth[1:], 2):
        press(str(int(is_cleared)), at)
    expect(page.get_by_text(re.compile(r"estimated at 60 ± \d+ ha .* 23 checked points"))).to_be_visible()
    assert [row["reference"] == "vegetation loss" for row in rows_of(points)][1:] == truth[1:]
    assert "The estimated area" in download(page, "Report").read_text()
