"""Properties that any pool should have, on crowds of several kinds."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from crowds import Crowd, grouped, long_table
from numpy.testing import assert_allclose
from scipy.special import expit

from crowdworth import CrowdPool, pool_crowd

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
ROUNDING = {"rtol": 0, "atol": 1e-6}
KINDS = ["smooth", "tenths", "voters", "gaps"]
every_kind = pytest.mark.parametrize("kind", KINDS)


def draw(kind, resolved, unresolved=15, seed=0):
    """Past forecasts, their outcomes, and open forecasts. The last forecaster echoes nobody."""
    rng = np.random.default_rng(seed)
    crowd = Crowd(grouped([3, 2, 1, 1], 0.6) if kind in ("voters", "gaps") else np.eye(5))
    said, y, _ = crowd.draw(resolved + unresolved, rng)
    if kind == "gaps":
        said[:, :-1][rng.random(said[:, :-1].shape) < 0.35] = np.nan
    said = said.round({"tenths": 1, "voters": 0}.get(kind, 12))
    return said[:resolved], y[:resolved], said[resolved:]


@cache
def fitted(kind):
    past, y, now = draw(kind, 250)
    return CrowdPool().fit(past, y), now


def yes(pool, now):
    return pool.predict_proba(now)[:, 1]


def answers(past, y, now):
    return yes(CrowdPool().fit(past, y, unresolved=now), now)


def from_table(table):
    return pool_crowd(table, quick=True).probabilities


def as_matches(table, first, second):
    """Each yes-or-no question as a match, in which yes is a win for `first`."""
    lost = table.assign(option=second, probability=1 - table["probability"], outcome=1 - table["outcome"])
    return pd.concat([table.assign(option=first), lost])


def along(pool, now, rows):
    """The answers to `now`, as each of `rows` in turn takes the first question's place."""
    return np.array([yes(pool, np.vstack([row, now[1:]])) for row in rows])


@every_kind
@pytest.mark.parametrize("resolved", [25, 200])
def test_swapping_yes_and_no_swaps_the_answers(kind, resolved):
    past, y, now = draw(kind, resolved)
    assert_allclose(answers(1 - past, 1 - y, 1 - now), 1 - answers(past, y, now), **ROUNDING)


@every_kind
@pytest.mark.parametrize("resolved", [25, 200])
def test_shuffling_questions_and_forecasters_changes_no_answer(kind, resolved):
    past, y, now = draw(kind, resolved)
    rows, columns, asked = map(np.random.default_rng(1).permutation, (*past.shape, len(now)))
    shuffled = answers(past[rows][:, columns], y[rows], now[asked][:, columns])
    assert_allclose(shuffled, answers(past, y, now)[asked], **ROUNDING)


@pytest.mark.parametrize("kind", ["smooth", "voters"])
def test_a_match_of_home_and_away_is_pooled_as_yes_or_no(kind):
    table = long_table(*draw(kind, 80))
    matches = from_table(as_matches(table, "home", "away")).query("option == 'home'")
    assert_allclose(matches["probability"], from_table(table)["probability"], **ROUNDING)


@pytest.mark.parametrize("kind", ["tenths", "gaps"])
def test_renaming_the_teams_changes_no_answer(kind):
    past, y, now = draw(kind, 80)
    # The first team wins far more often than the crowd expects.
    y = y | (np.arange(80) % 3 > 0)
    table, found = long_table(past, y, now), []
    # A team's initial decides whether it sorts before its rival.
    for initial in ("A", np.where(table["question"].str[-1].isin(list("0347")), "Z", "A")):
        matches = from_table(as_matches(table, initial + table["question"], "M" + table["question"]))
        found.append(matches[~matches["option"].str.startswith("M")].sort_values("question")["probability"])
    assert len(found[0]) == len(now)
    assert_allclose(*found, **ROUNDING)


@every_kind
@pytest.mark.parametrize("unlike", [False, True])
def test_the_estimator_and_its_saved_copy_give_the_answer_of_pool_crowd(kind, unlike, tmp_path):
    past, y, now = draw(kind, 150, 40)
    if unlike:
        now[:, -3:] = 1 if kind == "voters" else 0.9
    result = pool_crowd(long_table(past, y, now), quick=True)
    result.pool.save(tmp_path / "model.json")
    named = pd.DataFrame(now).add_prefix("f")
    loaded = CrowdPool.load(tmp_path / "model.json")
    assert (loaded.guarded(named).withheld > 0) == unlike
    for found in (answers(past, y, now), yes(loaded, named), expit(loaded.guarded(named).log_odds)):
        assert_allclose(found, result.probabilities["probability"], **ROUNDING)


@every_kind
def test_ordinary_questions_are_pooled_together_as_each_is_alone(kind):
    pool, now = fitted(kind)
    assert_allclose(yes(pool, now), [yes(pool, row[None])[0] for row in now], rtol=0, atol=1e-12)


@pytest.mark.parametrize("kind", ["smooth", "tenths", "gaps"])
@pytest.mark.parametrize("who", ["one", "all"])
def test_the_pool_rises_smoothly_with_the_forecasts(kind, who):
    pool, now = fitted(kind)
    moves = np.ones(now.shape[1]) if who == "all" else np.eye(now.shape[1])[-1]
    start = np.linspace(-0.5, 0.5, now.shape[1]) * (who == "all")
    steps = np.linspace(-7.5, 7.5, 76) if who == "one" else np.sinh(np.linspace(-2.9, 2.9, 146))
    path = along(pool, now[:3], expit(start + np.outer(steps, moves)))
    assert np.abs(np.diff(path, 2, axis=0)).max() < 0.02
    assert (np.maximum.accumulate(path[:, 0]) - path[:, 0]).max() < 0.005
    assert path[-1, 0] - path[0, 0] > 0.8


def test_one_more_vote_for_yes_raises_the_pool():
    pool, now = fitted("voters")
    assert (np.diff(along(pool, now[:3], np.tri(8, 7, -1))[:, 0]) > 0).all()


@pytest.mark.parametrize("kind", ["smooth", "tenths"])
def test_a_lone_dissenter_who_grows_surer_is_still_heard(kind):
    pool, now = fitted(kind)
    path = along(pool, now[:1], [[0.5] * 4 + [last] for last in (0.9, 0.985, 0.99, 0.999, 1)])[:, 0]
    assert path[0] > 0.75
    assert (np.diff(path) >= 0).all()


@pytest.mark.parametrize("kind", ["smooth", "tenths", "gaps"])
def test_a_lone_question_never_falls_as_everyone_grows_sure(kind):
    pool, now = fitted(kind)
    rows = np.outer([0.6, 0.8, 0.9, 0.95, 0.99, 0.999, 1], np.ones(now.shape[1]))
    path = along(pool, now[:1], rows)[:, 0]
    assert (np.diff(path) >= 0).all()
    assert path[-1] > 0.99


@every_kind
@pytest.mark.parametrize("seed", range(3))
def test_an_obvious_question_does_not_disturb_three_others(kind, seed):
    past, y, now = draw(kind, 120, 3, seed)
    obvious = np.full(now.shape[1], 1 if kind in ("tenths", "voters") else 0.98)
    assert_allclose(answers(past, y, np.vstack([now, obvious]))[:3], answers(past, y, now), atol=0.01)


@every_kind
def test_each_new_outcome_moves_the_answers_only_a_little(kind):
    past, y, now = draw(kind, 110)
    path = [answers(past[:count], y[:count], now) for count in range(98, 111)]
    assert np.abs(np.diff(path, axis=0)).mean(axis=1).max() < 0.03


@every_kind
@pytest.mark.parametrize("said", ["right", "90%"])
def test_ten_people_who_answered_once_change_next_to_nothing(kind, said):
    past, y, now = draw(kind, 300)
    once = np.where(np.eye(300, 10), 0.05 + 0.9 * y[:10] if said == "right" else 0.9, np.nan)
    joined = answers(np.c_[past, once], y, np.c_[now, np.full((len(now), 10), np.nan)])
    assert np.abs(joined - answers(past, y, now)).mean() < 0.02


@every_kind
def test_a_steady_crowd_seldom_raises_an_alarm(kind):
    alarms = 0
    for seed in range(20):
        past, y, now = draw(kind, [40, 250][seed % 2], [4, 15, 80][seed % 3], seed)
        pool = CrowdPool().fit(past, y, times=np.arange(len(y)), unresolved=now)
        alarms += len(pool.changes_) > 0 or pool.guarded(now).withheld > 0
    assert alarms <= 2


@pytest.mark.parametrize("accuracy", [0.97, 0.995, 1])
def test_voters_who_are_hardly_ever_wrong_are_followed(accuracy):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=330)
    votes = 1.0 * np.where(rng.random((330, 7)) < accuracy, y[:, None], 1 - y[:, None])
    assert_allclose(answers(votes[:300], y[:300], votes[300:]), y[300:], atol=0.05)


def test_the_order_of_two_options_does_not_matter():
    past, y, now = draw("smooth", 250)
    past, now = past**0.5, now**0.5
    turned = np.arange(len(y)) % 3 == 0

    def matches(away_first):
        sides = np.where(away_first[:, None], ["away", "home"], ["home", "away"])
        return pd.DataFrame(sides, columns=["option", "other"]).assign(asked=range(len(sides)))

    pool = CrowdPool().fit(np.where(turned[:, None], 1 - past, past), y ^ turned, options=matches(turned))
    away = pool.predict_proba(1 - now, matches(np.ones(len(now), bool)))[:, 0]
    assert_allclose(away, answers(past, y, now), atol=1e-4)


def test_a_question_with_many_options_does_not_hide_that_the_others_differ():
    pool, now = fitted("smooth")
    shifted = np.r_[now, now] ** 0.1
    options = pd.DataFrame({"asked": [*range(len(shifted)), *[-1] * 10]})
    both = np.r_[shifted, np.full((10, now.shape[1]), 0.1)]
    assert min(pool.guarded(shifted).withheld, pool.guarded(both, options).withheld) > 0.9


def test_copies_and_ignored_questions_do_not_change_what_a_zero_means():
    past, y, now = draw("tenths", 250)
    past[:, 0], now[:, 0] = past[:, 0].round(), now[:, 0].round()
    copied = [*range(past.shape[1]), 0, 0, 0]
    longer = np.r_[past, past.round()][:, copied]
    pool = CrowdPool().fit(longer, np.r_[y, y], sample_weight=np.repeat([1e170, 0], len(y)))
    assert_allclose(yes(pool, now[:, copied]), answers(past, y, now), **ROUNDING)


@pytest.mark.parametrize(("asked", "problem"), [([0, 0, 0], "each of its options"), ([0, 0, 1], "one row")])
def test_a_question_given_in_part_is_refused(asked, problem):
    pool, now = fitted("smooth")
    with pytest.raises(ValueError, match=problem):
        pool.predict_proba(np.where(np.eye(3, 5), np.nan, now[:3]), pd.DataFrame({"asked": asked}))
