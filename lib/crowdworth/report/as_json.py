"""The findings as JSON, for a pipeline."""

import json
from typing import Any

import pandas as pd

from crowdworth.panels.backtesting import Backtest
from crowdworth.panels.panel import Panel
from crowdworth.panels.pooling import Pooled
from crowdworth.panels.teams import Team

VERSION = 1


def pooled_json(result: Pooled) -> str:
    pool, forecasters = result.pool, result.forecasters
    lower, upper = result.interval
    count = {"estimate": pool.n_effective_, "lower": lower, "upper": upper, "of_sample": result.sample_count}
    groups = forecasters[forecasters["group_size"] > 1].groupby("group")
    steps = result.steps.drop(columns=["question", "option"], errors="ignore").round(9)
    return _document(
        "summary",
        result.panel,
        result.notes,
        method=result.method,
        n_effective=None if pool.too_early_ else _records(pd.DataFrame([count]))[0],
        sample=result.sample or None,
        groups=_records(
            groups.agg(members=("forecaster", list), stability=("stability", "min")).reset_index()
        ),
        backtest=result.backtest and _backtest(result.backtest),
        team=result.team and _team(result.team),
        forecasts=_records(pd.concat([result.probabilities, steps], axis=1)),
    )


def backtest_json(tested: Backtest, panel: Panel) -> str:
    return _document("backtest", panel, panel.notes, **_backtest(tested))


def team_json(team: Team) -> str:
    return _document("team", team.panel, team.panel.notes, **_team(team))


def _backtest(tested: Backtest) -> dict[str, Any]:
    best = tested.scores["method"][tested.scores["log_loss"].idxmin()]
    about = {"answer": tested.answer, "conclusion": tested.conclusion, "design": tested.design}
    return about | {"best_method": best, "scores": _records(tested.scores)}


def _team(team: Team) -> dict[str, Any]:
    about = {"headline": team.headline, "smallest": team.smallest, "design": team.design}
    return about | {"whole_log_loss": team.whole_log_loss, "members": _records(team.members)}


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """With null for what is unknown, since JSON has no NaN."""
    return table.astype(object).where(table.notna(), None).to_dict("records")


def _document(kind: str, panel: Panel, notes: list[str], **findings: Any) -> str:
    about = {
        "format": f"crowdworth-{kind}",
        "version": VERSION,
        "n_resolved": panel.n_resolved,
        "n_open": panel.n_open,
        "n_forecasters": panel.n_forecasters,
        "left_out": panel.left_out["reason"].value_counts().to_dict(),
        "notes": notes,
    }
    return json.dumps(about | findings, indent=1, allow_nan=False) + "\n"
