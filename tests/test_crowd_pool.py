"""`CrowdPool` as a user meets it."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit
from sklearn.base import clone
from sklearn.model_selection import KFold, cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from crowdworth import CrowdPool
from crowdworth.pools.crowd import LittleHistoryWarning
from crowdworth.pools.crowd.options import Options
from crowdworth.pools.sparse import SparseTable

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
short = pytest.mark.filterwarnings("ignore::crowdworth.pools.crowd.LittleHistoryWarning")
ROUNDING = {"rtol": 0, "atol": 1e-8}
GROUPS = [0, 0, 0, 0, 1, 1, 2]


def crowd(questions, seed=0):
    """Calibrated log odds, whose errors correlate at 0.7 within `GROUPS`."""
    rng = np.random.default_rng(seed)
    y, (shared, own) = rng.integers(2, size=questions), rng.normal(size=(2, questions, 7))
    return y[:, None] - 0.5 + 0.7**0.5 * shared[:, GROUPS] + 0.3**0.5 * own, y


LOG_ODDS, Y = crowd(1000)
X = expit(LOG_ODDS)
FRAME = pd.DataFrame(X, columns=list("abcdefg"))


def yes(pool, table):
    return pool.predict_proba(table)[:, 1]


@pytest.fixture(scope="module")
def pool():
    return CrowdPool().fit(X, Y)


# The checks feed any real numbers, which only log odds can be.
@short
@parametrize_with_checks(
    [CrowdPool(log_odds=True)],
    expected_failed_checks=lambda _: {
        "check_estimators_empty_data_messages": "A pool needs no history.",
        "check_sample_weight_equivalence_on_dense_data": "Weights are relative, and are no count of repeats.",
    },
)
def test_scikit_learn_conventions(estimator, check):
    # scikit-learn casts an infinite outcome to an integer before it refuses it.
    warnings.filterwarnings("ignore", "invalid value encountered in cast")
    check(estimator)


def test_groups_and_count_are_found(pool):
    assert pool.groups_.tolist() == GROUPS
    assert_allclose(pool.n_effective_, 4 / 3.1 + 2 / 1.7 + 1, rtol=0.05)
    pairs = np.full((3, 7), np.nan)
    pairs[0, :2] = pairs[1, 3:5] = 0.6
    assert_allclose(pool.effective_counts(pairs), [2 / 1.7, 2, 0], rtol=0.05)
    assert pool.resample(X, Y, resamples=10).stability.min() > 0.9


def test_exact_copies_change_nothing(pool):
    copied = X[:, [*range(7), *[6] * 20]]
    fitted = CrowdPool().fit(copied, Y)
    assert_allclose(yes(fitted, copied), yes(pool, X), **ROUNDING)
    assert_allclose([fitted.n_effective_, 21 * fitted.weights_[6]], [pool.n_effective_, pool.weights_[6]])


def test_near_copies_are_one_voice(pool):
    copied = np.c_[X, expit(LOG_ODDS[:, 6:] + np.random.default_rng(1).normal(0, 0.05, (1000, 20)))]
    fitted = CrowdPool().fit(copied, Y)
    assert fitted.voices_.tolist() == [*range(7), *[6] * 20]
    assert np.abs(yes(fitted, copied) - yes(pool, X)).mean() < 0.01


def test_guessers_add_nothing_to_the_count(pool):
    fitted = CrowdPool().fit(np.c_[X, expit(np.random.default_rng(1).normal(size=(1000, 10)))], Y)
    assert fitted.guessers_.tolist() == [False] * 7 + [True] * 10
    assert_allclose(fitted.n_effective_, pool.n_effective_, rtol=0.05)


def test_newcomers_are_heard_with_caution(pool):
    blank, unseen = CrowdPool().fit(FRAME.assign(new=np.nan), Y), CrowdPool().fit(FRAME, Y)
    assert blank.newcomers_.tolist() == [False] * 7 + [True]
    assert 0 < blank.weights_[7] < blank.weights_[:7].min()
    assert_allclose(blank.n_effective_, pool.n_effective_)
    alone = pd.DataFrame({"a": np.nan, "new": [0.2, 0.8]})
    for fitted in (blank, unseen):
        assert_allclose(yes(fitted, alone), [0.2, 0.8], atol=0.05)
        assert_array_equal(fitted.effective_counts(alone), [1, 1])


def test_a_lone_calibrated_forecaster_keeps_their_numbers():
    fitted = CrowdPool().fit(X[:, :1], Y)
    assert_allclose(yes(fitted, X[:, :1]), X[:, 0], atol=0.03)
    assert fitted.n_effective_ == 1


def test_a_perfect_forecaster_is_followed():
    table = np.c_[X, Y]
    assert_allclose(yes(CrowdPool().fit(table[:200], Y[:200]), table[200:]), Y[200:], atol=0.05)


def test_constant_forecasters_give_the_base_rate():
    table = np.tile([0.3, 0.5, 0.9], (400, 1))
    assert_allclose(yes(CrowdPool().fit(table, np.arange(400) % 4 == 0), table), 0.25, atol=0.05)


def test_certainty_is_clipped(pool):
    assert_array_equal(yes(pool, X.round()), yes(pool, X.round().clip(0.001, 0.999)))


def test_unanswered_questions_teach_nothing(pool):
    fitted = CrowdPool().fit(np.r_[X, X * np.nan], np.r_[Y, np.ones(1000)])
    assert_allclose(yes(fitted, X), yes(pool, X), **ROUNDING)


def test_with_no_history_the_pool_is_a_little_bolder_than_the_mean():
    with pytest.warns(LittleHistoryWarning, match="No question"):
        fitted = CrowdPool().fit(X[:0], Y[:0])
    assert fitted.fallback_weight_ == 0.5
    assert_allclose(expit(fitted.guarded(X, withheld=1).log_odds), X.mean(axis=1), **ROUNDING)
    pooled, mean = fitted.decision_function(X), logit(X.mean(axis=1))
    assert 1 < pooled @ mean / (mean @ mean) < 1.5
    assert np.corrcoef(pooled, mean)[0, 1] > 0.99


@pytest.mark.parametrize("outcome", [0, 1])
def test_one_outcome_keeps_the_pool_within_the_crowd(outcome):
    with pytest.warns(LittleHistoryWarning, match="same way"):
        fitted = CrowdPool().fit(X[outcome == Y], Y[outcome == Y])
    assert ((X.min(axis=1) < yes(fitted, X)) & (yes(fitted, X) < X.max(axis=1))).all()


@short
def test_no_single_question_makes_the_pool_jump():
    path = [yes(CrowdPool().fit(X[:n], Y[:n]), X[500:]) for n in range(25)]
    assert np.abs(np.diff(path, axis=0)).mean(axis=1).max() < 0.05


def test_repeats_of_a_question_in_one_event_teach_as_much_as_one():
    events = np.repeat(np.arange(60), 5)
    once, repeated = CrowdPool().fit(X[:60], Y[:60]), CrowdPool().fit(X[events], Y[events], events)
    assert_allclose(yes(repeated, X), yes(once, X), atol=1e-3)
    assert_allclose(repeated.n_effective_, once.n_effective_, rtol=0.005)


@pytest.mark.parametrize("questions", [30, 1000])
def test_weights_are_slopes(questions):
    table = np.c_[LOG_ODDS, LOG_ODDS[:, 0], Y * np.nan]
    fitted = CrowdPool(log_odds=True).fit(table[:questions], Y[:questions])
    # The median has no slope at a tie, so its part is shared equally among the eight voices.
    steps, median = 1e-5 * np.eye(9), fitted.blend_["median"] / 8 * np.array([0.5, *[1] * 6, 0.5, 1])
    sure, options = replace(fitted.model_, fallback_weight=0), Options.of(None, 9)
    up, down = (sure.pooled(SparseTable.from_dense(sign * steps), options, 0).log_odds for sign in (1, -1))
    assert_allclose(sure.weights(), (up - down) / 2e-5 + median, **ROUNDING)
    # The fallback is mixed in as a probability, which is only nearly linear in log odds.
    up, down = (fitted.guarded(sign * steps, withheld=0).log_odds for sign in (1, -1))
    assert_allclose(fitted.weights_, (up - down) / 2e-5 + median, rtol=0.01)


@pytest.mark.parametrize("events", [None, np.arange(150) // 3])
def test_cross_validation_scores_a_fresh_clone_on_each_fold(pool, events):
    assert vars(clone(pool)) == {"log_odds": False}
    expected = []
    for train, test in KFold(3).split(X[:150]):
        said = yes(CrowdPool().fit(X[train], Y[train], None if events is None else events[train]), X[test])
        expected.append(np.log(np.where(Y[test], said, 1 - said)).mean())
    scores = cross_val_score(
        pool, FRAME[:150], Y[:150], cv=KFold(3), scoring="neg_log_loss", params={"events": events}
    )
    assert_allclose(scores, expected, **ROUNDING)


@pytest.mark.parametrize("dtype", ["float64", "Float64"])
def test_columns_are_matched_by_name(dtype):
    gappy = FRAME.mask(FRAME > 0.9)
    plain = CrowdPool().fit(gappy.to_numpy(), Y)
    named = CrowdPool().fit(gappy.astype(dtype), pd.Series(Y, dtype="Int64"))
    expected = yes(plain, gappy.assign(b=np.nan).to_numpy())
    assert_allclose(yes(named, gappy.astype(dtype)[list("gfedca")]), expected, **ROUNDING)


@pytest.mark.parametrize(
    "labels",
    [
        ["a", "a", None, None],
        ["a", "a", np.nan, np.nan],
        [1, 1, "1", 2],
        pd.array(["a", "a", None, None], dtype="string"),
        pd.array([7, 7, None, None], dtype="Int64"),
        pd.to_datetime(["2020-01-01", "2020-01-01", None, None]),
    ],
)
def test_events_take_any_labels_and_a_missing_one_stands_alone(labels):
    rows, events = [0, 0, 1, 2, *range(3, 40)], [*labels, *range(100, 137)]
    expected = CrowdPool().fit(X[rows], Y[rows], rows)
    assert_allclose(yes(CrowdPool().fit(X[rows], Y[rows], events), X), yes(expected, X), **ROUNDING)


def test_extreme_log_odds_are_mere_certainty():
    huge, sure = (np.where(np.abs(LOG_ODDS) > 2, np.sign(LOG_ODDS) * most, LOG_ODDS) for most in (1e300, 36))
    pooled = [CrowdPool(log_odds=True).fit(table, Y).decision_function(table) for table in (huge, sure)]
    assert np.isfinite(pooled).all()
    assert_array_equal(*pooled)


def test_a_shared_layer_alone_is_no_group():
    rng = np.random.default_rng(3)
    y = rng.integers(2, size=1000)
    noise = rng.normal(size=(1000, 1)) + rng.normal(size=(1000, 40))
    fitted = CrowdPool(log_odds=True).fit(y[:, None] - 0.5 + noise / 2**0.5, y)
    assert len(set(fitted.groups_)) == 40
    assert fitted.shared_overlap_ == pytest.approx(0.5, abs=0.05)


def test_a_biased_crowd_does_not_make_questions_related():
    events = np.arange(1000) // 20
    fitted = CrowdPool(log_odds=True).fit(LOG_ODDS + 2, Y, events)
    assert fitted.model_.sample_size > 700
