"""The pooling rules in common use, with the same interface as the learned pools."""

import warnings

import numpy as np
from sklearn.linear_model import LogisticRegression

from crowdworth.pools.base import Pool
from crowdworth.study.formulas import mean_probability, summed


class _Rule(Pool):
    """A rule sees only answered questions. The others get log odds of 0."""

    def _combine(self, forecasts: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _pool(self, forecasts: np.ndarray) -> np.ndarray:
        pooled, answered = np.zeros(len(forecasts)), _answered(forecasts) > 0
        if answered.any():
            pooled[answered] = self._combine(forecasts if answered.all() else forecasts[answered])
        return pooled


class MeanPool(_Rule):
    """The mean of the probabilities. It learns nothing."""

    def _combine(self, forecasts: np.ndarray) -> np.ndarray:
        return mean_probability(forecasts)


class MedianPool(_Rule):
    """The median of the probabilities. It learns nothing."""

    def _combine(self, forecasts: np.ndarray) -> np.ndarray:
        ordered, count = np.sort(forecasts, axis=1), _answered(forecasts)
        middle = np.take_along_axis(ordered, np.column_stack([(count - 1) // 2, count // 2]), axis=1)
        return mean_probability(middle)


class GeometricOdds(_Rule):
    """The geometric mean of the odds, which is the mean of the log odds. It learns nothing."""

    def _combine(self, forecasts: np.ndarray) -> np.ndarray:
        return _mean_log_odds(forecasts)


class NeymanRoughgarden(_Rule):
    """The mean log odds, times a factor that grows from 1 toward √3 with the number who answered.

    Neyman and Roughgarden (arXiv:2111.03153) derive the factor for real-valued forecasts under squared
    loss. Using it on log odds is an adaptation, which their guarantee does not cover. It learns nothing.
    """

    def _combine(self, forecasts: np.ndarray) -> np.ndarray:
        n = _answered(forecasts)
        return n * (np.sqrt(3 * n**2 - 3 * n + 1) - 2) / (n**2 - n - 1) * _mean_log_odds(forecasts)


class FittedExtremizing(_Rule):
    """A logistic regression of the outcome on the mean log odds. With one outcome or none, the mean log odds.

    Attributes
    ----------
    multiplier_ : float
        The fitted slope.
    intercept_ : float
        The fitted intercept.
    """

    def _learn(self, forecasts: np.ndarray, outcomes: np.ndarray, events: np.ndarray | None) -> None:
        answered = _answered(forecasts) > 0
        self.multiplier_, self.intercept_ = 1.0, 0.0
        if len(np.unique(outcomes[answered])) == 2:
            # The light penalty only keeps a perfectly separated history from giving an infinite slope.
            fit = LogisticRegression(C=100)
            # scikit-learn 1.10 deprecates C, but the last release for Python 3.11 has nothing else.
            with warnings.catch_warnings(action="ignore", category=FutureWarning):
                fit.fit(_mean_log_odds(forecasts)[answered, None], outcomes[answered])
            self.multiplier_, self.intercept_ = float(fit.coef_[0, 0]), float(fit.intercept_[0])

    def _combine(self, forecasts: np.ndarray) -> np.ndarray:
        return self.multiplier_ * _mean_log_odds(forecasts) + self.intercept_


def _answered(forecasts: np.ndarray) -> np.ndarray:
    return np.count_nonzero(~np.isnan(forecasts), axis=1)


def _mean_log_odds(forecasts: np.ndarray) -> np.ndarray:
    return summed(forecasts) / _answered(forecasts).clip(min=1)
