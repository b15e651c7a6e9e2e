"""Check what `CrowdPool.fit` is given, and put it together as a history."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_consistent_length, column_or_1d

from crowdworth.pools.base import event_labels
from crowdworth.pools.crowd.history import OPEN, History
from crowdworth.pools.events import event_numbers
from crowdworth.pools.sparse import SparseTable


def as_history(
    table: SparseTable,
    outcomes: np.ndarray,
    events: ArrayLike | None = None,
    times: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    unresolved: SparseTable | None = None,
) -> History:
    """The resolved questions, and then the open ones."""
    events, count = event_labels(events), len(outcomes)
    when = np.zeros(count) if times is None else _seconds(times)
    weights = np.ones(count) if sample_weight is None else _relative(sample_weight)
    check_consistent_length(table.answered, outcomes, events, when, weights)
    if unresolved is not None:
        table = table.above(unresolved.columns_at(np.arange(table.width)))
    rows = np.arange(table.height)

    def then(values: np.ndarray, for_open: Any) -> np.ndarray:
        return np.append(values, np.broadcast_to(for_open, table.height - count))

    numbers = then(event_numbers(events, count), rows[count:])
    return History(table, then(outcomes, OPEN), numbers, then(weights, 1.0), then(when, np.inf), rows)


def _seconds(times: ArrayLike) -> np.ndarray:
    when = pd.Series(times if isinstance(times, pd.Series | pd.Index) else np.asarray(times)).infer_objects()
    if not pd.api.types.is_numeric_dtype(when):
        try:
            when = pd.to_datetime(when, format="ISO8601", utc=True) - pd.Timestamp(0, tz="UTC")
        except (ValueError, TypeError) as error:
            raise ValueError("times must be numbers, dates, or text such as 2025-01-31.") from error
        when = when.dt.total_seconds()
    seconds = when.to_numpy(float, na_value=np.nan)
    if np.isinf(seconds).any():
        raise ValueError("times must be finite.")
    return (
        np.zeros(len(seconds)) if np.isnan(seconds).all() else np.nan_to_num(seconds, nan=np.nanmin(seconds))
    )


def _relative(sample_weight: ArrayLike) -> np.ndarray:
    """Scaled to add up to Kish's effective number, so that large weights cannot pass for a long record."""
    weights = column_or_1d(np.asarray(sample_weight, dtype=float))
    if not np.isfinite(weights).all() or (weights < 0).any():
        raise ValueError("sample_weight must be finite, and never negative.")
    if len(weights) and not weights.any():
        raise ValueError("sample_weight must contain at least one non-zero weight.")
    return weights * weights.sum() / (weights @ weights or 1)
