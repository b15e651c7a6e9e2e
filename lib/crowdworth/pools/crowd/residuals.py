"""Each forecaster's errors: their log odds, less their own mean on questions with the same outcome."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from crowdworth.pools.sparse import SparseTable

_TINY = 1e-9
# Log odds that vary less than this are as good as constant, and must not be read under a microscope.
LEAST_SPREAD = 0.03
# The skill that a crowd is taken to have until its record shows more, and how far a guess at one may be off.
LEAST_SKILL = 0.3


@dataclass(frozen=True)
class Residuals:
    answers: np.ndarray  # (voices, 2): weighted numbers of questions, by outcome
    means: np.ndarray  # (voices, 2): mean log odds, by outcome
    freedom: np.ndarray  # degrees of freedom behind each variance
    variances: np.ndarray
    errors: np.ndarray  # one for each forecast, in standard deviations

    @classmethod
    def of(cls, table: SparseTable, outcomes: np.ndarray, weights: np.ndarray) -> Self:
        """Open questions have a mean of their own, so their errors still hold the signal."""
        by_kind = weights[:, None] * (outcomes[:, None] == np.arange(outcomes.max(initial=1) + 1))
        answers, totals = table.present.T @ by_kind, table.matrix().T @ by_kind
        # Half a question at the crowd's mean, and one at its variance, steady the shortest records.
        crowd = totals.sum(axis=0) / (answers.sum(axis=0) + _TINY)
        centres = (totals + crowd / 2) / (answers + 0.5)
        errors = table.values - centres.T.take(table.columns + table.spread(outcomes * table.width))
        freedom = (answers - answers / (answers + 0.5)).sum(axis=1).clip(min=0)
        squares = table.matrix(errors**2).T @ weights
        typical = (squares.sum() + 1) / (freedom.sum() + 1)
        variances = ((squares + typical) / (freedom + 1)).clip(min=LEAST_SPREAD**2)
        errors *= (variances**-0.5).take(table.columns)
        return cls(answers[:, :2], (totals / (answers + _TINY))[:, :2], freedom, variances, errors)

    @property
    def skills(self) -> np.ndarray:
        """The measured gap between a voice's means, in units of their errors."""
        return np.diff(self.means)[:, 0] / np.sqrt(self.variances) * self.answers.all(axis=1)

    @property
    def gap_noise(self) -> np.ndarray:
        """The variance of that measurement."""
        return (1 / (self.answers + 1e-6)).sum(axis=1)

    def skills_near(self, guess: np.ndarray) -> np.ndarray:
        """A guess at the skills, which the measured ones replace as outcomes come."""
        return guess + (self.skills - guess) / (1 + self.gap_noise / LEAST_SKILL**2)

    @property
    def calibrated_skills(self) -> np.ndarray:
        """From open questions: a calibrated forecaster of skill s has variance s² + s⁴/4, at even odds."""
        return np.sqrt(2 * (np.sqrt(1 + self.variances) - 1))
