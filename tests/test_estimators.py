"""Both learners against plain loops, and as scikit-learn estimators."""

import numpy as np
import pandas as pd
import plain_study as plain
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit
from sklearn.base import clone
from sklearn.model_selection import KFold, cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from crowdworth import ScalarDiscount, SourceGroups
from crowdworth.study.simulator import Crowd
from crowdworth.study.streams import Stream

LOG_ODDS, Y = Crowd((3, 1), 0.8).simulate(Stream(5, "train"), 300)
FRAME = pd.DataFrame(expit(LOG_ODDS), columns=["ann", "bo", "cy", "di"])
both = pytest.mark.parametrize("learner", [ScalarDiscount, SourceGroups])
ROUNDING = {"rtol": 0, "atol": 1e-12}


# The checks feed any real numbers, which only log odds can be.
@parametrize_with_checks([ScalarDiscount(log_odds=True), SourceGroups(log_odds=True)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("case", range(30))
def test_fits_equal_the_protocol_in_plain_loops(case):
    source = np.random.default_rng(case)
    partition = source.integers(1, 5, source.integers(1, 4)).tolist()
    questions, overlap = source.choice([3, 10, 40, 150]), source.choice([0, 0.3, 0.6, 0.9, 1])
    rows, outcomes = plain.simulate(case, "train", questions, partition, overlap, source.uniform(0.1, 1))
    beta = plain.bisected_multiplier([sum(row) for row in rows], outcomes)
    assert_allclose(ScalarDiscount(log_odds=True).fit(rows, outcomes).multiplier_, beta, **ROUNDING)
    groups, estimate, weights, alpha = plain.source_groups(rows, outcomes)
    fitted = SourceGroups(log_odds=True).fit(rows, outcomes)
    assert fitted.groups_.tolist() == groups
    state = [fitted.overlap_, fitted.multiplier_, fitted.n_effective_, *fitted.weights_]
    assert_allclose(state, [estimate, alpha, sum(weights), *weights], **ROUNDING)
    assert_allclose(fitted.decision_function(rows), [alpha * plain.dot(weights, r) for r in rows], **ROUNDING)


@both
@pytest.mark.parametrize(("said", "expected"), [(0, 0), (-2, 0), (0.5, 1), (4, np.log(3) / 4)])
def test_multiplier_when_three_in_four_come_true(learner, said, expected):
    assert_allclose(learner(log_odds=True).fit([[said]] * 4, [1, 1, 1, 0]).multiplier_, expected, rtol=1e-14)


@both
def test_probabilities_and_log_odds_agree(learner):
    pooled = learner(log_odds=True).fit(LOG_ODDS, Y).decision_function(LOG_ODDS)
    assert_allclose(learner().fit(FRAME, Y).predict_proba(FRAME), expit(np.c_[-pooled, pooled]), **ROUNDING)


@both
def test_only_probabilities_are_clipped(learner):
    for log_odds, said, heard in [(False, 1, logit(0.999)), (True, 900, 900)]:
        fitted = learner(log_odds=log_odds).fit(LOG_ODDS if log_odds else expit(LOG_ODDS), Y)
        pooled = fitted.decision_function([[np.nan, np.nan, np.nan, said]])
        assert_allclose(pooled, [fitted.multiplier_ * heard], rtol=1e-14)


@both
def test_cross_validation_scores_a_fresh_clone_on_each_fold(learner):
    fitted, expected = learner().fit(FRAME, Y), []
    assert vars(clone(fitted)) == {"log_odds": False}
    for train, test in KFold(3).split(FRAME):
        yes = learner().fit(FRAME.iloc[train], Y[train]).predict_proba(FRAME.iloc[test])[:, 1]
        expected.append(np.log(np.where(Y[test], yes, 1 - yes)).mean())
    assert_allclose(
        cross_val_score(fitted, FRAME, Y, cv=KFold(3), scoring="neg_log_loss"), expected, **ROUNDING
    )


@both
def test_columns_are_matched_by_name(learner):
    fitted = learner().fit(FRAME, Y)
    pool = fitted.decision_function
    assert_allclose(pool(FRAME[["di", "cy", "ann", "bo"]]), pool(FRAME), **ROUNDING)
    assert_allclose(pool(FRAME.drop(columns="bo")), pool(FRAME.assign(bo=np.nan)), **ROUNDING)
    assert_allclose(pool(FRAME.assign(new=0.75)), pool(FRAME) + fitted.multiplier_ * np.log(3), **ROUNDING)
    with pytest.raises(ValueError, match="none of the forecasters"):
        pool(FRAME.add_prefix("x"))


def test_gaps_use_shared_questions_and_weigh_those_who_answered():
    gappy = np.where(np.random.default_rng(0).random(LOG_ODDS.shape) < 0.3, np.nan, LOG_ODDS)
    fitted = SourceGroups(log_odds=True).fit(gappy, Y)
    assert_allclose(fitted.correlations_, pd.DataFrame(gappy * (2 * Y - 1)[:, None]).corr(), **ROUNDING)
    expected = fitted.multiplier_ * np.array([3 / (1 + fitted.overlap_) + 4, 0])
    assert_allclose(fitted.decision_function([[1, np.nan, 2, 4], [np.nan] * 4]), expected, **ROUNDING)


@both
def test_outcomes_may_be_labels(learner):
    by_number = learner().fit(FRAME, Y).predict(FRAME)
    words = np.array(["no", "yes"])
    assert_array_equal(learner().fit(FRAME, words[Y]).predict(FRAME), words[by_number])


@both
@pytest.mark.parametrize(
    ("forecasts", "outcomes", "message"),
    [
        (100 * FRAME, Y, "Divide percentages by 100"),
        (FRAME.set_axis(list("aabc"), axis=1), Y, "both named 'a'"),
        (FRAME.assign(di=np.inf), Y, "infinity"),
        (FRAME, np.arange(300) % 3, "Only binary"),
        (FRAME, Y[1:], "inconsistent numbers"),
    ],
)
def test_bad_input_is_explained(learner, forecasts, outcomes, message):
    with pytest.raises(ValueError, match=message):
        learner().fit(forecasts, outcomes)


def test_groups_need_three_questions():
    with pytest.raises(ValueError, match="at least 3"):
        SourceGroups().fit(FRAME[:2], Y[:2])
