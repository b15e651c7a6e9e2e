import re

import pytest
from built_book import DESKTOP, SITE

from crowdworth.book.build.browser import BrowserError, chromium


@pytest.fixture(scope="session")
def browser():
    if not (SITE / "index.html").exists():
        pytest.exit("The book is not built. Run `make book` first.", returncode=1)
    try:
        with chromium() as browser:
            yield browser
    except BrowserError as error:
        pytest.exit(str(error), returncode=1)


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
