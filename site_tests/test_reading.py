import subprocess
from zipfile import ZipFile

import nbformat
import pytest
from built_book import PAGES, PHONE, ROOT, SITE
from playwright.sync_api import expect

from crowdworth.book.build.browser import open_page

# The copy button selects a hidden field, and asks the browser to copy that.
CATCH_COPIES = """() => { document.execCommand = () => {
    window.copied = document.querySelector("body > textarea").value;
    return true;
}; }"""


def test_a_copied_shell_block_holds_only_commands(page):
    names = [name for name in PAGES if "highlight-console" in (SITE / f"{name}.html").read_text("utf-8")]
    assert len(names) > 5
    for name in [name for name in names if not name.startswith("notebooks")] + ["notebooks/yours"]:
        open_page(page, SITE / f"{name}.html")
        page.evaluate(CATCH_COPIES)
        for block in page.locator(".highlight-console").all():
            block.locator("button.copybtn").dispatch_event("click")
            shown = [
                line[2:].split(" #")[0].strip() for line in block.locator("pre").text_content().splitlines()
            ]
            assert [line.strip() for line in page.evaluate("copied").splitlines()] == shown


def test_a_phone_shows_the_whole_of_a_long_formula_in_a_sentence(page):
    page.set_viewport_size(PHONE)
    open_page(page, SITE / "appendix/protocol.html")
    step = page.locator("li").filter(has_text="Link pairs strictly above")
    step.scroll_into_view_if_needed()
    expect(step.locator("mjx-msqrt")).to_be_in_viewport(ratio=0.99)
    expect(step.locator("mjx-math").first.locator("> *").last).to_be_in_viewport()


def test_a_tap_makes_a_figure_legible(page):
    page.set_viewport_size(PHONE)
    open_page(page, SITE / "article.html")
    page.locator("#figure-stress-map img").click()
    assert page.locator("dialog[open] img").bounding_box()["width"] > 2 * PHONE["width"]
    page.get_by_role("button", name="Close").click()
    expect(page.locator("dialog[open]")).to_have_count(0)
    expect(page.locator("#figure-stress-map")).to_be_in_viewport()


def test_a_solution_is_folded_until_asked_for(page):
    open_page(page, SITE / "notebooks/model.html")
    answer = page.get_by_text("(9, 1) is worth 2.098")
    expect(answer).to_be_hidden()
    page.get_by_text("Show the solution").last.click()
    expect(answer).to_be_visible()


@pytest.mark.parametrize("name", [name for name in PAGES if name.startswith("notebooks/")])
def test_each_chapter_offers_its_notebook_as_committed(name):
    html = (SITE / f"{name}.html").read_text("utf-8")
    assert "make" in html.split("Run this chapter yourself")[1].split("</details>")[0]
    offered, committed = (nbformat.read(folder / f"{name}.ipynb", 4) for folder in (SITE, ROOT))
    assert [cell.source.strip() for cell in offered.cells] == [
        cell.source.strip() for cell in committed.cells
    ]


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="There is no repository to compare with.")
def test_the_source_on_offer_is_the_whole_repository():
    tracked = subprocess.check_output(["git", "ls-files"], cwd=ROOT, text=True).splitlines()
    offered = ZipFile(SITE / "crowdworth-source.zip").namelist()
    assert {f"crowdworth/{name}" for name in tracked} <= set(offered)
