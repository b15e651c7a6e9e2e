"""Crowds unlike the study's, each against an exact answer or the method that suits it."""

import numpy as np
import pytest
from crowds import Crowd, grouped, long_table, plain_mean, regret
from numpy.testing import assert_allclose
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score

from crowdworth import CrowdPool, pool_crowd
from crowdworth.pools.crowd.options import Options
from crowdworth.pools.crowd.overlaps import Overlaps
from crowdworth.pools.crowd.pairwise import Pairs
from crowdworth.pools.crowd.record import Record
from crowdworth.pools.sparse import SparseTable
from crowdworth.report.summary import pooling_summary

pytestmark = pytest.mark.filterwarnings(
    "error::RuntimeWarning", "ignore::crowdworth.pools.crowd.LittleHistoryWarning"
)


@pytest.fixture
def rng():
    return np.random.default_rng(5)


def test_sources_that_overlap_are_learned_and_saved(rng, tmp_path):
    reads = np.repeat([[1, 0], [0.5**0.5, 0.5**0.5], [0, 1]], 3, axis=0)
    crowd = Crowd(0.8 * reads @ reads.T + 0.2 * np.eye(9))
    (past, y, _), (now, _, exact) = crowd.draw(600, rng), crowd.draw(500, rng)
    pool = CrowdPool().fit(past, y)
    assert regret(pool.decision_function(now), exact) < 0.006
    assert pool.weights_[3:6].sum() < 0
    pool.save(tmp_path / "model.json")
    assert_allclose(
        CrowdPool.load(tmp_path / "model.json").decision_function(now), pool.decision_function(now)
    )


def test_a_whole_matrix_is_solved_over_those_who_answered(rng):
    matrix, table = np.cov(rng.normal(size=(5, 20))), rng.normal(size=(9, 5))
    present = rng.random(table.shape) < np.linspace(0, 1, 9)[:, None]
    expected = [
        np.linalg.solve(matrix[np.ix_(at, at)], row[at]) for row, at in zip(table, present, strict=True)
    ]
    sparse = SparseTable.from_dense(np.where(present, table, np.nan))
    assert_allclose(Overlaps(matrix).solve_rows(sparse, sparse.values), [np.hstack(expected)])


def test_each_voice_gets_its_own_correction(rng):
    signals = 3 * rng.laplace(size=(3000, 5))
    exact = signals @ [0.3, -0.1, 0.2, -0.3, 0] + np.tanh(signals[:, 3:] / 2) @ [3, -3]
    y = rng.random(3000) < expit(exact)
    pooled, linear = (
        method.fit(signals[:2000], y[:2000]).decision_function(signals[2000:])
        for method in (CrowdPool(log_odds=True), LogisticRegression())
    )
    assert regret(pooled, exact[2000:]) < regret(linear, exact[2000:]) / 10


def test_independent_votes_add_up_by_their_likelihood_ratios(rng):
    y, right = rng.integers(2, size=3000), np.array([0.6, 0.65, 0.7, 0.8, 0.9])
    votes = np.where(rng.random((3000, 5)) < right, y[:, None], 1 - y[:, None]).astype(float)
    exact = (2 * votes - 1) @ logit(right)
    assert regret(CrowdPool().fit(votes, y).decision_function(votes), exact) < 0.004


def test_with_no_outcomes_a_vote_is_no_certainty():
    votes = np.array([[1, 1, 1], [1, 0, 1], [0, 0, 0], [0, 1, np.nan]])
    pooled = pool_crowd(long_table(votes[:0], [], votes), quick=True).probabilities["probability"]
    assert_allclose(pooled[[0, 2, 3]], [7 / 8, 1 / 8, 1 / 2], atol=0.02)
    # Two votes of three average 5/8, and the pool is a little bolder.
    assert 5 / 8 <= pooled[1] < 0.7


def test_with_no_outcomes_groups_copies_and_a_count_are_found(rng):
    crowd = Crowd(grouped([5, 3, 1], 0.8))
    now, _, exact = crowd.draw(500, rng)
    said = np.c_[now, expit(logit(now[:, -1:]) + rng.normal(0, 0.03, (500, 4)))]
    result = pool_crowd(long_table(said[:0], [], said))
    assert result.pool.groups_.tolist() == [0] * 5 + [1] * 3 + [2] * 5
    assert len(set(result.pool.voices_)) == 9
    assert result.pool.n_effective_ == pytest.approx(np.linalg.inv(crowd.correlation).sum(), rel=0.15)
    assert regret(logit(result.probabilities["probability"]), exact) < 0.7 * regret(plain_mean(now), exact)
    assert "assuming" in "\n".join(pooling_summary(result))


def test_with_no_outcomes_the_pool_is_not_bold_about_a_rare_event(rng):
    now, _, exact = Crowd(grouped([8], 0.2), prior=0.1).draw(400, rng)
    pooled = pool_crowd(long_table(now[:0], [], now), quick=True).probabilities["probability"]
    assert regret(logit(pooled), exact) < regret(plain_mean(now), exact) + 0.005


def test_open_questions_show_the_groups_when_few_have_resolved(rng):
    crowd = Crowd(grouped([4, 4, 4], 0.45))
    (past, y, _), now = crowd.draw(14, rng), crowd.draw(400, rng)[0]
    teams = np.repeat(range(3), 4)
    alone, helped = (CrowdPool().fit(past, y, unresolved=open_ones).groups_ for open_ones in (None, now))
    assert adjusted_rand_score(teams, alone) < adjusted_rand_score(teams, helped) == 1


def test_teams_are_found_among_people_who_seldom_meet(rng):
    team, y = np.arange(900) % 6, rng.integers(2, size=1500)
    shared = 0.4 * rng.normal(size=(1500, 1)) + 0.7 * rng.normal(size=(1500, 6))[:, team]
    said = y[:, None] - 0.5 + shared + 0.6 * rng.normal(size=(1500, 900))
    pool = CrowdPool(log_odds=True).fit(np.where(rng.random(said.shape) < 0.04, said, np.nan), y)
    assert adjusted_rand_score(team, pool.groups_) > 0.9
    assert pool.shared_overlap_ == pytest.approx(0.16, abs=0.05)


def test_no_teams_are_invented_among_strangers_who_seldom_meet(rng):
    y = rng.integers(2, size=1500)
    said = y[:, None] - 0.5 + 0.5 * rng.normal(size=(1500, 1)) + 0.85 * rng.normal(size=(1500, 900))
    pool = CrowdPool(log_odds=True).fit(np.where(rng.random(said.shape) < 0.04, said, np.nan), y)
    assert len(set(pool.groups_)) == 900


def test_blocks_correlate_as_their_members_do_on_average(rng):
    past, y, _ = Crowd(grouped([3, 2, 1], 0.6, between=0.2)).draw(300, rng)
    table, options = SparseTable.from_dense(logit(past)), Options.of(None, 300)
    record = Record(table, options, y, np.arange(300), np.ones(300), np.zeros(300))
    blocks = np.array([0, 0, 0, 1, 1, 2])
    pairs = Pairs.of(record, record.rows(np.zeros(300, bool)), blocks)
    each = np.corrcoef((logit(past) - np.array([logit(past[y == k]).mean(axis=0) for k in (0, 1)])[y]).T)
    np.fill_diagonal(each, np.nan)
    expected = [[np.nanmean(each[np.ix_(blocks == a, blocks == b)]) for b in range(3)] for a in range(2)]
    assert_allclose(pairs.correlations[:2], expected, atol=1e-3)
