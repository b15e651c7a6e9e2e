"""From a panel to pooled forecasts, with what a reader needs in order to trust them."""

import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from crowdworth.errors import InputError
from crowdworth.panels import contribution
from crowdworth.panels.backtesting import BACKTESTED, Backtest, compare
from crowdworth.panels.explaining import explained
from crowdworth.panels.fitted import fitted, over_time
from crowdworth.panels.folds import Folds
from crowdworth.panels.forecasters import DIGITS, error_correlations, forecaster_table
from crowdworth.panels.notes import change_notes, differs_from_record, method_note, pooling_notes
from crowdworth.panels.option_rows import by_option
from crowdworth.panels.other_methods import method_named, pooled_by
from crowdworth.panels.panel import Panel
from crowdworth.panels.reading import Source, read_panel
from crowdworth.panels.sampling import sample
from crowdworth.panels.splits import TooLittleHistory
from crowdworth.panels.teams import Team, best_team
from crowdworth.pools.base import NewForecasterWarning
from crowdworth.pools.catalogue import POOLS
from crowdworth.pools.crowd import CrowdPool, Guarded
from crowdworth.progress import Progress
from crowdworth.tables.refusals import listed

_HALVES = 40


@dataclass(frozen=True)
class Predicted:
    """What `predict_crowd` returns.

    Attributes
    ----------
    probabilities : data frame
        By open `question`: its `probability` (NaN if nobody answered), `n_forecasters`, `n_effective`,
        and a 90% interval from `lower` to `upper`. With options, there is a row for each `option`.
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
        `open` questions answered, their own `log_loss`, a `note`, and `changed_at`. Then `skill` and
        `contribution`, each with the `_lower` and `_upper` ends of a 95% interval.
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
    counts_over_time, weights_over_time : series, data frame
        By date: the effective count, and each forecaster's weight, as of then. Empty without dates.
    quick : bool
        Whether the run was a quick one.
    method : str
        The name of the method behind `probabilities`.
    steps : data frame
        For each row of `probabilities`, the plain `average` and the steps that add up from it to the pool:
        `echoes`, `records`, `agreement` and `base_rate`. Another method has no steps.
    team : Team or None
        As from `choose_team`, if there is a backtest.
    plain_means : series
        The mean probability for each row of `probabilities`.
    """

    pool: CrowdPool
    forecasters: pd.DataFrame
    correlations: pd.DataFrame
    interval: tuple[float, float]
    sample: str
    sample_count: float
    backtest: Backtest | None
    no_backtest: str
    counts_over_time: pd.Series
    weights_over_time: pd.DataFrame
    quick: bool
    method: str
    steps: pd.DataFrame
    team: Team | None

    @property
    def plain_means(self) -> pd.Series:
        return self.steps.set_index("question")["average"].rename("probability")


def pool_crowd(
    data: Source,
    *,
    method: str = "crowd_pool",
    quick: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Pooled:
    """Learn from a table's resolved questions, pool its open ones, and backtest the result.

    Parameters
    ----------
    data, options
        As for `read_panel`.
    method : str, default="crowd_pool"
        Which of the backtest's methods gives the probabilities. All else is still `CrowdPool`'s.
    quick : bool, default=False
        Give the same probabilities, without the backtest, the team, the contributions, the count's interval
        or the course over time.
    progress : callable, optional
        Called with the work done and the work in all.
    """
    advance = progress or (lambda done, total: None)
    advance(0, 100)
    used = method_named(method)
    panel = read_panel(data, **options)
    advance(25, 100)
    instead = None if used == "crowd_pool" else pooled_by(used, panel)
    pool = fitted(panel)
    predicted, guarded = _predicted(pool, panel, instead)
    steps, notes = explained(pool, panel, guarded), change_notes(pool) + predicted.notes
    if instead is not None:
        steps, notes = steps[["average"]], [method_note(used), *panel.notes]
    advance(50, 100)

    part, sampled = (panel, "") if quick else sample(panel)
    part_pool = pool if part is panel else fitted(part)
    resampled, tested, team, why_not = None, None, None, "A quick run leaves it out."
    added = pd.DataFrame(columns=contribution.COLUMNS, dtype=float)
    if not quick:
        resampled = part_pool.resample(
            **part.to_learn_from(part.resolved, part.open.index), resamples=_HALVES
        )
        try:
            folds = Folds.of(part, progress=lambda done, total: advance(55 + 25 * done // total, 100))
        except TooLittleHistory as error:
            why_not = str(error)
        else:
            tested = compare(folds, BACKTESTED | {used: POOLS[used]()}, sampled, used)
            tested, why_not = replace(tested, unlike_open=differs_from_record(guarded)), ""
            advance(90, 100)
            team = best_team(panel, folds, part_pool, sampled)
            added = contribution.contributions(folds, pd.Series(part_pool.weights_, part.forecasters))
    counts, weights = over_time(part, steps=0) if quick else over_time(part)

    stability = pd.Series(resampled.stability if resampled else np.nan, part.forecasters, float)
    forecasters = forecaster_table(pool, panel, stability, added)
    return Pooled(
        predicted.probabilities,
        panel,
        notes,
        pool=pool,
        method=used,
        steps=pd.concat([predicted.probabilities.filter(["question", "option"]), steps], axis=1),
        forecasters=forecasters,
        correlations=error_correlations(pool, panel, forecasters),
        interval=resampled.interval if resampled else (np.nan, np.nan),
        sample=sampled,
        sample_count=part_pool.n_effective_,
        backtest=tested,
        no_backtest=why_not,
        counts_over_time=counts,
        weights_over_time=weights,
        quick=quick,
        team=team,
    )


def predict_crowd(model: CrowdPool | Path | str, data: Source, **options: Any) -> Predicted:
    """Pool a table's open questions with an earlier pool. Its resolved questions are left out.

    Parameters
    ----------
    model : CrowdPool or path
        A pool that was fitted under forecasters' names, or the `model.json` of one.
    data, options
        As for `read_panel`.
    """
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
    done = whole.counted["question"].isin(whole.resolved["asked"].unique())
    resolved = whole.counted[done].assign(reason="already resolved")
    left_out = pd.concat([whole.left_out, resolved])
    left_out = left_out.sort_values(list(left_out.filter(["file", "line"])), kind="stable", ignore_index=True)
    panel = replace(
        whole,
        forecasts=whole.forecasts[is_open],
        questions=whole.open,
        left_out=left_out,
        counted=whole.counted[~done],
    )
    known = [str(name) for name in pool.feature_names_in_]
    if not panel.forecasters.isin(known).any():
        raise InputError(
            f"None of these forecasters is in the model, which knows {listed(known)}. Check the names."
        )
    predicted = _predicted(pool, panel)[0]
    if not pool.has_profile_:
        predicted.notes.append(
            "This model keeps no profile of its record, so it cannot tell whether these questions are like "
            "it. Run `crowdworth pool` again to get one that can."
        )
    return predicted


def _predicted(pool: CrowdPool, panel: Panel, instead: np.ndarray | None = None) -> tuple[Predicted, Guarded]:
    table, known = panel.sparse(panel.open.index), {str(name): name for name in pool.feature_names_in_}
    table = replace(table, names=np.array([known.get(name, name) for name in panel.forecasters], object))
    # The notes name the newcomers.
    with warnings.catch_warnings(action="ignore", category=NewForecasterWarning):
        guarded = pool.guarded(table, panel.open)
        margins = pool.margins(table, guarded.withheld, panel.open)
        counts = pool.effective_counts(table)
    ours, rows = (
        by_option(panel.open, each)
        for each in (guarded.log_odds, guarded.log_odds if instead is None else instead)
    )
    answered, centre, given = (
        table.answered[rows.index],
        ours["log_odds"].to_numpy(),
        rows["log_odds"].to_numpy(),
    )
    # The second of two options has the first one's interval, turned over.
    second = rows.index.duplicated()
    below, above = np.where(second, margins[::-1, rows.index], margins[:, rows.index])

    def shown(log_odds: np.ndarray) -> np.ndarray:
        return np.where(answered > 0, _rounded(log_odds), np.nan)

    probabilities = (
        rows[["question", "option"][: 1 + panel.has_options]]
        .reset_index(drop=True)
        .assign(
            probability=shown(given),
            n_forecasters=answered,
            n_effective=counts[rows.index].round(3),
            lower=shown(np.minimum(centre - below, given)),
            upper=shown(np.maximum(centre + above, given)),
        )
    )
    notes = pooling_notes(pool, panel, guarded, probabilities.drop_duplicates("question")) + panel.notes
    return Predicted(probabilities, panel, notes), guarded


def _rounded(log_odds: np.ndarray) -> np.ndarray:
    """Probabilities to six decimals, or to as many more as a rare event needs. Never 0 or 1."""
    log_odds = log_odds.clip(-27, 27)
    scale = 10 ** np.maximum(DIGITS, 2 - np.floor(np.log10(expit(-np.abs(log_odds)))))
    return (expit(log_odds) * scale).round() / scale
