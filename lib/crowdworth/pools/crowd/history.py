"""Resolved questions, weighted so that related ones do not count as separate ones."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from crowdworth.pools.crowd.sparse import SparseTable
from crowdworth.pools.crowd.tie_breaks import event_fingerprints
from crowdworth.pools.formulas import group_weight


@dataclass(frozen=True)
class History:
    table: SparseTable  # log odds
    outcomes: np.ndarray
    events: np.ndarray  # numbered in an order that the order of the rows does not affect
    weights: np.ndarray

    @classmethod
    def of(cls, table: SparseTable, outcomes: np.ndarray, events: np.ndarray) -> Self:
        """Questions of one event overlap much as forecasters of one group do, and get the same discount."""
        if not table.answered.all():
            kept = np.flatnonzero(table.answered)
            table, outcomes, events = table.rows(kept), outcomes[kept], events[kept]
        events = np.unique(events, return_inverse=True)[1]
        consensus, sizes = table.means(), np.bincount(events)
        surprise = outcomes - expit(consensus)
        surprise -= surprise.sum() / max(
            len(surprise), 1
        )  # Or a biased crowd would look like related questions.
        pairs, squares = sizes @ (sizes - 1), surprise @ surprise
        products = np.sum(np.bincount(events, surprise) ** 2) - squares
        overlap = np.clip(products / pairs * len(events) / squares, 0, 1) if pairs and squares else 0

        # Sorting events by what they hold also spreads each kind evenly over the folds.
        fingerprint = table.matrix(table.values + np.e) @ np.sqrt(np.arange(2, table.width + 2))
        keys = [
            (np.bincount(events, key) / sizes.clip(min=1)).round(9)
            for key in (fingerprint, consensus, outcomes)
        ]
        tied = len(np.unique(keys[0])) < len(sizes)
        tie_breaks = [event_fingerprints(table, outcomes, events)] if tied else []
        rank = np.argsort(np.lexsort([*tie_breaks, sizes, *keys]))
        return cls(table, outcomes, rank[events], group_weight(sizes[events], overlap))

    def rows(self, chosen: np.ndarray) -> Self:
        """The questions where the mask `chosen` is true."""
        table = self.table.rows(np.flatnonzero(chosen))
        return type(self)(table, self.outcomes[chosen], self.events[chosen], self.weights[chosen])

    @property
    def by_outcome(self) -> np.ndarray:
        """Shape (questions, 2): each question's weight, under no or under yes."""
        return self.weights[:, None] * (self.outcomes[:, None] == [0, 1])

    @property
    def sample_size(self) -> float:
        """The number of unrelated questions, half yes and half no, that would teach as much."""
        no, yes = self.by_outcome.sum(axis=0)
        return float(4 * no * yes / max(no + yes, 1))
