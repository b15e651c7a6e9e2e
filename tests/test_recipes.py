"""The manual's recipes, run as written on invented files of each export's shape."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from crowdworth.cli import app

PAGE = Path(__file__).parents[1] / "book/manual/recipes.md"
RECIPES = re.findall(r"^\$ crowdworth (.*)", PAGE.read_text("utf-8"), re.M)
LONG = pd.read_csv(
    Path(__file__).parent / "data/inputs/clean.csv", parse_dates=["forecast_at", "resolved_at"]
)
DONE = LONG.dropna(subset="outcome").astype({"outcome": int})


def save(name, **columns):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(columns).to_csv(name, index=False)


def crowd_labels():
    truth = DONE.drop_duplicates("question")
    save(
        "answer.csv", question=DONE.question, worker=DONE.index % 5 + 890, answer=1 * (DONE.probability > 0.5)
    )
    save("truth.csv", question=truth.question, truth=truth.outcome)
    return "Questions: 60 resolved, 0 open. Forecasters: 5.\nRows left out: none."


def automl():
    for name, rows in DONE.groupby("forecaster"):
        save(f"automl/{name}/predictions_validation.csv", target=rows.outcome, prediction=rows.probability)
    return "Questions: 60 resolved, 0 open. Forecasters: 5.\nRows left out: none."


def metaculus():
    number = DONE.index // 5
    others = {0: "annulled", 1: "annulled", 2: "41.5", 3: "Canada", 4: "1"}
    save(
        "pro_forecasts.csv.gz",
        forecast_id=DONE.index + 28_000_000,
        question_id=number + 35_000,
        created_at=DONE.forecast_at,
        probability_yes=DONE.probability.mask(number.isin([2, 3, 4])),
        forecast_timestamp=DONE.forecast_at.dt.strftime("%Y-%m-%d 22:12:07.763148+00"),
        forecaster=DONE.forecaster,
        resolution=[others.get(at, ["no", "yes"][y]) for at, y in zip(number, DONE.outcome, strict=True)],
        actual_resolve_time=DONE.resolved_at.dt.strftime("%Y-%m-%d 11:40:00+00"),
        question_weight=1.0,
    )
    left_out = "15 no probabilities, 10 question annulled"
    return f"Questions: 55 resolved, 0 open. Forecasters: 5.\nRows left out: {left_out}."


def three_options():
    shares = {"a": LONG.probability, "b": (1 - LONG.probability) / 4, "c": (1 - LONG.probability) * 3 / 4}
    rows = pd.concat([LONG.assign(option=name, probability=share) for name, share in shares.items()])
    return rows.assign(winner=rows.outcome.map({1: "a", 0: "c"})).reset_index()


def good_judgment():
    rows = three_options().query("question < 'q41'")
    asked = three_options().drop_duplicates("question")
    save(
        "forecasts.csv.gz",
        ifp_id=rows.question,
        user_id=rows.forecaster,
        answer_option=rows.option,
        value=rows.probability,
        fcast_date=rows.forecast_at,
        timestamp=rows.forecast_at + pd.Timedelta(hours=16),
    )
    save(
        "ifps.csv",
        ifp_id=asked.question,
        q_text='Will "it", happen?',
        date_closed=asked.resolved_at.dt.strftime("%m/%d/%y"),
        outcome=asked.winner,
    )
    return "Questions: 40 resolved, 0 open. Forecasters: 5.\nRows left out: none."


def hub():
    rows = three_options()
    number = rows["index"] // 5
    rows = pd.DataFrame(
        {
            "reference_date": pd.Timestamp("2024-12-07") + pd.to_timedelta(number // 4 * 7, "D"),
            "location": np.array(["06", "12", "US", "48"])[number % 4],
            "output_type": "pmf",
            "output_type_id": rows.option,
            "value": rows.probability,
            "oracle_value": (1 * (rows.option == rows.winner)).where(rows.winner.notna()),
            "model": rows.forecaster,
        }
    ).assign(target_end_date=lambda table: table.reference_date + pd.Timedelta(days=7))
    save(
        "hub/oracle-output.csv",
        **rows.drop(columns=["reference_date", "value", "model"]).dropna().drop_duplicates(),
    )
    rows = pd.concat([rows, rows.assign(output_type="quantile", output_type_id="0.5", value=725.0)])
    for (model, day), part in rows.groupby(["model", "reference_date"]):
        save(
            f"hub/model-output/{model}/{day:%Y-%m-%d}-{model}.csv",
            **part.drop(columns=["model", "oracle_value"]),
        )
    return "Questions: 60 resolved, 4 open. Forecasters: 5.\nRows left out: none."


@pytest.mark.parametrize(
    ("invent", "recipe"),
    list(zip([crowd_labels, automl, metaculus, good_judgment, hub], RECIPES, strict=True)),
)
def test_recipe(invent, recipe, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    expected = invent()
    words = [
        str(each)
        for word in shlex.split(recipe)
        for each in (sorted(Path().glob(word)) if "*" in word else [word])
    ]
    result = CliRunner().invoke(app, words, catch_exceptions=False)
    assert result.output.startswith(expected), result.output
    assert "chances of no" not in result.output
