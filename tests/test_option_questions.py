"""Questions with several exclusive options, from the table to the report."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from typer.testing import CliRunner

from crowdworth import CrowdPool, InputError, backtest, pool_crowd, predict_crowd, read_panel
from crowdworth.cli import app

HEAD = "question,option,forecaster,probability,outcome,forecast_at\n"
COLOURS = ("red", "green", "blue", "grey")


def crowd(names=COLOURS, resolved=120, base_rates=0.0, votes=False):
    """Six forecasters who know nothing of base rates. The last 30 questions are open."""
    rng, count, size = np.random.default_rng(0), resolved + 30, len(names)
    won = rng.choice(size, count, p=softmax(base_rates + np.zeros(size)))
    noise = 0.6 * rng.normal(size=(count, 1, size)) + 0.8 * rng.normal(size=(count, 6, size))
    signals = np.eye(size)[won][:, None] + noise
    said = np.eye(size)[signals.argmax(axis=2)] if votes else softmax(signals, axis=2)
    question, forecaster, option = np.indices(said.shape).reshape(3, -1)
    return pd.DataFrame(
        {
            "question": [f"q{at}" for at in question],
            "option": np.array(names)[option],
            "forecaster": [f"f{at}" for at in forecaster],
            "probability": said.ravel(),
            "outcome": np.where(question < resolved, won[question] == option, np.nan),
        }
    )


def by_name(table):
    return table.assign(
        outcome=table["question"].map(table.query("outcome == 1").groupby("question")["option"].first())
    )


def chances(table):
    pooled = pool_crowd(table, quick=True).probabilities
    return pooled.set_index(["question", "option"])["probability"].sort_index()


def read(*lines):
    return read_panel(pd.read_csv(io.StringIO(HEAD + "\n".join(lines)), dtype=str, keep_default_na=False))


def said(panel, forecaster):
    return panel.table(panel.questions.index)[forecaster].tolist()


@pytest.mark.parametrize(
    "names", [COLOURS, ("0", "1", "2"), ("0", "1"), ("Yes", "No"), ("None", "Open", "f")]
)
def test_the_winner_may_be_marked_or_named(names):
    table = crowd(names, 40)
    named, expected = by_name(table), chances(table)
    assert np.allclose(expected.groupby("question").sum(), 1, atol=1e-5)
    for other in (
        named,
        named.assign(outcome=named["outcome"].str.upper().mask(named["question"].duplicated())),
        table.assign(outcome=table["outcome"].replace(0, np.nan)),
    ):
        pd.testing.assert_series_equal(chances(other), expected)


@pytest.mark.parametrize("names", [COLOURS, ("0", "1", "2"), ("Yes", "No")])
def test_a_vote_needs_only_its_own_row(names):
    table = crowd(names, votes=True)
    assert np.allclose(chances(by_name(table).query("probability == 1")), chances(table))


def test_when_every_marked_vote_is_wrong_the_other_option_won():
    panel = read("q,cat,a,1,1", "q,dog,b,1,0", "r,dog,a,1,0", "r,dog,b,1,0")
    assert panel.questions.loc["r", ["option", "outcome"]].tolist() == ["cat", 1]


@pytest.mark.parametrize("listed", [["Yes"], ["Yes", "No"]])
def test_yes_and_no_as_options_change_nothing(listed):
    table = crowd(("Yes", "No"))
    plain = pool_crowd(table.query("option == 'Yes'").drop(columns="option"), quick=True).probabilities
    pooled = chances(by_name(table).query("option in @listed")).xs("Yes", level="option")
    assert np.allclose(pooled[plain["question"]], plain["probability"])


@pytest.mark.parametrize(
    ("lines", "expected", "left_out"),
    [
        (["q,x,b,0.6"], [0.6, 0.2, 0.2], []),
        (["q,x,b,0.6", "q,y,b,0.6", "q,z,b,0.3"], [0.4, 0.4, 0.2], []),
        (["q,x,b,1,,2025-01-01", "q,y,b,1,,2025-01-02"], [0, 1, 0], ["superseded"]),
        (["q,x,b,0.3,,2025-01-01", "q,y,b,0.1,,2025-01-01", "q,z,b,0.8,,2025-01-02"], [0.15, 0.05, 0.8], []),
        (["q,x,b,0.3,,2025-01-01", "q,y,b,0.1,,2025-01-02", "q,z,b,0.6,,2025-01-03"], [0.3, 0.1, 0.6], []),
    ],
)
def test_an_answer_is_made_whole(lines, expected, left_out):
    panel = read("q,x,a,0.2", "q,y,a,0.3", "q,z,a,0.5", *lines)
    assert said(panel, "b") == pytest.approx(expected)
    assert panel.left_out["reason"].tolist() == left_out


def test_nothing_on_every_option_is_no_forecast():
    panel = read("q,x,a,0.2", "q,y,a,0.8", "q,x,b,0", "q,y,b,0")
    assert panel.left_out["reason"].tolist() == ["no forecast"] * 2


def test_a_late_change_of_vote_is_cut():
    panel = read("q,x,a,1,z,2025-01-01", "q,z,b,1,z,2025-01-01", "q,z,a,1,z,2025-01-30")
    assert said(panel, "a") == [1]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["q,x,a,0.5,1", "q,y,a,0.5,1"], "line 3.*Exactly one option wins"),
        (["q,x,a,0.5,x", "q,y,a,0.5,y"], "line 3.*Exactly one option wins"),
        (["q,x,a,0.5,1", "q,y,a,0.5,0", "q,x,b,0.5,0"], "line 4.*Exactly one option wins"),
        (["q,x,a,0.5,0", "q,y,a,0.5,0"], "line 2.*no option won"),
        (["q,x,a,0.5,Labour", "q,y,a,0.5,"], "line 2.*names none of its options"),
        (["q,x,a,0.5", "q,,a,0.5"], "line 3.*names no option"),
        (["q,x,a,0.5", "q,x,a,0.4"], "two forecasts"),
    ],
)
def test_refusals(lines, message):
    with pytest.raises(InputError, match=message):
        read(*lines)


def test_a_winner_that_nobody_listed_is_left_out_unless_a_row_offers_it():
    lines = ["q,x,a,0.5,x", "q,y,a,0.5", "r,x,a,0.5,z", "r,y,a,0.4", "s,x,a,0.5,void", "s,y,a,0.5"]
    assert read(*lines).left_out["reason"].tolist() == ["winner not listed"] * 2 + ["question annulled"] * 2
    assert said(read(*lines, "r,z"), "a") == pytest.approx([0.5, 0.5, 0.4, 0.1])


def test_the_checks_see_through_options():
    table = crowd()
    key = table.query("forecaster == 'f0' and outcome == 1").assign(forecaster="key", probability=1)
    assert "key" not in read_panel(pd.concat([table, key])).forecasters
    assert "chances of no" in str(read_panel(table.assign(probability=1 - table["probability"])).notes)
    few = crowd(resolved=20).query("outcome.notna()")
    again = pd.concat([few.assign(question=few["question"] + f"-{turn}") for turn in range(8)])
    assert read_panel(again).questions["event"].nunique() == 20
    assert read_panel(table).resolved["event"].nunique() == 120


def test_an_option_that_keeps_winning_gets_a_level_which_is_withheld_with_the_rest():
    pool = pool_crowd(crowd(resolved=300, base_rates=np.array([2, 0, 0, 0])), quick=True).pool
    even = pd.DataFrame(0.25, range(4), pool.feature_names_in_)
    rows = pd.DataFrame({"asked": "q", "option": COLOURS})
    red, *others = pool.predict_proba(even, rows)[:, 1]
    assert np.log(red / np.mean(others)) > 0.8
    assert expit(pool.guarded(even, rows, withheld=1).log_odds) == pytest.approx(0.25)


def yes_or_no(resolved):
    return crowd(("Yes", "No"), resolved).query("option == 'Yes'").assign(option="")


def mixed_table():
    parts = {
        "a": crowd(resolved=40),
        "b": crowd(("=x", "y", "z"), 30),
        "c": crowd(("home", "away"), 30),
        "d": yes_or_no(30),
    }
    return pd.concat([part.assign(question=part["question"] + name) for name, part in parts.items()])


def test_the_backtest_scores_questions():
    table = mixed_table().query("outcome.notna()")
    tested = backtest(table, methods=["arithmetic_mean"])
    means = table.groupby(["question", "option"])[["probability", "outcome"]].mean()
    plain = means.xs("", level="option", drop_level=False)
    means = pd.concat([means, 1 - plain])
    mean = tested.scores.set_index("method").loc["arithmetic_mean"]
    assert "all 130 resolved questions" in tested.design
    assert mean["log_loss"] == pytest.approx(-np.log(means.query("outcome == 1")["probability"]).mean(), 1e-3)
    assert mean["brier"] == pytest.approx(((means["probability"] - means["outcome"]) ** 2).sum() / 260, 1e-3)
    assert mean["log_loss_lower"] < mean["log_loss_difference"] < mean["log_loss_upper"]


def test_the_command_and_its_saved_model(tmp_path):
    table, file, out = mixed_table(), tmp_path / "table.csv", tmp_path / "out"
    table.rename(columns={"option": "pick"}).to_csv(file, index=False)
    for _ in range(2):  # It knows its own files.
        result = CliRunner().invoke(app, ["pool", str(file), "--option", "pick", "--out", str(out)])
        assert "Questions: 130 resolved, 120 open" in result.output
    pooled = pd.read_csv(out / "pooled.csv")
    assert np.allclose(pooled.dropna().groupby("question")["probability"].sum(), 1, atol=1e-5)
    assert "'=x" in set(pooled["option"])
    assert pd.read_csv(out / "forecasters.csv")["resolved"].eq(130).all()
    predicted = predict_crowd(out / "model.json", table)
    assert np.allclose(predicted.probabilities["probability"], pooled["probability"])
    assert len(predicted.panel.left_out) == table["outcome"].count()


@pytest.mark.parametrize("unlike", [False, True])
@pytest.mark.parametrize("with_options", [False, True])
def test_predict_proba_on_the_saved_model_is_the_commands_answer(with_options, unlike, tmp_path):
    table = mixed_table() if with_options else yes_or_no(120).drop(columns="option")
    if unlike:
        table = table.assign(probability=table["probability"] ** np.where(table["outcome"].isna(), 4, 1))
    table.to_csv(tmp_path / "table.csv", index=False)
    result = CliRunner().invoke(app, ["pool", str(tmp_path / "table.csv"), "--out", str(tmp_path), "--quick"])
    assert ("from the record" in " ".join(result.output.split())) == unlike
    panel = read_panel(tmp_path / "table.csv")
    options = panel.open if with_options else None
    found = CrowdPool.load(tmp_path / "model.json").predict_proba(panel.table(panel.open.index), options)
    pooled = pd.read_csv(tmp_path / "pooled.csv", keep_default_na=False).replace("'=x", "=x")
    if with_options:
        pooled = panel.open[["asked", "option"]].merge(pooled.rename(columns={"question": "asked"}))
    np.testing.assert_allclose(found[:, 1], pooled["probability"], atol=1e-6)


@pytest.mark.parametrize("resolved", [0, 1, 3])
def test_little_or_no_history(resolved):
    pooled = pool_crowd(crowd(resolved=resolved)).probabilities
    assert np.allclose(pooled.groupby("question")["probability"].sum(), 1, atol=1e-5)


def test_a_column_of_answers_is_no_option():
    table = crowd(("Yes", "No")).query("option == 'Yes'").drop(columns="option")
    assert not read_panel(table.assign(answer=np.where(table["probability"] > 0.5, "yes", "no"))).has_options
