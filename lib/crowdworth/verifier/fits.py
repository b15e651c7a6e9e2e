"""Checks a fitted state. Training forecasts and outcomes are all that this module learns of a cell."""

import math
from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import expit

from .findings import ROUNDING, TOLERANCE, Checker, is_number

GROUP_FIELDS = ("threshold", "correlations", "groups", "overlap", "weights", "alpha")
FIT_COLUMNS = ("condition", "repetition", "beta", *GROUP_FIELDS)


def _gradient(margins: np.ndarray, slope: float) -> float:
    return -float(margins @ expit(-slope * margins))


def best_slope(margins: np.ndarray) -> float:
    """Minimise log loss on [0, 1]. A margin is a pooled log odds, signed towards the outcome."""
    if _gradient(margins, 0) >= 0:
        return 0.0
    if _gradient(margins, 1) <= 0:
        return 1.0
    low, high = 0.0, 1.0
    for _ in range(80):
        middle = (low + high) / 2
        low, high = (low, middle) if _gradient(margins, middle) > 0 else (middle, high)
    return (low + high) / 2


def check_slope(check: Checker, name: str, stored: Any, margins: np.ndarray) -> bool:
    expected = best_slope(margins)
    if not (is_number(stored) and 0 <= stored <= 1):
        return check.differs(name, stored, expected)
    if abs(stored - expected) > TOLERANCE:
        # Where the gradient's terms cancel to rounding noise, bisection may end anywhere.
        noise = ROUNDING * float(np.abs(margins) @ expit(-stored * margins))
        if abs(_gradient(margins, stored)) < noise:
            return True
    return check.value(name, stored, expected)


def _correlations(signed: np.ndarray) -> np.ndarray:
    centred = signed - signed.mean(axis=0)
    # Rescaled, so that the squares of very weak forecasts do not underflow to a zero variance.
    largest = np.abs(centred).max(axis=0)
    centred /= np.where(largest > 0, largest, 1)
    products = centred.T @ centred
    spread = np.sqrt(products.diagonal())
    scale = np.outer(spread, spread)
    return np.divide(products, scale, out=np.zeros_like(products), where=scale > 0).clip(-1, 1)


def _components(forecasts: np.ndarray, correlations: np.ndarray, threshold: float) -> list[int]:
    links = np.triu(correlations.clip(-1, 1) > threshold, 1)
    first_copy: dict[bytes, int] = {}
    for column in np.flatnonzero(correlations.diagonal() > 0.5):
        links[first_copy.setdefault(forecasts[:, column].tobytes(), int(column)), column] = True
    labels: dict[int, int] = {}
    return [labels.setdefault(found, len(labels)) for found in connected_components(links, directed=False)[1]]


def _check_groups(check: Checker, stored: dict[str, Any], forecasts: np.ndarray, signed: np.ndarray) -> bool:
    count, size = forecasts.shape
    threshold = (
        1.0 if size == 1 else min(1.0, math.sqrt(2 * math.log(size * (size - 1) / 0.05) / (count - 1)))
    )
    if not (
        check.value("threshold", stored["threshold"], threshold)
        and check.values("correlations", stored["correlations"], _correlations(signed).ravel().tolist())
    ):
        return False
    # The stored numbers, now confirmed, decide the links: the last bit can fall on either side.
    correlations = np.reshape(stored["correlations"], (size, size))
    groups = _components(forecasts, correlations, stored["threshold"])
    within = correlations[np.triu(np.equal.outer(groups, groups), 1)]
    overlap = float(np.clip(within.mean(), 0, 1)) if within.size else 0.0
    weights = 1 / (1 + (np.bincount(groups)[groups] - 1) * overlap)
    return (
        check.values("groups", stored["groups"], groups)
        and check.value("overlap", stored["overlap"], overlap)
        and check.values("weights", stored["weights"], weights.tolist())
        and check_slope(check, "alpha", stored["alpha"], signed @ weights)
    )


def check_fit(
    check: Checker, stored: dict[str, Any], forecasts: np.ndarray, outcomes: np.ndarray, *, grouped: bool
) -> bool:
    signed = forecasts * (2 * outcomes[:, None] - 1)
    discount_agrees = check_slope(check, "beta", stored["beta"], signed.sum(axis=1))
    if grouped:
        return _check_groups(check, stored, forecasts, signed) and discount_agrees
    return all(check.value(name, stored[name], None) for name in GROUP_FIELDS) and discount_agrees
