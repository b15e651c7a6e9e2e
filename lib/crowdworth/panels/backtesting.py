"""Compare the pools on the same held-out questions."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from crowdworth.panels.contestants import Methods, contestants
from crowdworth.panels.fitted import fitted, pooled
from crowdworth.panels.intervals import by_question, paired_intervals, why_no_interval
from crowdworth.panels.notes import differs_from_record
from crowdworth.panels.panel import Panel
from crowdworth.panels.reading import Source, read_panel
from crowdworth.panels.sampling import sample
from crowdworth.panels.splits import split
from crowdworth.parallel import Progress
from crowdworth.pools.base import Pool
from crowdworth.pools.catalogue import LABELS, POOLS
from crowdworth.pools.crowd import CrowdPool, Softmax
from crowdworth.pools.events import event_numbers
from crowdworth.scoring import SCORES

BACKTESTED = contestants(name for name in POOLS if name != "shrunk_lda")
BETTER, WORSE, CANNOT_TELL = "CrowdPool is better", "CrowdPool is worse", "cannot tell"
NOT_JUDGED = "not judged"
# Differences below this are rounding, however consistent.
_NEGLIGIBLE = 1e-9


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
    conclusion : str
        The verdicts on log loss, in a sentence or two.
    """

    scores: pd.DataFrame
    predictions: pd.DataFrame
    outcomes: pd.Series
    design: str
    declined: str = ""
    unlike_open: bool = False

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
    tested = compare(part, pools, sampled, progress)
    if not panel.n_open:
        return tested
    pool = fitted(panel)
    return replace(
        tested, unlike_open=differs_from_record(pool, pool.guarded(panel.sparse(panel.open.index)))
    )


def compare(panel: Panel, methods: Mapping[str, Pool], preface: str, progress: Progress | None) -> Backtest:
    questions = panel.resolved.sort_index()
    # The options of a question are held out together.
    asked = pd.factorize(questions["asked"])[0]
    splits = split(questions.drop_duplicates("asked"))
    forecasts, events = panel.table(questions.index).to_numpy(), questions["event"].to_numpy(object)
    outcomes = questions["outcome"].to_numpy(int)
    predictions = np.full((len(questions), len(methods)), np.nan)
    for done, (earlier, later) in enumerate(splits.pairs, 1):
        train, test = earlier[asked], later[asked]
        past, future, current = forecasts[train], forecasts[test], questions[test]
        for at, method in enumerate(methods.values()):
            if isinstance(method, CrowdPool):
                # Just as `pool_crowd` would have, had these been the open questions.
                pool = fitted(panel, questions[train], current.index, method)
                predictions[test, at] = pooled(pool, panel.sparse(current.index), current).log_odds
            else:
                rival = clone(method).fit(past, outcomes[train], events=events[train])
                predictions[test, at] = Softmax.normalised(rival.decision_function(future), current)
        if progress:
            progress(done, len(splits.pairs))
    tested = np.any([test for _, test in splits.pairs], axis=0)[asked]
    held_out = pd.DataFrame(predictions[tested], questions.index[tested], list(methods))
    outcomes, events = outcomes[tested], event_numbers(events, len(events))[tested]
    declined = why_no_interval(outcomes, events)
    scores = _scores(held_out, outcomes, events, splits.units[asked][tested], asked[tested])
    if declined:
        scores[scores.filter(regex="_(lower|upper)$").columns] = np.nan
        scores.loc[1:, "verdict"] = NOT_JUDGED
    design = f"{preface} {splits.design}".strip()
    if len(asked) > len(splits.units):
        design += " Rivals pool each option by itself, and are then scaled to sum to 1."
    return Backtest(scores, held_out, pd.Series(outcomes, held_out.index), design, declined)


def _scores(
    predictions: pd.DataFrame, outcomes: np.ndarray, events: np.ndarray, units: np.ndarray, asked: np.ndarray
) -> pd.DataFrame:
    scores = pd.DataFrame({"method": predictions.columns, "label": [LABELS.get(m, m) for m in predictions]})
    for metric, score in SCORES.items():
        losses = by_question(score, predictions.to_numpy(), outcomes, asked)
        differences = losses - losses[:, :1]
        lower, upper = paired_intervals(score, predictions.to_numpy(), outcomes, events, units, asked)
        scores[metric], scores[f"{metric}_difference"] = losses.mean(axis=0), differences.mean(axis=0)
        scores[f"{metric}_lower"], scores[f"{metric}_upper"] = lower, upper
    clear = [
        scores.index == 0,
        scores["log_loss_lower"] > _NEGLIGIBLE,
        scores["log_loss_upper"] < -_NEGLIGIBLE,
    ]
    return scores.assign(verdict=np.select(clear, ["", BETTER, WORSE], CANNOT_TELL))
