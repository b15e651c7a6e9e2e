"""The backtest never learns from the future, and its loss is the loss to expect."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, ndtr
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from typer.testing import CliRunner

from crowdworth import (
    CrowdPool,
    InputError,
    MeanPool,
    MedianPool,
    backtest,
    pool_crowd,
    read_panel,
    write_results,
)
from crowdworth.cli import app
from crowdworth.figures.crowd import backtest_chart
from crowdworth.pools import rivals
from crowdworth.report.summary import backtest_summary
from crowdworth.study.scores import log_loss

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


def test_many_events_get_the_normal_interval():
    rng, count = np.random.default_rng(0), 30_000
    outcomes = rng.integers(2, size=count)
    said = expit(rng.normal(size=(count, 3)) + outcomes[:, None] - 0.5)
    table = pd.DataFrame(said, columns=list("abc")).assign(question=range(count), outcome=outcomes)
    result = backtest(table, methods=["median"])
    losses = np.logaddexp(0, result.predictions.mul(1 - 2 * result.outcomes, axis=0).to_numpy())
    error = (losses[:, 1] - losses[:, 0]).std() / np.sqrt(count)
    width = result.scores["log_loss_upper"][1] - result.scores["log_loss_lower"][1]
    assert width == pytest.approx(2 * 1.96 * error, rel=0.1)


def test_it_says_when_it_cannot_tell():
    tested = backtest(numbered(), methods={"twin": CrowdPool})
    assert tested.scores["verdict"][1] == "cannot tell"
    assert tested.conclusion == "twin is not clearly better than CrowdPool."
    with pytest.raises(InputError, match="needs 10"):
        backtest(numbered(18))


def test_the_command_prints_the_design_and_both_scores():
    result = CliRunner().invoke(app, ["backtest", str(Path(__file__).parent / "data/inputs/clean.csv")])
    assert all(words in result.stdout for words in ("Walking forward", "Log loss", "Brier score"))


def crowd(count=120, size=4, gaps=0.2):
    rng = np.random.default_rng(0)
    truth = rng.normal(0, 1.5, count)
    forecasts = expit(truth[:, None] + rng.normal(size=(count, size)))
    forecasts[:, 1:][rng.random((count, size - 1)) < gaps] = np.nan
    return forecasts, (rng.random(count) < expit(truth)).astype(int)


def long(forecasts, outcomes):
    question, forecaster = np.nonzero(~np.isnan(forecasts))
    columns = {"probability": forecasts[question, forecaster], "outcome": outcomes[question]}
    return pd.DataFrame({"question": question, "forecaster": forecaster, **columns})


@pytest.mark.parametrize(
    "cell", [(0.01, 400, "calibrated", "plain"), (0.03, 200, "bold", "events"), (0.03, 200, "timid", "times")]
)
def test_intervals_cover_when_yeses_are_rare(cell):
    trials = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks/backtest_coverage.py"))["trials"]
    results = pd.DataFrame(trials(np.random.default_rng(0), *cell, 100))
    assert results["declined"].mean() < 0.7
    assert results[["log_loss", "brier"]].mean().min() >= 0.88


@pytest.mark.parametrize(("rare", "count", "words"), [(1, 0, "no held-out"), (1, 1, "“yes”"), (0, 1, "“no”")])
def test_it_declines_to_judge_by_one_rare_outcome(rare, count, words, tmp_path):
    pooled = pool_crowd(long(crowd()[0], np.where(np.arange(120) < count, rare, 1 - rare)))
    tested = pooled.backtest
    assert words in tested.conclusion
    assert set(tested.scores["verdict"][1:]) == {"not judged"}
    printed = "\n".join(backtest_summary(tested, pooled.panel))
    assert "nan" not in printed
    assert "interval]" not in printed
    assert "too few" in backtest_chart(tested).axes[0].get_xlabel()
    write_results(pooled, tmp_path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert tested.declined in page
    assert "– to –" not in page


def test_the_conclusion_speaks_only_of_what_was_tried():
    table = long(*crowd())
    assert "other" not in backtest(table, methods=MEAN).conclusion
    tested = backtest(table, methods=["median", "greedy"])
    assert tested.conclusion == "None of the 2 other methods tried is clearly better than CrowdPool."
    assert {"ridge_stack", "greedy"} <= set(backtest(table).predictions)


def test_methods_may_be_names_classes_or_instances():
    table, mine = long(*crowd()), MedianPool(log_odds=True)
    held_out = backtest(table, methods=["median", MedianPool, mine, CrowdPool()]).predictions
    assert list(held_out) == ["crowd_pool", "median", "MedianPool (2)", "MedianPool (3)", "CrowdPool (4)"]
    assert np.ptp(held_out.iloc[:, 1:4].to_numpy(), axis=1).max() == 0
    assert not hasattr(mine, "classes_")
    assert backtest(table, methods={"mine": "median"}).predictions["mine"].equals(held_out["median"])


@pytest.mark.parametrize(
    "rival",
    [
        LogisticRegression,
        GaussianNB(),
        DecisionTreeClassifier(random_state=0),
        HistGradientBoostingClassifier(max_iter=3),
        make_pipeline(SimpleImputer(), LogisticRegression()),
    ],
)
def test_a_classifier_takes_gaps_and_never_sees_the_events(rival):
    table = long(*crowd())
    one, other = (
        backtest(table.assign(event=table["question"] * scale), methods=rival).predictions.iloc[:, 1]
        for scale in (1, 1000)
    )
    assert np.isfinite(one).all()
    assert one.equals(other)


@pytest.mark.parametrize(
    ("methods", "words"),
    [
        (["ridge"], "The names are .*ridge_stack"),
        ([LinearSVC()], "predict_proba"),
        ({"arithmetic_mean": "median"}, "kept for MeanPool"),
        ([], "no rival"),
    ],
)
def test_a_bad_method_is_explained(methods, words):
    with pytest.raises(InputError, match=words):
        backtest(numbered(), methods=methods)


@pytest.mark.parametrize("peer", [rivals.RidgeStack, rivals.GreedySelection])
@pytest.mark.parametrize("size", [1, 4, 60])
@pytest.mark.parametrize("trouble", ["unanswered", "absent", "empty", "constant", "one outcome", "one event"])
def test_the_learned_rivals_survive_any_table(peer, size, trouble):
    future, outcomes = crowd(30, size)
    past, events = future.copy(), np.zeros(30) if trouble == "one event" else None
    spoiled = {"unanswered": np.s_[:5], "absent": np.s_[:, -1], "empty": np.s_[:], "constant": np.s_[:]}
    past[spoiled.get(trouble, np.s_[:0])] = 0.5 if trouble == "constant" else np.nan
    future[0] = np.nan
    pool = peer().fit(pd.DataFrame(past), outcomes * (trouble != "one outcome"), events=events)
    assert np.abs(pool.decision_function(pd.DataFrame(future).assign(newcomer=future[:, 0]))).max() < 50


@pytest.mark.parametrize("shape", [(300, 40), (40, 100)])
def test_the_ridge_stack_is_scikit_learns_best_of_every_penalty(shape):
    forecasts, y = crowd(*shape)
    x, folds = rivals.filled(np.log(forecasts / (1 - forecasts))), rivals.event_folds(y, None)

    def fit(penalty, rows):
        return LogisticRegression(C=1 / penalty, solver="newton-cholesky", tol=1e-9).fit(x[rows], y[rows])

    def held_out(penalty):
        losses = (log_loss(fit(penalty, folds != k).decision_function(x), y)[folds == k] for k in range(5))
        return sum(loss.sum() for loss in losses)

    theirs = fit(min(rivals.PENALTIES, key=held_out), folds >= 0).predict_proba(x)
    assert rivals.RidgeStack(log_odds=True).fit(x, y).predict_proba(x) == pytest.approx(theirs, abs=1e-3)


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
