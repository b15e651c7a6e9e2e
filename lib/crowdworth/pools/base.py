"""The interface that every pool shares. Input is checked here, once, so the pools see clean log odds."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, column_or_1d

# A forecast of 0 or 1 would veto everyone else's, so probabilities stop this far from certainty.
CLIP = 0.001


class Pool(ClassifierMixin, BaseEstimator):
    """Base class of the pools.

    Parameters
    ----------
    log_odds : bool, default=False
        If true, `X` holds log odds, used as they are. Otherwise it holds probabilities, which are
        clipped to [0.001, 0.999].
    """

    def __init__(self, *, log_odds: bool = False) -> None:
        self.log_odds = log_odds

    def _learn(self, forecasts: np.ndarray, outcomes: np.ndarray, events: np.ndarray | None) -> None:
        """Set the fitted state from log odds (NaN for gaps) and 0/1 outcomes. Fixed rules have none."""

    def _pool(self, forecasts: np.ndarray) -> np.ndarray:
        """Pooled log odds. Columns past `n_features_in_` are forecasters whom `fit` never saw."""
        raise NotImplementedError

    def fit(self, X: ArrayLike, y: ArrayLike, events: ArrayLike | None = None) -> Self:
        """Learn from resolved questions.

        Parameters
        ----------
        X : array or data frame of shape (n_questions, n_forecasters)
            Forecasts, with NaN where a forecaster gave none.
        y : array of shape (n_questions,)
            Outcomes: 0 and 1, or two other labels, of which `X` forecasts the one that sorts last.
        events : array of shape (n_questions,), optional
            Questions with the same label are related, and count as one piece of history.
        """
        names = _column_names(X)
        forecasts = self._as_log_odds(X)
        classes, outcomes = binary_outcomes(y)
        events = None if events is None else column_or_1d(np.asarray(events, dtype=object))
        check_consistent_length(forecasts, outcomes, events)
        self._learn(forecasts, outcomes, events)
        self.classes_, self.n_features_in_ = classes, forecasts.shape[1]
        self.__dict__.pop("feature_names_in_", None)
        if names is not None:
            self.feature_names_in_ = names
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Pooled log odds, of shape (n_questions,).

        A data frame's columns are matched by name: an absent forecaster is a gap, and a new one is
        pooled as someone with no history.
        """
        return self._pool(self._aligned(X))

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Probabilities of no and yes, of shape (n_questions, 2)."""
        pooled = self.decision_function(X)
        return expit(np.column_stack([-pooled, pooled]))

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The likelier outcome of each question."""
        likelier = (self.decision_function(X) > 0).astype(int)
        return self.classes_[likelier]

    def _as_log_odds(self, X: ArrayLike) -> np.ndarray:
        values = check_array(
            X, dtype=np.float64, ensure_all_finite="allow-nan", ensure_min_samples=0, estimator=self
        )
        if self.log_odds:
            return values
        outside = (values < 0) | (values > 1)
        if outside.any():
            row, column = np.argwhere(outside)[0]
            raise ValueError(
                f"X must hold probabilities from 0 to 1, but row {row}, column {column} is "
                f"{values[row, column]:g}. Divide percentages by 100; for log odds, pass log_odds=True."
            )
        result = values.clip(CLIP, 1 - CLIP)
        # In place and in blocks, since the table may fill much of the memory.
        for block in np.array_split(result, 1 + result.size // 50_000):
            np.log(block / (1 - block), out=block)
        return result

    def _aligned(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        names, known = _column_names(X), getattr(self, "feature_names_in_", None)
        if names is not None and known is not None:
            if np.array_equal(names, known):
                return self._as_log_odds(X)
            seen = set(known)
            newcomers = [name for name in names if name not in seen]
            if len(newcomers) == len(names):
                raise ValueError(f"X has none of the forecasters seen in fit, such as {known[0]!r}.")
            return self._as_log_odds(X.reindex(columns=[*known, *newcomers]))
        forecasts = self._as_log_odds(X)
        if forecasts.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {forecasts.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input. Use data frames to match forecasters by name."
            )
        return forecasts

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.classifier_tags.multi_class = False
        # A pool is accurate only on features that are forecasts of the label.
        tags.classifier_tags.poor_score = True
        return tags


def _column_names(X: Any) -> np.ndarray | None:
    if not hasattr(X, "reindex") or not hasattr(X, "columns"):
        return None
    if X.columns.has_duplicates:
        raise ValueError(f"Two columns of X are both named {X.columns[X.columns.duplicated()][0]!r}.")
    return np.asarray(X.columns, dtype=object)


def binary_outcomes(y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The two classes, and the outcomes as 0 and 1."""
    labels = column_or_1d(y, warn=True)
    yes = labels == 1
    # A history with one outcome, or none, still has both classes.
    if (yes | (labels == 0)).all():
        return np.array([0, 1], dtype=bool if labels.dtype == bool else int), yes.astype(int)
    kind = type_of_target(labels, input_name="y", raise_unknown=True)
    classes, outcomes = np.unique(labels, return_inverse=True)
    if kind != "binary":
        raise ValueError(f"Only binary classification is supported, but y is {kind}. Use 0 and 1.")
    if len(classes) == 1:
        raise ValueError(f"y holds one class, {classes[0]!r}, which could be yes or no. Use 0 and 1.")
    return classes, outcomes
