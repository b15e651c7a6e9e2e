"""Proper scores for forecasts given as log odds, and paired bootstrap intervals for their differences."""

import random

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from scipy.special import expit

RESAMPLES = 10_000
_INDICES_AT_ONCE = 1_000_000


def softplus(x: np.ndarray) -> np.ndarray:
    """log(1 + exp(x)) without overflow; several times faster than `np.logaddexp`."""
    return np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))


def log_loss(log_odds: ArrayLike, outcomes: ArrayLike) -> np.ndarray:
    """Each forecast's log loss in nats, unclipped. `outcomes` are 0 or 1."""
    return softplus(np.multiply(log_odds, 1.0 - 2.0 * np.asarray(outcomes)))


def brier(log_odds: ArrayLike, outcomes: ArrayLike) -> np.ndarray:
    """Each forecast's squared error in probability."""
    return (expit(log_odds) - outcomes) ** 2


SCORES = {"log_loss": log_loss, "brier": brier}


def expected_log_loss(log_odds: np.ndarray, exact: np.ndarray) -> float:
    """Mean log loss, with each outcome weighted by its exact posterior instead of drawn."""
    return float(np.mean(softplus(log_odds) - expit(exact) * log_odds))


def expected_regret(log_odds: np.ndarray, exact: np.ndarray) -> float:
    """Expected log loss above the exact posterior's. Only rounding could make it negative."""
    return max(expected_log_loss(log_odds, exact) - expected_log_loss(exact, exact), 0.0)


def bootstrap_means(values: ArrayLike, seed: int, resamples: int = RESAMPLES) -> np.ndarray:
    """Column means of resampled rows: shape (units, k) gives (resamples, k).

    Every column sees the same rows, which is what pairs them. The rows are those that successive calls
    of `random.Random(seed).randrange(units)` pick.
    """
    values = np.asarray(values, dtype=float)
    units = len(values)
    generator = random.Random(seed)
    step = max(1, _INDICES_AT_ONCE // units)
    means, spare = [], np.empty(0, dtype=np.intp)
    for start in range(0, resamples, step):
        batch = min(step, resamples - start)
        while len(spare) < batch * units:
            # randrange keeps the top bits of a 32-bit word and rejects what is out of range.
            drawn = np.frombuffer(generator.randbytes(4 * batch * units), "<u4") >> (32 - units.bit_length())
            spare = np.concatenate([spare, drawn.compress(drawn < units)])
        rows, spare = spare[: batch * units].reshape(batch, units), spare[batch * units :]
        picks = csr_array((np.ones(rows.size), rows.ravel(), np.arange(batch + 1) * units), (batch, units))
        means.append(picks @ values / units)
    return np.concatenate(means)


def percentile_interval(means: np.ndarray, level: float) -> np.ndarray:
    """The two ends of the central interval at `level`, along the first axis."""
    # NumPy sorts with vector instructions, which beats the partial sort inside `quantile`.
    ordered = np.sort(np.transpose(means))
    return np.quantile(ordered, [(1 - level) / 2, (1 + level) / 2], axis=-1, overwrite_input=True)
