"""Compare the pools on the same held-out questions."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtrit

from crowdworth.panels.panel import Panel, Source, read_panel
from crowdworth.panels.sampling import sample
from crowdworth.panels.splits import split
from crowdworth.parallel import Progress
from crowdworth.pools.base import Pool
from crowdworth.pools.catalogue import LABELS, POOLS
from crowdworth.pools.crowd import LittleHistoryWarning
from crowdworth.scoring import SCORES, bootstrap_means, percentile_interval

BACKTESTED = {name: POOLS[name] for name in POOLS if name not in ("ridge_stack", "greedy", "shrunk_lda")}
LEVEL = 0.95
BETTER, WORSE, CANNOT_TELL = "CrowdPool is better", "CrowdPool is worse", "cannot tell"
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
        Held-out log odds, questions × methods.
    outcomes : series
        Those questions' outcomes.
    design : str
        How the questions were held out.
    """

    scores: pd.DataFrame
    predictions: pd.DataFrame
    outcomes: pd.Series
    design: str

    @property
    def conclusion(self) -> str:
        rivals = self.scores.iloc[1:].set_index("method")
        if (rivals["verdict"] == CANNOT_TELL).all():
            return "These questions cannot tell the methods apart: every interval includes zero."
        against_mean = {
            BETTER: "CrowdPool beats the plain mean.",
            WORSE: "The plain mean beats CrowdPool.",
            CANNOT_TELL: "These questions cannot tell CrowdPool and the plain mean apart.",
        }.get(rivals["verdict"].get("arithmetic_mean"), "")
        winners = rivals["label"][rivals["verdict"] == WORSE].drop("arithmetic_mean", errors="ignore")
        rest = (
            f"Clearly better than CrowdPool: {', '.join(winners)}."
            if len(winners)
            else "No other method is clearly better than CrowdPool."
        )
        return f"{against_mean} {rest}".strip()


def backtest(
    data: Source,
    *,
    methods: Mapping[str, type[Pool]] | None = None,
    full: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Backtest:
    """Score CrowdPool, the study's learners and the usual rules on questions that they were not fitted to.

    `data` and `options` are as for `read_panel`. `methods` replaces CrowdPool's rivals, by name. A very large
    panel is sampled, and the design says so, unless `full` is true.
    """
    panel = read_panel(data, **options)
    panel, sampled = (panel, "") if full else sample(panel)
    return compare(panel, {"crowd_pool": POOLS["crowd_pool"], **(methods or BACKTESTED)}, sampled, progress)


def compare(
    panel: Panel, methods: Mapping[str, type[Pool]], preface: str, progress: Progress | None
) -> Backtest:
    questions = panel.resolved.sort_index()
    splits = split(questions)
    forecasts, events = panel.table(questions.index).to_numpy(), questions["event"].to_numpy(object)
    outcomes = questions["outcome"].to_numpy(int)
    predictions = np.full((len(questions), len(methods)), np.nan)
    for done, (train, test) in enumerate(splits.pairs, 1):
        past, future = forecasts[train], forecasts[test]
        with warnings.catch_warnings(action="ignore", category=LittleHistoryWarning):
            for at, method in enumerate(methods.values()):
                predictions[test, at] = (
                    method().fit(past, outcomes[train], events[train]).decision_function(future)
                )
        if progress:
            progress(done, len(splits.pairs))
    tested = np.any([test for _, test in splits.pairs], axis=0)
    held_out = pd.DataFrame(predictions[tested], questions.index[tested], list(methods))
    scores = _scores(held_out, outcomes[tested], splits.units[tested])
    return Backtest(
        scores, held_out, pd.Series(outcomes[tested], held_out.index), f"{preface} {splits.design}".strip()
    )


def _scores(predictions: pd.DataFrame, outcomes: np.ndarray, units: np.ndarray) -> pd.DataFrame:
    scores = pd.DataFrame({"method": predictions.columns, "label": [LABELS.get(m, m) for m in predictions]})
    for metric, score in SCORES.items():
        losses = score(predictions.to_numpy(), outcomes[:, None])
        differences = losses - losses[:, :1]
        totals = pd.DataFrame(differences).assign(questions=1).groupby(units).sum().to_numpy()
        means = bootstrap_means(totals, seed=0)
        lower, upper = percentile_interval(means[:, :-1] / means[:, -1:], _widened(len(totals)))
        scores[metric], scores[f"{metric}_difference"] = losses.mean(axis=0), differences.mean(axis=0)
        scores[f"{metric}_lower"], scores[f"{metric}_upper"] = lower, upper
    clear = [
        scores.index == 0,
        scores["log_loss_lower"] > _NEGLIGIBLE,
        scores["log_loss_upper"] < -_NEGLIGIBLE,
    ]
    return scores.assign(verdict=np.select(clear, ["", BETTER, WORSE], CANNOT_TELL))


def _widened(units: int) -> float:
    """A percentile interval on few units is too narrow, by about the ratio of Student's t to the normal."""
    return 2 * ndtr(np.sqrt(units / (units - 1)) * stdtrit(units - 1, (1 + LEVEL) / 2)) - 1
