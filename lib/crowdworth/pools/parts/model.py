"""`CrowdPool`'s fitted state, and the order in which it is learned."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import FiniteFloat, NonNegativeInt

from crowdworth.pools.parts.arrays import Floats
from crowdworth.pools.parts.blend import fit_blend
from crowdworth.pools.parts.census import Census
from crowdworth.pools.parts.errors import Errors
from crowdworth.pools.parts.evidence import normal_fit
from crowdworth.pools.parts.history import History
from crowdworth.pools.parts.readings import NAMES, Readings
from crowdworth.pools.parts.sheet import Sheet
from crowdworth.pools.parts.voices import Voices

FOLDS = 5
# Six coefficients need no more held-out questions than this, so a long history skips its later folds.
_ENOUGH_HELD_OUT = 1_500


@dataclass(frozen=True)
class Model:
    voices: Voices
    readings: Readings
    census: Census
    blend: Floats
    questions: NonNegativeInt
    lessons: FiniteFloat

    @classmethod
    def fit(cls, forecasts: np.ndarray, outcomes: np.ndarray, events: np.ndarray) -> Self:
        voices, history, errors = _merge_copies(forecasts, outcomes, events)
        readings = Readings.fit(history, errors)
        census = Census.fit(errors, readings.evidence.tree)
        del errors  # Its matrices are the bulk of a large crowd's memory.
        blend = _cross_fitted_blend(history, census)
        return cls(voices, readings, census, blend, len(history.outcomes), history.lessons)

    def log_odds(self, forecasts: np.ndarray) -> np.ndarray:
        """A question that nobody answered gets the base rate."""
        sheet = self.voices.heard(Sheet.from_dense(forecasts))
        pooled = self.readings.of(sheet) @ self.blend[:-1] + self.blend[-1]
        return np.where(sheet.answered > 0, pooled, self.readings.evidence.base_rate if self.lessons else 0)

    def counts(self, forecasts: np.ndarray) -> np.ndarray:
        return self.census.counts(self.voices.heard(Sheet.from_dense(forecasts)))

    def weights(self) -> np.ndarray:
        """Each forecaster's part of their voice's weight."""
        labels, shares = self.voices.labels, self.voices.shares
        return (self.readings.weights() @ self.blend[:-1] / np.bincount(labels, shares))[labels] * shares


def _merge_copies(
    forecasts: np.ndarray, outcomes: np.ndarray, events: np.ndarray
) -> tuple[Voices, History, Errors]:
    sheet = Sheet.from_dense(forecasts)
    voices = Voices.distinct(forecasts, sheet, outcomes, events)
    history = History.of(voices.heard(sheet), outcomes, events)
    errors = Errors.of(history)
    fewer = voices.without_near_copies(errors)
    if fewer.count == voices.count:
        return voices, history, errors
    history = History.of(fewer.heard(sheet), outcomes, events)
    return fewer, history, Errors.of(history)


def _cross_fitted_blend(history: History, census: Census) -> np.ndarray:
    """Judge the readings on events that they were not fitted to."""
    questions = len(history.outcomes)
    readings, tested = np.zeros((questions, len(NAMES))), np.zeros(questions, bool)
    distances, answered, counts = np.zeros((3, questions))
    for fold in range(FOLDS):
        test = history.events % FOLDS == fold
        if not test.any() or history.weights[tested].sum() >= _ENOUGH_HELD_OUT:
            break
        past, future = history.rows(~test), history.rows(test)
        learned = Readings.fit(past, Errors.of(past))
        known = learned.known(future.sheet)
        readings[test], counts[test] = learned.of(future.sheet), census.counts(future.sheet)
        distances[test], answered[test] = learned.evidence.distances(known, future.outcomes), known.answered
        tested |= test
    weights = history.weights[tested]
    fit = normal_fit(distances[tested], answered[tested], weights)
    count = counts.sum() / max(tested.sum(), 1)
    return fit_blend(readings[tested], history.outcomes[tested], weights, fit, history.lessons, count)
