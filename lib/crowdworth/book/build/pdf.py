"""Print the built article. Run `python -m crowdworth.book.build.pdf` at the top of the checkout."""

from pathlib import Path

import yaml
from playwright.sync_api import Page, sync_playwright

from crowdworth.book.build.browser import BrowserError, launch, open_page

STAND_ALONE = """({title, byline}) => {
    const heading = document.querySelector("article h1");
    document.title = heading.textContent = title;
    heading.after(Object.assign(document.createElement("p"), {textContent: byline}));
    // A link to another page of the book would point into the builder's own files.
    for (const link of document.querySelectorAll("article a[href]")) {
        const leaves = link.protocol === "file:" && link.pathname !== location.pathname;
        if (leaves) link.replaceWith(...link.childNodes);
    }
}"""
FOOTER = """<div style="width: 100%; text-align: center; font: 8pt sans-serif; color: #555">
<span class="pageNumber"></span> of <span class="totalPages"></span></div>"""


def prepare_article(page: Page, root: Path) -> None:
    """Open the article as a document of its own, under the book's title."""
    page.emulate_media(media="print", color_scheme="light")
    open_page(page, root / "_build/html/article.html")
    config = yaml.safe_load((root / "_config.yml").read_text("utf-8"))
    byline = f"{config['author']}, retelling a study by Arya Somu"
    page.evaluate(STAND_ALONE, {"title": config["title"], "byline": byline})


def print_article(page: Page, root: Path, target: Path) -> None:
    prepare_article(page, root)
    page.pdf(
        path=target,
        format="A4",
        margin={"top": "20mm", "bottom": "22mm", "left": "20mm", "right": "20mm"},
        print_background=True,
        display_header_footer=True,
        header_template="<span></span>",
        footer_template=FOOTER,
        outline=True,
        tagged=True,
    )


def main() -> None:
    target = Path("_build/article.pdf")
    try:
        with sync_playwright() as driver, launch(driver) as browser:
            print_article(browser.new_page(), Path(), target)
    except BrowserError as error:
        raise SystemExit(str(error)) from None
    print(f"Wrote {target}")


if __name__ == "__main__":
    main()
