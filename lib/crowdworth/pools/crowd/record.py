"""The questions to learn from, weighted so that related ones do not count as separate ones."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from crowdworth.pools.crowd.options import Options
from crowdworth.pools.crowd.priors import LEAST_SPREAD
from crowdworth.pools.repeats import repeats_joined
from crowdworth.pools.sparse import SparseTable
from crowdworth.study.formulas import group_weight

_TINY = 1e-9


@dataclass(frozen=True)
class Residuals:
    """Each voice's least-squares fit of score = bias · sided + gap · signal + error."""

    design: np.ndarray  # (voices, 2, 2): weighted products of sided and signal, over the voice's answers
    totals: np.ndarray  # (voices, 2): their products with the scores
    answers: np.ndarray  # each voice's weighted number
    variances: np.ndarray
    errors: np.ndarray  # one for each forecast, in standard deviations

    @property
    def gap_noise(self) -> np.ndarray:
        """The variance of a measured gap, in units of the errors' variance."""
        return np.linalg.inv(self.design + 1e-6 * np.eye(2))[:, 1, 1]

    @property
    def gaps(self) -> np.ndarray:
        """How much higher each voice scores on a yes than on a no."""
        return np.linalg.solve(self.design + _TINY * np.eye(2), self.totals[..., None])[:, 1, 0]

    @property
    def skills(self) -> np.ndarray:
        return self.gaps / np.sqrt(self.variances)


@dataclass(frozen=True)
class Record:
    """Every array has an item for each row of `table`."""

    table: SparseTable
    options: Options
    outcomes: np.ndarray  # 0 or 1; for open questions, 1 over the number of options
    events: np.ndarray
    weights: np.ndarray
    times: np.ndarray  # all equal if unknown

    @classmethod
    def open(cls, table: SparseTable, options: Options) -> Self:
        ones = np.ones(table.height)
        return cls(table, options, 1 / options.count, options.question, ones, np.inf * ones)

    def rows(self, chosen: np.ndarray) -> Self:
        """The questions in a mask."""
        if chosen.all():
            return self
        by_row = self.outcomes, self.events, self.weights, self.times
        table = self.table.rows(np.flatnonzero(chosen))
        return type(self)(table, self.options.rows(chosen), *(values[chosen] for values in by_row))

    def weighted(self, weights: np.ndarray | float) -> Self:
        """With each question's weight multiplied by this. Those that then count for nothing are dropped."""
        weights = self.weights * weights
        return replace(self, weights=weights).rows(self.options.totals(weights * self.table.answered) > 0)

    def among(self, voices: np.ndarray) -> Self:
        """With only the forecasts of the voices in a mask, which may end before the last column."""
        voices = np.pad(voices, (0, self.table.width - len(voices)))
        return self if voices.all() else replace(self, table=self.table.only(voices))

    def with_repeats_joined(self, log_odds: bool) -> Self:
        """For forecasts as they were given: probabilities, or else log odds."""
        events = repeats_joined(self.table, self.outcomes, self.events, self.options.question, log_odds)
        return replace(self, events=events)

    def with_events_discounted(self) -> Self:
        """Questions of one event overlap much as forecasters of one group do, and get the same discount."""
        options, events = self.options, pd.factorize(self.events)[0]
        sizes = np.bincount(events, 1 / options.totals(np.ones(len(events))))[events]
        if sizes.max(initial=1) < 1.5:
            return self
        surprises = (self.outcomes - np.exp(options.log_chances(self.consensus))) * self.direction
        names = pd.factorize(np.where(options.single, "", options.name))[0]
        overlap = _correlation_within(pd.factorize(events * (names.max() + 1) + names)[0], surprises)
        return self.weighted(group_weight(sizes, overlap))

    def periods(self, most: int) -> np.ndarray:
        """Each row's period, from 0. They are of about equal size, and one time is never split."""
        first, last = (np.searchsorted(np.sort(self.times), self.times, side) for side in ("left", "right"))
        return np.unique((first + last - 1) * most // max(2 * len(first), 1), return_inverse=True)[1]

    @cached_property
    def consensus(self) -> np.ndarray:
        return self.table.means()

    @property
    def direction(self) -> np.ndarray:
        """±1, which turns a row of two options toward yes, or if it has no such side toward its favourite."""
        sided = self.options.sided
        return np.where(self.options.single, np.where(sided == 0, np.sign(self.consensus), sided), 1)

    @cached_property
    def stretch(self) -> np.ndarray:
        """The factor that gives scores over several options the variance that log odds would have."""
        count = self.options.count
        return np.where(self.options.single, 1, np.sqrt(2 * count / (count - 1)))

    @cached_property
    def signal(self) -> np.ndarray:
        """The outcome as a regressor: ±½ for yes-or-no, and 0 while the question is open."""
        return (self.outcomes - 1 / self.options.count) * np.where(self.options.single, 1, self.stretch / 2)

    @cached_property
    def row_weights(self) -> np.ndarray:
        """K rows that are centred hold K − 1 separate errors."""
        return self.weights * (1 - ~self.options.single / self.options.count)

    @cached_property
    def regressors(self) -> np.ndarray:
        return np.column_stack([self.options.sided, self.signal])

    @property
    def size(self) -> float:
        """The number of unrelated questions."""
        return float(np.sum(self.weights / self.options.totals(np.ones(len(self.weights)))))

    @property
    def sample_size(self) -> float:
        """The number of unrelated questions, half yes and half no, that would teach as much."""
        (sided, products), (_, squares) = self.regressors.T * self.row_weights @ self.regressors
        return float(4 * max(squares - products**2 / max(sided, _TINY), 0))

    @property
    def centre(self) -> float:
        """The usual consensus on sided questions."""
        weights = self.weights * self.options.sided * (self.table.answered > 0)
        return float(weights @ self.consensus / max(np.abs(weights).sum(), _TINY))

    @cached_property
    def residuals(self) -> Residuals:
        table, weights, regressors = self.table, self.row_weights, self.regressors
        scores = table.values * table.spread(self.stretch)
        products = (regressors[:, :, None] * regressors[:, None, :]).reshape(-1, 4)
        design = (table.present.T @ (weights[:, None] * products)).reshape(-1, 2, 2)
        totals = table.matrix(scores).T @ (weights[:, None] * regressors)
        answers = table.present.T @ weights
        # One question like the crowd's, half yes and half no, steadies the shortest records.
        prior = np.diag([1, 0.25])
        crowd = np.linalg.solve(design.sum(axis=0) + _TINY * np.eye(2), totals.sum(axis=0))
        inverse = np.linalg.inv(design + prior)
        fits = (inverse @ (totals + prior @ crowd)[..., None])[..., 0]
        for regressor, fit in zip(regressors.T, fits.T, strict=True):
            scores -= table.spread(regressor) * fit.take(table.columns)
        freedom = (answers - np.einsum("vij,vji->v", inverse, design)).clip(min=0)
        squares = table.matrix(scores**2).T @ weights
        typical = (squares.sum() + 1) / (freedom.sum() + 1)
        variances = ((squares + typical) / (freedom + 1)).clip(min=LEAST_SPREAD**2)
        return Residuals(design, totals, answers, variances, scores * (variances**-0.5).take(table.columns))


def _correlation_within(labels: np.ndarray, surprises: np.ndarray) -> float:
    """The correlation of two surprises that have the same label, from 0 to 1."""
    # Uncentred, a biased crowd would look like related questions.
    centred = surprises - surprises.mean()
    sizes = np.bincount(labels)
    pairs, squares = sizes @ (sizes - 1), centred @ centred
    if not pairs or squares < _TINY:
        return 0.0
    products = np.sum(np.bincount(labels, centred) ** 2) - squares
    return float(np.clip(products / pairs * len(labels) / squares, 0, 1))
