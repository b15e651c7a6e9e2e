"""The backtest never learns from the future, and its loss is the loss to expect."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, ndtr
from typer.testing import CliRunner

from crowdworth import CrowdPool, InputError, MeanPool, backtest, read_panel
from crowdworth.cli import app

START = pd.Timestamp("2024-01-01")
MEAN = {"arithmetic_mean": MeanPool}


def numbered(count=80):
    """One forecaster, whose probability gives away the question's number."""
    rng, number = np.random.default_rng(0), np.arange(count)
    asked = START + pd.to_timedelta(3 * number, "D")
    return pd.DataFrame(
        {
            "question": number,
            "forecaster": "a",
            "probability": (number + 1) / 100,
            "outcome": rng.integers(2, size=count),
            "event": number // 2,
            "forecast_at": asked,
            "resolved_at": asked + pd.to_timedelta(rng.integers(1, 40, count), "D"),
        }
    )


def spied(table):
    seen = []

    class Spy(MeanPool):
        def fit(self, X, y, events=None):
            self.past = table.iloc[np.rint(X[:, 0] * 100).astype(int) - 1]
            return super().fit(X, y, events)

        def decision_function(self, X):
            seen.append((self.past, table.iloc[np.rint(X[:, 0] * 100).astype(int) - 1]))
            return super().decision_function(X)

    return backtest(table, methods={"spy": Spy}), seen


def test_walking_forward_learns_only_from_what_had_resolved():
    tested, seen = spied(numbered())
    assert "Walking forward" in tested.design
    assert len(seen) == 10
    assert all(past["resolved_at"].max() <= future["forecast_at"].min() for past, future in seen)


@pytest.mark.parametrize(
    ("times", "why"),
    [({"resolved_at": None}, "no times"), ({"resolved_at": "2030-01-01"}, "Too little had resolved")],
)
def test_folds_keep_events_whole(times, why):
    tested, seen = spied(numbered().assign(**times))
    assert why in tested.design
    assert sorted(pd.concat([future for _, future in seen])["question"]) == list(range(80))
    assert not any(set(past["event"]) & set(future["event"]) for past, future in seen)


def test_scores_and_intervals_match_a_plain_calculation():
    tested = backtest(numbered().assign(resolved_at=None), methods=MEAN)
    p, y = expit(tested.predictions), tested.outcomes
    losses = {"log_loss": -np.log(p.where(y == 1, 1 - p, axis=0)), "brier": p.sub(y, axis=0) ** 2}
    for metric, loss in losses.items():
        assert list(tested.scores[metric]) == pytest.approx(list(loss.mean()))
        by_event = (loss["arithmetic_mean"] - loss["crowd_pool"]).groupby(y.index.astype(int) // 2).mean()
        half = 2.023 * by_event.sem()  # Student's t on 39 degrees of freedom
        ends = tested.scores.loc[1, [f"{metric}_lower", f"{metric}_upper"]]
        assert list(ends) == pytest.approx([by_event.mean() - half, by_event.mean() + half], abs=0.2 * half)


def test_it_says_when_it_cannot_tell():
    assert "cannot tell the methods apart" in backtest(numbered(), methods={"twin": CrowdPool}).conclusion
    with pytest.raises(InputError, match="needs 10"):
        backtest(numbered(18))


def test_the_command_prints_the_design_and_both_scores():
    result = CliRunner().invoke(app, ["backtest", str(Path(__file__).parent / "data/inputs/clean.csv")])
    assert all(words in result.stdout for words in ("Walking forward", "Log loss", "Brier score"))


def tournament(ages, lengths, dated, resolved=1000, live=1000):
    """A random walk settles each question. Three forecasters watch it, and update until the last minute.

    Open questions have run for a share of their life between the two `ages`. Also returns their true chances.
    """
    rng, count = np.random.default_rng(1), resolved + live
    stages = np.r_[np.arange(20) / 20, 0.999]
    # Some is known when a question opens.
    known = np.r_[0.1 + 0.9 * stages, 1]
    walk = (rng.normal(size=(count, len(known))) * np.sqrt(np.diff(known, prepend=0))).cumsum(axis=1)
    signal = walk[:, :-1] / np.sqrt(1 - known[:-1])
    is_open, life = np.arange(count) >= resolved, rng.choice(lengths, count)
    reached = np.where(is_open, rng.uniform(*ages, count), 1)
    opened = np.where(is_open, 2000 - reached * life, rng.uniform(0, 1800, count))
    question, stage, forecaster = np.nonzero(np.repeat((stages <= reached[:, None])[..., None], 3, axis=2))
    table = pd.DataFrame(
        {
            "question": question,
            "forecaster": forecaster,
            "probability": ndtr(signal[question, stage] + rng.normal(0, 0.3, len(stage))).round(3),
            "outcome": np.where(is_open, np.nan, walk[:, -1] > 0)[question],
            "forecast_at": (opened[question] + stages[stage] * life[question] + 40_000).round(4),
            "resolved_at": np.where(is_open & (not dated), np.nan, opened + life + 40_000)[question].round(4),
        }
    )
    latest = (stages <= reached[:, None]).sum(axis=1) - 1
    return table, pd.Series(ndtr(signal[np.arange(count), latest]), np.arange(count).astype(str))[is_open]


def achieved(table, chances, **options):
    """The backtest's loss, the loss on the open questions, and by how much the pool is too sure of them."""
    panel = read_panel(table, **options)
    p = CrowdPool().fit(*panel.history()).predict_proba(panel.table(chances.index))[:, 1]
    loss = -(chances * np.log(p) + (1 - chances) * np.log(1 - p)).mean()
    too_sure = (np.sign(p - 0.5) * (p - chances)).mean()
    return backtest(panel, methods=MEAN).scores["log_loss"][0], loss, too_sure


@pytest.mark.parametrize(
    ("ages", "lengths", "dated"),
    [
        ((0.05, 0.2), [30], False),
        ((0.6, 0.8), [30], False),
        ((0, 1), [30], False),
        ((0.05, 0.2), [10, 30, 120], False),
        ((0.6, 0.8), [10, 30, 120], True),
    ],
)
def test_the_default_cut_off_foretells_the_loss_on_open_questions(ages, lengths, dated):
    promised, loss, too_sure = achieved(*tournament(ages, lengths, dated))
    assert promised == pytest.approx(loss, abs=0.04)
    assert too_sure < 0.03


def test_no_cut_off_flatters():
    promised, loss, _ = achieved(*tournament((0.3, 0.6), [30], False), lead="0")
    assert promised < loss - 0.3
