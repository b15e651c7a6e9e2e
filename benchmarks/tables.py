"""Time `pool`, `predict`, `backtest` and `team` on files of several shapes: `python benchmarks/tables.py`."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from measure import measure_command
from scipy.special import expit
from yardstick import measure_yardstick

from crowdworth.shipped import EXAMPLE

TEAMS = 20  # which a third of the forecasters belong to
# File name: questions, forecasters, answers to each question, forecasts in each answer.
SHAPES = {
    "team.xlsx": (300, 12, 10, 1),
    "panel.csv": (5_000, 30, 30, 1),
    "models-wide.csv": (50_000, 8, 8, 1),
    "tournament.parquet": (500, 2_000, 200, 4),
    "survey-wide.csv": (100, 3_000, 1_000, 1),
    "crowded.csv": (300, 10_000, 3_000, 1),
    "platform.csv": (10_000, 30_000, 100, 1),
    "largest.csv": (20_000, 5_000, 100, 1),
}


def invented(questions: int, forecasters: int, answers: int, updates: int) -> pd.DataFrame:
    """A long table whose last tenth of questions is open. A few answer far more than the rest."""
    rng = np.random.default_rng(0)
    activity = (np.arange(forecasters) + 10.0) ** -0.8
    chosen = [rng.choice(forecasters, answers, False, activity / activity.sum()) for _ in range(questions)]
    who = np.concatenate(chosen).repeat(updates)
    what = np.arange(questions).repeat(answers * updates)
    outcomes, sources = rng.integers(2, size=questions), rng.normal(size=(questions, TEAMS + 1))
    own = np.where(who % 3 == 0, sources[what, who // 3 % TEAMS], rng.normal(size=len(who)))
    noise = 0.5 * sources[what, -1] + 0.6 * own + 0.6 * rng.normal(size=len(who))
    seconds = np.arange(len(who)) % updates * 7 * 86_400 + rng.integers(86_400, size=len(who))
    opened = pd.Timestamp("2020-01-01") + pd.to_timedelta(what * 1000 // questions, "D")
    resolved = pd.Series(what < 0.9 * questions)
    return pd.DataFrame(
        {
            "question": np.char.add("q", what.astype(str)),
            "forecaster": np.char.add("f", who.astype(str)),
            "probability": expit(outcomes[what] - 0.5 + noise).round(3),
            "outcome": pd.Series(outcomes[what], dtype="Int8").where(resolved),
            "forecast_at": opened + pd.to_timedelta(seconds, "s"),
            "resolved_at": pd.Series(opened + pd.Timedelta(days=30)).where(resolved),
        }
    )


def write(table: pd.DataFrame, path: Path) -> Path:
    if "wide" in path.name:
        about = table.drop(columns=["forecaster", "probability"]).drop_duplicates("question")
        table = about.join(
            table.pivot(index="question", columns="forecaster", values="probability"), on="question"
        )
    {".csv": table.to_csv, ".xlsx": table.to_excel, ".parquet": table.to_parquet}[path.suffix](
        path, index=False
    )
    return path


def main(names: list[str]) -> None:
    yardstick = measure_yardstick()
    print(f"Y = {yardstick:.1f} s; --help {measure_command('--help').wall / yardstick:.4f} Y")
    with TemporaryDirectory() as folder:
        out = Path(folder, "out")
        for name in names or [EXAMPLE.name, *SHAPES]:
            table = invented(*SHAPES[name]) if name in SHAPES else pd.read_csv(EXAMPLE)
            file = write(table, Path(folder, name))
            latest = table.drop_duplicates(["question", "forecaster"], keep="last")
            undated = write(
                latest.drop(columns=["forecast_at", "resolved_at"]), Path(folder, f"undated-{name}")
            )
            costs = {
                "pool without dates": measure_command("pool", undated, "--out", out),
                "pool": measure_command("pool", file, "--out", out),
                "predict": measure_command("predict", out / "model.json", file, "--out", out),
                "backtest": measure_command("backtest", file),
                "team": measure_command("team", file, "--out", out),
            }
            times = [f"{command} {cost.wall / yardstick:.3f} Y" for command, cost in costs.items()]
            print(
                f"{name:20} {', '.join(times)}; peak {max(cost.gigabytes for cost in costs.values()):.2f} GB"
            )


if __name__ == "__main__":
    main(sys.argv[1:])
