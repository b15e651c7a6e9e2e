"""The study's two learners as scikit-learn estimators."""

import numpy as np

from crowdworth.pools.base import Pool
from crowdworth.study.formulas import summed
from crowdworth.study.learners import FEWEST_QUESTIONS, fit_discount, fit_groups, weighted_sum


class ScalarDiscount(Pool):
    """Add the forecasters' log odds, and shrink the sum by one learned factor.

    Parameters
    ----------
    log_odds : bool, default=False
        Whether `X` holds log odds instead of probabilities.

    Attributes
    ----------
    multiplier_ : float
        The discount β, from 0 (ignore the crowd) to 1 (its members are independent).
    """

    def _learn(self, forecasts: np.ndarray, outcomes: np.ndarray, events: np.ndarray | None) -> None:
        if not len(outcomes):
            raise ValueError("ScalarDiscount needs at least 1 resolved question; got n_samples=0.")
        self.multiplier_ = fit_discount(forecasts, outcomes)

    def _pool(self, forecasts: np.ndarray) -> np.ndarray:
        return self.multiplier_ * summed(forecasts)


class SourceGroups(Pool):
    """Link forecasters whose errors correlate, and count each linked group's shared evidence once.

    With gaps, a pair's correlation and threshold come from the questions that both answered, and a
    question's weights from those who answered it. It needs at least three resolved questions.

    Parameters
    ----------
    log_odds : bool, default=False
        Whether `X` holds log odds instead of probabilities.

    Attributes
    ----------
    threshold_ : float
        The correlation above which two forecasters who answered every question are linked.
    correlations_ : ndarray of shape (n_forecasters, n_forecasters)
        Correlations of the signed log odds. A constant column has zeros, also on the diagonal.
    groups_ : ndarray of shape (n_forecasters,)
        The partition: each forecaster's group, numbered in order of first appearance.
    overlap_ : float
        The mean correlation within groups, clipped to [0, 1].
    weights_ : ndarray of shape (n_forecasters,)
        Each forecaster's weight when everyone answers, before the multiplier.
    multiplier_ : float
        The final discount α in [0, 1].
    n_effective_ : float
        The effective number of independent forecasts: the sum of the weights.
    """

    def _learn(self, forecasts: np.ndarray, outcomes: np.ndarray, events: np.ndarray | None) -> None:
        if (questions := len(outcomes)) < FEWEST_QUESTIONS:
            raise ValueError(f"SourceGroups needs at least 3 resolved questions; got n_samples={questions}.")
        fit = fit_groups(forecasts, outcomes)
        self.correlations_ = fit.correlations
        self.threshold_ = fit.threshold
        self.groups_ = fit.groups
        self.overlap_ = fit.overlap
        self.weights_ = fit.weights
        self.multiplier_ = fit.multiplier
        self.n_effective_ = float(self.weights_.sum())

    def _pool(self, forecasts: np.ndarray) -> np.ndarray:
        newcomers = self.groups_.max() + 1 + np.arange(forecasts.shape[1] - len(self.groups_))
        groups = np.concatenate([self.groups_, newcomers])
        return self.multiplier_ * weighted_sum(forecasts, groups, self.overlap_)
