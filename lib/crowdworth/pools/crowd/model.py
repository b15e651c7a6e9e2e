"""`CrowdPool`'s fitted state, and what it makes of new forecasts."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from crowdworth.pools.crowd.blend import Blend, fixed_rule, mixed
from crowdworth.pools.crowd.copies import Voices
from crowdworth.pools.crowd.count import Count
from crowdworth.pools.crowd.evidence import WILD
from crowdworth.pools.crowd.history import SAMPLE_FORECASTS
from crowdworth.pools.crowd.newcomers import NEWCOMER_SAY
from crowdworth.pools.crowd.profile import LEAST_CHANCE, Profile
from crowdworth.pools.crowd.readings import Readings
from crowdworth.pools.crowd.scale import as_log_odds, beyond_the_clip
from crowdworth.pools.crowd.shrinkage import AS_IDEAL
from crowdworth.pools.crowd.softmax import Softmax
from crowdworth.pools.crowd.stack import stack_slopes
from crowdworth.pools.crowd.traits import Change
from crowdworth.pools.sparse import SparseTable


class Guarded(NamedTuple):
    """What `CrowdPool.guarded` makes of a set of open questions.

    Attributes
    ----------
    log_odds : ndarray of shape (n_questions,)
        The pooled forecasts.
    withheld : float
        From 0 to 1: how far the learned corrections gave way to the fixed rule.
    changes : list
        Why, in the form of `CrowdPool.changes_`.
    """

    log_odds: np.ndarray
    withheld: float
    changes: list[Change]


@dataclass(frozen=True)
class Model:
    zeros: np.ndarray | None  # what each forecaster means by 0; None if they give log odds
    voices: Voices
    readings: Readings
    count: Count
    blend: Blend
    profile: Profile | None
    changes: list[Change]
    questions: int
    sample_size: float
    measured: float  # the number of questions behind the correlations
    softmax: Softmax | None = None  # fitted by the table functions, to questions with options

    def heard(self, said: SparseTable) -> SparseTable:
        """The voices' log odds."""
        return self.voices.heard(as_log_odds(said, self.zeros))

    def log_odds(self, said: SparseTable) -> np.ndarray:
        """A question that nobody answered gets the base rate."""
        return np.hstack([self._pooled(part) for _, part in said.in_parts(2 * SAMPLE_FORECASTS)])

    def _pooled(self, said: SparseTable) -> np.ndarray:
        table = self.heard(said)
        pooled = self.blend.log_odds(table, self._read(self.readings, said, table), self.count.counts(table))
        return np.where(
            table.answered > 0, pooled, self.readings.evidence.base_rate if self.sample_size else 0
        )

    def guarded(self, said: SparseTable) -> Guarded:
        """The same, but as far as these questions seem unlike the record, by the fixed rule."""
        table = self.heard(said)
        pooled = self._hedged(self.log_odds(said), said, table)
        if self.profile is None:
            return Guarded(pooled, 0.0, [])
        known, record = table.columns_at(np.arange(self.voices.count)), self.readings.record.copy()
        suspects, suspicion = self.profile.suspects(known, record, LEAST_CHANCE)
        shift, chance = self.profile.shift(known)
        changes, withheld = (
            suspects if suspicion >= min(chance, AS_IDEAL) else [shift],
            max(chance, suspicion),
        )
        if withheld < LEAST_CHANCE or not self.sample_size:
            return Guarded(pooled, 0.0, [])
        for change in suspects:
            record[change.voice] = NEWCOMER_SAY * np.median(self.readings.record)
        cautious = fixed_rule(self._read(replace(self.readings, record=record), said, table))
        return Guarded(mixed(pooled, cautious, withheld), withheld, changes)

    def _hedged(self, pooled: np.ndarray, said: SparseTable, table: SparseTable) -> np.ndarray:
        """A lone 0 or 1 that is only half as wild as a slip is as likely to be one as to be meant."""
        certain = (said.values == 0) | (said.values == 1)
        if self.zeros is None or not certain.any():
            return pooled
        unusual = self.readings.evidence.without_slips(table, WILD / 2).answered < table.answered
        if len(rows := np.flatnonzero(unusual & (said.sums(certain.astype(float)) == 1))):
            cautious = fixed_rule(self._read(self.readings, said.rows(rows), table.rows(rows)))
            pooled[rows] = mixed(pooled[rows], cautious, 0.5)
        return pooled

    def weights(self) -> np.ndarray:
        """Each forecaster's part of their voice's weight."""
        blend, labels, shares = self.blend, self.voices.labels, self.voices.shares
        by_reading = self.readings.weights()
        learned = stack_slopes(blend.stack) + sum(
            blend.coefficients[name] * by_reading[name] for name in by_reading
        )
        fixed = fixed_rule(by_reading | {"tail": np.zeros(len(learned))})
        return ((learned + blend.doubt * (fixed - learned)) / np.bincount(labels, shares))[labels] * shares

    def _read(self, readings: Readings, said: SparseTable, table: SparseTable) -> dict[str, np.ndarray]:
        return readings.of(table) | {
            "tail": np.zeros(said.height) if self.zeros is None else beyond_the_clip(said)
        }
