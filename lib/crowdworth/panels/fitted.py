"""Fit `CrowdPool` to a panel, as of today or of an earlier day."""

import warnings
from collections.abc import Callable
from copy import copy
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar
from scipy.special import logit
from sklearn.base import clone

from crowdworth.panels.panel import Panel
from crowdworth.pools.base import CLIP
from crowdworth.pools.crowd import CrowdPool, Guarded, LittleHistoryWarning, Softmax
from crowdworth.pools.events import event_numbers
from crowdworth.pools.sparse import SparseTable
from crowdworth.study.scores import log_loss

_FEWEST_IN_A_STEP = 20
_YES_OR_NO = ""  # among the levels of options, the name that none can have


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
        pool = clone(like or CrowdPool()).fit(**panel.to_learn_from(resolved, current))
    tested = resolved["asked"].duplicated(keep=False).to_numpy() & ~np.isnan(pool.held_out_)
    if tested.any():
        softmax = Softmax.fit(pool.held_out_[tested], panel.sparse(resolved.index[tested]), resolved[tested])
        levels = softmax.levels | {_YES_OR_NO: _level_for_yes_or_no(pool, panel, resolved)}
        pool.model_ = replace(pool.model_, softmax=replace(softmax, levels=levels))
    return pool


def usual_forecast(panel: Panel, resolved: pd.DataFrame) -> float:
    """What the crowd said, on average, on those of these questions that are yes-or-no."""
    table = panel.sparse(resolved.index[~resolved["asked"].duplicated(keep=False)])
    return float(table.means()[table.answered > 0].mean().clip(CLIP, 1 - CLIP)) if len(table.values) else 0.5


def _level_for_yes_or_no(pool: CrowdPool, panel: Panel, resolved: pd.DataFrame) -> float:
    """Most options lose, so to a pool that learned from them 50% is a strong yes. This takes that back."""
    is_option, table = resolved["asked"].duplicated(keep=False).to_numpy(), panel.sparse(resolved.index)
    usual, share = usual_forecast(panel, resolved), is_option.mean()
    routine = pool.model_.log_odds(replace(table, values=np.full(len(table.values), usual)))
    # Beforehand: as far as options made the record, the usual forecast is taken at its word.
    centre, tested = share * (logit(usual) - routine.mean()), ~is_option & ~np.isnan(pool.held_out_)
    events = event_numbers(resolved["event"], len(resolved))[tested]
    said, outcomes = pool.held_out_[tested], resolved["outcome"].to_numpy()[tested]

    def cost(level: float) -> float:
        losses = log_loss(said + level, outcomes) / np.bincount(events)[events]
        return losses.sum() + ((level - centre) / share) ** 2 / 2

    return float(minimize_scalar(cost).x)


def _by_kind(
    pool: CrowdPool, questions: pd.DataFrame, pooling: Callable[[CrowdPool], np.ndarray]
) -> np.ndarray:
    """What `pooling` gives, with yes-or-no questions at their own level."""
    model, is_option = pool.model_, questions["asked"].duplicated(keep=False).to_numpy()
    if not model.softmax or is_option.all():
        return pooling(pool)
    moved, coefficients = copy(pool), dict(model.blend.coefficients)
    coefficients["intercept"] += model.softmax.levels.get(_YES_OR_NO, 0)
    moved.model_ = replace(model, blend=replace(model.blend, coefficients=coefficients))
    return np.where(is_option, pooling(pool), pooling(moved))


def pooled(pool: CrowdPool, table: SparseTable, questions: pd.DataFrame) -> Guarded:
    """`pool.guarded` on these rows of a panel's `questions`, with each one's options summing to 1."""
    guarded = pool.guarded(table)
    log_odds = _by_kind(
        pool, questions, lambda each: (guarded if each is pool else each.guarded(table)).log_odds
    )
    softmax = pool.model_.softmax or Softmax()
    return guarded._replace(log_odds=softmax.pooled(log_odds, table, questions, guarded.withheld))


def pooled_by_row(
    pool: CrowdPool, table: SparseTable, questions: pd.DataFrame, withheld: float
) -> np.ndarray:
    """The same for forecasts that were never made, so with a share `withheld` that real ones decided."""
    log_odds = _by_kind(pool, questions, lambda each: each.model_.withholding(withheld).log_odds(table))
    if not questions["asked"].duplicated().any():
        return log_odds
    return (pool.model_.softmax or Softmax()).pooled(log_odds, table, questions, withheld)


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
