"""`CrowdPool`'s fitted state, and the order in which it is learned."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Self

import numpy as np

from crowdworth.pools.crowd.blend import fit_blend
from crowdworth.pools.crowd.copies import Voices
from crowdworth.pools.crowd.count import Count
from crowdworth.pools.crowd.evidence import normal_fit
from crowdworth.pools.crowd.history import History
from crowdworth.pools.crowd.readings import Readings
from crowdworth.pools.crowd.residuals import Residuals
from crowdworth.pools.crowd.sparse import SparseTable

FOLDS = 5
# Six coefficients need no more held-out questions than this, so a long history skips its later folds.
_ENOUGH_HELD_OUT = 1_500


@dataclass(frozen=True)
class Model:
    voices: Voices
    readings: Readings
    count: Count
    blend: dict[str, float]
    questions: int
    sample_size: float

    @classmethod
    def fit(cls, forecasts: np.ndarray, outcomes: np.ndarray, events: np.ndarray) -> Self:
        voices, history, residuals = _merge_copies(forecasts, outcomes, events)
        readings = Readings.fit(history, residuals)
        count = Count.fit(residuals, readings.evidence.tree)
        del residuals  # Its matrices are the bulk of a large crowd's memory.
        blend = _cross_fitted_blend(history, count)
        return cls(voices, readings, count, blend, len(history.outcomes), history.sample_size)

    def log_odds(self, forecasts: np.ndarray) -> np.ndarray:
        """A question that nobody answered gets the base rate."""
        table = self.voices.heard(SparseTable.from_dense(forecasts))
        pooled = self._blended(self.readings.of(table)) + self.blend["intercept"]
        return np.where(
            table.answered > 0, pooled, self.readings.evidence.base_rate if self.sample_size else 0
        )

    def counts(self, forecasts: np.ndarray) -> np.ndarray:
        return self.count.counts(self.voices.heard(SparseTable.from_dense(forecasts)))

    def weights(self) -> np.ndarray:
        """Each forecaster's part of their voice's weight."""
        labels, shares = self.voices.labels, self.voices.shares
        return (self._blended(self.readings.weights()) / np.bincount(labels, shares))[labels] * shares

    def history(self, forecasts: np.ndarray, outcomes: np.ndarray, events: np.ndarray) -> History:
        """These questions as the fit saw them."""
        return History.of(self.voices.heard(SparseTable.from_dense(forecasts)), outcomes, events)

    def _blended(self, by_reading: dict[str, np.ndarray]) -> np.ndarray:
        return np.sum([self.blend[name] * values for name, values in by_reading.items()], axis=0)


def _merge_copies(
    forecasts: np.ndarray, outcomes: np.ndarray, events: np.ndarray
) -> tuple[Voices, History, Residuals]:
    table = SparseTable.from_dense(forecasts)
    voices = Voices.distinct(forecasts, table, outcomes, events)
    history = History.of(voices.heard(table), outcomes, events)
    residuals = Residuals.of(history)
    fewer = voices.without_near_copies(residuals)
    if fewer.count == voices.count:
        return voices, history, residuals
    history = History.of(fewer.heard(table), outcomes, events)
    return fewer, history, Residuals.of(history)


def _cross_fitted_blend(history: History, count: Count) -> dict[str, float]:
    """Judge the readings on events that they were not fitted to."""
    questions = len(history.outcomes)
    readings: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(questions))
    tested = np.zeros(questions, bool)
    distances, answered, counts = np.zeros((3, questions))
    for fold in range(FOLDS):
        test = history.events % FOLDS == fold
        if not test.any() or history.weights[tested].sum() >= _ENOUGH_HELD_OUT:
            break
        past, future = history.rows(~test), history.rows(test)
        learned = Readings.fit(past, Residuals.of(past))
        known = learned.known(future.table)
        for name, values in learned.of(future.table).items():
            readings[name][test] = values
        counts[test] = count.counts(future.table)
        distances[test], answered[test] = learned.evidence.distances(known, future.outcomes), known.answered
        tested |= test
    weights = history.weights[tested]
    fit = normal_fit(distances[tested], answered[tested], weights)
    held_out = {name: values[tested] for name, values in readings.items()}
    typical = counts.sum() / max(tested.sum(), 1)
    return fit_blend(held_out, history.outcomes[tested], weights, fit, history.sample_size, typical)
