"""Compare the pools on the same held-out questions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from crowdworth.panels.contestants import Methods, contestants
from crowdworth.panels.fitted import fitted
from crowdworth.panels.folds import Folds
from crowdworth.panels.intervals import NEGLIGIBLE, paired_intervals, why_no_interval
from crowdworth.panels.notes import differs_from_record
from crowdworth.panels.reading import Source, read_panel
from crowdworth.panels.sampling import sample
from crowdworth.pools.base import Pool
from crowdworth.pools.catalogue import LABELS, POOLS
from crowdworth.pools.crowd import CrowdPool, normalised
from crowdworth.progress import Progress
from crowdworth.study.scores import SCORES

BACKTESTED = contestants(name for name in POOLS if name != "shrunk_lda")
BETTER, WORSE, CANNOT_TELL = "CrowdPool is better", "CrowdPool is worse", "cannot tell"
NOT_JUDGED = "not judged"


@dataclass(frozen=True)
class Backtest:
    """What `backtest` found.

    Attributes
    ----------
    scores : data frame
        For each `method`: its `label`, `log_loss` and `brier`; for each of those its `_difference` from
        CrowdPool's with the `_lower` and `_upper` ends of a 95% paired interval; and a `verdict` on log loss.
    predictions : data frame
        Held-out log odds, questions × methods, with rows as in `Panel.questions`.
    outcomes : series
        Those questions' outcomes.
    design : str
        How the questions were held out.
    declined : str
        If an outcome was too rare to judge by, a sentence saying so. The intervals' ends are then NaN.
    unlike_open : bool
        Whether the table's open questions differ from the resolved ones, so that it cannot speak for them.
    beats_mean : bool or None
        Whether the pool beats the plain mean, or None if these questions cannot tell.
    answer : str
        The same for the open questions, as "Yes", "No" or "Cannot tell".
    conclusion : str
        The verdicts on log loss, in a sentence or two.
    """

    scores: pd.DataFrame
    predictions: pd.DataFrame
    outcomes: pd.Series
    design: str
    declined: str = ""
    unlike_open: bool = False
    beats_mean: bool | None = None

    @property
    def answer(self) -> str:
        return (
            "Cannot tell"
            if self.unlike_open or self.beats_mean is None
            else "Yes"
            if self.beats_mean
            else "No"
        )

    @property
    def conclusion(self) -> str:
        """It claims nothing of a method that was not tried."""
        if self.unlike_open:
            return (
                "The open questions differ from the record, so the backtest cannot vouch for their forecasts."
            )
        if self.declined:
            return self.declined
        rivals = self.scores.iloc[1:].set_index("method")
        against_mean = {
            BETTER: "CrowdPool beats the plain mean.",
            WORSE: "The plain mean beats CrowdPool.",
            CANNOT_TELL: "These questions cannot tell CrowdPool and the plain mean apart.",
        }.get(rivals["verdict"].get("arithmetic_mean"), "")
        others = rivals.drop("arithmetic_mean", errors="ignore")
        winners = others["label"][others["verdict"] == WORSE]
        if others.empty:
            return against_mean
        if len(winners):
            rest = f"Clearly better than CrowdPool: {', '.join(winners)}."
            if (best := others["log_loss"][winners.index].idxmin()) in POOLS:
                rest += (
                    f" To use {'it' if len(winners) == 1 else 'the best'}, pass --method {best} to `pool`."
                )
        elif len(others) == 1:
            rest = f"{others['label'].iloc[0]} is not clearly better than CrowdPool."
        else:
            rest = f"None of the {len(others)} other methods tried is clearly better than CrowdPool."
        return f"{against_mean} {rest}".strip()


def backtest(
    data: Source,
    *,
    methods: Methods | None = None,
    full: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Backtest:
    """Score CrowdPool, the study's learners and the usual rules on questions that they were not fitted to.

    Parameters
    ----------
    data, options
        As for `read_panel`.
    methods : list or mapping, optional
        Replaces CrowdPool's rivals: names, classes or instances, of pools or scikit-learn classifiers, or a
        mapping from labels to those.
    full : bool, default=False
        Use all of a very large panel. Otherwise it is sampled, and the design says so.
    progress : callable, optional
        Called with the work done and the work in all.
    """
    pools = BACKTESTED if methods is None else contestants(methods)
    panel = read_panel(data, **options)
    part, sampled = (panel, "") if full else sample(panel)
    tested = compare(Folds.of(part, pools["crowd_pool"], progress), pools, sampled)
    if not panel.n_open:
        return tested
    pool = fitted(panel)
    return replace(
        tested,
        unlike_open=differs_from_record(
            pool.guarded(panel.sparse(panel.open.index), panel.options(panel.open))
        ),
    )


def compare(folds: Folds, methods: Mapping[str, Pool], preface: str, used: str = "crowd_pool") -> Backtest:
    """`folds` has fitted the first of `methods`. `used` is the one whose forecasts the user gets."""
    questions, tested = folds.questions, folds.tested
    forecasts, events = folds.panel.table(questions.index).to_numpy(), questions["event"].to_numpy(object)
    outcomes = questions["outcome"].to_numpy(int)

    def predicted(name: str, method: Pool) -> Iterator[np.ndarray]:
        if isinstance(method, CrowdPool):
            fitted_folds = folds if name == "crowd_pool" else Folds.of(folds.panel, method)
            yield from (fold.guarded.log_odds for fold in fitted_folds.each)
            return
        for train, test, *_ in folds.each:
            rival = clone(method).fit(forecasts[train], outcomes[train], events=events[train])
            yield normalised(rival.decision_function(forecasts[test]), questions[test])

    held_out = pd.DataFrame(
        {name: folds.gathered(predicted(name, method)) for name, method in methods.items()}, tested.index
    )
    declined = why_no_interval(tested["outcome"].to_numpy(), tested["event"].to_numpy())
    scores = _scores(held_out, tested, declined)
    design = f"{preface} {folds.splits.design}".strip()
    if len(questions) > len(folds.splits.units):
        design += " Rivals pool each option by itself, and are then scaled to sum to 1."
    against_mean = (
        scores if used == "crowd_pool" else _scores(held_out[[used, "arithmetic_mean"]], tested, declined)
    )
    verdict = against_mean["verdict"][against_mean["method"] == "arithmetic_mean"]
    beats_mean = {BETTER: True, WORSE: False}.get(verdict.iloc[-1]) if len(verdict) else None
    return Backtest(scores, held_out, tested["outcome"].rename(None), design, declined, beats_mean=beats_mean)


def _scores(predictions: pd.DataFrame, tested: pd.DataFrame, declined: str) -> pd.DataFrame:
    scores = pd.DataFrame(
        {"method": predictions.columns, "label": [LABELS.get(m, m) for m in predictions.columns]}
    )
    for metric, score in SCORES.items():
        means, lower, upper = paired_intervals(score, predictions.to_numpy(), tested)
        scores[metric], scores[f"{metric}_difference"] = means, means - means[0]
        scores[f"{metric}_lower"], scores[f"{metric}_upper"] = (
            (np.nan, np.nan) if declined else (lower, upper)
        )
    clear = [
        scores.index == 0,
        np.full(len(scores), bool(declined)),
        scores["log_loss_lower"] > NEGLIGIBLE,
        scores["log_loss_upper"] < -NEGLIGIBLE,
    ]
    return scores.assign(verdict=np.select(clear, ["", NOT_JUDGED, BETTER, WORSE], CANNOT_TELL))
