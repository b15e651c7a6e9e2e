"""Fit again on parts of the record: how much the count and the groups owe to luck, and held-out forecasts."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from crowdworth.pools.crowd.clustering import fit_tree
from crowdworth.pools.crowd.count import Count
from crowdworth.pools.crowd.model import Model
from crowdworth.pools.crowd.pairwise import Pairs
from crowdworth.pools.crowd.priors import FEWEST_TO_MEASURE
from crowdworth.pools.crowd.record import Record

_FOLDS = 5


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


def resample(
    model: Model, record: Record, current: Record, resamples: int, level: float, seed: int
) -> Resampled:
    """Redo the count on random halves of the events.

    Halves scatter around the whole as the whole does around the truth. A bootstrap would too, but its
    repeated questions make chance correlations look like sources.
    """
    labels = model.voices.labels
    if model.errors.measured < FEWEST_TO_MEASURE:
        return Resampled((np.nan, np.nan), np.full(len(labels), np.nan), np.full(resamples, np.nan))
    generator, blocks = np.random.default_rng(seed), Pairs.of(record, current).blocks
    ranks = [_event_ranks(part) for part in (record, current)]
    guessing = ~np.isin(np.arange(model.voices.count), model.count.informed)
    groups, counts, overlaps = _numbered(model.count.groups(model.errors.tree)), [], []
    for _ in range(resamples):
        first, second = (generator.permutation(rank.max(initial=0) + 1)[rank] % 2 == 0 for rank in ranks)
        pairs = Pairs.of(record.rows(first), current.rows(second), blocks)
        tree = fit_tree(pairs)
        again = Count.fit(pairs, tree, guessing | (pairs.answers == 0))
        counts.append(again.total)
        overlaps.append(_best_overlaps(groups, _numbered(again.groups(tree))))
    interval = _interval(model.count, record, float(np.std(np.log(counts))), level)
    return Resampled(interval, np.mean(overlaps, axis=0)[groups[labels]], np.array(counts))


def held_out(said: Record, log_odds: bool) -> np.ndarray:
    """Each row's log odds from a pool fitted to other events: the earlier ones, if there are dates."""
    dated = len(np.unique(said.times)) > 1
    fold = said.periods(_FOLDS + 1) if dated else _event_ranks(said) % _FOLDS
    pooled = np.full(said.table.height, np.nan)
    nothing = said.rows(np.zeros(said.table.height, bool))
    for at in np.unique(fold[fold >= dated]):
        test = said.rows(fold == at)
        past = said.rows(~np.isin(said.events, test.events) & ((fold < at) | (not dated)))
        model = Model.fit(past, nothing, said.options.usual_pair, log_odds)
        pooled[fold == at] = model.pooled(test.table, test.options, 0).log_odds
    return np.where(said.weights > 0, pooled, np.nan)


def _event_ranks(record: Record) -> np.ndarray:
    """Events numbered by what they hold, so that the order of the rows decides nothing."""
    events, table = _numbered(record.events), record.table
    contents = np.bincount(
        events, np.sin(table.sums(np.sin(table.values + table.columns + 1)) + record.outcomes)
    )
    return np.argsort(np.argsort(contents.round(9), kind="stable"))[events]


def _interval(count: Count, record: Record, scatter: float, level: float) -> tuple[float, float]:
    """A tree misses weak sources, and so counts too high. The error of its pool shows what they add.

    That error's variance, over what the tree claims, is put down to a further layer that everyone shares.
    Its logarithm is as uncertain as the events make it, or as the halves' `scatter` if that is more.
    """
    record = replace(record, table=record.table.columns_at(count.informed))
    table, weights, events = record.table, record.row_weights, len(np.unique(record.events))
    if events < FEWEST_TO_MEASURE:
        return np.nan, np.nan
    if len(count.informed) < 2:
        return 1.0, 1.0
    errors, (independence,) = record.residuals.errors, count.tree.solve_rows(table, table.present.data)
    actual, claimed = (
        weights * table.sums(independence * errors) ** 2,
        weights * table.sums(independence * errors**2),
    )
    ratio, counts = (actual.sum() + 1e-9) / (claimed.sum() + 1e-9), table.sums(independence)
    noise = np.linalg.norm(np.bincount(record.events, actual - ratio * claimed)) / (actual.sum() + 1e-9)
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
