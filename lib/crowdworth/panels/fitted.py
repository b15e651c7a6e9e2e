"""Fit `CrowdPool` to a panel, as of today or of an earlier day."""

import warnings

import numpy as np
import pandas as pd
from sklearn.base import clone

from crowdworth.panels.panel import Panel
from crowdworth.pools.crowd import CrowdPool, LittleHistoryWarning

_FEWEST_IN_A_STEP = 20


def fitted(
    panel: Panel,
    resolved: pd.DataFrame | None = None,
    current: pd.Index | None = None,
    like: CrowdPool | None = None,
) -> CrowdPool:
    """To all that has resolved, with the open questions in view, unless others are named."""
    resolved, current = (
        panel.resolved if resolved is None else resolved,
        panel.open.index if current is None else current,
    )
    # The pool's own note tells the user.
    with warnings.catch_warnings(action="ignore", category=LittleHistoryWarning):
        return clone(like or CrowdPool()).fit(**panel.to_learn_from(resolved, current))


def over_time(panel: Panel, steps: int = 6) -> tuple[pd.Series, pd.DataFrame]:
    """By date, the count and each forecaster's weight, from the resolved questions up to then."""
    resolved = panel.resolved
    times = panel.to_learn_from(resolved, resolved.index[:0])["times"]
    steps = min(steps, resolved["asked"][times.notna()].nunique() // _FEWEST_IN_A_STEP)
    dates = times.quantile(np.arange(1, steps + 1) / max(steps, 1), interpolation="higher").unique()
    dates = pd.DatetimeIndex(dates if len(dates) > 2 else [], name="date")
    pools = [fitted(panel, resolved[times <= date], resolved.index[:0]) for date in dates]
    weights = [np.where(pool.newcomers_, np.nan, pool.weights_) for pool in pools]
    return pd.Series([pool.n_effective_ for pool in pools], dates, float), pd.DataFrame(
        weights, dates, panel.forecasters
    )
