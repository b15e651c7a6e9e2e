"""Fill in the report's template, with only as much of each table as a reader can take in."""

from math import isfinite
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from crowdworth.panels.pooling import Pooled
from crowdworth.report import printing
from crowdworth.report.pictures import pictures

MOST_GROUPS, MOST_MEMBERS, MOST_WEIGHTS, MOST_QUESTIONS, MOST_LEFT_OUT = 10, 12, 20, 30, 10
MOST_OPTIONS = 6


def render(pooled: Pooled, source: str) -> str:
    """The whole report, as one page that needs no script and no other file. `source` names the input."""
    forecasters, left_out = pooled.forecasters, pooled.panel.left_out
    grouped = forecasters[forecasters["group_size"] > 1]
    weights = _heaviest(forecasters, MOST_WEIGHTS)
    template = _environment().get_template("report.html")
    return template.render(
        source=source,
        most_options=MOST_OPTIONS,
        n_pooled=pooled.probabilities["question"].nunique(),
        steady=printing.STEADY,
        without_outcomes=printing.WITHOUT_OUTCOMES,
        countable=not pooled.pool.too_early_,
        pooled=pooled,
        panel=pooled.panel,
        pool=pooled.pool,
        backtest=pooled.backtest,
        pictures=pictures(pooled),
        n_with_history=int((forecasters["resolved"] > 0).sum()),
        changed=forecasters[forecasters["changed_at"] != ""].head(MOST_WEIGHTS).to_dict("records"),
        n_groups=grouped["group"].nunique(),
        n_grouped=len(grouped),
        groups=_groups(grouped),
        weights=weights.to_dict("records"),
        largest_weight=weights["weight"].abs().max() or 1,
        scores=pooled.backtest.scores.to_dict("records") if pooled.backtest else [],
        questions=_forecasts(pooled),
        reasons=sorted(left_out["reason"].value_counts().items(), key=lambda pair: (-pair[1], pair[0])),
        left_out=left_out.head(MOST_LEFT_OUT).astype(object).fillna("").to_dict("records"),
    )


def _forecasts(pooled: Pooled) -> list[list[dict]]:
    """The first few questions, each as the rows of its likeliest options."""
    rows = pooled.probabilities.assign(mean=pooled.plain_means.reset_index(drop=True))
    most = MOST_QUESTIONS // 3 if pooled.panel.has_options else MOST_QUESTIONS
    shown = rows[rows.groupby("question", sort=False).ngroup() < most]
    return [
        options.sort_values("probability", ascending=False, kind="stable")
        .head(MOST_OPTIONS)
        .to_dict("records")
        for _, options in shown.groupby("question", sort=False)
    ]


def _heaviest(forecasters: pd.DataFrame, most: int) -> pd.DataFrame:
    """The `most` forecasters who move the pool furthest in either direction, in order of weight."""
    largest = forecasters.sort_values("weight", key=abs, ascending=False, kind="stable").head(most)
    return largest.sort_values("weight", ascending=False, kind="stable")


def _groups(grouped: pd.DataFrame) -> list[dict[str, Any]]:
    return [
        {
            "number": number,
            "size": len(members),
            "names": list(members["forecaster"].head(MOST_MEMBERS)),
            "stability": members["stability"].mean(),
            "weight": members["weight"].sum(),
        }
        for number, members in grouped[grouped["group"] <= MOST_GROUPS].groupby("group")
    ]


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("crowdworth.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        percent=printing.percent,
        figure=printing.number,
        effective=printing.count,
        counted=printing.counted,
        clipped=printing.clipped,
    )
    environment.tests["known"] = isfinite
    return environment
