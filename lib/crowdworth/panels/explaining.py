"""Why this number? Steps that lead from the plain average of a question's forecasts to the pool."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from crowdworth.panels.fitted import pooled_by_row, usual_forecast
from crowdworth.panels.option_rows import by_option
from crowdworth.panels.panel import Panel
from crowdworth.pools.crowd import CrowdPool, Guarded, Softmax
from crowdworth.pools.sparse import SparseTable

STEPS = ["echoes", "records", "agreement", "base_rate"]


def explained(pool: CrowdPool, panel: Panel, guarded: Guarded) -> pd.DataFrame:
    """For each pooled forecast: the `average`, and the steps that add up from it to the pool."""
    questions, table = panel.open, panel.sparse(panel.open.index)
    independence, says = pool.model_.says(table)
    means = [_mean(table, weights) for weights in (np.ones(len(says)), independence, says)]
    # What the pool would add even if they had all said the usual thing is the base rate's part.
    sizes = questions.groupby("asked")["asked"].transform("size").to_numpy()
    usual = np.where(sizes > 1, 1 / sizes, usual_forecast(panel, panel.resolved))
    routine = replace(table, values=table.spread(usual))
    level = pooled_by_row(pool, routine, questions, guarded.withheld) - logit(usual)
    agreed = Softmax.normalised(guarded.log_odds - level, questions)
    stages = [by_option(questions, stage) for stage in (*map(logit, means), agreed, guarded.log_odds)]
    path = expit(np.column_stack([stage["log_odds"] for stage in stages]))
    steps = pd.DataFrame(np.diff(path, prepend=0), columns=["average", *STEPS])
    return steps.where(pd.Series(table.answered[stages[0].index] > 0), axis=0)


def _mean(table: SparseTable, weights: np.ndarray) -> np.ndarray:
    # A weight below zero cancels shared errors, which is the next step's business.
    weights = weights.clip(min=1e-9)
    return (table.sums(weights * table.values) / table.sums(weights).clip(min=1e-300)).clip(0, 1)
