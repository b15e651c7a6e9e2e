"""A reader's jobs on the report that `pool` writes."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from scipy.special import expit

from crowdworth import pool_crowd, write_results
from crowdworth.book.build.browser import open_page

LONG = "Will the seasonally adjusted rate of unemployment, as first published by the statistics office, " * 3
RISE, FALL = (f"{LONG}{way} {LONG}?" for way in ("rise", "fall"))
OVERFLOWING = """() => [...document.querySelectorAll("main *:not(svg *)")]
    .filter((box) => box.checkVisibility() && box.getBoundingClientRect().right > innerWidth + 1)
    .map((box) => box.outerHTML.slice(0, 80))"""
BRIGHTNESS = "(side) => Number(getComputedStyle(document.body)[side].match(/\\d+/)[0])"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    rng, names = np.random.default_rng(0), [f"model {n}" for n in range(38)] + ["Zoë <img src=x>", "x" * 300]
    outcomes, sources = rng.integers(2, size=260), rng.normal(size=(260, 4))
    said = expit(
        outcomes[:, None] - 0.5 + 0.8 * sources[:, np.arange(40) % 4] + 0.6 * rng.normal(size=(260, 40))
    )
    days = pd.Timestamp("2025-01-01") + pd.to_timedelta(range(260), "D")
    table = pd.DataFrame(said, columns=names).assign(
        question=[*map(str, range(258)), RISE, FALL],
        outcome=pd.Series(outcomes[:200]),
        forecast_at=days,
        resolved_at=days + pd.Timedelta(days=3),
    )
    write_results(pool_crowd(table), folder := tmp_path_factory.mktemp("report"))
    return folder


@pytest.fixture
def report(page, folder):
    open_page(page, folder / "report.html")
    return page


def test_find_a_question_and_see_why(report, folder):
    expect(report.locator("#questions > tbody:visible")).to_have_count(60)
    report.get_by_label("Search the questions").fill("unemployment FALL")
    found = report.locator("#questions > tbody:visible")
    expect(found.locator("th")).to_have_text(FALL)
    found.get_by_text("Why?").click()
    expect(found.locator(".said li:visible")).to_have_count(40)
    steps = [
        float(text.replace("−", "-").strip("<>%"))
        for text in found.locator(".steps b").all_inner_texts()
        if text
    ]
    assert steps[0] + sum(steps[1::2]) == pytest.approx(steps[-1])
    assert steps[-1] == pytest.approx(
        100 * pd.read_csv(folder / "pooled.csv")["probability"].iloc[-1], abs=0.5
    )


def test_sort_and_search_the_forecasters(report, folder):
    rows, names = (
        pd.read_csv(folder / "forecasters.csv"),
        report.locator("#forecasters > tbody:visible th > bdi"),
    )
    for ascending in (False, True):
        report.get_by_role("button", name="Skill").click()
        assert names.all_inner_texts() == list(rows.sort_values("skill", ascending=ascending)["forecaster"])
    report.get_by_label("Search the forecasters").fill("zoe")
    expect(names).to_have_text("Zoë <img src=x>")


def test_it_fits_the_narrowest_phone(report):
    report.set_viewport_size({"width": 320, "height": 600})
    report.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    assert report.evaluate(OVERFLOWING) == []
    assert report.evaluate("document.documentElement.scrollWidth") <= 320
    expect(report.locator(".map tbody th")).to_have_text([re.compile(r"Group \d \(10 forecasters\)")] * 4)


@pytest.mark.usefixtures("in_chromium")
def test_it_is_dark_on_a_dark_screen_but_not_on_paper(report):
    report.emulate_media(color_scheme="dark")
    assert report.evaluate(BRIGHTNESS, "backgroundColor") < 50 < 200 < report.evaluate(BRIGHTNESS, "color")
    report.emulate_media(media="print")
    report.set_viewport_size({"width": 658, "height": 900})
    assert report.evaluate(BRIGHTNESS, "color") < 50
    assert report.evaluate(OVERFLOWING) == []
    expect(report.locator("input:visible, nav:visible, summary:visible")).to_have_count(0)
