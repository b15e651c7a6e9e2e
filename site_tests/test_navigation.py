import pytest
from built_book import LAID_OUT, PHONE, SITE
from playwright.sync_api import expect

from crowdworth.book.build.browser import open_page


def search(page, words):
    open_page(page, SITE / "index.html")
    page.locator("button.search-button__button:visible").first.click()
    page.locator("input[type=search]:visible").fill(words)
    page.keyboard.press("Enter")
    expect(page.locator("#search-count")).to_contain_text(words)
    return page.locator("#search-results li")


@pytest.mark.parametrize(
    ("words", "where"),
    [
        ("threshold", "article.html"),
        ("0.48351", "notebooks/scorecard.html"),
        ("0.48351", "appendix/primary.html"),
        ("-0.067204", "article.html"),
        ("2304000", "article.html"),
        ("API", "manual/api.html"),
        ("--lead", "manual/files.html"),
        ("n_effective_", "manual/api.html"),
    ],
)
def test_a_search_result_quotes_its_passage_and_opens_on_it(page, words, where):
    result = search(page, words).filter(has=page.locator(f"a[href^='{where}']")).first
    marked = result.locator("mark").inner_text()
    assert marked.lower().replace("−", "-").replace(",", "") == words.lower()
    result.locator("a").click()
    expect(page.locator(".found")).to_contain_text(marked)
    expect(page.locator(".found")).to_be_in_viewport()


@pytest.mark.parametrize(
    ("typed", "exact"),
    [
        ("thresholds", "threshold"),
        ("probabilities", "probability"),
        ("calibrating", "calibrated"),
        ("what is regret?", "regret"),
        ("How do I freeze a study's protocol?", "freeze study protocol"),
        ("Satopaa", "Satopää"),
        ("Neyman-Roughgarden", "Neyman–Roughgarden"),
        ("(0.48351).", "0.48351"),
    ],
)
def test_a_search_finds_what_the_exact_word_finds(page, typed, exact):
    expected = search(page, exact).all_inner_texts()
    assert expected
    results = search(page, typed)
    assert results.all_inner_texts() == expected
    results.locator("a").first.click()
    expect(page.locator(".found")).to_be_in_viewport()


@pytest.mark.parametrize(
    ("number", "where"), [("0.48230", "appendix/stress.html"), ("0.072822", "appendix/sensitivity.html")]
)
def test_a_phone_opens_a_folded_table_on_the_number_that_was_sought(page, number, where):
    page.set_viewport_size(PHONE)
    search(page, number).locator(f"a[href^='{where}']").click()
    match = page.locator(".found td").filter(has_text=number)
    match.wait_for()
    expect(match).to_be_in_viewport(ratio=0.99)
    page.evaluate(LAID_OUT)
    expect(match).to_be_in_viewport(ratio=0.99)


@pytest.mark.parametrize("words", ["zyxt", "<img src=x>", "a(b[c*"])
def test_a_search_for_what_is_not_there_says_so(page, words):
    expect(search(page, words)).to_have_count(0)
    expect(page.locator("#search-count")).to_contain_text("No section")


def test_phone_menu_opens_and_navigates(page):
    page.set_viewport_size(PHONE)
    open_page(page, SITE / "index.html")
    link = page.locator(".bd-links a[href='article.html']")
    expect(link).not_to_be_in_viewport()
    page.locator("button.primary-toggle:visible").click()
    link.click()
    expect(page.locator("article h1")).to_contain_text("The article")


def test_phone_contents_close_on_the_chosen_section(page):
    page.set_viewport_size(PHONE)
    open_page(page, SITE / "article.html")
    page.locator("button.secondary-toggle:visible").click()
    page.locator("dialog[open] a[href='#finding-the-groups']").click()
    expect(page.locator("dialog[open]")).to_have_count(0)
    expect(page.locator("#finding-the-groups h2")).to_be_in_viewport()


def test_a_scorecard_value_leads_to_its_notebook(page):
    open_page(page, SITE / "notebooks/scorecard.html")
    assert page.locator("article tbody tr").count() == 73
    section = page.locator("section section").filter(has_text="0.48351")
    expect(section.locator("h2")).to_contain_text("Stage 3")
    section.locator("p a").click()
    expect(page.locator("#the-test")).to_contain_text("0.48351")
