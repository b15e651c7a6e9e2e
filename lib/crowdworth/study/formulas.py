"""Pooling formulas on log odds of shape (n_questions, n_forecasters), with NaN for gaps."""

import numpy as np
from numpy.typing import ArrayLike

from crowdworth.study.scores import softplus


def without_gaps(forecasts: np.ndarray) -> np.ndarray:
    """Gaps as log odds of 0, which add no evidence."""
    return np.where(np.isnan(forecasts), 0.0, forecasts)


def summed(forecasts: np.ndarray) -> np.ndarray:
    """The pool that treats every forecast as independent evidence."""
    return without_gaps(forecasts).sum(axis=1)


def mean_probability(forecasts: np.ndarray) -> np.ndarray:
    """Log odds of the mean probability, computed in log space so that extreme forecasts stay finite."""
    by_forecaster = np.ascontiguousarray(forecasts.T)
    return _log_total(-softplus(-by_forecaster)) - _log_total(-softplus(by_forecaster))


def _log_total(logs: np.ndarray) -> np.ndarray:
    largest = np.fmax.reduce(logs, axis=0)
    return largest + np.log(np.nansum(np.exp(logs - largest), axis=0).clip(min=1))


def group_weight(size: ArrayLike, overlap: ArrayLike) -> np.ndarray:
    """What one forecast is worth in a group of `size` whose noise correlates at `overlap`."""
    return 1 / (1 + (np.asarray(size) - 1) * np.asarray(overlap))


def effective_count(partition: ArrayLike, overlap: ArrayLike) -> float:
    """How many independent forecasts are worth as much as groups of these sizes."""
    return float(np.sum(np.asarray(partition) * group_weight(partition, overlap)))
