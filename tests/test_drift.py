"""The drifting worlds, their gates and their lock. Nothing here draws from the final seed."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy import stats
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from typer.testing import CliRunner

from crowdworth.cli import app
from crowdworth.errors import InputError
from crowdworth.pools.crowd import CrowdPool
from crowdworth.robustness import drift, spells, worlds
from crowdworth.robustness.frozen import DriftTrial
from crowdworth.runs.lock import Lock

CONFIG = Path(__file__).parents[1] / "configs" / "stage4" / "drift-v2.yml"
PLAN = DriftTrial.load(CONFIG, seed=1).config


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def written(settings, folder):
    (folder / "plan.yml").write_text(yaml.safe_dump(settings))
    return folder / "plan.yml"


@pytest.mark.parametrize(("name", "since"), list(product(PLAN.cells, [0, 110, 300])))
def test_posterior_is_the_ratio_of_the_forecasts_densities(name, since, rng):
    """From what is stated, not from the signals: so the oracle sees nothing that the methods do not."""
    *_, now = spells.record(PLAN.cells[name], 20, since, PLAN.spell, rng)
    drawn = spells.questions(now, 5, rng)
    heard = [column for column in range(12) if column not in now.absent + now.broken]
    a, c, b = (np.array(values)[heard] for values in (now.strength, now.confidence, now.bias))
    group = np.repeat(range(len(now.groups)), now.groups)[heard]
    noise = now.overlap[0] * np.equal.outer(group, group) + (1 - now.overlap[0]) * np.eye(len(heard))
    yes, no = (
        stats.multivariate_normal(b + sign * 2 * c * a**2, noise * np.outer(2 * c * a, 2 * c * a))
        for sign in (1, -1)
    )
    stated = logit(drawn.forecasts[:, heard])
    assert worlds.posterior(now, drawn.signals) == pytest.approx(yes.logpdf(stated) - no.logpdf(stated))


@pytest.mark.parametrize("name", ["broken-feed", "wandering", "everything"])
def test_posterior_is_calibrated_and_no_forecast_adds_to_it(name, rng):
    now = spells.path(PLAN.cells[name], 5, rng)[-1]
    drawn = spells.questions(now, 60_000, rng)
    exact, stated = worlds.posterior(now, drawn.signals), np.nan_to_num(logit(drawn.forecasts))
    alone = LogisticRegression().fit(exact[:, None], drawn.outcomes)
    assert (alone.coef_.item(), alone.intercept_.item()) == pytest.approx((1, 0), abs=0.05)
    stack = LogisticRegression(tol=1e-8, max_iter=1000).fit(stated, drawn.outcomes)
    assert np.std(stack.decision_function(stated) - exact) < 0.1


def test_the_change_comes_exactly_after_the_steady_questions(rng):
    X, y, now = spells.record(PLAN.cells["turnover"], 40, 30, 25, rng)
    assert (len(y), now.absent) == (70, (6, 7, 9))
    gaps = [np.flatnonzero(row).tolist() for row in np.isnan(X)]
    assert gaps == [[3, 4, 5, 11]] * 40 + [[6, 7, 9]] * 30


def test_steps_accumulate_and_the_last_one_stays(rng):
    crowds = spells.path(PLAN.cells["slow-regrouping"], 10, rng)
    assert [crowd.overlap[0] for crowd in crowds] == [0.6, 0.4, 0.2, 0, 0.2, 0.4, 0.6, 0.8, 0.8, 0.8]
    assert [crowd.groups for crowd in crowds] == [(6, 3, 1, 1, 1)] * 3 + [(1, 2, 1, 4, 4)] * 7


def test_traits_take_a_random_walk(rng):
    ends = [spells.path(PLAN.cells["wandering"], 9, rng)[-1] for _ in range(60)]
    moved = np.hstack(
        [[np.log(end.strength) - np.log(0.5), np.log(end.confidence), end.bias] for end in ends]
    )
    np.testing.assert_allclose(np.cov(moved), 9 * 0.1**2 * np.eye(3), atol=0.015)


def test_a_broken_feed_looks_as_before_and_knows_nothing(rng):
    X, y, _ = spells.record(PLAN.cells["broken-feed"], 8000, 8000, 8000, rng)
    stated, outcomes = logit(X[:, 10]).reshape(2, -1), y.reshape(2, -1)
    assert stats.ks_2samp(*stated).pvalue > 0.01
    skill = [np.corrcoef(half)[0, 1] for half in zip(stated, outcomes, strict=True)]
    assert skill == pytest.approx([0.5 / np.sqrt(1.25), 0], abs=0.04)


@pytest.mark.parametrize(
    ("usual", "exceptions", "passed"),
    [
        (0.01, {}, [True, True, True]),
        (0.01, {("steady", 30): 0.02}, [False, True, True]),
        (0.01, {("turnover", 30): 0.04}, [True, False, True]),
        (0.013, {}, [True, True, False]),
    ],
)
def test_each_gate_can_fail_alone(usual, exceptions, passed):
    rows = [
        (world, since, repetition, method, regret)
        for world, since, repetition in product(PLAN.cells, PLAN.since, range(3))
        for method, regret in [
            ("crowd_pool", exceptions.get((world, since), usual)),
            ("undated", usual),
            ("greedy", 0.1),
            ("greedy:30", 0.02),
        ]
    ]
    gates = drift.gates(
        PLAN, pd.DataFrame(rows, columns=["world", "train", "repetition", "method", "regret"])
    )
    assert gates["passed"].tolist() == passed
    assert gates["against"].tolist()[:2] == ["undated", "greedy:30"]
    assert gates.loc["G1", "estimate"] == pytest.approx(0 if passed[0] else 0.01 / 4)


def test_results_do_not_depend_on_jobs_and_windows_forget():
    small = PLAN.model_copy(update={"worlds": PLAN.worlds[:1], "since": (100,), "repetitions": 2})
    alone = drift.regrets(small, jobs=1)
    pd.testing.assert_frame_equal(alone, drift.regrets(small, jobs=2), check_exact=True)
    means = alone.query("world == 'regrouping'").groupby("method")["regret"].mean()
    assert len(means) == 2 + 21
    assert means["inferred_groups:100"] < means["inferred_groups"] / 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"step": []}, "unknown key; allowed are name"),
        ({"steps": [{}, {"group": [12]}]}, "steps.1.group"),
        ({"steps": [{"groups": [5, 5]}]}, "add up to 12"),
        ({"steps": [{"broken": [12]}]}, "columns 0 to 11"),
        ({"absent": list(range(12))}, "some, not all"),
        ({"newcomers": [1]}, "do not apply"),
        ({"wander": 0.9}, "wander"),
    ],
)
def test_a_bad_world_is_explained(change, message, tmp_path):
    settings = yaml.safe_load(CONFIG.read_bytes())
    settings["worlds"][0] |= change
    with pytest.raises(InputError, match=message):
        DriftTrial.load(written(settings, tmp_path))


def test_freeze_binds_every_step_and_the_use_of_dates(tmp_path, monkeypatch):
    settings = yaml.safe_load(CONFIG.read_bytes()) | {"protocol": None, "seed": 1}
    config, lock = written(settings, tmp_path), tmp_path / "lock.json"
    assert CliRunner().invoke(app, ["freeze", str(config), "--out", str(lock)]).exit_code == 0
    entry = Lock.read(lock).entries[-1]
    assert entry.predictions and entry.has_settings_of(DriftTrial.load(config))
    settings["worlds"][1]["steps"][2]["overlap"] = [0.3]
    assert not entry.has_settings_of(DriftTrial.load(written(settings, tmp_path)))
    fit = CrowdPool.fit
    monkeypatch.setattr(CrowdPool, "fit", lambda *given, times=None, **more: fit(*given, **more))
    assert entry.moved(DriftTrial.load(config).predictions()) == ["dated pool"]
