"""What a history says about each forecaster's errors: their log odds, less their mean given the outcome."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import diags_array

from crowdworth.pools.crowd.history import History
from crowdworth.pools.crowd.sparse import cross

_TINY = 1e-9


@dataclass(frozen=True)
class Residuals:
    answers: np.ndarray  # (forecasters, 2): weighted numbers of questions, by outcome
    means: np.ndarray  # (forecasters, 2): mean log odds, by outcome
    freedom: np.ndarray  # degrees of freedom behind each variance
    variances: np.ndarray
    correlations: np.ndarray  # each from the questions that the pair shares
    shared: np.ndarray  # degrees of freedom behind each correlation

    @classmethod
    def of(cls, history: History) -> Self:
        table, weights, by_outcome = history.table, history.weights, history.by_outcome
        answers, totals = table.filled.T @ by_outcome, table.matrix().T @ by_outcome
        # Half a question at the crowd's mean, and one at its variance, steady the shortest records.
        crowd = totals.sum(axis=0) / (answers.sum(axis=0) + _TINY)
        centres = (totals + crowd / 2) / (answers + 0.5)
        errors = table.values - centres.ravel().take(2 * table.columns + table.spread(history.outcomes))
        freedom = (answers - answers / (answers + 0.5)).sum(axis=1).clip(min=0)

        present, scaled = table.filled, table.for_products(errors)
        squared = scaled * scaled
        if (weights < 1).any():
            scale = diags_array(np.sqrt(weights))
            present, scaled, squared = scale @ present, scale @ scaled, scale @ squared
        squares = cross(squared, present)
        typical = (squares.trace() + 1) / (freedom.sum() + 1)
        variances = (squares.diagonal() + typical) / (freedom + 1)
        correlations = cross(scaled, scaled) / (np.sqrt(squares * squares.T) + _TINY)
        shared = (cross(present, present) - 2).clip(min=0)
        return cls(answers, totals / (answers + _TINY), freedom, variances, correlations, shared)

    @property
    def gap_noise(self) -> np.ndarray:
        """The variance of a forecaster's measured gap between outcomes, in units of their error variance."""
        return (1 / (self.answers + 1e-6)).sum(axis=1)
