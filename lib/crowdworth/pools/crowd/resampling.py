"""How much the count and the groups owe to the luck of the questions."""

from dataclasses import dataclass

import numpy as np

from crowdworth.pools.crowd.clustering import fit_tree
from crowdworth.pools.crowd.count import Count
from crowdworth.pools.crowd.history import DOZEN, History
from crowdworth.pools.crowd.model import Model
from crowdworth.pools.crowd.pairs import Pairs


@dataclass(frozen=True)
class Resampled:
    """What `CrowdPool.resample` found.

    Attributes
    ----------
    interval : (float, float)
        The central interval for the effective count. NaN if there are fewer than four events.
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
    guessing = ~np.isin(np.arange(model.voices.count), model.count.informed)
    groups, counts, overlaps = _numbered(model.count.groups(model.readings.evidence.tree)), [], []
    for _ in range(resamples):
        chosen = generator.permutation(total)[np.unique(history.events, return_inverse=True)[1]] < total // 2
        pairs = Pairs.of(history.rows(chosen), blocks)
        tree = fit_tree(pairs)
        again = Count.fit(pairs, tree, guessing | (pairs.answers == 0))
        counts.append(again.total)
        overlaps.append(_best_overlaps(groups, _numbered(again.groups(tree))))
    estimate = model.count.total
    lower, upper = np.quantile(counts, [(1 - level) / 2, (1 + level) / 2]) - np.mean(counts) + estimate
    # Halves miss weak sources and so count too high, which is why only their scatter is used.
    interval = float(np.clip(lower, 1, estimate)), float(max(upper, estimate))
    return Resampled(interval, np.mean(overlaps, axis=0)[groups[labels]], np.array(counts))


def _numbered(labels: np.ndarray) -> np.ndarray:
    return np.unique(labels, return_inverse=True)[1]


def _best_overlaps(groups: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each group, the largest Jaccard index with any of the other groups."""
    pairs, both = np.unique(groups * len(others) + others, return_counts=True)
    ours, theirs = np.divmod(pairs, len(others))
    best = np.zeros(groups.max() + 1)
    np.maximum.at(best, ours, both / (np.bincount(groups)[ours] + np.bincount(others)[theirs] - both))
    return best
