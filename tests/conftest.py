import os

import pytest
from playwright.sync_api import sync_playwright

from tests.browsing import CHROMIUM, QUIET
from tests.nn.tiny_sam import tiny_net


@pytest.fixture(scope="session")
def tiny_sams(tmp_path_factory):
    folders = {family: tmp_path_factory.mktemp(family) for family in ("vit", "hiera")}
    for family, folder in folders.items():
        tiny_net(family).save_pretrained(folder)
    return folders


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    """No test reads or fills the user's cache."""
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("LANDSHIFT_CACHE_DIR", str(folder))
    monkeypatch.delenv("LANDSHIFT_CACHE_GB", raising=False)
    return folder


@pytest.fixture(scope="module")
def browser():
    """Not for the session, since Playwright holds the thread's event loop while it is open."""
    if CHROMIUM is None and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
