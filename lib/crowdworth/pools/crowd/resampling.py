"""How much the count and the groups owe to the luck of the questions."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from crowdworth.pools.crowd.clustering import fit_tree
from crowdworth.pools.crowd.count import Count
from crowdworth.pools.crowd.history import DOZEN, History
from crowdworth.pools.crowd.model import Model
from crowdworth.pools.crowd.pairwise import Pairs


@dataclass(frozen=True)
class Resampled:
    """What `CrowdPool.resample` found.

    Attributes
    ----------
    interval : (float, float)
        The central interval for the effective count. NaN if there are under a dozen resolved events.
    stability : ndarray of shape (n_forecasters,)
        From 0 to 1: the mean Jaccard overlap of each one's group with the closest group of a resample.
    counts : ndarray of shape (resamples,)
        The effective count in each resample.
    """

    interval: tuple[float, float]
    stability: np.ndarray
    counts: np.ndarray


def resample(model: Model, history: History, resamples: int, level: float, seed: int) -> Resampled:
    """Redo the count on random halves of the events.

    Halves scatter around the whole as the whole does around the truth. A bootstrap would too, but its
    repeated questions make chance correlations look like sources.
    """
    labels, total = model.voices.labels, len(np.unique(history.events))
    if min(total, model.measured) < DOZEN:
        return Resampled((np.nan, np.nan), np.full(len(labels), np.nan), np.full(resamples, np.nan))
    generator, blocks = np.random.default_rng(seed), Pairs.of(history).blocks
    events = np.unique(history.events, return_inverse=True)[1]
    guessing = ~np.isin(np.arange(model.voices.count), model.count.informed)
    groups, counts, overlaps = _numbered(model.count.groups(model.readings.evidence.tree)), [], []
    for _ in range(resamples):
        pairs = Pairs.of(history.rows(generator.permutation(total)[events] < total // 2), blocks)
        tree = fit_tree(pairs)
        again = Count.fit(pairs, tree, guessing | (pairs.answers == 0))
        counts.append(again.total)
        overlaps.append(_best_overlaps(groups, _numbered(again.groups(tree))))
    interval = _interval(model.count, history.resolved, float(np.std(np.log(counts))), level)
    return Resampled(interval, np.mean(overlaps, axis=0)[groups[labels]], np.array(counts))


def _interval(count: Count, history: History, scatter: float, level: float) -> tuple[float, float]:
    """A tree misses weak sources, and so counts too high. The error of its pool shows what they add.

    That error's variance, over what the tree claims, is put down to a further layer that everyone shares.
    Its logarithm is as uncertain as the events make it, or as the halves' `scatter` if that is more.
    """
    history = replace(history, table=history.table.columns_at(count.informed))
    table, weights, events = history.table, history.weights, len(np.unique(history.events))
    if events < DOZEN:
        return np.nan, np.nan
    if len(count.informed) < 2:
        return 1.0, 1.0
    errors, says = history.residuals.errors, count.tree.solve_rows(table, np.ones(len(table.values)))
    actual, claimed = weights * table.sums(says * errors) ** 2, weights * table.sums(says * errors**2)
    ratio, counts = (actual.sum() + 1e-9) / (claimed.sum() + 1e-9), table.sums(says)
    noise = np.linalg.norm(np.bincount(history.events, actual - ratio * claimed)) / (actual.sum() + 1e-9)
    # The noise rests on fourth powers, of which seven are worth one square.
    reach = stdtrit(events / 7, (1 + level) / 2) * max(noise, scatter)
    layers = (ratio * np.exp([reach, -reach]) - 1) * counts.sum() / max(counts @ (counts - 1), 1e-9)
    lower, upper = count.total / (1 + (count.total - 1) * layers).clip(min=1e-9)
    return float(np.clip(lower, 1, count.total)), float(max(min(upper, len(count.informed)), count.total))


def _numbered(labels: np.ndarray) -> np.ndarray:
    return np.unique(labels, return_inverse=True)[1]


def _best_overlaps(groups: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each group, the largest Jaccard index with any of the other groups."""
    pairs, both = np.unique(groups * len(others) + others, return_counts=True)
    ours, theirs = np.divmod(pairs, len(others))
    best = np.zeros(groups.max() + 1)
    np.maximum.at(best, ours, both / (np.bincount(groups)[ours] + np.bincount(others)[theirs] - both))
    return best
