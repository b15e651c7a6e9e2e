"""Copies speak with one voice. Everything after this step sees voices, so no copy can buy a second vote."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from crowdworth.pools.crowd.history import History
from crowdworth.pools.crowd.pairwise import Pairs
from crowdworth.pools.crowd.tie_breaks import ranked, refined
from crowdworth.pools.sparse import SparseTable

COPY_CORRELATION = 0.98


@dataclass(frozen=True)
class Voices:
    labels: np.ndarray  # each forecaster's voice
    shares: np.ndarray  # their say in it: exact copies split one

    @classmethod
    def distinct(cls, history: History) -> Self:
        """Merge exact copies, and number the voices by what they said rather than by column."""
        table, outcomes = history.table, history.outcomes
        by_question = np.column_stack([np.ones(len(outcomes)), outcomes, table.means()])
        traits = np.hstack([table.present.T @ by_question, table.matrix().T @ by_question])
        rank, answered = (
            ranked(np.column_stack([table.column_sums(table.values**2), traits])),
            traits[:, 0] > 0,
        )
        original = np.arange(table.width)
        if len(np.unique(rank[answered])) < answered.sum():
            original = _originals(history)
        if len(np.unique(rank[answered])) < len(np.unique(original[answered])):
            rank = refined(rank, table, outcomes, history.events)
        rank = np.argsort(np.argsort(rank, kind="stable"))
        labels = np.unique(rank[original], return_inverse=True)[1]
        return cls(labels, 1 / np.bincount(labels)[labels])

    def without_near_copies(self, pairs: Pairs) -> Self:
        """Also merge voices whose errors are all but equal, each with every other: a chain is no copy."""
        alone = np.flatnonzero(pairs.sizes[pairs.blocks] == 1)
        at = np.ix_(pairs.blocks[alone], pairs.blocks[alone])
        # Two who are right on every question that they share agree without showing anything.
        shown = np.minimum(pairs.telling[at], pairs.telling[at].T) > _against_chance(self.count) / 2
        alike = shown & (pairs.correlations[at] > COPY_CORRELATION)
        voice, free = np.arange(self.count), alike.any(axis=1)
        for first in np.argsort(-alike.sum(axis=1), kind="stable")[: free.sum()]:
            candidates = alike[first] & free & free[first]
            while candidates.any():
                member = candidates.argmax()
                voice[alone[member]], free[[first, member]] = alone[first], False
                candidates &= alike[member]
        return type(self)(np.unique(voice, return_inverse=True)[1][self.labels], self.shares)

    @property
    def count(self) -> int:
        return int(self.labels.max()) + 1

    def heard(self, table: SparseTable) -> SparseTable:
        """A column for each voice. Columns past the known forecasters follow, as voices of their own."""
        extra = np.arange(table.width - len(self.labels))
        return table.merged(
            np.append(self.labels, self.count + extra), np.append(self.shares, np.ones(len(extra)))
        )


def _originals(history: History) -> np.ndarray:
    """The first forecaster with each one's very answers and gaps, unless those could agree by chance."""
    table = history.table
    # Adding zero makes −0.0 and 0.0 the same bytes.
    by_column, first = table.matrix(table.values + 0.0).tocsc(), dict[tuple, int]()
    spans = [slice(*ends) for ends in zip(by_column.indptr[:-1], by_column.indptr[1:], strict=True)]
    keys = ((by_column.indices[span].tobytes(), by_column.data[span].tobytes()) for span in spans)
    original = np.array([first.setdefault(key, at) for at, key in enumerate(keys)])
    distinct, surprise = len(first), np.zeros(table.width)
    for at in np.unique(original[original != np.arange(table.width)]):
        # An answer is no surprise if this forecaster often gives it on such an outcome.
        said, outcomes = by_column.data[spans[at]], history.outcomes[by_column.indices[spans[at]]]
        repeats = np.unique(said + 1j * outcomes, return_counts=True)[1]
        sizes = np.unique(outcomes, return_counts=True)[1]
        surprise[at] = sizes @ np.log(sizes) - repeats @ np.log(repeats)
    return np.where(surprise[original] > _against_chance(distinct), original, np.arange(table.width))


def _against_chance(voices: int) -> float:
    """The nats of coincidence that no pair among so many would show in a hundred crowds."""
    return float(np.log(100 * voices**2))
