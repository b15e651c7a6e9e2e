"""Five ways to read a question's forecasts, each as log odds."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import logit

from crowdworth.pools.parts.arrays import Floats, Indices
from crowdworth.pools.parts.errors import Errors
from crowdworth.pools.parts.evidence import Evidence
from crowdworth.pools.parts.history import History
from crowdworth.pools.parts.newcomers import NEWCOMER_SAY, added_evidence, added_weights
from crowdworth.pools.parts.sheet import Sheet

NAMES = ("evidence", "record", "geometric", "mean", "median")
# The record takes this many over-relaxed steps, against a prior worth this many questions.
_STEPS, _OVERSTEP, _PRIOR_QUESTIONS = 12, 1.5, 2.0


@dataclass(frozen=True)
class Readings:
    """Two are learned: `evidence`, and a mean weighted by `record`. Three are the usual averages."""

    evidence: Evidence
    record: Floats
    newcomers: Indices  # the voices that had answered nothing

    @classmethod
    def fit(cls, history: History, errors: Errors) -> Self:
        newcomers = np.flatnonzero(~errors.answers.any(axis=1))
        record = _mixture_weights(history)
        record[newcomers] = NEWCOMER_SAY * np.median(record)
        return cls(Evidence.fit(history, errors), record, newcomers)

    def known(self, sheet: Sheet) -> Sheet:
        """The sheet without the forecasts of voices that have no history."""
        keep = np.arange(sheet.width) < len(self.record)
        keep[self.newcomers] = False
        return replace(sheet.only(keep), width=len(self.record))

    def of(self, sheet: Sheet) -> np.ndarray:
        """Shape (questions, 5), in the order of `NAMES`."""
        known, geometric = self.known(sheet), sheet.means()
        evidence, new = self.evidence.log_odds(known), sheet.answered - known.answered
        if new.any():
            evidence += added_evidence(
                self.evidence, known, (sheet.sums() - known.sums()) / new.clip(min=1), new
            )

        record = np.append(
            self.record, np.full(sheet.width - len(self.record), NEWCOMER_SAY * np.median(self.record))
        )
        says = np.column_stack([record, np.ones(sheet.width)])
        yes, everyone = sheet.matrix(_probabilities(sheet)) @ says, sheet.present @ says
        weighted, plain = logit(np.divide(yes, everyone, out=np.full_like(yes, 0.5), where=everyone > 0)).T
        return np.column_stack([evidence, weighted, geometric, plain, sheet.medians()])

    def weights(self) -> np.ndarray:
        """Shape (voices, 5): how each reading moves with each voice, when all answer and agree."""
        count = len(self.record)
        evidence = self.evidence.weights(self.newcomers) + added_weights(self.evidence, self.newcomers)
        return np.column_stack([evidence, self.record / self.record.sum(), np.full((count, 3), 1 / count)])


def _probabilities(sheet: Sheet, signs: np.ndarray | int = 1) -> np.ndarray:
    # The limit keeps means of extreme forecasts off 0 and 1.
    return 1 / (1 + np.exp((-signs * sheet.values).clip(-30, 30)))


def _mixture_weights(history: History) -> np.ndarray:
    """Weights for a mean of probabilities that does well on log loss, starting equal and held near that."""
    sheet, weights = history.sheet, history.weights
    right = sheet.for_products(_probabilities(sheet, sheet.spread(2 * history.outcomes - 1)))
    present, prior = sheet.filled, _PRIOR_QUESTIONS / sheet.width
    says = np.ones(sheet.width)
    for _ in range(_STEPS):
        # A voice gains say when it is right more often than the mean that it takes part in.
        earned, expected = (table.T @ (weights / (table @ says + 1e-300)) for table in (right, present))
        says = says * ((says * earned + prior) / (says * (expected + prior))) ** _OVERSTEP
        says /= says.mean()
    return says
