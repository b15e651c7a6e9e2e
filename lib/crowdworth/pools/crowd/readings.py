"""The ways to read a question's forecasts, each as log odds."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import logit

from crowdworth.pools.crowd.evidence import Evidence
from crowdworth.pools.crowd.history import DOZEN, FEW, History
from crowdworth.pools.crowd.newcomers import NEWCOMER_SAY, added_evidence, all_weights
from crowdworth.pools.sparse import SparseTable

# The record takes a dozen steps, each carrying on this share of the last.
_MOMENTUM = 0.8


@dataclass(frozen=True)
class Readings:
    evidence: Evidence
    record: np.ndarray  # each voice's say in a mean of probabilities
    newcomers: np.ndarray  # the voices that had answered nothing

    @classmethod
    def fit(cls, history: History, evidence: Evidence, trust: np.ndarray) -> Self:
        newcomers = np.flatnonzero((history.table.answers == 0) & (trust == 1))
        record = record_weights(history.resolved, trust.clip(min=1 / DOZEN))
        if len(newcomers) < len(record):
            record[newcomers] = NEWCOMER_SAY * np.median(record)
        return cls(evidence, record, newcomers)

    def known(self, table: SparseTable) -> SparseTable:
        """The table without the forecasts of voices that have no history."""
        keep = np.arange(table.width) < len(self.record)
        keep[self.newcomers] = False
        return replace(table.only(keep), width=len(self.record))

    def of(self, table: SparseTable) -> dict[str, np.ndarray]:
        """Each reading of each question."""
        heard, unseen = self.evidence.without_slips(table), table.width - len(self.record)
        known = self.known(heard)
        evidence, new = self.evidence.log_odds(known), heard.answered - known.answered
        if new.any():
            new_means = (heard.sums() - known.sums()) / new.clip(min=1)
            evidence += added_evidence(self.evidence, known, new_means, new)
        record = np.append(self.record, np.full(unseen, NEWCOMER_SAY * np.median(self.record)))
        says = np.column_stack([record, np.ones(table.width)])
        yes, everyone = table.matrix(_probabilities(table)) @ says, table.present @ says
        weighted, plain = logit(np.divide(yes, everyone, out=np.full_like(yes, 0.5), where=everyone > 0)).T
        averages = {"geometric": table.means(), "mean": plain, "median": table.medians()}
        return {"evidence": evidence, "record": weighted} | averages

    def weights(self) -> dict[str, np.ndarray]:
        """How each reading moves with each voice, when all answer and agree."""
        equal = np.full(len(self.record), 1 / len(self.record))
        return {
            "evidence": all_weights(self.evidence, self.newcomers),
            "record": self.record / self.record.sum(),
            "geometric": equal,
            "mean": equal,
            "median": equal,
        }


def _probabilities(table: SparseTable, signs: np.ndarray | int = 1) -> np.ndarray:
    # The limit keeps means of extreme forecasts off 0 and 1.
    odds = (-signs * table.values).clip(-30, 30)
    np.exp(odds, out=odds)
    odds += 1
    return np.reciprocal(odds, out=odds)


def record_weights(history: History, start: np.ndarray) -> np.ndarray:
    """Weights for a mean of probabilities that does well on log loss, held near `start`."""
    history = history.sampled()
    table, weights = history.table, history.weights
    right = table.for_products(_probabilities(table, table.spread(2 * history.outcomes - 1)))
    present, prior = table.filled, FEW * max(table.height, 1) / max(len(table.values), 1)
    says, step = start / start.mean(), np.zeros(table.width)
    for _ in range(DOZEN):
        # A voice gains say when it is right more often than the mean that it takes part in.
        earned, expected = (part.T @ (weights / (part @ says + 1e-300)) for part in (right, present))
        step = _MOMENTUM * step + np.log((says * earned + prior * start) / (says * (expected + prior)))
        says = says * np.exp(step)
        says /= says.mean()
    return says
