"""Check what `CrowdPool.fit` is given, and put it together as a record."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_consistent_length, column_or_1d

from crowdworth.pools.base import event_labels
from crowdworth.pools.crowd.options import Options
from crowdworth.pools.crowd.record import Record
from crowdworth.pools.events import event_numbers
from crowdworth.pools.sparse import SparseTable


def as_record(
    table: SparseTable,
    options: Options,
    outcomes: np.ndarray,
    events: ArrayLike | None,
    times: ArrayLike | None,
    sample_weight: ArrayLike | None,
) -> Record:
    """A row for each of `table`'s. Each question takes its event, weight and time from its first row."""
    count, labels = len(outcomes), event_labels(events)
    when = np.zeros(count) if times is None else _seconds(times)
    weights = np.ones(count) if sample_weight is None else _checked(sample_weight)
    check_consistent_length(table.answered, options.question, outcomes, labels, when, weights)
    if (options.totals(outcomes)[~options.single] != 1).any():
        raise ValueError("y must be 1 on exactly one of the options of each question.")
    first, question = np.unique(options.question, return_index=True)[1], options.question
    by_question = event_numbers(labels, count)[first], _relative(weights[first]), when[first]
    return Record(table, options, outcomes, *(values[question] for values in by_question))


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


def _checked(sample_weight: ArrayLike) -> np.ndarray:
    weights = column_or_1d(np.asarray(sample_weight, dtype=float))
    if not np.isfinite(weights).all() or (weights < 0).any():
        raise ValueError("sample_weight must be finite, and never negative.")
    if len(weights) and not weights.any():
        raise ValueError("sample_weight must contain at least one non-zero weight.")
    return weights


def _relative(weights: np.ndarray) -> np.ndarray:
    """Scaled to add up to Kish's effective number, so that large weights cannot pass for a long record."""
    weights = weights / (weights.max(initial=0) or 1)
    return weights * weights.sum() / (weights @ weights or 1)
