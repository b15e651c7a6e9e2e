import subprocess
from zipfile import ZipFile

import nbformat
import pytest
from built_book import LAID_OUT, PAGES, PHONE, ROOT, SITE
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


def test_a_phone_shows_each_verdict_with_its_row(page):
    page.set_viewport_size(PHONE)
    open_page(page, SITE / "article.html")
    row = page.locator("#table-primary-gates tbody tr").last
    row.scroll_into_view_if_needed()
    for cell in row.locator("td").all():
        expect(cell).to_be_in_viewport(ratio=0.99)


def test_a_wide_table_keeps_its_rows_names_in_view(page):
    open_page(page, SITE / "appendix/stress.html")
    page.get_by_text("Contrasts in log loss").click()
    expect(page.locator(".table-hint:visible")).to_have_count(1)
    cells = page.locator("details[open] tbody tr").first.locator("td")
    cells.last.scroll_into_view_if_needed()
    page.evaluate(LAID_OUT)
    boxes = [cell.bounding_box() for cell in cells.all()]
    assert page.locator("article").bounding_box()["x"] < boxes[0]["x"] < boxes[3]["x"] < boxes[-1]["x"]


def test_the_filter_finds_one_cell_among_many(page):
    open_page(page, SITE / "appendix/stress.html")
    page.get_by_text("Log loss", exact=True).click()
    rows, field = page.locator("details[open] tbody tr:visible"), page.locator("details[open] input")
    field.fill("9+1 0.9 5000")
    expect(rows).to_have_count(1)
    expect(rows).to_contain_text("0.55187")
    field.fill("9+1 0.9 50")
    expect(rows).to_have_count(1)
    field.fill("")
    expect(rows).to_have_count(192)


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
    answer = page.get_by_text("one outsider adds     1.000")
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
