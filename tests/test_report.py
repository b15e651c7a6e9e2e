"""The report answers first, keeps names as text, and holds everything."""

import re
import warnings
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from crowdworth.panels.pooling import pool_crowd
from crowdworth.report.page import render
from crowdworth.report.printing import percent, points
from crowdworth.report.summary import pooling_summary

NAMES = ["<b>R&D</b>", r"$\nosuch{x}$", "王小明 🙂", "bell\x07", "long-" * 200]


def crowd(names=NAMES, resolved=60, unresolved=3, only=None):
    """The first three share a source."""
    random = np.random.default_rng(0)
    total = resolved + unresolved
    outcomes = random.integers(2, size=total) if only is None else np.full(total, only)
    errors = random.normal(size=(total, len(names)))
    errors[:, :3] = 0.4 * errors[:, :3] + random.normal(size=(total, 1))
    return pd.DataFrame(
        {
            "question": np.repeat([f"<i>q{n:02}" for n in range(total)], len(names)),
            "forecaster": names * total,
            "probability": expit(errors + outcomes[:, None] - 0.5).ravel(),
            "outcome": np.repeat(np.where(np.arange(total) < resolved, outcomes, np.nan), len(names)),
        }
    )


@pytest.fixture(scope="module")
def pooled():
    return pool_crowd(crowd())


@pytest.fixture(scope="module")
def page(pooled):
    with warnings.catch_warnings(action="error", category=UserWarning):
        return render(pooled, "<u>team.csv")


def test_the_answer_comes_first(pooled, page):
    answer = page[: page.index("<section")]
    assert "5 forecasters hold about" in answer
    assert "One group" in answer
    assert pooled.backtest.conclusion in answer
    assert "not proof of a shared source" in answer
    sections = re.findall(r'<section id="(.+?)"', page)
    assert sections == [
        "forecasts",
        "weights",
        "team",
        "groups",
        "map",
        "backtest",
        "calibration",
        "left-out",
    ]


def test_the_bytes_repeat(pooled, page):
    assert render(pooled, "<u>team.csv") == page


@pytest.mark.parametrize(
    ("shape", "says"),
    [
        ({"resolved": 0}, "Too early to say"),
        ({"resolved": 3}, "Not tested"),
        ({"unresolved": 0}, "no open questions"),
        ({"only": 1}, "Every question resolved the same way"),
        ({"names": ["ann"]}, "One forecaster is one opinion"),
    ],
)
def test_thin_files_say_what_is_missing(shape, says):
    page = render(pool_crowd(crowd(**shape)), "thin.csv")
    assert says in page
    assert not re.search(r"\b(nan|inf)\b", re.sub(r'base64,[^"]+', "", page))


@pytest.mark.parametrize(
    ("probability", "shown"),
    [(0, "<0.1%"), (0.004, "0.4%"), (0.5, "50%"), (0.996, "99.6%"), (0.99999, ">99.9%"), (np.nan, "–")],
)
def test_no_probability_looks_certain(probability, shown):
    assert percent(probability) == shown


def test_an_unsteady_group_is_doubted_in_the_answer(pooled, page):
    unsteady = replace(pooled, forecasters=pooled.forecasters.assign(stability=0.3))
    assert "Doubt that group" in render(unsteady, "team.csv")
    assert "Doubt that group" not in page


def test_rows_left_out_are_counted_by_reason():
    table = crowd(resolved=3)
    page = render(pool_crowd(pd.concat([table, table.head(12)], ignore_index=True)), "twice.csv")
    assert "12 rows of the file" in page
    assert "first 10 of 12 rows" in page


def test_stability_is_shown_only_if_it_was_tested(page):
    assert "Stability" in page
    assert "Stability" not in render(pool_crowd(crowd(), quick=True), "team.csv")


def test_a_count_with_no_range_is_called_a_guess_in_both_places():
    pooled = pool_crowd(crowd(resolved=4, unresolved=56))
    assert "first guess" in render(pooled, "team.csv")
    assert "first guess" in " ".join(pooling_summary(pooled))


def test_a_bold_pool_without_outcomes_says_that_it_is_bold():
    pooled = pool_crowd(crowd(list("abcdefgh"), resolved=0, unresolved=200))
    assert pooled.pool.weights_.sum() > 2
    assert "bolder" in pooled.notes[0]
    assert not pooled.forecasters["note"].any()


def test_many_changes_take_one_note_and_hide_no_copy():
    table = crowd([f"f{n:02}" for n in range(12)], resolved=300)
    day = np.arange(len(table)) // 12
    broken = table["forecaster"].isin(["f05", "f06", "f07"]) & (day >= 200)
    table.loc[broken, "probability"] = np.random.default_rng(1).uniform(0.9, 0.99, broken.sum())
    table["forecast_at"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D")
    twin = table.query("forecaster == 'f05'").assign(forecaster="twin")
    pooled = pool_crowd(pd.concat([table, twin]), quick=True)
    (note,) = [note for note in pooled.notes if "set aside" in note]
    assert all(name in note for name in ["f05", "f06", "f07", "twin"])
    assert pooled.forecasters.set_index("forecaster")["note"]["twin"].startswith("same answers as f05; ")


def test_names_stay_text_and_are_never_cut(page):
    assert not re.search("<b>R|<i>q|<u>", page)
    assert "&lt;b&gt;R&amp;D&lt;/b&gt;" in page
    assert NAMES[-1] in page
    assert "…" not in page


def test_the_page_needs_no_other_file_but_those_beside_it(page):
    links = {
        link for link in re.findall(r'(?:src|href)="([^"]*)', page) if not link.startswith(("#", "data:"))
    }
    assert links == {"pooled.csv", "forecasters.csv"}


def test_past_some_thousand_rows_it_says_so_and_a_large_crowd_is_mapped_by_group(monkeypatch):
    monkeypatch.setattr("crowdworth.report.page.MOST_ROWS", 20)
    page = render(pool_crowd(crowd([f"f{n}" for n in range(30)], 200, 25), quick=True), "large.csv")
    assert "first 20 of 25 open questions" in page
    assert "the 20 with the largest weights, of 30 forecasters" in page
    mapped = re.findall(r"</b> <bdi>(.*?)</bdi></th>", page[page.index('class="map"') :])
    assert mapped == ["Group 1 (3 forecasters)", "In no group"]


@pytest.mark.parametrize(
    ("change", "answer"),
    [
        ({"beats_mean": True}, "Yes"),
        ({"beats_mean": False}, "No"),
        ({"beats_mean": None}, "Cannot tell"),
        ({"beats_mean": True, "unlike_open": True}, "Cannot tell"),
    ],
)
def test_the_verdict_starts_with_its_answer(pooled, change, answer):
    changed = replace(pooled, backtest=replace(pooled.backtest, **{"unlike_open": False} | change))
    assert f'<dd id="verdict">\n<strong>{answer}.</strong>' in render(changed, "team.csv")


@given(st.lists(st.floats(0, 1), min_size=2, max_size=5))
def test_the_steps_that_are_shown_add_up(path):
    shown = [float(points(*pair).replace("−", "-")) for pair in pairwise(path)]
    first, last = (float(percent(each).strip("<>%")) for each in (path[0], path[-1]))
    assert first + sum(shown) == pytest.approx(last)
