"""Has the crowd changed? One test weighs the past, and compares the open questions with what remains.

At a boundary in time, there are three kinds of change: in the crowd's statistics, in one voice's, or a small
one in every voice's. A change in one voice costs only that voice its earlier record.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from crowdworth.pools.crowd.priors import (
    CHANGE_LOG_ODDS,
    GRADUAL_SHIFT,
    HARMLESS_SHIFT,
    SHIFT_BOUND,
    SUDDEN_SHIFT,
    UNLIKE_LOG_ODDS,
)
from crowdworth.pools.crowd.profile import CROWD_STATISTICS, VOICE_STATISTICS, Profile, Totals
from crowdworth.pools.crowd.record import Record

_PERIODS = 40
# The scan is repeated on what it keeps, which finds further changes and follows a slow drift.
_MOST_SCANS = 4
_TINY = 1e-9


class Change(NamedTuple):
    """The statistic that shows a change most clearly."""

    voice: int | None  # None for the crowd as a whole
    time: float  # of the first question after it; infinite for the open questions
    trait: str
    size: float  # in standard deviations


class Comparison(NamedTuple):
    """How far open questions differ from the record, from 0 to 1."""

    weight: float
    by_voice: np.ndarray  # the same for each voice by itself
    changes: list[Change]


def compare(
    profile: Profile, current: Record, model_weight: float, influence: np.ndarray, gap: float
) -> Comparison:
    """Corrections that were fitted to outcomes may not survive any difference.

    The model of errors, which has `model_weight`, is sturdier. It gives way if the level or boldness of the
    consensus differs, or by the share of `influence` that belongs to voices who differ. `gap` is how much
    higher the consensus is on a yes than on a no.
    """
    each = profile.totals(current).by(current.options.question)
    now = each.by(np.zeros(len(each.total), int))
    # The most that one question adds, or that one row could, is taken off, so none can decide by itself.
    most = np.abs(each.total).max(axis=0, initial=SHIFT_BOUND)
    shift = (now.total - now.total.clip(-most, most)) / (now.weight + _TINY)
    # If these questions differ from the record, it is no comfort that its own periods did too.
    noise = profile.dispersion / (profile.count + _TINY) + 1 / (now.weight + _TINY)
    test = _Test(shift, noise + HARMLESS_SHIFT**2, profile.count)
    any_difference = _belief(UNLIKE_LOG_ODDS + logsumexp(test.log_bayes_factors()))
    factors = test.factors(SUDDEN_SHIFT)[0]
    by_voice = np.zeros(len(profile.settled))
    by_voice[profile.watched] = _belief(UNLIKE_LOG_ODDS + _any_statistic(factors[1:]))
    in_consensus = _belief(UNLIKE_LOG_ODDS + _any_statistic(factors[0, :2]))
    harm_to_model = 1 - (1 - in_consensus) * (1 - by_voice @ influence)
    weight = float(any_difference * (1 - model_weight * (1 - harm_to_model)))
    series = int(_any_statistic(factors).argmax())
    changes = [_change(profile, series, factors[series], shift[0, series], np.inf)] if weight else []

    # A crowd also looks biased if one outcome resolves first. The open questions then lean the other way.
    at = 0, CROWD_STATISTICS.index("outcomes")
    # A lucky run of yeses does the same, so only a bias beyond chance needs explaining.
    chance = (SHIFT_BOUND * profile.spread[at]) ** 2 / (profile.count[at] + _TINY)
    bias = -profile.mean[at] * max(1 - chance / (profile.mean[at] ** 2 + _TINY), 0)
    expected = bias * gap / profile.spread[0, 0]
    selection = float(_belief(UNLIKE_LOG_ODDS + expected * (shift[0, 0, 0] - expected / 2) / noise[0, 0, 0]))
    if selection > weight:
        weight, changes = selection, [Change(None, np.inf, "selection", float(-shift[0, 0, 0]))]
    return Comparison(weight, by_voice, changes)


def remembered(record: Record, current: Record) -> tuple[Record, Profile | None, list[Change]]:
    """What of the record still holds, its profile, and the changes that were found."""
    if not record.size:
        return record, None, []
    settled = record.table.answers > 0
    profile, changes = Profile.of(record, settled), dict[int | None, Change]()
    for _ in range(_MOST_SCANS if np.ptp(record.times) else 0):
        kept, found = _scan(profile, record, current)
        if kept is record:
            break
        changes |= {change.voice: change for change in found}
        settled = (kept.table.answers > 0) & ~has_changed(changes.values(), len(settled))
        record, profile = kept, Profile.of(kept, settled)
    return record, profile, list(changes.values())


def has_changed(changes: Iterable[Change], voices: int) -> np.ndarray:
    return np.isin(np.arange(voices), [change.voice for change in changes if change.voice is not None])


def _scan(profile: Profile, record: Record, current: Record) -> tuple[Record, list[Change]]:
    """Try every boundary between periods, with the open questions as the last period."""
    period = record.periods(_PERIODS)
    past = profile.totals(record).by(period)
    now = profile.totals(current).by(np.zeros(current.table.height, int))
    before, after = Totals(*np.concatenate([past, now], axis=1)).split()
    noise = profile.dispersion * (1 / (before.weight + _TINY) + 1 / (after.weight + _TINY))
    test = _Test(after.mean - before.mean, noise, before.weight)
    # Recent changes matter most, and so get most of the prior.
    prior = 1 / np.arange(period.max() + 2, 1, -1)
    log_odds = CHANGE_LOG_ODDS + test.log_bayes_factors() + np.log(prior / prior.sum())[:, None]
    # A change at the last boundary leaves nothing to learn from, and is `compare`'s business.
    chances = _belief(logsumexp(log_odds)) * softmax(log_odds)
    chances[-1] = 0
    if chances.sum() < 0.01:
        return record, []

    changed_since = chances[::-1].cumsum(axis=0)[::-1].clip(max=1)
    changes = []
    for series in np.flatnonzero(changed_since[0] > 0.5).tolist():
        boundary = chances[:, series].argmax()
        at, time = (boundary, series), record.times[period == boundary + 1].min()
        changes.append(_change(profile, series, test.factors(SUDDEN_SHIFT)[at], test.shift[at], time))
    holds = np.ones((len(chances), record.table.width), bool)
    holds[:, profile.watched] = changed_since[:, 1:] <= 0.5
    table = record.table.where(holds[record.table.spread(period), record.table.columns])
    # Stale questions mislead more than good ones are missed, so the chance that they hold is squared.
    weights = (1 - changed_since[period, 0]) ** 2
    return replace(record, table=table).weighted(weights * (weights > 1e-3)), changes


class _Test(NamedTuple):
    """How far each statistic's mean moves. Arrays have shape (boundaries, series, statistics)."""

    shift: np.ndarray  # in standard deviations
    noise: np.ndarray  # its variance if nothing changed
    measured: np.ndarray  # the number of questions behind the standard deviation

    def log_bayes_factors(self) -> np.ndarray:
        """By boundary and series, each times its share of the prior. The crowd's includes gradual change."""
        sudden = _any_statistic(self.factors(SUDDEN_SHIFT))
        # Voices move together by chance too, so each counts as half a witness.
        gradual = logsumexp(
            self.factors(GRADUAL_SHIFT)[:, 1:].sum(axis=1) / 2, axis=1, b=1 / len(VOICE_STATISTICS)
        )
        voices = max(sudden.shape[1] - 1, 1)
        in_crowd, in_each_voice = np.logaddexp(sudden[:, 0], gradual), sudden[:, 1:] - np.log(voices)
        return np.column_stack([in_crowd, in_each_voice]) - np.log(3)

    def factors(self, size: float) -> np.ndarray:
        """Log Bayes factors for a real shift of about this size, from Student's densities."""
        freedom = (self.measured - 1).clip(min=_TINY)
        steady, changed = (
            np.log(variance) + (freedom + 1) * np.log1p(self.shift**2 / variance / freedom)
            for variance in (self.noise, self.noise + size**2)
        )
        return (steady - changed) / 2


def _any_statistic(factors: np.ndarray) -> np.ndarray:
    """The log Bayes factor for a series, each of whose statistics is as likely as not to move."""
    return (np.logaddexp(0, factors) - np.log(2)).sum(axis=-1)


def _change(profile: Profile, series: int, factors: np.ndarray, shifts: np.ndarray, time: float) -> Change:
    """Named for the statistic that shows it most clearly."""
    clearest = factors.argmax()
    if series:
        voice, trait = int(profile.watched[series - 1]), VOICE_STATISTICS[clearest]
    else:
        # If none of the crowd's own statistics moved, the voices did, against one another.
        voice, trait = None, CROWD_STATISTICS[clearest] if factors.max() > 1 else "sources"
    return Change(voice, float(time), trait, float(shifts[clearest]))


def _belief(log_odds: np.ndarray) -> np.ndarray:
    """Exactly 0 up to even odds, and from there a smooth rise to 1."""
    return np.tanh(np.maximum(log_odds, 0) / 2) ** 2
