"""Stage 4's worlds, peers and gates. Nothing here draws from the final seed."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy import stats
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from typer.testing import CliRunner

from crowdworth.cli import app
from crowdworth.errors import InputError
from crowdworth.pools import ridge, rivals
from crowdworth.robustness import stage4, verdicts, worlds
from crowdworth.robustness.frozen import Stage4
from crowdworth.study.scores import expected_regret

CONFIGS = Path(__file__).parents[1] / "configs"
CONFIG = CONFIGS / "stage4" / "assumptions-v3.yml"
PLAN = Stage4.load(CONFIG, seed=1).config


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("name", PLAN.cells)
def test_posterior_is_the_ratio_of_densities(name, rng):
    world = PLAN.cells[name]
    signals = worlds.future(world, 6, rng).signals
    for row, log_odds in zip(signals, worlds.posterior(world, signals), strict=True):
        seen, nu = ~np.isnan(row), world.tail_degrees
        mean, cov = np.resize(world.strength, len(row))[seen], worlds.correlation(world)[np.ix_(seen, seen)]
        noise = (
            stats.multivariate_t(shape=cov * (nu - 2) / nu, df=nu)
            if nu
            else stats.multivariate_normal(cov=cov)
        )
        expected = logit(world.prior) + noise.logpdf(row[seen] - mean) - noise.logpdf(row[seen] + mean)
        assert log_odds == pytest.approx(expected)


@pytest.mark.parametrize(
    "name", ["heavy-tails", "overlapping-sources", "two-sources", "regrouping", "everything"]
)
def test_posterior_is_calibrated_on_the_questions_drawn(name, rng):
    test = worlds.future(PLAN.cells[name], 30_000, rng)
    fit = LogisticRegression().fit(worlds.posterior(PLAN.cells[name], test.signals)[:, None], test.outcomes)
    assert (fit.coef_.item(), fit.intercept_.item()) == pytest.approx((1, 0), abs=0.07)


def test_groups_change_midway(rng):
    past = worlds.history(PLAN.cells["regrouping"], 8000, rng)
    noise = past.signals - 0.45 * (2 * past.outcomes[:, None] - 1)
    halves = [np.corrcoef(half.T)[[0, 10], [1, 11]] for half in np.split(noise, 2)]
    np.testing.assert_allclose(halves, [[0, 0.75], [0.75, 0]], atol=0.05)


def test_everything_shows_in_the_forecasts(rng):
    world = PLAN.cells["everything"]
    past, test = worlds.history(world, 400, rng), worlds.future(world, 400, rng)
    assert np.flatnonzero(np.isnan(past.forecasts).all(axis=0)).tolist() == [0, 5, 10]
    assert np.isnan(test.forecasts).mean(axis=0) == pytest.approx([0.45] * 26, abs=0.1)
    assert set(test.forecasts[~np.isnan(test.forecasts)]) == {tenth / 10 for tenth in range(11)}
    np.testing.assert_array_equal(past.forecasts[:, 12:20], past.forecasts[:, [11] * 8])
    assert pd.Series(past.outcomes).groupby(past.events).nunique().tolist() == [1] * 100


def test_second_sources_cut_across_the_groups():
    first = worlds.correlation(PLAN.cells["two-sources"])[0]
    assert first[[0, 1, 3, 5, 6]].tolist() == [1, 0.375, 0.75, 0, 0.375]


def test_the_longer_run_of_the_control_extends_the_short_one():
    small = PLAN.model_copy(update={"worlds": (), "repetitions": 2, "control_repetitions": {100: 3}})
    longer = stage4.control_regrets(small, jobs=1)
    assert longer.groupby("train").size().to_dict() == {100: 6, 400: 4}
    assert len(longer.merge(stage4.regrets(small, jobs=1))) == 8


def test_the_controls_count_is_the_studys():
    assert worlds.effective_count(PLAN.control) == pytest.approx(5 / 4 + 3 / 2.5 + 2 / 1.75 + 2)


def test_regret_is_the_divergence():
    regret = expected_regret(logit(np.array([0.3])), logit(np.array([0.8])))
    assert regret == pytest.approx(stats.entropy([0.8, 0.2], [0.3, 0.7]))


@pytest.mark.parametrize("name", ["control", "wide", "everything"])
def test_ridge_path_is_scikit_learns(name, rng):
    past = worlds.history(PLAN.cells[name], 100, rng)
    x = rivals.filled(logit(past.forecasts.clip(0.001, 0.999)))
    path = ridge.ridge_path(np.c_[x, np.ones(100)], past.outcomes, rivals.PENALTIES, np.ones((1, 100), bool))
    for penalty, (ours,) in zip(rivals.PENALTIES, path, strict=True):
        fit = LogisticRegression(C=1 / penalty, solver="newton-cholesky", tol=1e-9).fit(x, past.outcomes)
        assert expit(x @ ours[:-1] + ours[-1]) == pytest.approx(fit.predict_proba(x)[:, 1], abs=0.002)


def test_folds_keep_events_whole_and_spread_a_rare_outcome():
    events = np.arange(60) // 3
    outcomes = (events % 4 == 0).astype(int)
    folds = rivals.event_folds(outcomes, events)
    assert np.ptp(folds.reshape(20, 3), axis=1).max() == 0
    assert np.bincount(folds, outcomes).tolist() == [3] * 5


@pytest.mark.parametrize("peer", [rivals.RidgeStack, rivals.ShrunkDiscriminant, rivals.GreedySelection])
def test_peers_find_the_one_who_knows(peer, rng):
    forecasts = expit(2 * rng.standard_normal((3000, 4)))
    pool = peer().fit(forecasts, rng.random(3000) < forecasts[:, 2])
    assert np.abs(pool.predict_proba(forecasts)[:, 1] - forecasts[:, 2]).mean() < 0.03


@pytest.mark.parametrize(
    ("usual", "exceptions", "passed"),
    [
        (0.004, {}, [True, True, True]),
        (0.004, {"control": 0.022}, [False, True, True]),
        (0.004, {"gaps": 0.015}, [True, False, True]),
        (0.006, {}, [True, True, False]),
    ],
)
def test_each_gate_can_fail_alone(usual, exceptions, passed):
    rows = [
        (world, 100, repetition, method, regret)
        for world, repetition in product(PLAN.cells, range(3))
        for method, regret in [
            ("crowd_pool", exceptions.get(world, usual)),
            ("inferred_groups", 0.02),
            ("median", 0.01),
        ]
    ]
    gates = verdicts.gates(
        PLAN, pd.DataFrame(rows, columns=["world", "train", "repetition", "method", "regret"])
    )
    assert gates["passed"].tolist() == passed
    assert gates.loc["G2", "estimate"] == pytest.approx(exceptions.get("gaps", usual) - 0.01)


def test_coverage_counts_misses_on_both_sides():
    fits = pd.DataFrame(
        {"world": "w", "truth": 3, "estimate": 3, "lower": [1, 2, 2, 4], "upper": [2, 4, 5, 5]}
    )
    assert verdicts.coverage(fits).loc[0, ["covered", "width"]].tolist() == [0.5, 1.75]


def test_results_do_not_depend_on_jobs():
    small = PLAN.model_copy(update={"worlds": PLAN.worlds[-1:], "histories": (100,), "repetitions": 2})
    alone = stage4.regrets(small, jobs=1)
    pd.testing.assert_frame_equal(alone, stage4.regrets(small, jobs=2), check_exact=True)
    assert len(alone) == 2 * 2 * 10


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"gap": 0.1}, "unknown key; allowed are name"),
        ({"earlier_groups": [2]}, "add up to 12"),
        ({"newcomers": [12]}, "columns 0 to 11"),
        ({"name": "control"}, "allowed once"),
        ({"strength": [0.2, 0.4]}, "coverage.worlds: 'gaps'"),
    ],
)
def test_a_bad_world_is_explained(change, message, tmp_path):
    settings = yaml.safe_load(CONFIG.read_bytes())
    settings["worlds"][0] |= change
    (tmp_path / "bad.yml").write_text(yaml.safe_dump(settings))
    with pytest.raises(InputError, match=message):
        Stage4.load(tmp_path / "bad.yml")


def test_run_points_to_the_notebook(tmp_path):
    result = CliRunner().invoke(app, ["run", str(CONFIG), "--seed", "1", "--out", str(tmp_path / "runs")])
    assert result.exit_code == 2
    assert "notebooks/assumptions.py or drift.py" in result.output
    assert not (tmp_path / "runs").exists()
