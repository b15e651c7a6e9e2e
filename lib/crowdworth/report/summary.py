"""What the commands print."""

from math import isnan

import pandas as pd

from crowdworth.panels.backtesting import Backtest
from crowdworth.panels.panel import Panel
from crowdworth.panels.pooling import Pooled, Predicted
from crowdworth.panels.teams import Team
from crowdworth.report.printing import STEADY, WITHOUT_OUTCOMES, percent
from crowdworth.tables.refusals import listed

_GROUPS_SHOWN, _QUESTIONS_SHOWN = 5, 5


def reading_summary(panel: Panel) -> list[str]:
    tally = ", ".join(
        f"{count:,} {reason}" for reason, count in panel.left_out["reason"].value_counts().items()
    )
    return [
        f"Questions: {panel.n_resolved:,} resolved, {panel.n_open:,} open. Forecasters: "
        f"{panel.n_forecasters:,}.",
        f"Rows left out: {tally or 'none'}.",
    ]


def pooling_summary(result: Predicted) -> list[str]:
    lines = reading_summary(result.panel)
    if isinstance(result, Pooled):
        lines += _crowd(result)
    rows = result.probabilities.dropna(subset="probability")
    shown = rows.loc[rows.groupby("question", sort=False)["probability"].idxmax().head(_QUESTIONS_SHOWN)]
    pooled = [_favourite(row) for row in shown.to_dict("records")]
    more = ", …" * (result.panel.n_open > len(shown))
    nothing = "No open question has a forecast." if more else "There is no open question to pool."
    lines.append(f"Pooled: {', '.join(pooled)}{more}" if pooled else nothing)
    return lines + [f"Note: {note}" for note in result.notes]


def _favourite(row: dict) -> str:
    option = f" ({row['option']})" if row.get("option") else ""
    return f"{row['question']}{option} {percent(row['probability'])}"


def backtest_summary(tested: Backtest, panel: Panel) -> list[str]:
    scores, tables = tested.scores, []
    heading, cell = "Minus CrowdPool", "{:+z.4f}"
    if not tested.declined:
        heading, cell = f"{heading} [95% interval]", cell + " [{:+z.4f}, {:+z.4f}]"
    for metric, title in {"log_loss": "Log loss", "brier": "Brier score"}.items():
        ends = scores[[f"{metric}_difference", f"{metric}_lower", f"{metric}_upper"]].to_numpy()
        table = pd.DataFrame(
            {
                title: scores[metric].map("{:.4f}".format),
                heading: ["", *(cell.format(*row) for row in ends[1:])],
            }
        )
        if metric == "log_loss":
            table["Verdict"] = scores["verdict"]
        tables += ["", table.set_axis(list(scores["label"])).to_string()]
    notes = [f"Note: {note}" for note in panel.notes]
    return [
        *reading_summary(panel),
        *notes,
        tested.design,
        *tables,
        "",
        f"Lower is better. {tested.conclusion}",
    ]


def team_summary(team: Team) -> list[str]:
    members, shown = team.members, {}
    for title, ends in {
        "Log loss": ["log_loss", "lower", "upper"],
        "Above the whole crowd's": ["excess", "excess_lower", "excess_upper"],
    }.items():
        cell = "{:z.4f}" if team.declined else "{:z.4f} [{:z.4f}, {:z.4f}]"
        shown[title + " [95% interval]" * (not team.declined)] = [
            cell.format(*row) for row in members[ends].to_numpy()
        ]
    shown |= {"Cost so far": list(members["cost"].map("{:,g}".format))} if "cost" in members else {}
    table = pd.DataFrame(
        shown, [f"{size} {name}" for size, name in members[["size", "forecaster"]].to_numpy()]
    )
    notes = [f"Note: {note}" for note in team.panel.notes]
    return [*reading_summary(team.panel), *notes, team.design, "", table.to_string(), "", team.headline]


def _crowd(result: Pooled) -> list[str]:
    tested = (
        f"{result.backtest.conclusion} {result.sample}" if result.backtest else f"none. {result.no_backtest}"
    )
    backtest = [f"Backtest: {tested.strip()}"] if result.panel.n_resolved else []
    backtest += [f"Team: {result.team.headline}"] if result.team and result.panel.n_forecasters > 1 else []
    if result.pool.too_early_:
        return ["It is too early to count independent forecasts, or to name groups.", *backtest]
    lower, upper = result.interval
    interval = "" if isnan(lower) or result.sample else f" (90% interval {lower:.1f} to {upper:.1f})"
    assuming = "" if result.panel.n_resolved else f", {WITHOUT_OUTCOMES}"
    if isnan(lower) and not (assuming or result.quick):
        assuming = ", a first guess: too little has resolved to give a range"
    members = result.forecasters.query("group_size > 1").groupby("group")
    doubts = members["stability"].min().lt(STEADY).map({True: " (doubtful)", False: ""})
    groups = members["forecaster"].agg(listed).astype("str") + doubts.astype("str")
    more = f"; and {len(groups) - _GROUPS_SHOWN:,} more groups" * (len(groups) > _GROUPS_SHOWN)
    return [
        f"Independent forecasts: {result.pool.n_effective_:.1f}{interval}{assuming}.",
        f"Err together: {'; '.join(groups.head(_GROUPS_SHOWN))}{more}."
        if len(groups)
        else "No group was found. Weak ties can be missed.",
        *backtest,
    ]
