"""What someone takes from the book for a class or a paper."""

import tomllib
from pathlib import Path

import pytest
import yaml
from bs4 import BeautifulSoup
from built_book import PAGES, ROOT, SITE
from packaging.specifiers import SpecifierSet
from playwright.sync_api import expect

from crowdworth.book.build.browser import open_page


def test_every_figure_that_this_build_drew_is_on_offer_as_svg_and_pdf():
    articles = [BeautifulSoup((SITE / f"{name}.html").read_bytes(), "html.parser").article for name in PAGES]
    drawn = [article for article in articles if "the notebook’s stored outputs" not in article.text]
    offers = [image.find_next_sibling() for article in drawn for image in article("img")]
    assert len(offers) > 30
    for offer in offers:
        assert [Path(link["href"]).suffix for link in offer("a")] == [".svg", ".pdf"]


@pytest.mark.usefixtures("in_chromium")
def test_a_figures_link_opens_it_as_a_drawing(page):
    open_page(page, SITE / "article.html")
    page.locator("#figure-wrong-way").get_by_role("link", name="SVG").click()
    page.wait_for_url("**/wrong_way-*.svg")
    expect(page.locator("svg #axes_1")).to_be_visible()


def test_the_articles_figures_are_numbered_from_one(page):
    open_page(page, SITE / "article.html")
    numbers = page.locator("figure .caption-number")
    expect(numbers).to_have_text([f"Fig. {at + 1}" for at in range(page.locator("article figure").count())])


def test_the_front_page_leads_to_bibtex_that_agrees_with_the_citation_file(page):
    software = yaml.safe_load((ROOT / "CITATION.cff").read_text("utf-8"))
    study = software["references"][0]
    open_page(page, SITE / "index.html")
    page.locator("article").get_by_role("link", name="how to cite").click()
    theirs = page.locator("article pre").first
    ours = page.locator("article pre").last
    for fact in (*study["authors"][0].values(), study["title"], study["year"], study["repository-code"]):
        expect(theirs).to_contain_text(str(fact))
    for fact in (software["authors"][0]["name"], software["title"], software["version"]):
        expect(ours).to_contain_text(fact)


def test_binder_gets_a_supported_python_and_the_locked_requirements():
    binder = ROOT / ".binder"
    supported = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["requires-python"]
    assert (binder / "runtime.txt").read_text().strip().removeprefix("python-") in SpecifierSet(supported)
    included = (binder / "requirements.txt").read_text().strip().removeprefix("-r ")
    assert (binder / included).samefile(ROOT / "requirements.txt")
