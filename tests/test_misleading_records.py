"""Records that teach what is untrue of the open questions, and claims that must not be made."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from crowds import Crowd, grouped, long_table, plain_mean, regret
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit

from crowdworth import CrowdPool, SourceGroups, backtest, pool_crowd, predict_crowd, write_results
from crowdworth.report.summary import pooling_summary

pytestmark = pytest.mark.filterwarnings(
    "error::RuntimeWarning", "ignore::crowdworth.pools.crowd.LittleHistoryWarning"
)
SIX = Crowd(grouped([6], 0.25))
EXPERT = replace(SIX, skill=np.array([0.6] * 5 + [2.5]))


@pytest.fixture
def rng():
    return np.random.default_rng(11)


def log_odds(result):
    return logit(result.probabilities["probability"].to_numpy())


SHIFTS = {
    "the base rate rose": (replace(SIX, prior=0.15), SIX),
    "the base rate fell": (SIX, replace(SIX, prior=0.1)),
    "a bias went": (replace(SIX, bias=1.0), SIX),
    "the timid turned bold": (replace(SIX, confidence=0.4), SIX),
    "everyone had said 50%": (replace(SIX, confidence=0), SIX),
    "strangers began to herd": (Crowd(grouped([6], 0)), Crowd(grouped([6], 0.9))),
}


@pytest.mark.parametrize(("before", "after"), SHIFTS.values(), ids=SHIFTS)
def test_corrections_are_withheld_from_questions_unlike_the_record(before, after, rng, tmp_path):
    (past, y, _), (now, _, exact) = before.draw(250, rng), after.draw(100, rng)
    pool_crowd(long_table(past, y, now[:0]), quick=True).pool.save(tmp_path / "model.json")
    table = long_table(past, y, now)
    for result in (pool_crowd(table, quick=True), predict_crowd(tmp_path / "model.json", table)):
        assert regret(log_odds(result), exact) < regret(plain_mean(now), exact) + 0.02
        assert any("open questions" in note for note in result.notes)


@pytest.mark.parametrize("first", [0, 1])
def test_one_outcome_resolving_first_is_not_learned_as_a_bias(first, rng):
    said, y, _ = SIX.draw(500, rng)
    done = rng.random(500) < np.where(y == first, 0.6, 0.06)
    result = pool_crowd(long_table(said[done], y[done], said[~done]), quick=True)
    pool, mean = (
        np.logaddexp(0, x * (1 - 2 * y[~done])).mean() for x in (log_odds(result), plain_mean(said[~done]))
    )
    assert pool < mean + 0.02


@pytest.mark.parametrize("crowd", [SIX, EXPERT, replace(SIX, prior=0.3, bias=-logit(0.3))])
def test_caution_keeps_what_a_sound_record_teaches(crowd, rng):
    (past, y, _), (now, _, exact) = crowd.draw(400, rng), crowd.draw(200, rng)
    result = pool_crowd(long_table(past, y, now), quick=True)
    assert regret(log_odds(result), exact) < 0.1 * regret(plain_mean(now), exact)
    assert not any("open questions" in note for note in result.notes)


def test_a_suspect_is_named_and_the_pool_falls_back(rng, tmp_path):
    (past, y, _), (now, _, exact) = SIX.draw(200, rng), SIX.draw(60, rng)
    past[:, 2] = expit((2 * y - 1) * rng.uniform(2, 4, 200))
    table = long_table(past, y, now)
    result = pool_crowd(table)
    assert regret(log_odds(result), exact) < regret(plain_mean(now), exact) + 0.02
    summary = "\n".join(pooling_summary(result))
    assert "from the record (f2 " in summary
    assert "beats" not in summary
    assert "nearly the same forecasts" not in summary
    assert "cannot vouch" in backtest(table, methods=["median"]).conclusion
    write_results(result, tmp_path)
    assert "from the record (f2 " in (tmp_path / "report.html").read_text(encoding="utf-8")

    fooled = pool_crowd(long_table(past, y, now[:0]), quick=True).pool
    assert regret(log_odds(predict_crowd(fooled, table)), exact) < regret(plain_mean(now), exact) + 0.02


@pytest.mark.parametrize("dated", [False, True])
def test_half_a_crowd_inverted_in_the_record_alone_is_caught(dated, rng):
    past, y, _ = replace(SIX, confidence=np.array([1, -1] * 3)).draw(300, rng)
    now, _, exact = SIX.draw(100, rng)
    result = pool_crowd(long_table(past, y, now, dated), quick=True)
    assert regret(log_odds(result), exact) < regret(plain_mean(now), exact) + 0.04


def test_one_slip_has_no_veto_but_a_crowd_may_be_sure(rng):
    past, y, _ = replace(SIX, confidence=0.3).draw(400, rng)
    slip, doubt, outvoted, sure = (
        CrowdPool()
        .fit(past, y)
        .decision_function([[0] + [0.56] * 5, [0.2] + [0.56] * 5, [0] + [0.7] * 5, [0.99] * 6])
    )
    # In so timid a crowd, 20% is already as much as one voice can say.
    assert slip == pytest.approx(doubt, abs=0.3)
    assert outvoted > logit(0.9)
    assert sure > logit(0.99)


def test_a_slip_or_two_is_no_change_and_no_veto(rng):
    (past, y, _), now = SIX.draw(60, rng), SIX.draw(4, rng)[0]
    clean = pool_crowd(long_table(past, y, now, dated=True), quick=True).probabilities["probability"]
    past[2, 0], now[:2, 1] = 1 - y[2], [0, 1]
    result = pool_crowd(long_table(past, y, now, dated=True), quick=True)
    assert result.pool.changes_ == []
    assert_allclose(result.probabilities["probability"][2:], clean[2:], atol=0.1)
    now[:2] = 0.5
    now[:2, 5] = [0, 1]
    no, yes = pool_crowd(long_table(past, y, now), quick=True).probabilities["probability"][:2]
    assert 0.1 < no < 0.5 < yes < 0.9


def test_a_lone_answer_does_not_get_a_crowds_boldness(rng):
    past, y, _ = Crowd(grouped([80], 0.1)).draw(25, rng)
    pool = CrowdPool().fit(past, y)
    lone, everyone = pool.predict_proba([[0.6] + [np.nan] * 79, [0.6] * 80])[:, 1]
    assert lone == pytest.approx(0.6, abs=0.03)
    assert everyone > 0.8


@pytest.mark.parametrize("gaps", [0, 0.3])
def test_near_repeats_count_as_one_event(gaps, rng):
    (once, y, _), (now, _, exact) = SIX.draw(15, rng), SIX.draw(100, rng)
    past = expit(np.repeat(logit(once), 12, axis=0) + rng.normal(0, 0.1, (180, 6)))
    past[:, 1:][rng.random((180, 5)) < gaps] = np.nan
    result = pool_crowd(long_table(past, np.repeat(y, 12), now), quick=True)
    assert json.loads(result.pool.to_json())["sample_size"] < 45
    assert regret(log_odds(result), exact) < regret(plain_mean(now), exact) + 0.02
    assert any("nearly the same forecasts" in note for note in result.notes)


@pytest.mark.parametrize("steps", [1, 4, 10**9])
def test_questions_that_only_look_alike_stay_apart(steps, rng):
    past, y, _ = EXPERT.draw(600, rng)
    panel = pool_crowd(long_table((past * steps).round() / steps, y, past[:0]), quick=True).panel
    assert panel.questions["event"].isna().all()


def test_quick_gives_the_same_probabilities(rng):
    (past, y, _), now = SIX.draw(60, rng), SIX.draw(5, rng)[0]
    full, quick = (pool_crowd(long_table(past, y, now, dated=True), quick=quick) for quick in (False, True))
    pd.testing.assert_frame_equal(full.probabilities, quick.probabilities)
    assert (full.backtest is not None, quick.backtest) == (True, None)


def test_independent_voters_who_seldom_meet_are_no_copies(rng):
    y = (rng.random(2000) < 0.1).astype(int)
    votes = np.where(rng.random((2000, 50)) < 0.93, y[:, None], 1 - y[:, None]).astype(float)
    votes[rng.random(votes.shape).argsort(axis=1) >= 3] = np.nan
    assert len(set(CrowdPool().fit(votes, y).voices_)) == 50


# The last two leave some voters with identical errors, whose correlation matrix is singular.
@pytest.mark.parametrize("seed", [0, 70, 279])
def test_a_small_crowd_of_very_accurate_voters_gives_a_result(seed):
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=23)
    votes = np.repeat(y[:, None], 5, axis=1).astype(float)
    votes[rng.random(votes.shape) < 0.08] = np.nan
    votes[0, 0] = 1 - y[0]
    result = pool_crowd(long_table(votes[:20], y[:20], votes[20:]))
    assert_array_equal(result.probabilities["probability"].round(), y[20:])


def test_a_chain_of_near_copies_is_not_one_voice(rng):
    y = rng.integers(2, size=500)
    chain = y[:, None] - 0.5 + rng.normal(size=(500, 1)) + 0.12 * rng.normal(size=(500, 20)).cumsum(axis=1)
    voices = CrowdPool(log_odds=True).fit(chain, y).voices_
    assert 3 < len(set(voices)) < 20
    assert voices[0] != voices[-1]


def test_copies_are_named_without_blame(rng):
    past, y, _ = SIX.draw(50, rng)
    notes = pool_crowd(long_table(past[:, [0, 1, 2, 0]], y, past[:0, :4]), quick=True).forecasters
    assert notes.set_index("forecaster")["note"].to_dict() == {
        "f0": "same answers as f3",
        "f3": "same answers as f0",
        "f1": "",
        "f2": "",
    }


@pytest.mark.parametrize("said", [np.random.default_rng(0).random((300, 10)), np.full((300, 10), 0.5)])
def test_a_crowd_that_knows_nothing_counts_as_one(said, rng):
    pool = CrowdPool().fit(said, rng.integers(2, size=300))
    assert pool.n_effective_ == 1
    assert np.abs(pool.weights_).max() < 1
    assert pool.predict_proba([[0.51] + [0.5] * 9])[0, 1] == pytest.approx(0.5, abs=0.1)


def test_four_questions_are_too_early(rng):
    (past, y, _), now = Crowd(grouped([4, 4], 0.8)).draw(4, rng), np.full((1, 8), 0.6)
    result = pool_crowd(long_table(past, y, now))
    assert np.isnan(result.interval).all()
    assert (result.forecasters["group_size"] == 1).all()
    assert "too early" in "\n".join(pooling_summary(result))


def test_the_counts_interval_allows_for_a_layer_too_weak_to_find(rng):
    crowd, hits = Crowd(grouped([4, 3, 2, 1], 0.5, between=0.1)), 0
    for _ in range(40):
        past, y, _ = crowd.draw(60, rng)
        lower, upper = CrowdPool().fit(past, y).resample(past, y, resamples=6).interval
        hits += lower < np.linalg.inv(crowd.correlation).sum() < upper
    assert hits >= 34


def test_someone_with_no_skill_who_shares_anothers_errors_is_in_their_group(rng):
    crowd = Crowd(
        grouped([2, 1, 1, 1], 0.89),
        skill=np.array([1e-9, 1, 1, 1, 1]),
        confidence=np.array([1e9, 1, 1, 1, 1]),
    )
    past, y, _ = crowd.draw(500, rng)
    table = pool_crowd(long_table(past, y, past[:0]), quick=True).forecasters.set_index("forecaster")
    assert table.loc["f0", "group"] == table.loc["f1", "group"]
    assert (table.loc["f0", "weight"] < -1, table.loc["f0", "note"]) == (True, "")


def test_a_record_of_noes_keeps_rare_events_in_order_and_disputed_ones_likely(rng):
    now = np.array([[0.002] * 4, [0.008] * 4, [0, 0.9, 0.9, 0.9]])
    result = pool_crowd(long_table(rng.uniform(0, 0.01, (50, 4)), np.zeros(50), now), quick=True)
    rarest, rare, disputed = result.probabilities["probability"]
    # Half the weight is on the plain mean, and half on a bolder one.
    assert 0.001 < rarest <= 0.002
    assert 0.004 < rare <= 0.008
    assert disputed > 0.5


def test_tiny_forecasts_are_not_believed_from_a_crowd_whose_record_belies_them(rng):
    past, y, _ = replace(SIX, confidence=25).draw(1500, rng)
    past = np.repeat(past[:, :1], 2, axis=1).clip(1e-15, 1 - 1e-15)
    assert CrowdPool().fit(past, y).predict_proba([[1e-9, 1e-9]])[0, 1] > 0.05


@pytest.mark.parametrize("learner", [CrowdPool, SourceGroups])
@pytest.mark.parametrize("kind", [pl.from_pandas, pa.Table.from_pandas])
def test_polars_and_arrow_columns_are_matched_by_name(learner, kind, rng):
    past, y, _ = EXPERT.draw(200, rng)
    frame = pd.DataFrame(past, columns=list("abcdef")).mask(past < 0.2)
    expected = learner().fit(frame, y).decision_function(frame)
    assert_allclose(learner().fit(kind(frame), y).decision_function(kind(frame.iloc[:, ::-1])), expected)


@pytest.mark.parametrize("learner", [CrowdPool, SourceGroups])
def test_a_leftover_column_warns_and_weights_are_no_events(learner, rng):
    past, y, _ = SIX.draw(50, rng)
    frame = pd.DataFrame(past, columns=list("abcdef"))
    with pytest.warns(UserWarning, match="never saw.*outcome"):
        learner().fit(frame, y).predict(frame.assign(outcome=y))
    for weights in (rng.random(50), np.ones(50)):
        with pytest.raises(ValueError, match="sample_weight"):
            learner().fit(frame, y, weights)


def test_weights_are_relative_and_zero_leaves_out(rng):
    past, y, _ = SIX.draw(120, rng)
    weighted = CrowdPool().fit(past, y, sample_weight=1000 * (np.arange(120) >= 40))
    assert_allclose(
        weighted.decision_function(past), CrowdPool().fit(past[40:], y[40:]).decision_function(past)
    )
    assert_array_equal(np.isnan(weighted.held_out_), np.arange(120) < 40)
