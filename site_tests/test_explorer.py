import numpy as np
import pytest
from built_book import PAGES, PHONE, SITE
from playwright.sync_api import expect

from crowdworth.book.build.browser import open_page
from crowdworth.study.exact import wrong_way_chance
from crowdworth.study.formulas import effective_count
from crowdworth.study.simulator import Crowd

PARTITIONS = [(2,), (50,), (1, 1), (2, 1), (9, 1), (5, 5), (3, 7), (49, 1), (30, 20)]
# Presses of Page Up, which moves a tenth of the range, and then of the right arrow.
OVERLAP_PRESSES = {0.0: (0, 0), 0.03: (0, 3), 0.2: (1, 7), 0.5: (3, 0), 0.9: (4, 0), 1.0: (1, 0)}
IS_SHADED = "(wedges, points) => points.map(([x, y]) => wedges.isPointInFill(new DOMPoint(50 * x, -50 * y)))"


@pytest.fixture
def explorer(page):
    page.set_viewport_size(PHONE)
    open_page(page, SITE / "explorer.html")
    page.get_by_label("Forecasters", exact=True).focus()
    return page


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def choose_partition(page, partition):
    """Starts on the first slider, and ends on the third, at no overlap."""
    press(page, *(["End"] if sum(partition) == 50 else ["Home", *["ArrowRight"] * (sum(partition) - 2)]))
    press(page, "Tab", "Home", *["ArrowRight"] * sum(partition[1:]), "Tab", "Home")


def assert_shows(page, crowd):
    """Each number is the library's, to the digits shown."""
    count, chance, *cells = page.get_by_role("status").locator("strong, td").all_inner_texts()
    assert float(count) == pytest.approx(effective_count(crowd.partition, crowd.overlap), abs=0.00501)
    percent = 0 if chance == "under 0.01%" else float(chance.removesuffix("%"))
    assert percent == pytest.approx(100 * wrong_way_chance(crowd), abs=0.00501)
    members, each, total = np.array(cells, dtype=float).reshape(-1, 3).T
    assert tuple(members) == crowd.partition
    assert each[crowd.groups] == pytest.approx(crowd.weights, abs=0.000501)
    assert total == pytest.approx(np.bincount(crowd.groups, crowd.weights), abs=0.00501)


def test_keyboard_settings_show_the_librarys_numbers(explorer):
    for partition in PARTITIONS:
        choose_partition(explorer, partition)
        for overlap, (tenths, hundredths) in OVERLAP_PRESSES.items():
            press(explorer, *["PageUp"] * tenths, *["ArrowRight"] * hundredths)
            assert_shows(explorer, Crowd(partition, overlap, 0.5))
        press(explorer, "Shift+Tab", "Shift+Tab")


def test_shrinking_the_crowd_leaves_someone_in_the_first_group(explorer):
    press(explorer, "Tab", "End", "Shift+Tab", "Home")
    assert_shows(explorer, Crowd((1, 1), 0.9, 0.5))


@pytest.mark.parametrize("partition", [(9, 1), (3, 7)])
def test_wedges_cover_the_points_where_the_sum_opposes_the_oracle(explorer, partition):
    choose_partition(explorer, partition)
    press(explorer, "End")
    crowd, means = Crowd(partition, 1.0), np.random.default_rng(0).uniform(-3, 3, (300, 2))
    forecasts = means[:, crowd.groups]
    opposed = forecasts.sum(axis=1) * crowd.posterior(forecasts) < 0
    assert opposed.any()
    expect(explorer.locator("#wedges")).to_be_visible()
    assert explorer.locator("#wedges").evaluate(IS_SHADED, means.tolist()) == opposed.tolist()


def test_no_other_page_loads_the_explorer():
    assert [name for name in PAGES if "explorer.js" in (SITE / f"{name}.html").read_text("utf-8")] == [
        "explorer"
    ]


def test_going_back_keeps_the_crowd(explorer):
    choose_partition(explorer, (25, 25))
    explorer.locator("article p a.reference").first.click()
    expect(explorer.locator("article h1")).to_contain_text("The article")
    explorer.evaluate("history.back()")
    expect(explorer.locator("#second-shown")).to_have_text("25")
    assert_shows(explorer, Crowd((25, 25), 0, 0.5))


def test_reloading_or_sharing_the_address_keeps_the_crowd(explorer):
    choose_partition(explorer, (30, 20))
    for _ in range(2):
        explorer.reload()
        assert_shows(explorer, Crowd((30, 20), 0, 0.5))
    address = explorer.url
    open_page(explorer, SITE / "index.html")
    explorer.goto(address)
    assert_shows(explorer, Crowd((30, 20), 0, 0.5))
