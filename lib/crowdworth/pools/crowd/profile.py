"""Do the open questions look like the ones that taught the pool? A profile of those is kept, to tell."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit

from crowdworth.pools.crowd.history import History
from crowdworth.pools.crowd.residuals import LEAST_SPREAD
from crowdworth.pools.crowd.shrinkage import AS_IDEAL
from crowdworth.pools.crowd.traits import (
    CROWD_TRAITS,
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

_SHIFT_ODDS = -logit(AS_IDEAL)
# A smaller chance than this is not acted on, so that questions seldom affect one another.
LEAST_CHANCE = 1 / 3


@dataclass(frozen=True)
class Profile:
    centre: float
    reach: float
    settled: np.ndarray  # whether each voice is part of `crowd`
    crowd: Moments
    voices: Moments
    wander: np.ndarray  # of each voice's traits
    bias: float  # the log odds by which the record's yeses outnumber what the crowd expected
    unselected: float  # how far the consensus would move, if that came only of which resolved first

    @classmethod
    def of(
        cls, record: History, level: float, sources: float, settled: np.ndarray, wander: np.ndarray
    ) -> Self:
        """The crowd since its level and its sources last changed, and each voice as far as is remembered."""
        recent, record = record.since(level).sampled(), record.sampled()
        reach = usual_reach(record.table, recent.centre)
        crowd, latest = (
            _crowd(within(reach, part.table.only(settled), recent.centre), part.weights, recent.centre)
            for part in (recent, recent.since(sources))
        )
        # New sources change how the consensus scatters, but not where it lies.
        crowd.totals[:, 1:] = latest.totals[:, 1:]
        voices = _voices(within(reach, record.table, recent.centre), record.weights, recent.centre)
        return cls(recent.centre, reach, settled, crowd, voices, wander, *_selection(recent))

    def shift(self, table: SparseTable) -> tuple[Change, float]:
        """The crowd's clearest departure on these questions, and the chance that any is real."""
        now = _crowd(
            within(self.reach, table.only(self.settled), self.centre), np.ones(table.height), self.centre
        )
        # A consensus of other people scatters differently, and the pool allows for that by itself.
        tolerance = TOLERANCE + 2 * self._turnover(table) * (np.array(CROWD_TRAITS) != "level")
        change = np.nan_to_num(change_between(self.crowd, now))
        evidence = weigh(change, self.crowd, now, tolerance=tolerance)
        # A new level also shows as boldness, and boldness as disagreement, so the first is named.
        at = (evidence >= min(evidence.max(), np.log(20))).argmax()
        odds, selected = any_trait(evidence) + _SHIFT_ODDS, self._selection_odds(now)
        clearest = ("selection", self.bias) if selected > odds else (CROWD_TRAITS[at], float(change[at]))
        return Change(None, np.inf, *clearest), float(expit(np.logaddexp(odds, selected)))

    def suspects(self, table: SparseTable, record: np.ndarray, least: float) -> tuple[list[Change], float]:
        """The voices that now stand differently to the rest, with a chance above `least`, and that chance."""
        table = within(self.reach, table, self.centre)
        now, say = _voices(table, np.ones(table.height), self.centre), record / record.sum()
        change = voice_change(self.voices, now)
        compared, change = ~np.isnan(change[:, 0]), np.nan_to_num(change)
        if compared.sum() < 2:
            return [], 0.0
        # Open questions are often of a kind, which moves every voice somewhat. A suspect must move further.
        usual = 2 * np.median(change[compared] ** 2, axis=0) - np.median(
            1 / (now.count[compared] + 1e-9), axis=0
        )
        tolerance = np.sqrt(usual.clip(min=TOLERANCE**2))
        evidence = weigh(change, self.voices, now, self.wander, tolerance, size=2)
        # A record that leaves nobody else a say may well be too good to be true.
        odds = any_trait(evidence) + _SHIFT_ODDS + np.log(say**2 / (1 - AS_IDEAL * say))
        found = np.flatnonzero(compared & (odds > logit(least))).tolist()
        trait = evidence.argmax(axis=1)
        changes = [Change(at, np.inf, VOICE_TRAITS[trait[at]], float(change[at, trait[at]])) for at in found]
        return changes, float(expit(odds[found].max(initial=-np.inf)))

    def _turnover(self, table: SparseTable) -> float:
        """The share of these forecasts that come from other voices than the record's would, beyond chance."""
        usual, now = self.voices.count[:, 0] * self.settled, table.answers * self.settled
        expected = usual * now.sum() / (usual.sum() + 1e-9)
        return float(
            np.sum((np.abs(now - expected) - np.sqrt(expected)).clip(min=0)) / (2 * now.sum() + 1e-9)
        )

    def _selection_odds(self, now: Moments) -> float:
        """The log odds that the crowd is unbiased, and one outcome only resolves sooner than the other."""
        before, after = self.crowd.count[0], now.count[0]
        if not (before and after):
            return -np.inf
        # Crowds are often a little biased, but seldom by as much as selection can make them seem.
        prior = _SHIFT_ODDS + _log_density(self.bias, 1.5**2) - _log_density(self.bias, 0.7**2)
        moved = now.mean[0] - self.crowd.mean[0]
        noise = (self.crowd.scatter[0] / before + LEAST_SPREAD**2) * (1 / before + 1 / after + TOLERANCE**2)
        selected = _log_density(moved - self.unselected, noise + (self.unselected / 3) ** 2)
        return min(prior, 1) + selected - _log_density(moved, noise)


def _log_density(value: float, variance: float) -> float:
    return float(-(value**2 / variance + np.log(variance)) / 2)


def _selection(record: History) -> tuple[float, float]:
    """`bias` and `unselected`. A calibrated crowd's forecasts on each outcome give its base rate away."""
    table, counts = record.table, record.by_outcome.sum(axis=0)
    if not counts.all():
        return 0.0, 0.0
    on_no, on_yes = table.means(expit(table.values)) @ record.by_outcome / counts
    expected, seen = np.clip(on_no / (on_no + 1 - on_yes), 1e-9, 1 - 1e-9), counts[1] / counts.sum()
    gap = np.diff(table.means() @ record.by_outcome / counts)[0]
    # Shrunk by its noise, so that a short record is not taken for a selected one.
    bias = (logit(seen) - logit(expected)) / (1 + np.sum(1 / counts))
    return float(bias), float(gap * (expected - seen))


def _crowd(table: SparseTable, weights: np.ndarray, centre: float) -> Moments:
    return Moments.of(np.zeros(table.height, int), (), crowd_traits(table, centre), weights)


def _voices(table: SparseTable, weights: np.ndarray, centre: float) -> Moments:
    return Moments.of(table.columns, (table.width,), voice_traits(table, centre), table.spread(weights))
