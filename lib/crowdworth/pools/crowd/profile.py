"""Do the open questions look like the ones that taught the pool? A profile of those is kept, to tell."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit

from crowdworth.pools.crowd.history import History
from crowdworth.pools.crowd.shrinkage import AS_IDEAL
from crowdworth.pools.crowd.traits import (
    CROWD_TRAITS,
    TOLERANCE,
    VOICE_TRAITS,
    Change,
    Moments,
    any_trait,
    compare,
    crowd_traits,
    standing_out,
    voice_traits,
)
from crowdworth.pools.sparse import SparseTable

_SHIFT_ODDS = -logit(AS_IDEAL)


@dataclass(frozen=True)
class Profile:
    centre: float
    settled: np.ndarray  # whether each voice is part of `crowd`
    crowd: Moments
    voices: Moments
    wander: np.ndarray  # of each voice's traits

    @classmethod
    def of(cls, record: History, since: float, settled: np.ndarray, wander: np.ndarray) -> Self:
        """The crowd as it has been `since` it last changed, and each voice over all that is remembered."""
        recent, record = record.since(since).sampled(), record.sampled()
        crowd = _crowd(recent.table.only(settled), recent.weights, recent.centre)
        return cls(
            recent.centre, settled, crowd, _voices(record.table, record.weights, recent.centre), wander
        )

    def shift(self, table: SparseTable) -> tuple[Change, float]:
        """The crowd's clearest departure on these questions, and the chance that any is real."""
        now = _crowd(table.only(self.settled), np.ones(table.height), self.centre)
        change, evidence = compare(self.crowd, now)
        at, odds = evidence.argmax(), any_trait(evidence) + _SHIFT_ODDS
        return Change(None, np.inf, CROWD_TRAITS[at], float(change[at])), float(expit(odds))

    def suspects(self, table: SparseTable, record: np.ndarray) -> list[Change]:
        """The voices that now stand differently to the rest. Those with most say are suspected soonest."""
        now = _voices(table, np.ones(table.height), self.centre)
        # Open questions are often of a kind, which moves every voice a little.
        change, evidence = compare(self.voices, now, self.wander, 3 * TOLERANCE)
        odds = any_trait(evidence) + _SHIFT_ODDS + 2 * np.log(record / record.sum())
        found, trait = (
            standing_out(odds, (self.voices.count * now.count).any(axis=1)),
            evidence.argmax(axis=1),
        )
        return [
            Change(at, np.inf, VOICE_TRAITS[trait[at]], float(change[at, trait[at]])) for at in found.tolist()
        ]


def _crowd(table: SparseTable, weights: np.ndarray, centre: float) -> Moments:
    return Moments.of(np.zeros(table.height, int), (), crowd_traits(table, centre), weights)


def _voices(table: SparseTable, weights: np.ndarray, centre: float) -> Moments:
    table, traits = voice_traits(table, centre)
    return Moments.of(table.columns, (table.width,), traits, table.spread(weights))
