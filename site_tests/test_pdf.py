import re

import pytest
from built_book import ROOT
from playwright.sync_api import expect

from crowdworth.book.build.pdf import prepare_article, print_article

pytestmark = pytest.mark.usefixtures("in_chromium")

TITLE = "How many independent forecasts are in a crowd?"
# A4 less its margins, in CSS pixels.
PAPER = {"width": 642, "height": 964}
BANNER = """<aside class="bd-header-announcement d-print-none"><div class="bd-header-announcement__content">
<div class="unpublished">Not the published run</div></div></aside>"""


def test_pdf_is_titled_a4_and_links_to_no_local_file(page, tmp_path):
    print_article(page, ROOT, tmp_path / "article.pdf")
    pdf = (tmp_path / "article.pdf").read_bytes()
    sheets = re.findall(rb"/MediaBox \[0 0 ([\d.]+) ([\d.]+)\]", pdf)
    assert 5 <= len(sheets) <= 25
    assert [float(side) for side in sheets[0]] == pytest.approx([595, 842], abs=2)
    assert f"/Title ({TITLE})".encode() in pdf
    assert b"/Subtype /Link" in pdf
    assert b"file:" not in pdf


def test_paper_has_the_title_and_credit_and_nothing_too_large(page):
    page.set_viewport_size(PAPER)
    prepare_article(page, ROOT)
    text = page.inner_text("body")
    assert TITLE in text[:500]
    assert "Arya Somu" in text[:1000]
    expect(page.locator("nav:visible, button:not(.enlarge):visible, footer:visible")).to_have_count(0)
    assert "SVG" in page.text_content("article")
    assert "SVG" not in text
    boxes = [block.bounding_box() for block in page.locator("article :is(table, figure, div.math)").all()]
    assert max(box["x"] + box["width"] for box in boxes) <= PAPER["width"] + 1
    assert max(box["height"] for box in boxes) <= PAPER["height"]


def test_paper_keeps_the_banner_of_an_unpublished_run(page):
    prepare_article(page, ROOT)
    page.evaluate("html => document.body.insertAdjacentHTML('afterbegin', html)", BANNER)
    expect(page.locator(".unpublished").first).to_be_visible()
