"""Scores, fixed pools and the bootstrap against closed forms and plain loops."""

import math

import numpy as np
import plain_study as plain
import pytest
from numpy.testing import assert_allclose

from crowdworth.study import scores
from crowdworth.study.formulas import mean_probability


def test_scores_of_a_three_to_one_forecast():
    log_odds, outcomes = [math.log(3), math.log(3), 0], [1, 0, 1]
    assert_allclose(scores.log_loss(log_odds, outcomes), np.log([4 / 3, 4, 2]), rtol=1e-14)
    assert_allclose(scores.brier(log_odds, outcomes), [1 / 16, 9 / 16, 1 / 4], rtol=1e-14)


def test_scores_are_not_clipped():
    assert_allclose(scores.log_loss([1e300, -800, 50], [0, 1, 1]), [1e300, 800, math.exp(-50)], rtol=1e-14)
    assert scores.brier([1e300, -800], [0, 0]).tolist() == [1, 0]


def test_arithmetic_mean_is_the_mean_probability():
    probabilities = np.random.default_rng(0).uniform(0.01, 0.99, (50, 7))
    mean, log_odds = probabilities.mean(axis=1), np.log(probabilities / (1 - probabilities))
    assert_allclose(mean_probability(log_odds), np.log(mean / (1 - mean)), rtol=0, atol=1e-13)


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ([900, 900], 900),
        ([-900, -2000], -900 - math.log(2)),
        ([1e300, 1e300, -1e300], math.log(2)),
        ([800, np.nan], 800),
        ([np.nan, np.nan], np.nan),
    ],
)
def test_arithmetic_mean_of_extreme_log_odds_and_gaps(row, expected):
    assert_allclose(mean_probability(np.array([row], float)), [expected], rtol=1e-14)


@pytest.mark.parametrize("units", [1, 2, 3, 8, 12, 30, 33, 257])
@pytest.mark.parametrize("indices_at_once", [1, 100, 1_000_000])
def test_bootstrap_picks_what_randrange_picks_across_batches(monkeypatch, units, indices_at_once):
    monkeypatch.setattr(scores, "_INDICES_AT_ONCE", indices_at_once)
    values, seed = np.random.default_rng(units).normal(size=(units, 2)), 2**255 + units
    expected = [plain.bootstrap(column, seed, 61) for column in values.T.tolist()]
    assert_allclose(scores.bootstrap_means(values, seed, 61).T, expected, rtol=0, atol=1e-14)


def test_interval_ends_are_interpolated():
    assert_allclose(scores.percentile_interval(np.array([30.0, 0, 10]), 0.9), [1, 28], rtol=1e-14)
