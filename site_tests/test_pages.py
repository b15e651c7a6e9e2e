from pathlib import Path

import pytest
from built_book import DESKTOP, LAID_OUT, PAGES, PHONE, SITE

from crowdworth.book.build.browser import open_page

FIND_FAULTS = Path(__file__).with_name("page_faults.js").read_text("utf-8")
FIGURE_STYLES = """images => images.map(image => {
    const style = getComputedStyle(image);
    return [style.backgroundColor, style.filter];
})"""


@pytest.mark.parametrize("name", PAGES)
def test_page_is_whole_on_a_desktop_and_a_phone_and_in_the_dark(page, name):
    page.add_init_script("if (location.protocol === 'file:') localStorage.mode = localStorage.theme = 'dark'")
    open_page(page, SITE / f"{name}.html")
    assert page.get_attribute("html", "data-theme") == "dark"
    for style in page.locator("article img").evaluate_all(FIGURE_STYLES):
        assert style == ["rgb(255, 255, 255)", "none"]
    page.evaluate("document.querySelectorAll('article details').forEach(fold => fold.open = true)")
    for size in (DESKTOP, PHONE):
        page.set_viewport_size(size)
        page.evaluate(LAID_OUT)
        assert page.evaluate(FIND_FAULTS) == []


def test_planted_faults_are_found(page):
    open_page(page, SITE / "index.html")
    page.locator("article.bd-article").evaluate(
        "(article, html) => article.innerHTML = html",
        r"""<span class="math">\(x\)</span><mjx-merror></mjx-merror><img>
        <p style="width: 3000px">wide</p><p style="overflow: hidden; width: 5px">clipped</p>
        <div class="math"><mjx-container style="max-width: 5px">cut</mjx-container></div>
        <pre style="white-space: pre; width: 5px">a long line</pre>
        <div class="pst-scrollable-table-container" style="height: 5px; width: 5px">hidden</div>""",
    )
    assert {fault.split(":")[0] for fault in page.evaluate(FIND_FAULTS)} >= {
        "maths not typeset",
        "bad TeX",
        "raw TeX",
        "image not loaded",
        "no alt text",
        "wider than the column",
        "clipped",
        "equation cut",
        "code cut",
        "rows hidden",
        "columns hidden",
    }
