"""Fill in the report's template."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from math import isfinite
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from crowdworth.panels.pooling import Pooled
from crowdworth.pools.catalogue import METHODS
from crowdworth.report import charts, printing
from crowdworth.report.open_questions import open_questions

# Beyond this a page is slow to open and to sort.
MOST_ROWS = 3_000
MOST_LEFT_OUT = 10


def render(pooled: Pooled, source: str) -> str:
    """The whole report, as one page that needs no other file. `source` names the input."""
    forecasters, left_out, backtest = pooled.forecasters, pooled.panel.left_out, pooled.backtest
    # The heaviest in either direction, in order of weight.
    shown = forecasters.sort_values("weight", key=abs, ascending=False, kind="stable").head(MOST_ROWS)
    shown = shown.sort_values("weight", ascending=False, kind="stable")
    grouped, script = (
        forecasters[forecasters["group_size"] > 1],
        (files("crowdworth.report") / "templates/report.js").read_text("utf-8"),
    )
    return (
        _environment()
        .get_template("report.html")
        .render(
            source=source,
            script=script,
            script_hash=b64encode(sha256(script.encode()).digest()).decode(),
            steady=printing.STEADY,
            without_outcomes=printing.WITHOUT_OUTCOMES,
            methods=METHODS,
            charts=charts,
            countable=not pooled.pool.too_early_,
            pooled=pooled,
            panel=pooled.panel,
            pool=pooled.pool,
            backtest=backtest,
            team=pooled.team if pooled.panel.n_forecasters > 1 else None,
            questions=open_questions(pooled, MOST_ROWS),
            n_pooled=pooled.probabilities["question"].nunique(),
            forecasters=shown.to_dict("records"),
            n_with_history=int((forecasters["resolved"] > 0).sum()),
            changed=shown[shown["changed_at"] != ""].to_dict("records"),
            n_groups=grouped["group"].nunique(),
            n_grouped=len(grouped),
            groups=_groups(grouped),
            grid=charts.correlation_grid(pooled),
            over_time=charts.lines_over_time(pooled),
            reasons=sorted(left_out["reason"].value_counts().items(), key=lambda pair: (-pair[1], pair[0])),
            left_out=left_out.head(MOST_LEFT_OUT).astype(object).fillna("").to_dict("records"),
        )
    )


def _groups(grouped: pd.DataFrame) -> list[dict[str, Any]]:
    each = grouped.groupby("group").agg(
        names=("forecaster", list), stability=("stability", "mean"), weight=("weight", "sum")
    )
    return each.head(MOST_ROWS // 10).reset_index(names="number").to_dict("records")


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
        points=printing.points,
        figure=printing.number,
        effective=printing.count,
        counted=printing.counted,
    )
    environment.tests["known"] = isfinite
    return environment
