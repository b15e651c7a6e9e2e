"""Checks every method's test predictions."""

from typing import Any

import numpy as np

from .declaration import Cell
from .findings import Checker
from .rows import Sample


def _mean_probability_log_odds(forecasts: np.ndarray) -> np.ndarray:
    result = np.empty(len(forecasts))
    step = max(1, 50_000 // forecasts.shape[1])
    for start in range(0, len(forecasts), step):
        block = np.ascontiguousarray(forecasts[start : start + step].T)
        tail = np.log1p(np.exp(-np.abs(block)))
        log_totals = []
        for log_probabilities in (np.minimum(block, 0) - tail, np.minimum(-block, 0) - tail):
            top = log_probabilities.max(axis=0)
            log_totals.append(top + np.log(np.exp(log_probabilities - top).sum(axis=0)))
        result[start : start + step] = log_totals[0] - log_totals[1]
    return result


def _weights(method: str, cell: Cell, fit: dict[str, Any]) -> np.ndarray:
    if method == "individual":
        return np.eye(1, cell.size)[0]
    if method == "inferred_groups":
        return fit["alpha"] * np.array(fit["weights"], dtype=float)
    if method == "oracle":
        return 1 / (1 + (np.array(cell.partition)[cell.groups] - 1) * cell.overlap)
    common = {
        "prior": 0.0,
        "independent": 1.0,
        "scalar": fit["beta"],
        "exchangeable_formula": 1 / (1 + (cell.size - 1) * cell.overlap),
    }
    return np.full(cell.size, common[method])


def check_predictions(check: Checker, cell: Cell, fit: dict[str, Any], test: Sample) -> bool:
    sizes = np.abs(test.forecasts)
    agreed = True
    for method, stored in test.predictions.items():
        if method == "arithmetic_mean":
            expected = _mean_probability_log_odds(test.forecasts)
            scale = np.maximum(1, np.abs(expected))
        else:
            # Scaling by the terms leaves no room around an exact zero, which the tie counts depend on.
            weights = _weights(method, cell, fit)
            expected, scale = test.forecasts @ weights, sizes @ weights
        agreed &= check.column(method, stored, expected, scale)
        check.findings.counts["predictions"] += len(stored)
    return agreed
