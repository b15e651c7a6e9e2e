from built_book import PHONE, SITE
from playwright.sync_api import expect

from crowdworth.book.build.browser import open_page


def test_search_finds_the_article(page):
    open_page(page, SITE / "index.html")
    page.locator("button.search-button__button:visible").first.click()
    page.locator("input[type=search]:visible").fill("wedges")
    page.keyboard.press("Enter")
    page.locator("#search-results a[href^='article.html']").first.click()
    expect(page.locator("article h1")).to_contain_text("The article")


def test_phone_menu_opens_and_navigates(page):
    page.set_viewport_size(PHONE)
    open_page(page, SITE / "index.html")
    link = page.locator(".bd-links a[href='article.html']")
    expect(link).not_to_be_in_viewport()
    page.locator("button.primary-toggle:visible").click()
    link.click()
    expect(page.locator("article h1")).to_contain_text("The article")
