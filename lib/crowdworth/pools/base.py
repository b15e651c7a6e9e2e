"""The interface that every pool shares. Input is checked here, once, so the pools see clean log odds."""

import warnings
from typing import Any, Self

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, column_or_1d

# A forecast of 0 or 1 would veto everyone else's, so probabilities stop this far from certainty.
CLIP = 0.001


class NewForecasterWarning(UserWarning):
    """A column that `fit` never saw is being pooled. It may be no forecaster, but a leftover outcome."""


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
        """Learn from `forecasts` (log odds, NaN for gaps), 0/1 `outcomes`, and `events` if there are any."""

    def _pool(self, forecasts: np.ndarray) -> np.ndarray:
        """Log odds for each row of `forecasts`. Columns past `n_features_in_` are new since `fit`."""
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
        names, forecasts = column_names(X), self._as_log_odds(self._checked(X))
        (classes, outcomes), events = binary_outcomes(y), event_labels(events)
        check_consistent_length(forecasts, outcomes, events)
        self._learn(forecasts, outcomes, events)
        return self._fitted_to(classes, forecasts.shape[1], names)

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Pooled log odds, of shape (n_questions,).

        A data frame's columns are matched by name: an absent forecaster is a gap, and a new one is
        pooled, with a warning, as someone with no history.
        """
        check_is_fitted(self)
        names, known = column_names(X), getattr(self, "feature_names_in_", None)
        values = self._checked(X)
        places = self._places(names, values.shape[1], known, self.n_features_in_)
        if not np.array_equal(places, np.arange(self.n_features_in_)):
            given, values = values, np.full((len(values), max(places.max() + 1, self.n_features_in_)), np.nan)
            values[:, places] = given
        return self._pool(self._as_log_odds(values))

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Probabilities of no and yes for each row of `X`, of shape (n_questions, 2)."""
        pooled = self.decision_function(X)
        return expit(np.column_stack([-pooled, pooled]))

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The likelier outcome of each row of `X`."""
        likelier = (self.decision_function(X) > 0).astype(int)
        return self.classes_[likelier]

    def _fitted_to(self, classes: np.ndarray, forecasters: int, names: np.ndarray | None) -> Self:
        self.classes_, self.n_features_in_ = classes, forecasters
        self.__dict__.pop("feature_names_in_", None)
        if names is not None:
            self.feature_names_in_ = names
        return self

    def _checked(self, X: Any) -> np.ndarray:
        if column_names(X) is not None and not nw.dependencies.is_pandas_dataframe(X):
            X = nw.from_native(X).select(nw.all().cast(nw.Float64)).to_numpy()
        values = check_array(
            X, dtype=np.float64, ensure_all_finite="allow-nan", ensure_min_samples=0, estimator=self
        )
        if not self.log_odds and (outside := (values < 0) | (values > 1)).any():
            row, column = np.argwhere(outside)[0]
            raise ValueError(
                f"X must hold probabilities from 0 to 1, but row {row}, column {column} is "
                f"{values[row, column]:g}. Divide percentages by 100; for log odds, pass log_odds=True."
            )
        return values

    def _as_log_odds(self, values: np.ndarray) -> np.ndarray:
        if self.log_odds:
            return values
        result = values.clip(CLIP, 1 - CLIP)
        # In place and in blocks, since the table may fill much of the memory.
        for block in np.array_split(result, 1 + result.size // 50_000):
            np.log(block / (1 - block), out=block)
        return result

    def _places(
        self, names: np.ndarray | None, width: int, known: np.ndarray | None, count: int
    ) -> np.ndarray:
        """Where each column belongs among `count` known forecasters. New ones come after them."""
        if names is None or known is None:
            if width != count:
                raise ValueError(
                    f"X has {width} features, but {type(self).__name__} is expecting {count} features as "
                    "input. Use data frames to match forecasters by name."
                )
            return np.arange(width)
        place = {name: at for at, name in enumerate(known)}
        new = [name for name in names if name not in place]
        if len(new) == width:
            raise ValueError(f"X has none of the forecasters seen in fit, such as {known[0]!r}.")
        if new:
            message = (
                f"fit never saw {new[:5]}, so they are pooled as new forecasters. Drop any that are not."
            )
            warnings.warn(message, NewForecasterWarning, stacklevel=3)
        return np.array([place.setdefault(name, len(place)) for name in names])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.classifier_tags.multi_class = False
        # A pool is accurate only on features that are forecasts of the label.
        tags.classifier_tags.poor_score = True
        return tags


def column_names(X: Any) -> np.ndarray | None:
    """Those of a pandas, Polars or Arrow table."""
    if not hasattr(X, "columns") or not nw.dependencies.is_into_dataframe(X):
        return None
    try:
        names = nw.from_native(X).columns
    except nw.exceptions.DuplicateError as error:
        given = list(getattr(X, "column_names", None) or X.columns)
        raise ValueError(f"Two columns of X are both named {max(given, key=given.count)!r}.") from error
    return np.fromiter(names, object, len(names))


def event_labels(events: ArrayLike | None) -> np.ndarray | None:
    """Refuse what are plainly weights: other estimators take those in this place."""
    if events is None:
        return None
    numbers = np.asarray(events)
    if numbers.dtype.kind == "f" and (
        (np.nan_to_num(numbers) % 1).any() or (numbers == 1).all() & (numbers.size > 1)
    ):
        raise ValueError(
            "The third argument is `events`, which labels related questions, but these look like weights. "
            "CrowdPool takes those as sample_weight=."
        )
    return column_or_1d(np.asarray(events, dtype=object))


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
