"""Why this number, how sure is it, and what would another method say?"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from test_teams import ECHOES, OUTSIDERS, TABLE, run

from crowdworth import InputError, pool_crowd, predict_crowd, read_panel
from crowdworth.panels.explaining import STEPS
from crowdworth.pools.catalogue import POOLS
from crowdworth.report.page import render
from crowdworth.robustness import worlds
from crowdworth.robustness.plan import World
from crowdworth.shipped import EXAMPLE

CLEAN = Path(__file__).parent / "data/inputs/clean.csv"


def asked(table, said):
    """The steps for one open question, among others like the record's."""
    mine = pd.DataFrame([dict(zip(ECHOES + OUTSIDERS, said, strict=True)) | {"question": "mine"}])
    others = table[:100].assign(question=lambda rows: "open " + rows["question"].astype(str), outcome=np.nan)
    pooled = pool_crowd(pd.concat([table[100:], others, mine]), quick=True)
    return pooled.steps.set_index("question").loc["mine"]


def test_each_step_moves_for_its_own_reason():
    outvoted = asked(TABLE, [0.7] * 8 + [0.3] * 2)
    assert outvoted["average"] == pytest.approx(0.62)
    assert outvoted["average"] + outvoted["echoes"] == pytest.approx((0.7 * 1.1 + 0.3 * 2) / 3.1, abs=0.01)
    unanimous = asked(TABLE, [0.7] * 10)
    assert unanimous[["echoes", "records", "base_rate"]].abs().max() < 0.02
    assert unanimous["agreement"] == pytest.approx(expit(3.1 * logit(0.7)) - 0.7, abs=0.03)
    guesses = expit(np.random.default_rng(1).normal(size=len(TABLE)))
    assert asked(TABLE.assign(**{"out-a": guesses}), [0.5] * 8 + [0.9, 0.5])["records"] < -0.08
    hopeful = TABLE.assign(**expit(logit(TABLE[ECHOES + OUTSIDERS]) + 0.85))
    usual = hopeful[ECHOES + OUTSIDERS].mean(axis=None)
    steps = asked(hopeful, [usual] * 10)
    assert steps["base_rate"] == pytest.approx(expit(3.1 * (logit(usual) - 0.85)) - usual, abs=0.05)
    assert abs(steps["agreement"]) < 0.05


def with_options():
    rows = pd.read_csv(CLEAN)
    rows = rows.assign(outcome=rows["outcome"].map({1: "a", 0: "b"}))
    shares = {
        "a": rows["probability"],
        "b": 0.8 * (1 - rows["probability"]),
        "c": 0.2 * (1 - rows["probability"]),
    }
    return pd.concat([rows.assign(option=name, probability=share) for name, share in shares.items()])


TABLES = {
    "example": pd.read_csv(EXAMPLE),
    "options": with_options(),
    "two options": with_options().query("option != 'c'"),
    "nothing resolved": pd.read_csv(CLEAN).assign(outcome=np.nan),
    "votes": pd.read_csv(CLEAN).assign(probability=lambda rows: rows["probability"].round()),
    "a newcomer and a copy": TABLE[:99].assign(
        outcome=TABLE["outcome"][:80], new=TABLE["out-a"][85:] / 2, twin=TABLE["out-b"]
    ),
}


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_the_steps_add_up_and_the_interval_holds_the_pool(table):
    pooled = pool_crowd(table)
    rows, steps = pooled.probabilities, pooled.steps
    np.testing.assert_allclose(steps[["average", *STEPS]].sum(axis=1), rows["probability"], atol=1e-6)
    assert ((rows["lower"] > 0) & (rows["lower"] < rows["probability"])).all()
    assert ((rows["probability"] < rows["upper"]) & (rows["upper"] < 1)).all()
    if pooled.panel.has_options:
        np.testing.assert_allclose(steps.groupby("question")[STEPS].sum(), 0, atol=1e-9)
    assert render(pooled, "table").count("<summary>Why?") == pooled.panel.n_open
    pd.testing.assert_frame_equal(predict_crowd(pooled.pool, table).probabilities, rows)


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"bias": (0.6,), "gaps": 0.3},
        pytest.param(
            {"strength": (0.3, 0.6), "shared": 0.2},
            marks=pytest.mark.xfail(strict=True, reason="With 60 questions it covers about 80% here."),
        ),
    ],
)
def test_the_interval_covers_the_exact_posterior_and_narrows_with_the_record(change):
    tidy = {"groups": (4, 2, 1, 1), "overlap": (0.6,), "strength": (0.5,)}
    world, rng, found = World(name="w", title="", breaks="", **tidy | change), np.random.default_rng(5), []
    for resolved in [60, 600] * 4:
        past, future = worlds.history(world, resolved, rng), worlds.future(world, 100, rng)
        table = pd.DataFrame(np.vstack([past.forecasts, future.forecasts])).add_prefix("f")
        rows = pool_crowd(table.assign(outcome=pd.Series(past.outcomes)), quick=True).probabilities
        exact = pd.Series(expit(worlds.posterior(world, future.signals)))
        found.append(
            (
                resolved,
                exact.between(rows["lower"], rows["upper"]).mean(),
                (rows["upper"] - rows["lower"]).mean(),
            )
        )
    found = pd.DataFrame(found, columns=["resolved", "covered", "width"]).groupby("resolved").mean()
    assert found["covered"].min() > 0.85
    assert found["width"][600] < min(0.15, found["width"][60] / 1.5)


def test_a_voter_who_answers_alone_is_not_taken_at_their_word():
    table = TABLE.assign(voter=TABLE["out-a"].round()).drop(columns="out-a")
    table.loc[590:, "outcome"] = np.nan
    table.loc[599, [*ECHOES, "out-b", "voter"]] = [*[np.nan] * 9, 1]
    happened = table["outcome"][table["voter"] == 1].mean()
    assert pool_crowd(table, quick=True).probabilities["probability"].iloc[-1] == pytest.approx(
        happened, abs=0.1
    )


@pytest.mark.parametrize("name", POOLS)
def test_any_method_of_the_backtest_can_pool(name):
    panel, pooled = read_panel(EXAMPLE), pool_crowd(EXAMPLE, method=name, quick=True)
    rows = pooled.probabilities
    assert rows["probability"].between(rows["lower"], rows["upper"]).all()
    if name != "crowd_pool":
        expected = POOLS[name]().fit(*panel.history()).predict_proba(panel.table(panel.open.index))[:, 1]
        np.testing.assert_allclose(rows["probability"], expected, atol=1e-6)


def test_the_command_pools_by_the_median_and_says_so(tmp_path):
    assert "method median" in run("pool", CLEAN, "--out", tmp_path, "--method", "Median").stdout
    medians = pd.read_csv(CLEAN).query("outcome.isna()").groupby("question")["probability"].median()
    np.testing.assert_allclose(pd.read_csv(tmp_path / "pooled.csv")["probability"], medians)
    assert json.loads((tmp_path / "summary.json").read_text())["method"] == "median"
    assert "<li>Median<b>" in (tmp_path / "report.html").read_text("utf-8")
    assert "ridge_stack" in run("pool", CLEAN, "--out", tmp_path, "--method", "best").stderr
    with pytest.raises(InputError, match="cannot learn"):
        pool_crowd(TABLES["nothing resolved"], method="inferred_groups")


def test_the_verdict_is_that_of_the_method_used():
    assert pool_crowd(TABLE).backtest.answer == "Yes"
    assert pool_crowd(TABLE, method="median").backtest.answer != "Yes"


@pytest.mark.parametrize("resolved", [0, 3, 60])
def test_the_findings_are_strict_json(tmp_path, resolved):
    def strict(text):
        return json.loads(text, parse_constant=pytest.fail)

    table = pd.read_csv(CLEAN)
    table.assign(outcome=table["outcome"].where(table.index < 5 * resolved)).to_csv(
        tmp_path / "in.csv", index=False
    )
    run("pool", tmp_path / "in.csv", "--out", tmp_path)
    found = strict((tmp_path / "summary.json").read_text())
    assert [row["probability"] for row in found["forecasts"]] == list(
        pd.read_csv(tmp_path / "pooled.csv")["probability"]
    )
    assert found["n_resolved"] == resolved
    if resolved == 60:
        assert (
            strict(run("backtest", tmp_path / "in.csv", "--json").stdout)["scores"]
            == found["backtest"]["scores"]
        )
    else:
        assert found["backtest"] is found["team"] is None
