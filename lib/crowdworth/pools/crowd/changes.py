"""Scan a dated record for the time at which a voice, the crowd's level or its sources changed."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logsumexp, softmax

from crowdworth.pools.crowd.blocks import MOST_ALONE
from crowdworth.pools.crowd.history import DOZEN, FEW, OPEN, History
from crowdworth.pools.crowd.traits import (
    TOLERANCE,
    VOICE_TRAITS,
    Change,
    Moments,
    any_trait,
    change_between,
    crowd_traits,
    usual_reach,
    voice_change,
    voice_traits,
    weigh,
    within,
)
from crowdworth.pools.sparse import SparseTable

_STRETCHES, _MOST_PAIRED = 48, 24
# Prior log odds of a change of each kind, at some time in the record.
_CHANGE_ODDS = -4.0


class _Scan(NamedTuple):
    """For each series: the log odds of a change, the first stretch after it, and what moved most."""

    odds: np.ndarray
    stretch: np.ndarray
    trait: np.ndarray
    size: np.ndarray
    wander: np.ndarray


def changed_voices(history: History) -> tuple[list[Change], np.ndarray]:
    """The changes in single voices, and how much each voice's traits wander."""
    stretch, wander = history.stretches(_STRETCHES), np.ones((history.table.width, len(VOICE_TRAITS)))
    watched = history.table.most_active(min(MOST_ALONE, int(np.sum(history.table.answers >= 2 * DOZEN))))
    if len(watched) < 2:
        return [], wander
    table = _without_slips(history)
    traits = voice_traits(table, history.centre)
    toward_outcome = table.values * table.spread(2 * _outcomes(history) - 1)
    # Everyone else goes into one last series, which is dropped.
    series, shape = np.full(table.width, len(watched)), (stretch.max() + 1, len(watched) + 1)
    series[watched] = np.arange(len(watched))
    cells = table.spread(stretch * shape[1]) + series.take(table.columns)
    moments = Moments.of(cells, shape, [*traits, toward_outcome], table.spread(history.weights))
    scan, names = _scan(Moments(moments.totals[:, :, :-1])), (*VOICE_TRAITS, "skill")
    wander[watched] = scan.wander[:, :-1]
    # Each of the first few voices is as likely to change as the crowd is.
    found = np.flatnonzero(scan.odds > np.log(max(len(watched) / FEW, 1)))
    return [
        _change(history, stretch, scan, names, at)._replace(voice=int(watched[at])) for at in found.tolist()
    ], wander


def changed_level(history: History) -> Change | None:
    """A change in the consensus, in its boldness, or in how outcomes follow it."""
    stretch = history.stretches(_STRETCHES)
    level, boldness, _ = crowd_traits(_without_slips(history), history.centre)
    traits = {"level": level, "boldness": boldness, "outcomes": _outcomes(history) - expit(level)}
    scan = _scan(Moments.of(stretch, (stretch.max() + 1, 1), list(traits.values()), history.weights))
    if scan.odds[0] <= 0:
        return None
    change = _change(history, stretch, scan, tuple(traits))
    # What only the open questions show is for the profile to judge, whenever they come.
    return change if change.time < np.inf else changed_level(history.resolved)


def changed_sources(history: History) -> Change | None:
    """A change in how far apart pairs of voices are, which needs no outcome to show."""
    history = history.sampled()
    stretch = history.stretches(_STRETCHES)
    said = _without_slips(history).columns_at(history.table.most_active(_MOST_PAIRED)).dense().T
    if len(said) < 3:
        return None
    apart = [
        np.abs(said[first] - said[second]) for first, second in np.transpose(np.triu_indices(len(said), 1))
    ]
    # Pairs share their members, so they are far fewer witnesses than they seem.
    scan = _scan(Moments.of(stretch, (stretch.max() + 1, 1), apart, history.weights), min(FEW / len(said), 1))
    return _change(history, stretch, scan, ("sources",) * len(apart)) if scan.odds[0] > 0 else None


def _without_slips(history: History) -> SparseTable:
    return within(usual_reach(history.table, history.centre), history.table, history.centre)


def _outcomes(history: History) -> np.ndarray:
    return np.where(history.outcomes == OPEN, np.nan, history.outcomes)


def _change(
    history: History, stretch: np.ndarray, scan: _Scan, names: tuple[str, ...], at: int = 0
) -> Change:
    time = history.times[stretch == scan.stretch[at]].min()
    return Change(None, float(time), names[scan.trait[at]], float(scan.size[at]))


def _scan(moments: Moments, witness: float = 1) -> _Scan:
    """Try every split of moments of shape (stretches, series, traits). Each trait counts as `witness`."""
    series = np.arange(moments.count.shape[1])
    wander = np.maximum(_quick_wander(moments), _slow_wander(moments)).clip(min=1)
    # One series measures it poorly, and voices tend to wander alike.
    wander = (wander + np.median(wander, axis=0)) / 2
    splits = _splits(moments)
    change = voice_change(*splits) if len(series) > 1 else change_between(*splits)
    # Here `wander` measures what the tolerance only guesses at.
    evidence = weigh(change, *splits, wander, TOLERANCE / 2)
    if not len(evidence):
        return _Scan(np.full(len(series), -np.inf), series, series, series, wander)
    # Under a dozen questions cannot show how things were.
    by_split = np.where(splits[0].count.max(axis=-1) < DOZEN, -np.log(1e9), witness * any_trait(evidence))
    # Old questions mislead more than new ones are missed, so the cut errs late.
    split = (softmax(by_split, axis=0).cumsum(axis=0) < 2 / 3).sum(axis=0)
    trait = evidence[split, series].argmax(axis=1)
    odds = logsumexp(by_split, axis=0) - np.log(len(by_split)) + _CHANGE_ODDS
    return _Scan(odds, split + 1, trait, np.nan_to_num(change)[split, series, trait], wander)


def _splits(moments: Moments) -> tuple[Moments, Moments]:
    """All that comes before each boundary between stretches, and all that comes after."""
    running = moments.totals.cumsum(axis=1)
    return Moments(running[:, :-1]), Moments(running[:, -1:] - running[:, :-1])


def _quick_wander(moments: Moments) -> np.ndarray:
    """How much more neighbouring stretches differ than unrelated questions would make them."""
    steps = _separation(Moments(moments.totals[:, :-1]), Moments(moments.totals[:, 1:]))
    # The largest step may be the change itself.
    seen = steps.sum(axis=0) - steps.max(axis=0, initial=0)
    return seen / (np.count_nonzero(steps, axis=0) - 1).clip(min=1) / _variance_within(moments)


def _slow_wander(moments: Moments) -> np.ndarray:
    """The same for a dozen long stretches, around the best account of them as one step."""
    starts = np.unique(np.arange(DOZEN) * len(moments.count) // DOZEN)
    long = Moments(np.add.reduceat(moments.totals, starts, axis=1))
    between = Moments(long.totals.sum(axis=1)).scatter - long.scatter.sum(axis=0)
    seen = between - _separation(*_splits(moments)).max(axis=0, initial=0)
    return seen / (np.count_nonzero(long.count, axis=0) - 2).clip(min=1) / _variance_within(long)


def _separation(first: Moments, second: Moments) -> np.ndarray:
    """The sum of squares that lies between two means."""
    return (first.mean - second.mean) ** 2 * first.count * second.count / (first.count + second.count + 1e-9)


def _variance_within(moments: Moments) -> np.ndarray:
    """Infinite where it cannot be measured."""
    scatter, freedom = moments.scatter.sum(axis=0), (moments.count - 1).clip(min=0).sum(axis=0)
    return np.where((scatter > 1e-6) & (freedom > 0), scatter / freedom.clip(min=1e-9), np.inf)
