"""Errors that are shared down a tree of sources, and the linear algebra that the tree makes cheap.

A forecaster's error is a sum of independent parts: one for each source above them, and one of their own.
So two forecasters correlate at the `level` of the lowest source that they share.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from crowdworth.pools.crowd.priors import LEAST_GROUP_RISE
from crowdworth.pools.sparse import SparseTable

_SUMS_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class Tree:
    """Sources are numbered so that each comes before its parent. The last, the root, is shared by all."""

    parent: np.ndarray  # of each source but the root
    level: np.ndarray  # of each source
    source: np.ndarray  # each forecaster's lowest

    @cached_property
    def attached(self) -> csr_array:
        """Forecasters × sources: 1 at each one's lowest source."""
        count = len(self.source)
        return csr_array((np.ones(count), self.source, np.arange(count + 1)), shape=(count, len(self.level)))

    @property
    def shared(self) -> np.ndarray:
        """The variance of each source's part."""
        return self.level - np.append(self.level[self.parent], 0)

    @property
    def own(self) -> np.ndarray:
        """The variance of each forecaster's own part."""
        return 1 - self.level[self.source]

    @property
    def free_share(self) -> float:
        """The number of its levels, over that of the correlations that they set."""
        return min(2 * len(self.level) / max(len(self.source), 1) ** 2, 1)

    def matrix(self) -> np.ndarray:
        """R itself, for a small crowd."""
        under = self.attached.toarray()
        for at, parent in enumerate(self.parent):
            under[:, parent] += under[:, at]
        return under * self.shared @ under.T + np.diag(self.own)

    def independence(self) -> np.ndarray:
        """R⁻¹·1: how much of an independent forecast each one is, when all answer."""
        ones = np.ones((len(self.source), 1))
        return self.solve(self.shared[:, None], self.own[:, None], ones)[0][:, 0]

    def squared(self) -> "Tree":
        """The tree of the squared errors: squares of normal errors correlate at the correlation squared."""
        return Tree(self.parent, self.level**2, self.source)

    def mean_correlation(self) -> float:
        """The mean of R's entries, which is the variance of the crowd's mean error."""
        return float(
            self.multiply(self.shared, self.own, np.ones(len(self.source))).mean() / len(self.source)
        )

    def _inherited(self, shared: np.ndarray, sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The expected error that each source hands down, and its damping: up the tree, then down again.

        `sums` has shape (sources, 1 + vectors, cases): the totals of 1 and of each vector of errors over a
        source's own forecasters, each divided by their own variance. A step is a Sherman–Morrison update.
        """
        damping = np.empty(sums[:, 0].shape)
        for at, below in enumerate(sums):
            damping[at] = 1 / (1 + shared[at] * below[0])
            if at < len(self.parent):
                sums[self.parent[at]] += damping[at] * below
        inherited = (shared * damping)[:, None] * sums[:, 1:]
        for at in reversed(range(len(self.parent))):
            inherited[at] += damping[at] * inherited[self.parent[at]]
        return inherited, damping

    def solve(self, shared: np.ndarray, own: np.ndarray, vector: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """C⁻¹·vector and ln det C, for each case: a column of the variances `shared` and `own`."""
        sums = np.stack([self.attached.T @ (1 / own), self.attached.T @ (vector / own)], axis=1)
        inherited, damping = self._inherited(shared, sums)
        return (vector - inherited[self.source, 0]) / own, np.log(own).sum(axis=0) - np.log(damping).sum(
            axis=0
        )

    def multiply(self, shared: np.ndarray, own: np.ndarray, vector: np.ndarray) -> np.ndarray:
        """C·vector."""
        totals = self.attached.T @ vector
        for at, parent in enumerate(self.parent):
            totals[parent] += totals[at]
        inherited = shared * totals
        for at in reversed(range(len(self.parent))):
            inherited[at] += inherited[self.parent[at]]
        return inherited[self.source] + own * vector

    def solve_rows(self, table: SparseTable, *vectors: np.ndarray) -> np.ndarray:
        """For each row, R⁻¹·vector over those who answered. A vector has an item for each forecast."""
        sources = len(self.level)
        precision = (1 / self.own).take(table.columns)
        solved = np.array(vectors) * precision
        step = max(1, _SUMS_AT_ONCE // sources)
        for start in range(0, table.height, step):
            starts = table.starts[start : start + step + 1]
            span, rows = slice(starts[0], starts[-1]), len(starts) - 1
            cells = (self.source * rows).take(table.columns[span]) + np.repeat(
                np.arange(rows), np.diff(starts)
            )
            sums = [np.bincount(cells, part[span], sources * rows) for part in (precision, *solved)]
            by_source = np.reshape(sums, (-1, sources, rows)).swapaxes(0, 1).astype(float)
            inherited, _ = self._inherited(self.shared[:, None], by_source)
            for vector, handed_down in zip(solved, inherited.swapaxes(0, 1), strict=True):
                vector[span] -= handed_down.take(cells) * precision[span]
        return solved

    def groups(self) -> np.ndarray:
        """One label for each forecaster, from the sources below the root that explain the most."""
        # Clustering leaves the least typical for last, so the rest always seem to share a little more.
        shared = self.shared * (self.level - self.level[-1] >= LEAST_GROUP_RISE)
        size, below = np.bincount(self.source, minlength=len(shared)), np.zeros(len(shared))
        chosen = np.zeros(len(shared), bool)
        for at, parent in enumerate(self.parent):
            chosen[at] = size[at] * shared[at] > below[at]
            size[parent] += size[at]
            below[parent] += max(size[at] * shared[at], below[at])
        label = np.full(len(shared), -1)
        for at in reversed(range(len(self.parent))):
            above = label[self.parent[at]]
            label[at] = at if above < 0 and chosen[at] else above
        alone = len(shared) + np.arange(len(self.source))
        return np.where(label[self.source] < 0, alone, label[self.source])
