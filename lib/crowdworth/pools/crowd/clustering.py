"""Find the tree of sources in a matrix of correlations: cluster, then keep the sources that pay their way."""

from dataclasses import dataclass, field
from math import lgamma, log

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import squareform
from scipy.special import expit, softmax

from crowdworth.pools.crowd.copies import COPY_CORRELATION
from crowdworth.pools.crowd.tree import Tree

# A source must pay this many nats more than it costs to name its members.
_PRICE = 1.0
# A source this many nats short of its price is dropped; nearer than that, it is kept in part.
_LEEWAY = 3.0
# The prior on the layer that everyone shares: none at all, or else any share alike.
_NO_SHARED_LAYER = 0.8
_ROOT_SHARES = np.append(0, np.linspace(0.005, 0.995, 199))
# For clustering, each pair is also given this many questions at the typical correlation.
_PAIR_PRIOR = 2.0


@dataclass(eq=False)
class _Source:
    size: int = 1
    total: float = 0.0  # correlation × shared questions, summed over the pairs that first meet here
    questions: float = 0.0
    pairs: int = 0
    within: float = 1.0  # the sum of its forecasters' correlation matrix
    members: list[int] = field(default_factory=list)
    children: list["_Source"] = field(default_factory=list)

    @property
    def level(self) -> float:
        return min(max(self.total / max(self.questions, 1e-9), 0), COPY_CORRELATION)

    @property
    def branches(self) -> int:
        return len(self.members) + len(self.children)

    @property
    def branch_variance(self) -> float:
        """The variance of a typical branch's mean error."""
        return (
            len(self.members) + sum(child.within / child.size**2 for child in self.children)
        ) / self.branches

    def surplus(self, parent: "_Source", crowd: int) -> float:
        """Its log likelihood ratio against having its parent's level, less the cost of naming it."""
        above, questions = parent.level, self.questions / self.pairs
        excess = min(max(self.level - above, 0) / max(self.branch_variance - above, 1e-9), 0.99)
        others = self.branches - 1
        per_question = -(others * log(1 - excess) + log(1 + others * excess)) / 2
        # Correlations above a shared layer are noisier than among strangers, by about 1 + above.
        evidence = per_question * questions / (1 + above)
        # The parent's level is itself a measurement, and a poor one if few are left outside this source.
        noise = (1 - above) ** 2 * above * (2 - above) * (1 / self.size + 1 / (parent.size - self.size))
        evidence = min(evidence, questions * (self.level - above) ** 2 / max(noise, 1e-12))
        naming = lgamma(crowd + 1) - lgamma(self.size + 1) - lgamma(crowd - self.size + 1)
        return evidence - naming - _PRICE if excess > 0 else -np.inf

    def absorb_weak_children(self, crowd: int) -> None:
        while weak := {child for child in self.children if child.surplus(self, crowd) < -_LEEWAY}:
            before, self.children = self.children, []
            for child in before:
                if child in weak:
                    self.total += child.total
                    self.questions += child.questions
                    self.pairs += child.pairs
                    self.members += child.members
                self.children += child.children if child in weak else [child]

    def level_as_root(self) -> float:
        """The posterior mean of its level, from the likelihood of equally correlated branches."""
        seen = np.clip(
            self.total / max(self.questions, 1e-9) / self.branch_variance, -1 / (self.branches - 1), 1
        )
        share, others = _ROOT_SHARES, self.branches - 1
        apart, together = 1 - share, 1 + others * share
        cost = (
            others * (np.log(apart) + (1 - seen) / apart) + np.log(together) + (1 + others * seen) / together
        )
        questions = self.questions / self.pairs
        # Independence is the boldest claim, so a very short record does not get the benefit of the doubt.
        independent = _NO_SHARED_LAYER * (questions + 1) ** 2 / ((questions + 1) ** 2 + 100)
        prior = np.append(independent, np.full(len(share) - 1, (1 - independent) / (len(share) - 1)))
        posterior = softmax(np.log(prior) - cost * questions / 2)
        return min(posterior @ share * self.branch_variance, COPY_CORRELATION)


def fit_tree(correlations: np.ndarray, shared: np.ndarray) -> Tree:
    """`shared` holds the number of questions behind each correlation."""
    crowd = len(correlations)
    if crowd < 2:
        return Tree(np.zeros(0, int), np.zeros(1), np.zeros(crowd, int))
    measured, questions = squareform(correlations, checks=False), squareform(shared, checks=False)
    typical = measured @ questions / max(questions.sum(), 1e-9)
    steadied = typical + (measured - typical) * questions / (questions + _PAIR_PRIOR)
    # Rounding lets ties break the same way however the sums were ordered.
    merges = linkage((1 - steadied).round(9).clip(min=0), "average")

    # In the order of the leaves, the pairs that a merge joins form one block of the matrix.
    order = leaves_list(merges)
    weights = shared[np.ix_(order, order)]
    weighted = correlations[np.ix_(order, order)] * weights
    starts, sources = np.argsort(order).tolist(), [_Source() for _ in range(crowd)]
    for left, right in merges[:, :2].astype(int).tolist():
        a, b = sources[left], sources[right]
        block = np.s_[starts[left] : starts[left] + a.size, starts[right] : starts[right] + b.size]
        source = _Source(
            a.size + b.size, float(weighted[block].sum()), float(weights[block].sum()), a.size * b.size
        )
        source.within = a.within + b.within + 2 * source.pairs * source.level
        source.members = [at for at in (left, right) if at < crowd]
        source.children = [sources[at] for at in (left, right) if at >= crowd]
        source.absorb_weak_children(crowd)
        sources.append(source)
        starts.append(starts[left])
    return _as_tree(sources[-1], crowd)


def _as_tree(root: _Source, crowd: int) -> Tree:
    top_down, parents, levels = [root], [], [root.level_as_root()]
    lowest = np.empty(crowd, int)
    for at, source in enumerate(top_down):
        lowest[source.members] = at
        for child in source.children:
            belief = expit(child.surplus(source, crowd))
            top_down.append(child)
            parents.append(at)
            levels.append(levels[at] + belief * max(child.level - levels[at], 0))
    last = len(top_down) - 1
    return Tree(last - np.array(parents[::-1], int), np.array(levels[::-1]), last - lowest)
