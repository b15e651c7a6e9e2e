"""What the report's charts show. Its templates draw them, so that they follow the page's theme and width."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betaincinv, expit

from crowdworth.panels.backtesting import Backtest
from crowdworth.panels.pooling import Pooled
from crowdworth.report.printing import counted

MOST_MAPPED = 16
_QUESTIONS_PER_BIN, _WEIGHTS_DRAWN = 20, 5


def correlation_grid(pooled: Pooled) -> dict[str, Any] | None:
    """Error correlations between forecasters, or in a larger crowd their means between groups."""
    correlations = pooled.correlations.mask(np.eye(len(pooled.correlations), dtype=bool))
    if pooled.pool.too_early_ or correlations.isna().all(axis=None):
        return None
    members = pooled.forecasters.set_index("forecaster").loc[correlations.index]
    groups = members["group"].where(members["group_size"] > 1)
    if len(members) <= MOST_MAPPED:
        labels, values = list(members.index), pooled.correlations
    else:
        largest = groups.dropna().unique()[: MOST_MAPPED - 1]
        rest = "In no group" if groups.nunique() == len(largest) else "All the others"
        names = [
            f"Group {group:.0f} ({counted(size, 'forecaster')})"
            for group, size in zip(groups, members["group_size"], strict=True)
        ]
        kinds = pd.Series(names, members.index).where(groups.isin(largest), rest)
        pairs = correlations.stack()
        values = (
            pairs.groupby([kinds[pairs.index.get_level_values(at)].to_numpy() for at in (0, 1)])
            .mean()
            .unstack()
        )
        labels = list(kinds.unique())
        values, groups = values.loc[labels, labels], pd.Series(np.nan, labels)
    rows = zip(labels, groups, values.to_numpy().tolist(), strict=True)
    return {"by_group": len(members) > MOST_MAPPED, "groups": list(groups), "rows": list(rows)}


def interval_bars(rows: pd.DataFrame, typical_lengths: float = np.inf) -> list[dict[str, float]]:
    """Columns of estimates, lower and upper ends, as percentages of one axis that includes zero."""
    ends = np.abs(rows.to_numpy(float))
    # One far-off row could squeeze the close contests into a dot, so it can be stopped at the edge.
    reach = typical_lengths * np.median(ends[ends > 0]) if (ends > 0).any() else 1
    shown = rows.clip(-reach, reach).set_axis(["at", "lower", "upper"], axis=1).assign(zero=0.0)
    left, right = shown.min(axis=None), shown.max(axis=None)
    return (3 + 94 * (shown - left) / (right - left or 1)).round(1).to_dict("records")


def calibration_points(backtest: Backtest, method: str) -> list[dict[str, float]]:
    """By bin, in percent: what was `said`, how often it `happened`, and Jeffreys's 95% interval for that."""
    said, bins = (
        expit(backtest.predictions[method]),
        int(np.clip(len(backtest.outcomes) // _QUESTIONS_PER_BIN, 3, 10)),
    )
    rows = pd.DataFrame({"said": said, "happened": backtest.outcomes}).groupby(
        (said * bins).astype(int).clip(upper=bins - 1)
    )
    yes, count = rows["happened"].sum(), rows.size()
    ends = {
        end: betaincinv(yes + 0.5, count - yes + 0.5, share)
        for end, share in (("lower", 0.025), ("upper", 0.975))
    }
    return (100 * rows.mean().assign(**ends)).round(1).to_dict("records")


def lines_over_time(pooled: Pooled) -> list[dict[str, Any]]:
    """A chart of the count and one of the largest weights, with each line's points in percent."""
    if pooled.counts_over_time.empty:
        return []
    weights = pooled.weights_over_time.dropna(axis="columns", how="all")
    largest = weights[weights.abs().max().nlargest(_WEIGHTS_DRAWN).index]
    across, charts = 100 * (weights.index - weights.index[0]) / (weights.index[-1] - weights.index[0]), []
    for title, table in {
        "Independent opinions": pooled.counts_over_time.to_frame(""),
        "The largest weights": largest,
    }.items():
        low, high = min(table.min(axis=None), 0), max(table.max(axis=None), 0.01)
        up = (100 * (table - low) / (high - low)).set_axis(across)
        lines = [(name, table[name].dropna(), list(up[name].dropna().items())) for name in table.columns]
        charts.append({"title": title, "low": low, "high": high, "lines": lines})
    return charts
