"""Open the built book in the machine's own browser."""

import os
import shutil
from pathlib import Path

from playwright.sync_api import Browser, Page, Playwright

NAMES = {"chromium": ("chromium", "chromium-browser", "google-chrome"), "firefox": ("firefox", "firefox-esr")}
TYPESET = "async () => { await window.MathJax?.startup?.promise; await document.fonts.ready; }"


class BrowserError(Exception):
    """There is no browser, or no page for it to open."""


def launch(driver: Playwright, kind: str = "chromium") -> Browser:
    """The browser that $CHROMIUM or $FIREFOX names, or else the first of its kind on PATH."""
    names = [chosen] if (chosen := os.environ.get(kind.upper())) else NAMES[kind]
    executable = next(filter(None, map(shutil.which, names)), None)
    if executable is None:
        raise BrowserError(
            f"Cannot find {' or '.join(names)}. Install it, or set {kind.upper()} to its path."
        )
    if kind == "firefox":
        return driver.firefox.launch(executable_path=executable, channel="moz-firefox")
    flags = ["--disable-background-networking", "--disable-component-update"]
    return driver.chromium.launch(executable_path=executable, args=flags)


def open_page(page: Page, file: Path) -> None:
    """Return once the images are loaded and the maths is typeset."""
    if not file.is_file():
        raise BrowserError(f"{file} is not built. Run `make book` first.")
    page.goto(file.resolve().as_uri())
    page.evaluate(TYPESET)
