"""The study's first learner: one discount for the whole crowd."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from crowdworth.pools.base import Pool
from crowdworth.pools.formulas import summed


def fit_multiplier(evidence: np.ndarray, outcomes: np.ndarray) -> float:
    """The factor in [0, 1] on `evidence` (log odds) that minimises log loss, with no intercept."""
    toward_outcome = evidence * (2 * outcomes - 1)

    def gradient(multiplier: float) -> float:
        return -toward_outcome @ expit(-multiplier * toward_outcome)

    if gradient(0) >= 0:
        return 0.0
    if gradient(1) <= 0:
        return 1.0
    # The protocol bisects 80 times. Brent's method reaches the same root, to rounding, in about ten steps.
    return brentq(gradient, 0, 1, xtol=2.0**-80, maxiter=1000)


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
        self.multiplier_ = fit_multiplier(summed(forecasts), outcomes)

    def _pool(self, forecasts: np.ndarray) -> np.ndarray:
        return self.multiplier_ * summed(forecasts)
