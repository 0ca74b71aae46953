"""Time the web app in Chromium, on an 8,192² result: python -m benchmarks.web"""

import argparse
import random
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from urllib.parse import urlsplit

import psutil
from playwright.sync_api import BrowserContext, Page, sync_playwright

import landshift
from benchmarks import scenes
from benchmarks.speed import unit_seconds, with_places
from landshift.agent.workspace import OUTPUT_FOLDER
from tests.browsing import CHROMIUM, QUIET

SIDE, RESULT, TABS = 8192, "result-8192", 5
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
def serving(folder: Path) -> Iterator[tuple[str, psutil.Process]]:
    earlier = set(folder.glob(f"{OUTPUT_FOLDER}/*"))
    command = [sys.executable, "-m", "landshift", "serve", folder, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip(), psutil.Process(process.pid)
        finally:
            process.terminate()
    for made in set(folder.glob(f"{OUTPUT_FOLDER}/*")) - earlier:
        shutil.rmtree(made)


def opened(context: BrowserContext, address: str, faults: list[object]) -> Page:
    page = context.new_page()
    page.on("pageerror", lambda error: faults.append(error))
    page.on("response", lambda reply: reply.status >= 400 and faults.append(reply.url))
    page.goto(f"{address}?result={RESULT}", wait_until="commit")
    return page


def tile_seconds(page: Page, layer: str) -> list[float]:
    """Tiles that were never asked for, at each zoom from a whole scene on the screen to single pixels."""
    shown = urlsplit(page.locator(f".leaflet-{layer}-pane img").first.evaluate("img => img.src"))
    connection, places, times = HTTPConnection(shown.netloc), random.Random(layer), []
    for zoom in range(-4, 1):
        across = (SIDE >> -zoom) // 256
        for place in places.sample(range(across**2), min(across**2, 10)):
            start = time.perf_counter()
            connection.request("GET", f"{shown.path.rsplit('/', 3)[0]}/{zoom}/{place % across}/{place // across}")
            assert connection.getresponse().read()
            times.append(time.perf_counter() - start)
    return times


def main() -> None:
    options = with_places(argparse.ArgumentParser(description=__doc__)).parse_args()
    options.inputs.mkdir(exist_ok=True)
    if not (options.inputs / RESULT).exists():
        landshift.detect(*scenes.levir_mosaic(options.data, options.inputs, SIDE), options.inputs / RESULT)
    unit, faults = unit_seconds(options), []
    print(f"U = {unit:.4f} s\n")
    print("| Step | Seconds | U | Slowest, seconds | Server's CPU seconds, each |\n|---|---|---|---|---|")

    with serving(options.inputs) as (address, server), sync_playwright() as playwright:
        context = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET).new_context()
        context.set_default_timeout(300_000)

        @contextmanager
        def step(name: str) -> Iterator[list[float]]:
            """Its time is the median of those put in the list, or else its own."""

            def cpu() -> float:
                return sum(sum(process.cpu_times()[:2]) for process in (server, *server.children()))

            start, start_cpu, times = time.perf_counter(), cpu(), []
            yield times
            times = times or [time.perf_counter() - start]
            each = (cpu() - start_cpu) / len(times)
            print(
                f"| {name} | {median(times):.3f} | {median(times) / unit:.2f} | {max(times):.2f} | {each:.3f} |",
                flush=True,
            )

        context.new_page()  # the browser is running when the link is followed
        with step("First map, with a new server and an empty cache"):
            (page := opened(context, address, faults)).wait_for_function(_DRAWN)
        for layer, name in (("change", "A tile of the map"), ("after", "A tile of the imagery")):
            with step(name) as times:
                times += tile_seconds(page, layer)
        with step("A chat answer") as times:
            times += [page.evaluate(_ASK, question) for question in QUESTIONS]
        for name, keys in (("The slider's first move", "PageUp"), ("Its next", "PageDown")):
            with step(name):
                figures = page.locator(".figures").inner_text()
                page.locator(".q-slider [tabindex='0']").press(keys)
                page.wait_for_function("was => document.querySelector('.figures').innerText !== was", arg=figures)
        page.close()
        with step(f"{TABS} tabs at once: open, ask and zoom"):
            pages = [opened(context, address, faults) for _ in range(TABS)]
            for page in pages:
                page.wait_for_function(_DRAWN)
                page.get_by_role("button", name="List the five").click()
                page.get_by_role("tab", name="Regions").click()
                page.locator(".regions tbody tr").first.click()
            for page in pages:
                page.locator(".answer").wait_for()
                page.locator("path.region").wait_for()
                page.wait_for_function(_DRAWN)
                faults += page.get_by_role("alert").all_inner_texts()
        print(f"\nErrors: {faults or 'none'}. The server holds {server.memory_info().rss / 1e9:.2f} GB.")


if __name__ == "__main__":
    main()
