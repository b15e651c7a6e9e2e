"""Five ways to read a question's forecasts, each as log odds."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import logit

from crowdworth.pools.crowd.evidence import Evidence
from crowdworth.pools.crowd.history import History
from crowdworth.pools.crowd.newcomers import NEWCOMER_SAY, added_evidence, added_weights
from crowdworth.pools.crowd.residuals import Residuals
from crowdworth.pools.crowd.sparse import SparseTable

# The record takes this many over-relaxed steps, against a prior worth this many questions.
_STEPS, _OVERSTEP, _PRIOR_QUESTIONS = 12, 1.5, 2.0


@dataclass(frozen=True)
class Readings:
    """Two are learned: `evidence`, and a mean weighted by `record`. Three are the usual averages."""

    evidence: Evidence
    record: np.ndarray
    newcomers: np.ndarray  # the voices that had answered nothing

    @classmethod
    def fit(cls, history: History, residuals: Residuals) -> Self:
        newcomers = np.flatnonzero(~residuals.answers.any(axis=1))
        record = _mixture_weights(history)
        record[newcomers] = NEWCOMER_SAY * np.median(record)
        return cls(Evidence.fit(history, residuals), record, newcomers)

    def known(self, table: SparseTable) -> SparseTable:
        """The table without the forecasts of voices that have no history."""
        keep = np.arange(table.width) < len(self.record)
        keep[self.newcomers] = False
        return replace(table.only(keep), width=len(self.record))

    def of(self, table: SparseTable) -> dict[str, np.ndarray]:
        """Each reading of each question."""
        known, geometric = self.known(table), table.means()
        evidence, new = self.evidence.log_odds(known), table.answered - known.answered
        if new.any():
            evidence += added_evidence(
                self.evidence, known, (table.sums() - known.sums()) / new.clip(min=1), new
            )

        record = np.append(
            self.record, np.full(table.width - len(self.record), NEWCOMER_SAY * np.median(self.record))
        )
        says = np.column_stack([record, np.ones(table.width)])
        yes, everyone = table.matrix(_probabilities(table)) @ says, table.present @ says
        weighted, plain = logit(np.divide(yes, everyone, out=np.full_like(yes, 0.5), where=everyone > 0)).T
        return {
            "evidence": evidence,
            "record": weighted,
            "geometric": geometric,
            "mean": plain,
            "median": table.medians(),
        }

    def weights(self) -> dict[str, np.ndarray]:
        """How each reading moves with each voice, when all answer and agree."""
        equal = np.full(len(self.record), 1 / len(self.record))
        evidence = self.evidence.weights(self.newcomers) + added_weights(self.evidence, self.newcomers)
        learned = {"evidence": evidence, "record": self.record / self.record.sum()}
        return learned | dict.fromkeys(("geometric", "mean", "median"), equal)


def _probabilities(table: SparseTable, signs: np.ndarray | int = 1) -> np.ndarray:
    # The limit keeps means of extreme forecasts off 0 and 1.
    return 1 / (1 + np.exp((-signs * table.values).clip(-30, 30)))


def _mixture_weights(history: History) -> np.ndarray:
    """Weights for a mean of probabilities that does well on log loss, starting equal and held near that."""
    table, weights = history.table, history.weights
    right = table.for_products(_probabilities(table, table.spread(2 * history.outcomes - 1)))
    present, prior = table.filled, _PRIOR_QUESTIONS / table.width
    says = np.ones(table.width)
    for _ in range(_STEPS):
        # A voice gains say when it is right more often than the mean that it takes part in.
        earned, expected = (part.T @ (weights / (part @ says + 1e-300)) for part in (right, present))
        says = says * ((says * earned + prior) / (says * (expected + prior))) ** _OVERSTEP
        says /= says.mean()
    return says
