"""A dated record: what has changed is forgotten, and nothing else."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from crowds import Crowd, grouped, long_table, regret
from numpy.testing import assert_allclose
from scipy.special import expit, logit

from crowdworth import CrowdPool, pool_crowd, write_results

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
BEFORE = Crowd(grouped([4, 2, 1, 1], 0.7))
INVERTED = replace(BEFORE, confidence=np.array([1] * 7 + [-1]))
BOLDER = replace(BEFORE, confidence=np.array([1] * 6 + [3, 1]))
CHANGES = {
    "a feed inverted": (INVERTED, 7),
    "a forecaster turned bold": (BOLDER, 6),
    "groups re-formed": (Crowd(grouped([1, 1, 2, 4], 0.7)), None),
    "the base rate fell unnoticed": (replace(BEFORE, prior=0.15, bias=-logit(0.15)), None),
}


def record(after, seed=0):
    rng = np.random.default_rng(seed)
    (old, old_y, _), (new, new_y, _) = BEFORE.draw(350, rng), after.draw(150, rng)
    now, _, exact = after.draw(100, rng)
    return np.vstack([old, new]), np.append(old_y, new_y), now, exact


@pytest.mark.parametrize(("after", "who"), CHANGES.values(), ids=CHANGES)
def test_a_change_is_found_dated_and_followed(after, who):
    past, y, now, exact = record(after)
    dated = CrowdPool().fit(past, y, times=np.arange(500), unresolved=now)
    assert [change.voice for change in dated.changes_] == [who]
    assert dated.changes_[0].time == pytest.approx(350, abs=35)
    undated = regret(CrowdPool().fit(past, y).decision_function(now), exact)
    assert regret(dated.guarded(now).log_odds, exact) < undated / 3


def test_a_voice_that_differs_only_on_open_questions_moves_weight_to_the_fallback():
    rng = np.random.default_rng(0)
    (past, y, _), (now, _, exact) = BEFORE.draw(400, rng), BOLDER.draw(100, rng)
    pool = CrowdPool().fit(past, y, times=np.arange(400), unresolved=now)
    guarded, unguarded = pool.guarded(now), pool.guarded(now, withheld=0)
    assert pool.changes_ == []
    assert [change.voice for change in guarded.changes] == [6]
    assert guarded.withheld > 0
    assert regret(guarded.log_odds, exact) < regret(unguarded.log_odds, exact)


def test_a_steady_crowd_loses_nothing_and_seldom_names_anyone():
    named, costs = 0, []
    for seed in range(20):
        past, y, now, exact = record(BEFORE, seed)
        dated, undated = (
            CrowdPool().fit(past, y, times=times, unresolved=now) for times in (np.arange(500), None)
        )
        named += bool(dated.changes_)
        costs.append(
            regret(dated.guarded(now).log_odds, exact) - regret(undated.guarded(now).log_odds, exact)
        )
    assert named <= 1
    assert np.mean(costs) < 0.0005


def test_held_out_questions_never_learn_from_later_ones():
    past, y, _, _ = record(BEFORE)
    held_out, flipped = (
        CrowdPool().fit(past, outcomes, times=np.arange(500)).held_out_
        for outcomes in (y, np.append(y[:450], 1 - y[450:]))
    )
    assert_allclose(flipped[:400], held_out[:400], rtol=0, atol=1e-10)
    assert np.isnan(held_out[:80]).all()
    assert np.isfinite(held_out[90:]).all()


@pytest.mark.parametrize(
    ("times", "untested"), [(np.maximum(np.arange(500), 495), 496), (np.minimum(np.arange(500), 20), 20)]
)
def test_a_record_mostly_of_one_date_is_still_tested_forward(times, untested):
    past, y, _, _ = record(BEFORE)
    held_out = CrowdPool().fit(past, y, times=times).held_out_
    assert np.isnan(held_out[:untested]).all()
    assert np.isfinite(held_out[untested:]).all()


def test_times_may_be_numbers_dates_or_text_in_any_order():
    past, y, now, _ = record(INVERTED)
    days, order = pd.date_range("2025-01-01", periods=500), np.random.default_rng(0).permutation(500)
    expected = CrowdPool().fit(past, y, times=np.arange(500)).decision_function(now)
    for times in (days, days.tz_localize("Asia/Tokyo"), days.strftime("%Y-%m-%d"), days.date):
        pool = CrowdPool().fit(past[order], y[order], times=times[order])
        assert_allclose(pool.decision_function(now), expected, atol=1e-6)
    with pytest.raises(ValueError, match="times must be"):
        CrowdPool().fit(past, y, times=["soon"] * 500)


def test_the_results_say_who_changed_when_and_how(tmp_path):
    past, y, now, _ = record(INVERTED)
    result = pool_crowd(long_table(past, y, now, dated=True))
    write_results(result, tmp_path)
    changed = pd.read_csv(tmp_path / "forecasters.csv", parse_dates=["changed_at"]).dropna(
        subset="changed_at"
    )
    assert list(changed["forecaster"]) == ["f7"]
    assert abs(changed["changed_at"].iloc[0] - pd.Timestamp("2025-12-17")) < pd.Timedelta(days=35)
    assert "Over time" in (tmp_path / "report.html").read_text(encoding="utf-8")
    weights = result.weights_over_time["f7"]
    assert weights.iloc[0] > 0.5 > -0.5 > weights.iloc[-1]
    loaded = CrowdPool.load(tmp_path / "model.json")
    assert loaded.changes_ == result.pool.changes_


@pytest.mark.parametrize("seed", range(10))
def test_a_crowd_is_not_taken_for_biased_because_its_yeses_resolve_first(seed):
    rng = np.random.default_rng(seed)
    y = rng.random(500) < 0.3
    said = expit(
        logit(0.3) + y[:, None] - 0.5 + rng.normal(size=(500, 8)) * 0.8 + rng.normal(size=(500, 1)) * 0.6
    )
    resolved = rng.random(500) < np.where(y, 0.5, 0.05)
    assert CrowdPool().fit(said[resolved], y[resolved]).guarded(said[~resolved]).withheld > 0.5
