"""Open the built book in the machine's own Chromium."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

NAMES = ("chromium", "chromium-browser", "google-chrome")
TYPESET = "async () => { await window.MathJax?.startup?.promise; await document.fonts.ready; }"


class BrowserError(Exception):
    """There is no browser, or no page for it to open."""


@contextmanager
def chromium() -> Iterator[Browser]:
    """The browser that $CHROMIUM names, or else the first on PATH."""
    names = [chosen] if (chosen := os.environ.get("CHROMIUM")) else NAMES
    executable = next(filter(None, map(shutil.which, names)), None)
    if executable is None:
        raise BrowserError(
            f"Cannot find {' or '.join(names)}. Install Chromium, or set CHROMIUM to its path."
        )
    flags = ["--disable-background-networking", "--disable-component-update"]
    with (
        sync_playwright() as driver,
        driver.chromium.launch(executable_path=executable, args=flags) as browser,
    ):
        yield browser


def open_page(page: Page, file: Path) -> None:
    """Return once the images are loaded and the maths is typeset."""
    if not file.is_file():
        raise BrowserError(f"{file} is not built. Run `make book` first.")
    page.goto(file.resolve().as_uri())
    page.evaluate(TYPESET)
