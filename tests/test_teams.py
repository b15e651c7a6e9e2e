"""Whom do I need, who is good, and who is useful?"""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from typer.testing import CliRunner

from crowdworth import CrowdPool, InputError, choose_team, pool_crowd
from crowdworth.cli import app
from crowdworth.panels.skill import skills
from crowdworth.shipped import EXAMPLE
from crowdworth.study.scores import log_loss

ECHOES, OUTSIDERS = [f"echo-{n}" for n in range(8)], ["out-a", "out-b"]


def echoes_and_outsiders(questions, seed=0):
    """Eight calibrated forecasters share nine tenths of their error. Two weaker ones share none."""
    rng = np.random.default_rng(seed)
    outcomes, noise = rng.integers(2, size=questions), rng.normal(size=(questions, 10))
    noise[:, :8] = 0.1**0.5 * noise[:, :8] + 0.9**0.5 * rng.normal(size=(questions, 1))
    strength = np.array([0.6] * 8 + [0.45] * 2)
    said = expit(2 * strength * (strength * (2 * outcomes[:, None] - 1) + noise))
    return pd.DataFrame(said, columns=ECHOES + OUTSIDERS).assign(question=range(questions), outcome=outcomes)


TABLE = echoes_and_outsiders(600)


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.mark.parametrize("seed", range(5))
def test_a_team_of_three_takes_both_outsiders(seed):
    members = choose_team(echoes_and_outsiders(300, seed), size=3).members
    assert len(members) == 3
    assert set(OUTSIDERS) < set(members["forecaster"])


def test_the_curve_is_what_the_team_scores_on_fresh_questions():
    team, fresh = choose_team(TABLE), echoes_and_outsiders(20_000, seed=99)
    assert set(OUTSIDERS) < set(team.smallest)
    assert list(team.members["excess_lower"][: len(team.smallest)] <= 0)[-2:] == [False, True]
    for row in team.members[:4].itertuples():
        names = list(team.members["forecaster"][: row.size])
        pool = CrowdPool().fit(TABLE[names], TABLE["outcome"])
        assert row.lower < log_loss(pool.decision_function(fresh[names]), fresh["outcome"]).mean() < row.upper
    assert team.members["log_loss"].iloc[-1] == pytest.approx(team.whole_log_loss, abs=1e-6)


def test_choosing_among_guessers_gains_nothing():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(expit(rng.normal(size=(120, 80)))).add_prefix("f")
    table = table.assign(question=range(120), outcome=rng.integers(2, size=120))
    assert choose_team(table, size=10).members["log_loss"].min() > np.log(2) - 0.02


def test_kept_members_come_first_and_costs_change_the_rest():
    costs = dict.fromkeys(ECHOES, 10) | {"echo-5": 1, "out-a": 1000, "out-b": 2, "retired": 5}
    members = choose_team(TABLE, costs=costs, size=3).members
    assert list(members["forecaster"][:2]) == ["echo-5", "out-b"]
    assert list(members["cost"]) == [1, 3, 13]
    team = choose_team(TABLE, keep=["echo-1", "echo-0"], size=4)
    assert list(team.members["forecaster"][:2]) == ["echo-1", "echo-0"]
    assert set(team.members["forecaster"][2:]) == set(OUTSIDERS)


def test_the_order_of_rows_and_columns_changes_nothing():
    table = TABLE[:150].assign(twin=TABLE["out-a"])
    shuffled = table.sample(frac=1, random_state=0).iloc[:, ::-1]
    pd.testing.assert_frame_equal(choose_team(table).members, choose_team(shuffled).members, atol=2e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": 0}, "--size"),
        ({"size": 1, "keep": OUTSIDERS}, "--size"),
        ({"keep": "nobody"}, "no forecaster 'nobody'"),
        ({"costs": dict.fromkeys(ECHOES, 1)}, "no cost for 'out-a', 'out-b'"),
        ({"costs": dict.fromkeys(ECHOES + OUTSIDERS, -1)}, "plain number"),
        ({"costs": dict.fromkeys(ECHOES + OUTSIDERS, "1,200")}, "plain number"),
        ({"costs": "absent.csv"}, "--costs"),
    ],
)
def test_bad_wishes_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        choose_team(TABLE[:40], **options)


def test_the_command_writes_the_team_and_prints_json(tmp_path):
    TABLE[:200].rename(columns={"out-a": "=out"}).to_csv(tmp_path / "in.csv", index=False)
    prices = "".join(f"{name};$0,5\n" for name in [*ECHOES, "=out", "out-b"])
    (tmp_path / "costs.csv").write_text(f"Prices\n\nForecaster;Cost\n{prices}")
    for _ in range(2):
        result = run(
            "team",
            tmp_path / "in.csv",
            "--out",
            tmp_path,
            "--costs",
            tmp_path / "costs.csv",
            "--keep",
            "=out",
            "--json",
        )
    found, written = json.loads(result.stdout), pd.read_csv(tmp_path / "team.csv")
    assert (found["smallest"][0], written["forecaster"][0]) == ("=out", "'=out")
    assert [member["log_loss"] for member in found["members"]] == list(written["log_loss"])
    assert written["cost"].iloc[-1] == 5
    assert "cannot be told from the whole crowd" in run("team", tmp_path / "in.csv").stdout


def test_pool_names_the_same_team():
    assert pool_crowd(EXAMPLE).team.members.equals(choose_team(EXAMPLE).members)


def test_a_team_for_questions_with_options():
    said = pd.DataFrame(logit(TABLE[ECHOES + OUTSIDERS].to_numpy()), columns=ECHOES + OUTSIDERS)
    winners = np.random.default_rng(0).integers(3, size=200)
    won = np.arange(600) % 3 == winners.repeat(3)
    said = expit(said.mul(np.where(won == TABLE["outcome"], 1, -1), axis=0) - 0.7)
    table = said.assign(question=np.arange(600) // 3, option=list("abc") * 200, outcome=1 * won)
    members = choose_team(table).members
    assert set(OUTSIDERS) < set(members["forecaster"][:3])
    assert members["log_loss"][2] < members["log_loss"][0] < np.log(3)


def test_the_worst_by_their_own_score_can_be_the_costliest_to_lose():
    rows = pool_crowd(TABLE).forecasters.set_index("forecaster")
    assert (
        set(rows["skill"].nsmallest(2).index) == set(rows["contribution"].nlargest(2).index) == set(OUTSIDERS)
    )
    assert (rows.loc[OUTSIDERS, "contribution_lower"] > 0).all()
    assert rows.loc[ECHOES, "contribution"].abs().max() < 0.005
    fresh, losses = echoes_and_outsiders(50_000, seed=99), []
    for names in (ECHOES + OUTSIDERS, [*ECHOES, "out-b"]):
        pool = CrowdPool().fit(TABLE[names], TABLE["outcome"])
        losses.append(log_loss(pool.decision_function(fresh[names]), fresh["outcome"]).mean())
    assert (
        rows.loc["out-a", "contribution_lower"]
        < losses[1] - losses[0]
        < rows.loc["out-a", "contribution_upper"]
    )


def test_a_copy_contributes_nothing():
    rows = pool_crowd(TABLE[:200].assign(twin=TABLE["out-a"])).forecasters.set_index("forecaster")
    assert rows.loc[["twin", "out-a"]].filter(like="contribution").abs().max(axis=None) < 1e-6


def invented_losses(rng, forecasters=40, questions=300):
    """The worst forecasters pick the easiest questions, and records differ greatly in length."""
    truth, difficulty = rng.normal(0, 0.08, forecasters), rng.exponential(0.5, questions)
    chances = expit(25 * truth * (difficulty[:, None] - 0.5)) * np.geomspace(0.05, 1, forecasters)
    question, who = np.nonzero(rng.random(chances.shape) < chances)
    loss = difficulty[question] - truth[who] + rng.normal(0, 0.3, len(who))
    return pd.DataFrame({"forecaster": who, "question": question, "event": question, "loss": loss}), truth


def test_skill_compares_on_the_same_questions_and_its_interval_covers():
    rng, covered, ours, raw = np.random.default_rng(0), [], [], []
    for _ in range(20):
        answers, truth = invented_losses(rng)
        found = skills(answers).assign(truth=pd.Series(truth - truth.mean()))
        covered += list(found["truth"].between(found["skill_lower"], found["skill_upper"]))
        ours.append(found["skill"].corr(found["truth"]))
        raw.append(found["truth"].corr(-answers.groupby("forecaster")["loss"].mean()))
    assert 0.9 < np.mean(covered) < 0.99
    assert np.mean(raw) < 0 < 0.75 < np.mean(ours)


def test_in_a_full_table_skill_keeps_the_order_of_log_loss():
    rows = pool_crowd(TABLE.assign(rash=TABLE["echo-0"].round()), quick=True).forecasters
    assert rows.sort_values("log_loss")["skill"].is_monotonic_decreasing


def test_two_lucky_answers_do_not_top_the_table():
    lucky = (0.01 + 0.98 * TABLE["outcome"]).where(TABLE.index < 2)
    table = TABLE.assign(lucky=lucky, best=expit(logit(TABLE[["echo-0", *OUTSIDERS]]).sum(axis=1)))
    rows = pool_crowd(table, quick=True).forecasters.set_index("forecaster")
    assert (rows["log_loss"].idxmin(), rows["skill"].idxmax()) == ("lucky", "best")


def dated(table):
    made = pd.Timestamp("2020-01-01") + pd.to_timedelta(2 * table["question"], "D")
    return table.assign(forecast_at=made, resolved_at=made + pd.Timedelta(days=10))


def test_a_team_cannot_borrow_a_new_base_rate_from_those_it_leaves_out():
    rng, rates = np.random.default_rng(1), np.where(np.arange(300) < 70, 0.15, 0.85)
    table = pd.DataFrame(expit(logit(rates)[:, None] + 0.4 * rng.normal(size=(300, 4)))).add_prefix("f")
    table = dated(table.assign(stuck=0.15, question=range(300), outcome=(rng.random(300) < rates) * 1))
    team = choose_team(table, keep="stuck", size=1)
    assert team.members["log_loss"].iloc[0] > np.log(2)
    assert not team.smallest


@pytest.mark.parametrize(("answers", "place"), [(slice(0, 560), -1), (slice(520, 600), 0)])
def test_the_best_forecaster_joins_last_if_they_left_and_first_if_they_came_late(answers, place):
    rng, said = np.random.default_rng(0), np.full(600, np.nan)
    said[answers] = expit(2.5 * (2.5 * (TABLE["outcome"] - 0.5) + rng.normal(size=600)))[answers]
    team = choose_team(dated(TABLE.assign(star=said)))
    assert team.members["forecaster"].iloc[place] == "star"
    assert ("stopped answering join last: star" in team.design) == bool(place)


def test_nobody_gets_an_interval_before_the_rare_outcome_has_come():
    found = pool_crowd(TABLE[:60].assign(outcome=0)).forecasters
    assert found["skill"].notna().all()
    assert found.filter(regex="_lower|_upper").isna().all(axis=None)


def test_the_base_rate_step_is_upward_if_rare_events_outran_their_forecasts():
    rng = np.random.default_rng(0)
    outcomes = (rng.random(2_050) < 0.1) * 1.0
    said = expit(logit(0.1) - 0.5 + 1.5 * (1.5 * (outcomes[:, None] - 0.5) + rng.normal(size=(2_050, 6))))
    outcomes[2_000:] = np.nan
    table = pd.DataFrame(said).add_prefix("f").assign(question=range(2_050), outcome=outcomes)
    assert (pool_crowd(table, quick=True).steps["base_rate"] > 0).all()
