"""Where nobody updates, only forecasts made far later than those on the open questions are cut."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from crowdworth import read_panel

RESOLVED, OPEN, CROWD = 200, 60, 8


def record(stages, lives=30.0, dated_open=True, n_open=OPEN):
    """`stages` is the share of its life that each question had run, by forecaster. Later ones know more."""
    rng, count = np.random.default_rng(0), RESOLVED + n_open
    stages = np.broadcast_to(stages, (RESOLVED + OPEN, CROWD))[:count]
    lives = np.broadcast_to(lives, RESOLVED + OPEN)[:count]
    outcomes, (question, forecaster) = rng.integers(2, size=count), np.indices(stages.shape).reshape(2, -1)
    said = expit((2 * outcomes[:, None] - 1) * (0.5 + 3 * stages**4) + rng.normal(size=stages.shape))
    is_open, opened = question >= RESOLVED, 45_000 + question
    return pd.DataFrame(
        {
            "question": question,
            "forecaster": forecaster,
            "probability": said.ravel(),
            "outcome": np.where(is_open, np.nan, outcomes[question]),
            "forecast_at": (opened + stages.ravel() * lives[question]).round(4),
            "resolved_at": np.where(is_open & (not dated_open), np.nan, opened + lives[question]),
        }
    )


def cut(table, **options):
    return read_panel(table, **options).left_out.query("reason == 'after the cut-off'")["line"] - 2


OPEN_QUESTIONS = [{}, {"dated_open": False}, {"n_open": 0}, {"n_open": 2}]


@pytest.mark.parametrize("open_questions", OPEN_QUESTIONS)
@pytest.mark.parametrize(
    "late", [np.s_[:RESOLVED, 0], np.s_[:RESOLVED, :5], np.s_[:RESOLVED:7, 3], np.s_[:80]]
)
def test_exactly_the_answers_on_the_eve_are_cut(late, open_questions):
    stages = np.zeros((RESOLVED + OPEN, CROWD))
    stages[late] = 29 / 30
    assert list(cut(record(stages, **open_questions))) == list(np.flatnonzero(stages))


def test_the_note_says_who_and_when_and_lead_overrides_it():
    stages = np.zeros((RESOLVED + OPEN, CROWD))
    stages[:RESOLVED, 3] = 29 / 30
    table = record(stages).replace({"forecaster": {3: "Ann"}})
    assert "Left out 200 forecasts by Ann, made within 1 day" in read_panel(table).notes[0]
    assert cut(table, lead="0").empty


def test_one_who_is_as_late_on_the_open_questions_stays():
    assert cut(record(np.r_[29 / 30, np.zeros(CROWD - 1)])).empty


def test_short_questions_stay_though_the_open_ones_are_long():
    assert cut(record(0.0, np.r_[np.resize([2.0, 7, 90], RESOLVED), np.full(OPEN, 365)])).empty


@pytest.mark.parametrize("open_questions", OPEN_QUESTIONS[:3])
@pytest.mark.parametrize("lives", [30.0, np.resize([10.0, 30, 120], RESOLVED + OPEN)])
@pytest.mark.parametrize("reached", [1, np.linspace(0, 1, OPEN)[:, None]])
def test_steady_arrivals_lose_next_to_nothing(open_questions, lives, reached):
    stages = np.random.default_rng(1).random((RESOLVED + OPEN, CROWD))
    stages[RESOLVED:] *= reached
    assert len(cut(record(stages, lives, **open_questions))) <= 0.03 * RESOLVED * CROWD


def test_one_who_always_waits_is_found_among_steady_arrivals():
    stages = np.random.default_rng(1).random((RESOLVED + OPEN, CROWD))
    stages[RESOLVED:] *= 0.7
    stages[:RESOLVED, 0] = 29 / 30
    assert (cut(record(stages)) % CROWD == 0).sum() > 0.9 * RESOLVED
