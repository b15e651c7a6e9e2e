"""Each number on the scorecard is on the page that the scorecard names for it."""

import re

from built_book import SITE

from crowdworth.runs.published import published_values


def numbers(text):
    return set(re.findall(r"−?\d+(?:\.\d+)?", re.sub(r"(?<=\d),(?=\d{3})", "", text)))


def test_following_a_link_leads_to_its_numbers(page):
    page.goto((SITE / "notebooks/scorecard.html").as_uri())
    sections = page.locator("article section section").evaluate_all(
        """(sections) => sections.map((section) => [
            section.querySelector("p a").href,
            [...section.querySelectorAll("tbody tr")].map((row) => row.cells[2].textContent.trim()),
        ])"""
    )
    assert sum(len(values) for _, values in sections) == len(published_values())
    for link, values in sections:
        page.goto(link)
        assert set(values) <= numbers(page.locator("article").first.inner_text()), link
