"""The web app in Chromium, on a `buildings` result. CPU seconds and memory are the server's."""

import random
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from benchmarks.speed import scenes
from benchmarks.speed.bench import SIDES, Bench, Case, Step
from benchmarks.timing import Cost, watched

if TYPE_CHECKING:
    from playwright.sync_api import Page

TABS = 5
QUESTIONS = (
    "How many hectares changed?",
    "And in acres?",
    "How much changed in the north?",
    "List the five largest patches.",
    "How many patches are over 0.1 ha?",
    "How much could not be observed?",
    "Are there any road-like patches?",
)
_DRAWN = """() => document.querySelector('.leaflet-change-pane .leaflet-tile')
    && !document.querySelector('.leaflet-tile:not(.leaflet-tile-loaded)')"""
# Timed in the page, from the key to the answer.
_ASK = """question => new Promise(resolve => {
    const field = document.querySelector('[aria-label="Your question"]'), start = performance.now();
    new MutationObserver(() => resolve((performance.now() - start) / 1000))
        .observe(document.querySelector('[role=log]'), {childList: true});
    field.value = question;
    field.dispatchEvent(new KeyboardEvent('keydown', {key: 'Enter', bubbles: true}));
})"""


@contextmanager
def serving(folder: Path) -> Iterator[tuple[str, int]]:
    from landshift.agent.workspace import OUTPUT_FOLDER

    earlier = set(folder.glob(f"{OUTPUT_FOLDER}/*"))
    command = [sys.executable, "-m", "landshift", "serve", folder, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            yield process.stdout.readline().strip(), process.pid
        finally:
            process.terminate()
    for made in set(folder.glob(f"{OUTPUT_FOLDER}/*")) - earlier:
        shutil.rmtree(made)


def tile_seconds(page: "Page", layer: str, side: int) -> Iterator[float]:
    """Tiles from all over, at each zoom from a whole scene on the screen to single pixels."""
    shown = urlsplit(page.locator(f".leaflet-{layer}-pane img").first.evaluate("img => img.src"))
    connection, places = HTTPConnection(shown.netloc), random.Random(layer)
    for zoom in range(-4, 1):
        across = (side >> -zoom) // 256
        for place in places.sample(range(across**2), min(across**2, 10)):
            start = time.perf_counter()
            connection.request("GET", f"{shown.path.rsplit('/', 3)[0]}/{zoom}/{place % across}/{place // across}")
            assert connection.getresponse().read()
            yield time.perf_counter() - start


def slide(page: "Page", key: str) -> None:
    figures = page.locator(".figures").inner_text()
    page.locator(".q-slider [tabindex='0']").press(key)
    page.wait_for_function("was => document.querySelector('.figures').innerText !== was", arg=figures)


def wait_for_point(page: "Page", number: int) -> None:
    page.get_by_text(f"Point {number} of").wait_for()
    page.locator(".labeller[data-ready=true]").wait_for()


def draw_sample(page: "Page") -> None:
    page.get_by_role("button", name="Draw a sample").click()
    wait_for_point(page, 1)


def label_seconds(page: "Page") -> Iterator[float]:
    for number in range(2, 12):
        start = time.perf_counter()
        page.keyboard.press("0")
        wait_for_point(page, number)
        yield time.perf_counter() - start


def crowd(opened: Callable[[], "Page"]) -> None:
    pages = [opened() for _ in range(TABS)]
    for page in pages:
        page.wait_for_function(_DRAWN)
        page.get_by_role("button", name="List the five").click()
        page.get_by_role("tab", name="Regions").click()
        page.locator(".regions tbody tr").first.click()
    for page in pages:
        page.locator(".answer").wait_for()
        page.locator("path.region").wait_for()
        page.wait_for_function(_DRAWN)
        assert not (alerts := page.get_by_role("alert").all_inner_texts()), alerts


def app(bench: Bench, side: int) -> Iterator[Step]:
    from playwright.sync_api import sync_playwright

    from tests.browsing import CHROMIUM, QUIET

    result, faults = bench.result(scenes.aerial, side).relative_to(bench.inputs), []
    with serving(bench.inputs) as (address, server), sync_playwright() as playwright:
        context = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET).new_context()
        context.set_default_timeout(300_000)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("response", lambda reply: reply.status >= 400 and faults.append(reply.url))

        def opened(page: "Page | None" = None) -> "Page":
            (page := page or context.new_page()).goto(f"{address}?result={result}", wait_until="commit")
            return page

        def step(name: str, work: Callable[[], object]) -> Step:
            return Step(name, watched(work, [server]))

        def usual(name: str, seconds: Iterator[float]) -> Step:
            times: list[float] = []
            _, peak_gb, cpu_seconds = watched(lambda: times.extend(seconds), [server])
            return Step(f"{name}, median", Cost(median(times), peak_gb, cpu_seconds / len(times)))

        page = context.new_page()  # the browser is running when the link is followed
        yield step("First map, from a new server", lambda: opened(page).wait_for_function(_DRAWN))
        yield usual("A tile of the map", tile_seconds(page, "change", side))
        yield usual("A tile of the imagery", tile_seconds(page, "after", side))
        yield usual("A chat answer", (page.evaluate(_ASK, question) for question in QUESTIONS))
        yield step("The slider's first move", partial(slide, page, "PageUp"))
        yield step("Its next", partial(slide, page, "PageDown"))
        page.get_by_role("link", name="Check it with a sample").click()
        yield step("Drawing a sample, to its first point", partial(draw_sample, page))
        yield usual("Labelling a point, to the next", label_seconds(page))
        page.close()
        if side == max(SIDES):  # it is the browser that takes the time, at any size
            yield step(f"{TABS} tabs at once: open, ask and zoom", partial(crowd, opened))
    assert not faults, faults


CASES = [Case("app", app, in_process=True)]
