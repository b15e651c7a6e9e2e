"""Why this number? Steps that lead from the plain average of a question's forecasts to the pool."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from crowdworth.panels.option_rows import by_option
from crowdworth.panels.panel import Panel
from crowdworth.pools.base import CLIP
from crowdworth.pools.crowd import CrowdPool, Guarded, normalised
from crowdworth.pools.sparse import SparseTable

STEPS = ["echoes", "records", "agreement", "base_rate"]


def explained(pool: CrowdPool, panel: Panel, guarded: Guarded) -> pd.DataFrame:
    """For each pooled forecast: the `average`, and the steps that add up from it to the pool."""
    questions, table = panel.open, panel.sparse(panel.open.index)
    independence = pool.independence(table)
    everyone = SparseTable.from_dense(np.full((1, table.width), 0.5))
    weights = independence * (pool.weights_ / pool.independence(everyone)).take(table.columns)
    means = [_mean(table, weights) for weights in (np.ones(len(weights)), independence, weights)]
    # What the pool would add even if they had all said the usual thing is the base rate's part.
    sizes = questions.groupby("asked")["asked"].transform("size").to_numpy()
    usual = np.where(sizes > 1, 1 / sizes, _usual_forecast(panel))
    routine = replace(table, values=table.spread(usual))
    level = pool.guarded(routine, panel.options(questions), guarded.withheld).log_odds - logit(usual)
    agreed = normalised(guarded.log_odds - level, questions)
    stages = [by_option(questions, stage) for stage in (*map(logit, means), agreed, guarded.log_odds)]
    path = expit(np.column_stack([stage["log_odds"] for stage in stages]))
    steps = pd.DataFrame(np.diff(path, prepend=0), columns=["average", *STEPS])
    return steps.where(pd.Series(table.answered[stages[0].index] > 0), axis=0)


def _usual_forecast(panel: Panel) -> float:
    """What the crowd said, on average, on the resolved questions that are yes-or-no."""
    table = panel.sparse(panel.resolved.index[~panel.resolved["asked"].duplicated(keep=False)])
    return float(table.means()[table.answered > 0].mean().clip(CLIP, 1 - CLIP)) if len(table.values) else 0.5


def _mean(table: SparseTable, weights: np.ndarray) -> np.ndarray:
    # A weight below zero cancels shared errors, which is the next step's business.
    weights = weights.clip(min=1e-9)
    return (table.sums(weights * table.values) / table.sums(weights).clip(min=1e-300)).clip(0, 1)
