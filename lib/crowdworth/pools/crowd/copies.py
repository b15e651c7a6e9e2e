"""Copies speak with one voice. Everything after this step sees voices, so no copy can buy a second vote."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from crowdworth.pools.correlation import FEWEST_QUESTIONS, first_identical_column
from crowdworth.pools.crowd.residuals import Residuals
from crowdworth.pools.crowd.sparse import SparseTable
from crowdworth.pools.crowd.tie_breaks import ranked, refined

# Near copies' errors correlate above the first figure, and beyond doubt above the second.
COPY_CORRELATION = 0.98
_SURE_CORRELATION = 0.95


@dataclass(frozen=True)
class Voices:
    labels: np.ndarray  # each forecaster's voice
    shares: np.ndarray  # their say in it: exact copies split one

    @classmethod
    def distinct(
        cls, forecasts: np.ndarray, table: SparseTable, outcomes: np.ndarray, events: np.ndarray
    ) -> Self:
        """Merge exact copies, and number the voices by what they said rather than by column."""
        consensus = table.means()
        by_question = np.column_stack([np.ones(len(outcomes)), outcomes, consensus])
        traits = np.hstack([table.present.T @ by_question, table.matrix().T @ by_question])
        answers, totals, squares = (
            traits[:, 0],
            traits[:, 3],
            table.matrix(table.values**2).T @ by_question[:, 0],
        )
        # A few equal answers, or one answer repeated, may be a coincidence.
        telling = (answers >= FEWEST_QUESTIONS) & (squares * answers - totals**2 > 1e-9 * squares * answers)
        original = np.where(telling, first_identical_column(forecasts), np.arange(table.width))
        rank = ranked(np.column_stack([squares, traits]))
        if len(np.unique(rank[answers > 0])) < len(np.unique(original[answers > 0])):
            rank = refined(rank, table, outcomes, events)
        rank = np.argsort(np.argsort(rank, kind="stable"))
        labels = np.unique(rank[original], return_inverse=True)[1]
        return cls(labels, 1 / np.bincount(labels)[labels])

    def without_near_copies(self, residuals: Residuals) -> Self:
        """Also merge voices whose errors are all but equal."""
        count = len(residuals.correlations)
        first, second = np.nonzero(np.triu(residuals.correlations > COPY_CORRELATION, 1))
        doubt = np.sqrt(2 * np.log(count**2 + 1) / (residuals.shared[first, second] + 1e-9))
        sure = np.arctanh(residuals.correlations[first, second].clip(max=0.9999)) - doubt > np.arctanh(
            _SURE_CORRELATION
        )
        links = csr_array((np.ones(sure.sum()), (first[sure], second[sure])), shape=(count, count))
        return type(self)(
            connected_components(links, directed=False)[1][self.labels].astype(int), self.shares
        )

    @property
    def count(self) -> int:
        return int(self.labels.max()) + 1

    def heard(self, table: SparseTable) -> SparseTable:
        """A column for each voice. Columns past the known forecasters follow, as voices of their own."""
        extra = np.arange(table.width - len(self.labels))
        return table.merged(
            np.append(self.labels, self.count + extra), np.append(self.shares, np.ones(len(extra)))
        )
