"""A reader's jobs on the book's tables."""

import pytest
from built_book import DESKTOP, LAID_OUT, PHONE, SITE
from playwright.sync_api import expect

from crowdworth.book.build.browser import open_page

on_both_screens = pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
SCROLL_TO = "row => row.scrollIntoView({block: 'center', behavior: 'instant'})"
CARD_LABELS = """row => [...row.cells].map(td =>
    getComputedStyle(td, '::before').content != 'none' && td.dataset.heading)"""
IS_UNCOVERED = """cell => {
    const {left, right, top, height} = cell.getBoundingClientRect();
    return [left + 2, right - 2].every(x => cell.contains(document.elementFromPoint(x, top + height / 2)));
}"""
# Makes each row's own choices in the filter, and counts the rows that are left.
ROWS_LEFT = """fold => {
    const selects = [...fold.querySelectorAll("select")];
    return [...fold.querySelectorAll("tbody tr")].map(row => {
        selects.forEach((select, column) => select.value = row.cells[column].textContent.trim());
        selects[0].dispatchEvent(new Event("change", {bubbles: true}));
        return row.hidden ? 0 : fold.querySelectorAll("tbody tr:not([hidden])").length;
    });
}"""


def unfold(page, name, title, size=DESKTOP):
    page.set_viewport_size(size)
    open_page(page, SITE / f"{name}.html")
    page.get_by_text(title, exact=True).click()
    page.evaluate(LAID_OUT)
    return page.locator("details[open]")


def choose(fold, choices):
    for heading, value in choices.items():
        fold.get_by_label(heading, exact=True).select_option(label=value)
    return fold.locator("tbody tr:visible")


@on_both_screens
def test_no_part_of_a_contrast_is_covered(page, size):
    fold = unfold(page, "appendix/sensitivity", "Contrasts in log loss: mean and interval", size)
    row = choose(fold, {"Crowd": "9+1", "ρ": "0.9", "M": "400"})
    expect(row).to_contain_text("−0.216001")
    row.locator("td").last.scroll_into_view_if_needed()
    row.evaluate(SCROLL_TO)
    assert all(cell.evaluate(IS_UNCOVERED) for cell in row.locator("td").all())


def test_the_filter_finds_one_cell_among_many(page):
    fold = unfold(page, "appendix/stress", "Log loss")
    expect(choose(fold, {"Crowd": "9+1", "ρ": "0.5", "a": "0.5", "M": "200"})).to_have_count(1)
    expect(choose(fold, {"ρ": "0.9", "M": "5,000"})).to_contain_text("0.55187")
    expect(fold.get_by_role("status")).to_have_text("1 of 192 rows")
    expect(choose(fold, dict.fromkeys(["Crowd", "ρ", "a", "M"], "any"))).to_have_count(192)


@pytest.mark.parametrize(("name", "cells"), [("appendix/stress", 192), ("appendix/sensitivity", 36)])
def test_every_cell_can_be_singled_out(page, name, cells):
    assert unfold(page, name, "Log loss").evaluate(ROWS_LEFT) == [1] * cells


@on_both_screens
@pytest.mark.parametrize("name", ["appendix/stress", "notebooks/assumptions", "notebooks/scorecard"])
def test_a_row_deep_in_a_long_table_is_shown_with_its_headings(page, name, size):
    page.set_viewport_size(size)
    open_page(page, SITE / f"{name}.html")
    page.evaluate("document.querySelectorAll('article details').forEach(fold => fold.open = true)")
    page.evaluate(LAID_OUT)
    tables = page.locator("article table:has(tr:nth-child(28))").all()
    assert tables
    for table in tables:
        row = table.locator("tr:nth-child(28)")
        row.evaluate(SCROLL_TO)
        expect(table.locator("tbody tr").first).not_to_be_in_viewport()
        if table.locator("thead").is_visible():
            assert all(cell.evaluate(IS_UNCOVERED) for cell in table.locator("th").all())
        else:
            headings = [text.strip() for text in table.locator("th").all_text_contents()]
            assert row.evaluate(CARD_LABELS) == headings


def test_a_phone_shows_each_verdict_with_its_row(page):
    page.set_viewport_size(PHONE)
    open_page(page, SITE / "article.html")
    row = page.locator("#table-primary-gates tbody tr").last
    row.scroll_into_view_if_needed()
    for cell in row.locator("td").all():
        expect(cell).to_be_in_viewport(ratio=0.99)
