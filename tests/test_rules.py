"""The usual pooling rules against values worked by hand."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.utils.estimator_checks import parametrize_with_checks

from crowdworth import FittedExtremizing, GeometricOdds, MeanPool, MedianPool, NeymanRoughgarden

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
RULES = [MeanPool, MedianPool, GeometricOdds, NeymanRoughgarden, FittedExtremizing]
GAP = np.nan
TABLE = [[0.2, 0.8, 8 / 9], [0.5, GAP, 0.9], [GAP, 0.3, GAP], [GAP, GAP, GAP], [0, 1, GAP]]
GEOMETRIC = [2 / 3, 0.75, 0.3, 0.5, 0.5]
EXTREMIZED = expit([0.6 * (19**0.5 - 2) * np.log(2), 2 * (7**0.5 - 2) * np.log(3)])


@parametrize_with_checks(
    [rule(log_odds=True) for rule in RULES],
    expected_failed_checks=lambda _: {"check_estimators_empty_data_messages": "A pool needs no history."},
)
def test_scikit_learn_conventions(estimator, check):
    # scikit-learn casts an infinite outcome to an integer before it refuses it.
    warnings.filterwarnings("ignore", "invalid value encountered in cast")
    check(estimator)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        (MeanPool, [17 / 27, 0.7, 0.3, 0.5, 0.5]),
        (MedianPool, [0.8, 0.7, 0.3, 0.5, 0.5]),
        (GeometricOdds, GEOMETRIC),
        (NeymanRoughgarden, [*EXTREMIZED, 0.3, 0.5, 0.5]),
        (FittedExtremizing, GEOMETRIC),
    ],
)
@pytest.mark.parametrize("history", [0, 5])
def test_hand_values_with_no_history_or_one_outcome(rule, expected, history):
    fitted = rule().fit(np.array(TABLE)[:history], np.ones(history))
    assert_allclose(fitted.predict_proba(TABLE)[:, 1], expected)


def test_ten_forecasts_are_extremized_by_the_published_factor():
    row = [[1] * 10 + [GAP]]
    assert_allclose(NeymanRoughgarden(log_odds=True).fit(row, [1]).decision_function(row), 1.625, atol=5e-4)


def test_fitted_extremizing_matches_the_frequencies():
    table = np.repeat([[0.5, GAP], [0.6, 0.6], [GAP, GAP]], 1000, axis=0)
    outcomes = np.arange(3000) % 10 < np.repeat([4, 9, 0], 1000)
    fitted = FittedExtremizing().fit(table, outcomes)
    assert_allclose(fitted.predict_proba(table[::1000])[:, 1], [0.4, 0.9, 0.5], atol=0.002)


@pytest.mark.parametrize("rule", RULES[:3])
def test_extreme_log_odds_are_kept(rule):
    table = [[900, 900], [-900, GAP]]
    assert_allclose(rule(log_odds=True).fit(table, [1, 0]).decision_function(table), [900, -900])
