"""`CrowdPool`'s fitted state, and what it makes of new forecasts."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from crowdworth.pools.crowd.blend import Blend, earned_share, fixed_rule, mixed
from crowdworth.pools.crowd.copies import Voices
from crowdworth.pools.crowd.count import Count
from crowdworth.pools.crowd.evidence import WILD
from crowdworth.pools.crowd.history import DOZEN, SAMPLE_FORECASTS
from crowdworth.pools.crowd.newcomers import NEWCOMER_SAY
from crowdworth.pools.crowd.profile import LEAST_CHANCE, Profile
from crowdworth.pools.crowd.readings import Readings
from crowdworth.pools.crowd.scale import as_log_odds, beyond_the_clip
from crowdworth.pools.crowd.shrinkage import AS_IDEAL
from crowdworth.pools.crowd.softmax import Softmax
from crowdworth.pools.crowd.stack import stack_slopes
from crowdworth.pools.crowd.traits import Change
from crowdworth.pools.crowd.uncertainty import margins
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

    def withholding(self, share: float) -> "Model":
        """With that much more of every probability given to the fixed rule."""
        return replace(self, blend=replace(self.blend, doubt=1 - (1 - self.blend.doubt) * (1 - share)))

    def margins(self, said: SparseTable, withheld: float) -> np.ndarray:
        """As `CrowdPool.margins`."""
        table = self.heard(said)
        readings, counts = self._read(self.readings, said, table), self.count.counts(table)
        pooled = self.withholding(withheld).blend.log_odds(table, readings, counts)
        new = 1 - self.readings.known(table).answered / table.answered.clip(min=1)
        evidence, record = self.readings.evidence, self.sample_size * (1 - withheld)
        # Under heavy tails, how bold to be turns on how easy the question is, which no record can settle.
        unknown = new + np.clip(self.blend.coefficients["evidence"], 0, 1) / (
            2 * (evidence.freedom or np.inf)
        )
        return margins(
            table, pooled - evidence.base_rate, readings["evidence"] - pooled, counts, unknown, record
        )

    def _hedged(self, pooled: np.ndarray, said: SparseTable, table: SparseTable) -> np.ndarray:
        """Among people who give probabilities, a 0 or a 1 is seldom taken at its word."""
        certain = (said.values == 0) | (said.values == 1)
        if self.zeros is None or not certain.any():
            return pooled
        certainties = said.sums(certain.astype(float))
        # A lone one that is only half as wild as a slip is as likely to be one as to be meant.
        unusual = self.readings.evidence.without_slips(table, WILD / 2).answered < table.answered
        if len(rows := np.flatnonzero(unusual & (certainties == 1))):
            cautious = fixed_rule(self._read(self.readings, said.rows(rows), table.rows(rows)))
            pooled[rows] = mixed(pooled[rows], cautious, 0.5)
        # If nobody says anything else, an average would pass it on. The evidence knows its worth.
        alone = (certainties == said.answered) & (
            earned_share(self.count.counts(table), self.blend.count) < 0.5
        )
        if self.sample_size >= DOZEN and self.zeros.max() < 0.1 and len(rows := np.flatnonzero(alone)):
            worth = self.readings.of(table.rows(rows))["evidence"]
            pooled[rows] = np.where(np.abs(worth) < np.abs(pooled[rows]), worth, pooled[rows])
        return pooled

    def says(self, said: SparseTable) -> tuple[np.ndarray, np.ndarray]:
        """For each forecast, its independence of the others on its question, and its weight among them."""
        labels, tree = self.voices.labels, self.readings.evidence.tree
        voices, question = self.heard(said), said.spread(np.arange(said.height))
        cells = question * voices.width + labels.take(said.columns)
        by_cell = voices.spread(np.arange(said.height)) * voices.width + voices.columns
        # Copies who answered split their voice's share.
        _, place, copies = np.unique(cells, return_inverse=True, return_counts=True)
        independence = (tree.solve_rows(voices, np.ones(len(by_cell)))[np.argsort(by_cell)] / copies)[place]
        worth = np.bincount(labels, self.weights()) / tree.independence()
        return independence, independence * worth[labels].take(said.columns)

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
