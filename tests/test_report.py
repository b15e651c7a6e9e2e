"""The report answers first, keeps names as text, and stays small."""

import re
import subprocess
import sys
import warnings
from base64 import b64decode
from dataclasses import replace
from io import BytesIO
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from crowdworth.figures.crowd import backtest_chart, correlation_map
from crowdworth.figures.names import name_labels
from crowdworth.panels.pooling import pool_crowd
from crowdworth.report.page import render
from crowdworth.report.printing import percent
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


def images(page):
    return [ElementTree.fromstring(b64decode(data)) for data in re.findall(r'base64,([^"]+)', page)]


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
    assert sections == ["groups", "map", "weights", "calibration", "backtest", "forecasts", "left-out"]


def test_names_stay_text(page):
    assert not re.search("<[biu]>", page)
    assert "&lt;b&gt;R&amp;D&lt;/b&gt;" in page
    labels = {text.strip() for text in images(page)[0].itertext()}
    assert set(NAMES[:3]) <= labels
    assert NAMES[-1] not in page


def test_the_page_stands_alone_and_describes_its_figures(page):
    assert "<script" not in page
    assert all(link.startswith(("#", "data:")) for link in re.findall(r'(?:src|href)="([^"]*)', page))
    assert len(re.findall(r'<img [^>]*alt="[^"]{40,}"', page)) == page.count("<figcaption>") == 3


def test_the_bytes_repeat(pooled, page):
    assert render(pooled, "<u>team.csv") == page


@pytest.mark.parametrize(
    ("shape", "says"),
    [
        ({"resolved": 0}, "Too early to say"),
        ({"resolved": 3}, "Not tested"),
        ({"unresolved": 0}, "no open questions"),
        ({"only": 1}, "One outcome alone teaches little"),
        ({"names": ["ann"]}, "One forecaster is one opinion"),
    ],
)
def test_thin_files_say_what_is_missing(shape, says):
    page = render(pool_crowd(crowd(**shape)), "thin.csv")
    assert says in page
    assert not re.search(r"\b(nan|inf)\b", re.sub(r'base64,[^"]+', "", page))


def test_a_huge_crowd_is_cut_short(pooled):
    names = [f"f{n}" for n in range(3000)]
    forecasters = pooled.forecasters.sample(3000, replace=True, random_state=0).assign(
        forecaster=names, group=np.arange(3000) // 10 + 1, group_size=10
    )
    huge = replace(
        pooled,
        forecasters=forecasters,
        correlations=pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (200, 200)), *[names[:200]] * 2),
        probabilities=pooled.probabilities.sample(20_000, replace=True, random_state=0).assign(
            question=range(20_000)
        ),
        sample="From a sample.",
    )
    page = render(huge, "huge.csv")
    assert len(page.encode()) < 500_000
    assert "first 30 of 20,000" in page
    assert "largest 10 of 300 groups" in page
    assert "From a sample." in page


@pytest.mark.parametrize(
    ("probability", "shown"),
    [(0, "<0.1%"), (0.004, "0.4%"), (0.5, "50%"), (0.996, "99.6%"), (0.99999, ">99.9%"), (np.nan, "–")],
)
def test_no_probability_looks_certain(probability, shown):
    assert percent(probability) == shown


def test_a_bitmap_draws_any_name_without_boxes(pooled):
    with warnings.catch_warnings(action="error", category=UserWarning):
        groups = pooled.forecasters.set_index("forecaster")["group"]
        correlation_map(pooled.correlations, groups).savefig(BytesIO(), format="png")
    assert name_labels(["王明", "李明", "Zoë"]) == ["?? (1)", "?? (2)", "Zoë"]


def test_a_collapsed_method_does_not_hide_the_close_contests(pooled):
    scores = pooled.backtest.scores.copy()
    scores.loc[1, ["log_loss_lower", "log_loss_difference", "log_loss_upper"]] = [40, 50, 60]
    axes = backtest_chart(SimpleNamespace(scores=scores)).axes[0]
    assert axes.get_xlim()[1] < 5
    assert "+50.00 →" in [text.get_text() for text in axes.texts]


def test_the_report_does_not_load_pyplot():
    code = "import sys, crowdworth.report.page; print('matplotlib.pyplot' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_an_unsteady_group_is_doubted_in_the_answer(pooled, page):
    unsteady = replace(pooled, forecasters=pooled.forecasters.assign(stability=0.3))
    assert "Doubt that group" in render(unsteady, "team.csv")
    assert "Doubt that group" not in page


def test_rows_left_out_are_counted_by_reason():
    table = crowd(resolved=3)
    page = render(pool_crowd(pd.concat([table, table.head(12)], ignore_index=True)), "twice.csv")
    assert "12 rows of the file" in page
    assert "first 10 of 12 rows" in page


def test_the_total_weight_promises_movement_and_not_certainty(page):
    assert "moves further than they do" in page
    assert "surer" not in page


def test_stability_is_shown_only_if_it_was_tested(page):
    assert "Stability" in page
    assert "Stability" not in render(pool_crowd(crowd(), quick=True), "team.csv")


def test_a_count_with_no_range_is_called_a_guess_in_both_places():
    pooled = pool_crowd(crowd(resolved=4, unresolved=56))
    assert "first guess" in render(pooled, "team.csv")
    assert "first guess" in " ".join(pooling_summary(pooled))


def test_a_bold_pool_without_outcomes_does_not_claim_a_fixed_rule():
    pooled = pool_crowd(crowd(list("abcdefgh"), resolved=0, unresolved=200))
    assert pooled.pool.weights_.sum() > 2
    assert "bolder than their mean" in pooled.notes[0]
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
