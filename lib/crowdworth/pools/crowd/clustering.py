"""Find the tree in the errors' correlations: cluster, then keep the sources with a good Bayes factor."""

from dataclasses import dataclass, field, replace
from math import lgamma, log

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import squareform
from scipy.special import expit, softmax

from crowdworth.pools.crowd.pairwise import Pairs
from crowdworth.pools.crowd.priors import COPY_CORRELATION, FEWEST_ANSWERS, FEWEST_TO_MEASURE, NO_SHARED_LAYER
from crowdworth.pools.crowd.tree import Tree

# A source with a log Bayes factor this far below zero is dropped. Above that, it is kept in part.
_LEEWAY = 3.0
# The layer that everyone shares is none at all, or else any share alike.
_ROOT_SHARES = np.append(0, np.linspace(0.005, 0.995, 199))


@dataclass(eq=False)
class _Source:
    size: int
    answers: float
    total: float  # correlation × shared questions, summed over the pairs that first meet here
    questions: float
    pairs: int
    within: float = 0.0  # the sum of all its pairs' correlations
    members: list[int] = field(default_factory=list)
    children: list["_Source"] = field(default_factory=list)

    @property
    def level(self) -> float:
        # One question of no correlation keeps a short record from claiming a near-perfect one.
        seen = max(self.total / max(self.questions, 1e-9), 0)
        return min(seen * self.answers / (self.answers + self.size), COPY_CORRELATION)

    def as_answered(self) -> tuple[float, float, float]:
        """Allowing for gaps: its questions, the other branches on each, and a branch's variance."""
        shared, branches = self.questions / self.pairs, len(self.members) + len(self.children)
        fill = min(max((shared + 2) * self.size / max(self.answers, 1e-9), 1e-9), 1)
        present, variance = fill * len(self.members), float(len(self.members))
        for child in self.children:
            inner = 2 * child.within / child.size / (child.size - 1)
            present += min(1, fill * child.size)
            variance += inner + (1 - inner) / max(1, fill * child.size)
        others = (branches - 1) * present / branches
        return shared * present / fill**2 / (1 + others), others, variance / branches

    def log_bayes_factor(self, parent: "_Source", crowd: int) -> float:
        """Its log likelihood ratio against having its parent's level, less the cost of naming it."""
        above, (questions, others, variance) = parent.level, self.as_answered()
        excess = min(max(self.level - above, 0) / max(variance - above, 1e-9), 0.99)
        per_question = -(others * log(1 - excess) + log(1 + others * excess)) / 2
        # Correlations above a shared layer are noisier than among strangers, by about 1 + above.
        evidence = per_question * questions / (1 + above)
        # The parent's level is itself a measurement, and a poor one if few are left outside this source.
        noise = (1 - above) ** 2 * above * (2 - above) * (1 / self.size + 1 / (parent.size - self.size))
        evidence = min(evidence, questions * (self.level - above) ** 2 / max(noise, 1e-12))
        naming = 1 + lgamma(crowd + 1) - lgamma(self.size + 1) - lgamma(crowd - self.size + 1)
        return evidence - naming if excess > 0 else -np.inf

    def absorb_weak_children(self, crowd: int) -> None:
        while weak := {child for child in self.children if child.log_bayes_factor(self, crowd) < -_LEEWAY}:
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
        share, (questions, others, variance) = _ROOT_SHARES, self.as_answered()
        seen = np.clip(self.total / max(self.questions, 1e-9) / variance, -1 / max(others, 1), 1)
        apart, together = 1 - share, 1 + others * share
        cost = (
            others * (np.log(apart) + (1 - seen) / apart) + np.log(together) + (1 + others * seen) / together
        )
        # Independence is the boldest claim, so a very short record does not get the benefit of the doubt.
        independent = NO_SHARED_LAYER / (1 + (FEWEST_TO_MEASURE / (questions + 1)) ** 2)
        prior = np.append(independent, np.full(len(share) - 1, (1 - independent) / (len(share) - 1)))
        posterior = softmax(np.log(prior) - cost * questions / 2)
        return min(posterior @ share * variance, COPY_CORRELATION)


def fit_tree(pairs: Pairs) -> Tree:
    """Voices with next to no record have no part in it, and hang from the root."""
    measured = np.flatnonzero(pairs.answers > FEWEST_ANSWERS)
    tree = _grown(pairs.among(measured))
    source = np.full(len(pairs.answers), len(tree.parent))
    source[measured] = tree.source
    return replace(tree, source=source)


def _grown(pairs: Pairs) -> Tree:
    crowd = len(pairs.blocks)
    if crowd < 2:
        return Tree(np.zeros(0, int), np.zeros(1), np.zeros(crowd, int))
    sources = _leaves(pairs)
    if len(sources) == 1:
        return _as_tree(sources[0])
    measured, questions = (squareform(matrix, checks=False) for matrix in (pairs.correlations, pairs.shared))
    # Two questions at the typical correlation steady each pair. Rounding lets ties always break one way.
    steadied = pairs.typical + (measured - pairs.typical) * questions / (questions + 2)
    merges = linkage((1 - steadied).round(9).clip(min=0), "average")

    # In the order of the leaves, the pairs that a merge joins form one rectangle of the matrix.
    order = leaves_list(merges)
    weights = pairs.shared[np.ix_(order, order)]
    weighted = pairs.correlations[np.ix_(order, order)] * weights
    spans = [slice(start, start + 1) for start in np.argsort(order).tolist()]
    for left, right in merges[:, :2].astype(int).tolist():
        a, b, joined = sources[left], sources[right], (spans[left], spans[right])
        source = _Source(
            a.size + b.size,
            a.answers + b.answers,
            float(weighted[joined].sum()),
            float(weights[joined].sum()),
            a.size * b.size,
        )
        source.within = a.within + b.within + source.pairs * source.level
        source.members = [part.members[0] for part in (a, b) if part.size == 1]
        source.children = [part for part in (a, b) if part.size > 1]
        source.absorb_weak_children(crowd)
        sources.append(source)
        spans.append(slice(spans[left].start, spans[right].stop))
    return _as_tree(sources[-1])


def _leaves(pairs: Pairs) -> list[_Source]:
    """A source for each block."""
    leaves, members = [], np.split(np.argsort(pairs.blocks, kind="stable"), pairs.sizes.cumsum()[:-1])
    for at, voices in enumerate(members):
        size, questions = len(voices), float(pairs.shared[at, at]) / 2
        total = float(pairs.correlations[at, at]) * questions
        leaf = _Source(size, float(pairs.answers[voices].sum()), total, questions, size * (size - 1) // 2)
        leaf.members, leaf.within = voices.tolist(), leaf.pairs * leaf.level
        leaves.append(leaf)
    return leaves


def _as_tree(root: _Source) -> Tree:
    top_down, parents, levels = [root], [], [root.level_as_root()]
    lowest = np.empty(root.size, int)
    for at, source in enumerate(top_down):
        lowest[source.members] = at
        for child in source.children:
            belief = expit(child.log_bayes_factor(source, root.size))
            top_down.append(child)
            parents.append(at)
            levels.append(levels[at] + belief * max(child.level - levels[at], 0))
    last = len(top_down) - 1
    return Tree(last - np.array(parents[::-1], int), np.array(levels[::-1]), last - lowest)
