import re

import pytest
from built_book import DESKTOP, SITE
from playwright.sync_api import sync_playwright

from crowdworth.book.build.browser import BrowserError, launch


@pytest.fixture(scope="session", params=["chromium", "firefox"])
def browser(request):
    if not (SITE / "index.html").exists():
        pytest.exit("The book is not built. Run `make book` first.", returncode=1)
    with sync_playwright() as driver:
        try:
            browser = launch(driver, request.param)
        except BrowserError as error:
            if request.param == "firefox":
                pytest.skip(str(error))
            pytest.exit(str(error), returncode=1)
        with browser:
            yield browser


@pytest.fixture
def page(browser):
    """A tab that fails its test if it logs an error, misses a file or asks the network for anything."""
    faults = []

    def refuse(route):
        faults.append(f"outside request: {route.request.url}")
        route.abort()

    page = browser.new_page(viewport=DESKTOP, reduced_motion="reduce")
    page.set_default_timeout(15_000)
    page.route(re.compile(r"^(?!file:|data:|blob:)"), refuse)
    page.on("pageerror", lambda error: faults.append(f"script error: {error}"))
    page.on("console", lambda line: line.type == "error" and faults.append(f"{line.text} {line.location}"))
    yield page
    page.close()
    assert faults == []


@pytest.fixture
def in_chromium(browser):
    if browser.browser_type.name != "chromium":
        pytest.skip("Playwright can do this only in Chromium.")
