"""From a panel to pooled forecasts, with what a reader needs in order to trust them."""

import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from crowdworth.errors import InputError
from crowdworth.panels.backtesting import BACKTESTED, Backtest, compare
from crowdworth.panels.forecasters import DIGITS, error_correlations, forecaster_table
from crowdworth.panels.panel import LEFT_OUT, Panel, Source, listed, read_panel
from crowdworth.panels.sampling import sample
from crowdworth.panels.splits import TooLittleHistory
from crowdworth.parallel import Progress
from crowdworth.pools.base import CLIP
from crowdworth.pools.crowd import CrowdPool, LittleHistoryWarning


@dataclass(frozen=True)
class Predicted:
    """What `predict_crowd` returns.

    Attributes
    ----------
    probabilities : data frame
        By open `question`: its `probability` (NaN if nobody answered), `n_forecasters` and `n_effective`.
    panel : Panel
        The table as it was read, with the rows left out.
    notes : list of str
        What the reader should know.
    """

    probabilities: pd.DataFrame
    panel: Panel
    notes: list[str]


@dataclass(frozen=True)
class Pooled(Predicted):
    """What `pool_crowd` returns: all that `Predicted` has, and these.

    Attributes
    ----------
    pool : CrowdPool
        Fitted to the resolved questions.
    forecasters : data frame
        For each `forecaster`: `group`, `group_size`, `stability`, `weight`, the numbers of `resolved` and
        `open` questions answered, their own `log_loss`, and a `note`.
    correlations : data frame
        Between the errors of the 200 most active forecasters, in order of group.
    interval : (float, float)
        A 90% interval for the effective count.
    sample : str
        If interval, stability and backtest come from a sample, a sentence saying so.
    sample_count : float
        The effective count that the interval belongs to.
    backtest : Backtest or None
        None if there is too little history, as `no_backtest` then explains.
    """

    pool: CrowdPool
    forecasters: pd.DataFrame
    correlations: pd.DataFrame
    interval: tuple[float, float]
    sample: str
    sample_count: float
    backtest: Backtest | None
    no_backtest: str

    @property
    def plain_means(self) -> pd.Series:
        """The mean probability on each open question."""
        return self.panel.forecasts.groupby("question")["probability"].mean().reindex(self.panel.open.index)


def pool_crowd(data: Source, *, progress: Progress | None = None, **options: Any) -> Pooled:
    """Learn from a table's resolved questions, pool its open ones, and backtest the result.

    `data` and `options` are as for `read_panel`.
    """
    advance = progress or (lambda done, total: None)
    advance(0, 100)
    panel = read_panel(data, **options)
    advance(25, 100)
    pool = _fitted(panel)
    probabilities = _pooled(pool, panel)
    advance(55, 100)

    part, sampled = sample(panel)
    part_pool = pool if part is panel else _fitted(part) if part.n_resolved else None
    resampled = part_pool.resample(*part.history()) if part_pool else None
    advance(75, 100)
    try:
        tested, why_not = (
            compare(part, BACKTESTED, sampled, lambda done, total: advance(75 + 25 * done // total, 100)),
            "",
        )
    except TooLittleHistory as error:
        tested, why_not = None, str(error)

    stability = pd.Series(resampled.stability if resampled else [], part.forecasters, float)
    forecasters = forecaster_table(pool, panel, stability)
    return Pooled(
        probabilities,
        panel,
        _notes(pool, panel),
        pool=pool,
        forecasters=forecasters,
        correlations=error_correlations(pool, panel, forecasters),
        interval=resampled.interval if resampled else (np.nan, np.nan),
        sample=sampled,
        sample_count=(part_pool or pool).n_effective_,
        backtest=tested,
        no_backtest=why_not,
    )


def predict_crowd(model: CrowdPool | Path | str, data: Source, **options: Any) -> Predicted:
    """Pool a table's open questions with a fitted or saved pool. Its resolved questions are left out."""
    pool = model if isinstance(model, CrowdPool) else CrowdPool.load(model)
    if pool.log_odds or not hasattr(pool, "feature_names_in_"):
        raise InputError(
            "This pool was not fitted to probabilities under forecasters' names. Use `crowdworth pool`."
        )
    whole = read_panel(data, needs_outcomes=False, **options)
    is_open = whole.forecasts["question"].isin(whole.open.index)
    if not is_open.any():
        raise InputError(
            "There is no forecast on an open question. Leave the outcome of each new question empty."
        )
    resolved = whole.forecasts[~is_open].assign(reason="already resolved")[LEFT_OUT]
    left_out = pd.concat([whole.left_out, resolved]).sort_values("line", kind="stable", ignore_index=True)
    panel = replace(whole, forecasts=whole.forecasts[is_open], questions=whole.open, left_out=left_out)
    known = [str(name) for name in pool.feature_names_in_]
    if not panel.forecasters.isin(known).any():
        raise InputError(
            f"None of these forecasters is in the model, which knows {listed(known)}. Check the names."
        )
    return Predicted(_pooled(pool, panel), panel, _notes(pool, panel))


def _fitted(panel: Panel) -> CrowdPool:
    # The pool's own note tells the user.
    with warnings.catch_warnings(action="ignore", category=LittleHistoryWarning):
        return CrowdPool().fit(*panel.history())


def _pooled(pool: CrowdPool, panel: Panel) -> pd.DataFrame:
    table = panel.table(panel.open.index).rename(columns={str(name): name for name in pool.feature_names_in_})
    answered = table.count(axis=1).to_numpy()
    probability = pool.predict_proba(table)[:, 1].round(DIGITS).clip(10.0**-DIGITS, 1 - 10.0**-DIGITS)
    return pd.DataFrame(
        {
            "question": table.index,
            "probability": np.where(answered > 0, probability, np.nan),
            "n_forecasters": answered,
            "n_effective": pool.effective_counts(table).round(3),
        }
    )


def _notes(pool: CrowdPool, panel: Panel) -> list[str]:
    notes = [pool.note_] if pool.note_ else []
    if clipped := int((~panel.forecasts["probability"].between(CLIP, 1 - CLIP)).sum()):
        notes.append(
            f"Clipped to between {CLIP} and {1 - CLIP}: {clipped:,} forecast{'s' * (clipped > 1)} at or "
            "near certainty."
        )
    with_history = [str(name) for name in pool.feature_names_in_[~pool.newcomers_]]
    if with_history and len(new := panel.forecasters.difference(with_history, sort=False)):
        notes.append(f"No history, so given a cautious weight: {listed(new)}.")
    if unanswered := list(
        panel.open.index[panel.open["forecast_at"].isna()].difference(panel.forecasts["question"].unique())
    ):
        notes.append(
            f"Nobody forecast these open questions, so they have no probability: {listed(unanswered)}."
        )
    return notes + panel.notes
