"""Questions of two options, and yes-or-no questions beside those with more."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from crowds import grouped
from scipy.special import expit, logit, softmax

from crowdworth import CrowdPool, pool_crowd, predict_crowd

COLUMNS = ["question", "forecaster", "option", "probability", "outcome"]


def calibrated(sizes):
    """Five independent forecasters, on questions with these numbers of options. One means yes or no."""
    rng, rows = np.random.default_rng(1), []
    for question, size in enumerate(sizes):
        won = np.arange(max(size, 2)) == rng.integers(max(size, 2))
        for who in range(5):
            said = softmax(won + rng.normal(size=len(won)))
            rows += [
                (question, f"f{who}", "ABCD"[at] * (size > 1), said[at], won[at] * 1) for at in range(size)
            ]
    return pd.DataFrame(rows, columns=COLUMNS)


@pytest.mark.parametrize("sizes", [[1, 4] * 300, [4] * 300, [1] * 300 + [4] * 30, [4] * 300 + [1] * 10])
def test_even_odds_stay_even_however_many_options_have_lost(sizes, tmp_path):
    toss = pd.DataFrame([("toss", f"f{who}", "", 0.5, None) for who in range(5)], columns=COLUMNS)
    pooled = pool_crowd(pd.concat([calibrated(sizes), toss], ignore_index=True), quick=True)
    # Ten questions leave their base rate uncertain by this much.
    assert pooled.probabilities["probability"].item() == pytest.approx(0.5, abs=0.5 / 10**0.5)
    pooled.pool.save(tmp_path / "model.json")
    again = predict_crowd(tmp_path / "model.json", toss).probabilities
    assert again["probability"].item() == pooled.probabilities["probability"].item()


def test_two_options_have_one_interval_between_them():
    table = calibrated([2] * 60)
    table["outcome"] = table["outcome"].where(table["question"] < 30)
    found = pool_crowd(table, quick=True).probabilities.set_index("option")
    np.testing.assert_allclose(found.loc["A", "lower"], 1 - found.loc["B", "upper"], atol=2e-6)
    np.testing.assert_allclose(found.loc["A", "upper"], 1 - found.loc["B", "lower"], atol=2e-6)


def steady(correlation, size, resolved, rng, name="q"):
    """A table whose last 100 questions are open, and their exact posteriors. A size of 1 means yes or no."""
    count, options = resolved + 100, max(size, 2)
    won = np.eye(options)[rng.integers(options, size=count)]
    noise = rng.normal(size=(count, options, len(correlation))) @ np.linalg.cholesky(correlation).T
    signals = 0.7 * (0.7 * won[:, :, None] + noise)
    exact = softmax(signals @ np.linalg.inv(correlation).sum(axis=1), axis=1)
    question, option, who = np.indices((count, size, len(correlation))).reshape(3, -1)
    table = pd.DataFrame(
        {
            "question": [f"{name}{at}" for at in question],
            "forecaster": [f"f{at}" for at in who],
            "option": np.array(list("ABCDE") if size > 1 else [""])[option],
            "probability": softmax(signals, axis=1)[question, option, who],
            "outcome": np.where(question < resolved, won[question, option], np.nan),
            "exact": exact[question, option],
        }
    )
    return table[COLUMNS], table[question >= resolved].groupby(["question", "option"])["exact"].first()


def beside(table, exact):
    rows = pool_crowd(table, quick=True).probabilities
    return rows.assign(option=rows.get("option", "")).join(exact, on=["question", "option"], how="inner")


def regret(rows):
    """The mean divergence from the exact posterior, by question."""
    chances = rows[["exact", "probability"]]
    chances = pd.concat([chances, 1 - chances[rows["option"] == ""]])
    return (chances["exact"] * np.log(chances["exact"] / chances["probability"])).sum() / rows[
        "question"
    ].nunique()


@pytest.mark.parametrize("resolved", [(200, 200), (300, 40), (40, 300)])
def test_a_mixed_table_is_pooled_as_well_as_its_halves(resolved):
    rng, correlation = np.random.default_rng(2), grouped([4, 2, 1, 1], 0.6)
    halves = [
        steady(correlation, size, count, rng, f"{size}-")
        for size, count in zip((1, 4), resolved, strict=True)
    ]
    whole = pd.concat([table for table, _ in halves], ignore_index=True)
    for table, exact in halves:
        assert regret(beside(whole, exact)) < regret(beside(table, exact)) + 0.005


def coverage(correlation, size, resolved, skill, confidence, rng):
    """The share of exact posteriors within their intervals, on 100 open questions with `size` options."""
    won = np.eye(size, dtype=int)[rng.integers(size, size=resolved + 100)]
    noise = rng.normal(size=(*won.shape, len(skill))) @ np.linalg.cholesky(correlation).T
    signals = skill * won[:, :, None] + noise
    said = softmax(confidence * skill * signals, axis=1)
    exact = softmax(signals @ np.linalg.solve(correlation, skill), axis=1)
    question, option = np.indices(won.shape)
    rows = pd.DataFrame({"asked": question.ravel(), "option": option.ravel().astype(str)})
    rows["other"] = "1" if size == 2 else ""
    # Two options take one row.
    listed = (size > 2) | (option == 0)
    past, now = listed & (question < resolved), listed & (question >= resolved)
    asked = rows[now.ravel()]
    pool = CrowdPool().fit(
        said[past], won[past], options=rows[past.ravel()], unresolved=said[now], unresolved_options=asked
    )
    below, above = pool.margins(said[now], options=asked)
    miss = logit(exact[now]) - pool.decision_function(said[now], asked)
    return np.mean((-below < miss) & (miss < above))


def test_intervals_cover_nine_tenths_of_exact_posteriors_with_options():
    rng, covered = np.random.default_rng(3), []
    crowds = grouped([4, 2, 1, 1], 0.6), grouped([6], 0.25), grouped([3, 3], 0.5, between=0.2)
    # A posterior interval keeps its promise on average over worlds, and not in each.
    for size, unequal, miscalibrated, correlation, resolved in product(
        (2, 3, 5), (0, 1), (0, 1), crowds * 2, (60, 150, 400)
    ):
        skill = 0.7 + unequal * rng.uniform(-0.3, 0.3, len(correlation))
        confidence = 1 + miscalibrated * rng.uniform(-0.4, 0.5, len(correlation))
        covered.append(coverage(correlation, size, resolved, skill, confidence, rng))
    assert 0.85 < np.mean(covered) < 0.95


@pytest.mark.parametrize("teams", [2, 8])
@pytest.mark.parametrize("lean", [0, 1.5])
def test_renaming_the_teams_in_matches_changes_nothing(teams, lean):
    rng = np.random.default_rng(4)
    table, _ = steady(grouped([3, 2, 1], 0.5), 2, 120, rng)
    second = (table["option"] == "B").to_numpy(int)
    table["probability"] = expit(logit(table["probability"]) + lean * (1 - 2 * second))
    # In a lopsided crowd, the favourite is usually the team that sorts first.
    matches = np.sort(rng.random((220, teams)).argsort(axis=1)[:, :2])
    playing = matches[pd.factorize(table["question"])[0], second]

    def chances(names):
        rows = pool_crowd(table.assign(option=np.array(names)[playing]), quick=True).probabilities
        rows["option"] = rows["option"].map(names.index)
        return rows.set_index(["question", "option"])[["probability", "lower", "upper"]].sort_index()

    np.testing.assert_allclose(chances(list("HBGCEDFA")), chances(list("ABCDEFGH")), atol=1e-4)
