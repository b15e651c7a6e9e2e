"""The pool for real crowds: gaps, copies, unequal skill, miscalibration and shared evidence."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from crowdworth.files import write_whole
from crowdworth.pools.base import Pool, binary_outcomes
from crowdworth.pools.crowd.history import History
from crowdworth.pools.crowd.model import Model
from crowdworth.pools.crowd.resampling import Resampled, resample
from crowdworth.pools.crowd.residuals import Residuals
from crowdworth.pools.crowd.storage import SavedPool, read_saved
from crowdworth.pools.events import event_numbers

# Below this many balanced questions, the fixed rule still outweighs what was learned.
SHORT_HISTORY = 15
# Log odds past this are certainty in double precision, and would only overflow the variances.
_MOST_LOG_ODDS = 36.0


class LittleHistoryWarning(UserWarning):
    """`CrowdPool` had too little to learn from, and stays at or near its fixed rule."""


class CrowdPool(Pool):
    """Learn who shares evidence and who is worth hearing, and pool accordingly. There is nothing to tune.

    Copies are merged into one voice. A model of shared errors is fitted, and held-out questions decide
    how far to follow it rather than the usual averages. The book's chapter on CrowdPool has the method.

    Parameters
    ----------
    log_odds : bool, default=False
        Whether `X` holds log odds instead of probabilities.

    Attributes
    ----------
    n_effective_ : float
        The effective number of independent forecasts when everyone answers. Copies, guessers and those
        with no history add nothing, and it is never below 1.
    groups_ : ndarray of shape (n_forecasters,)
        A label shared by forecasters whose errors go together, beyond what everyone shares.
    weights_ : ndarray of shape (n_forecasters,)
        How far the pooled log odds move with each forecaster's, when everyone answers and agrees.
    shared_overlap_ : float
        The correlation of errors that all the informed forecasters have in common.
    voices_ : ndarray of shape (n_forecasters,)
        A label shared by exact and near copies.
    guessers_ : ndarray of bool, of shape (n_forecasters,)
        Whose record clearly shows no skill.
    newcomers_ : ndarray of bool, of shape (n_forecasters,)
        Who has no record.
    blend_ : dict
        The coefficient of each reading (evidence, record, geometric, mean, median), and the intercept.
    note_ : str
        Says so if there was too little to learn from; otherwise empty.
    """

    def _learn(self, forecasts: np.ndarray, outcomes: np.ndarray, events: np.ndarray | None) -> None:
        self._adopt(Model.fit(self._bounded(forecasts), outcomes, event_numbers(events, len(outcomes))))
        if self.note_:
            warnings.warn(self.note_, LittleHistoryWarning, stacklevel=3)

    def _pool(self, forecasts: np.ndarray) -> np.ndarray:
        return self.model_.log_odds(self._bounded(forecasts))

    def effective_counts(self, X: ArrayLike) -> np.ndarray:
        """The effective number of independent forecasts among those who answered each question."""
        forecasts = self._aligned(X)
        return self.model_.counts(forecasts)

    def resample(
        self,
        X: ArrayLike,
        y: ArrayLike,
        events: ArrayLike | None = None,
        *,
        resamples: int = 100,
        level: float = 0.9,
        seed: int = 0,
    ) -> Resampled:
        """An interval for `n_effective_`, and each group's stability. Give it the data that `fit` had."""
        if resamples < 2 or not 0 < level < 1:
            raise ValueError("resamples must be at least 2, and level between 0 and 1.")
        history = self._history(X, y, events)
        return resample(self.model_, history, resamples, level, seed)

    def error_correlations(
        self, X: ArrayLike, y: ArrayLike, events: ArrayLike | None = None, *, among: ArrayLike | None = None
    ) -> np.ndarray:
        """The correlations that chose `groups_`; NaN for a pair who share too few questions.

        Give it the data that `fit` had. `among` picks forecasters by position.
        """
        history, labels = self._history(X, y, events), self.model_.voices.labels
        voices, at = np.unique(labels if among is None else labels[np.asarray(among)], return_inverse=True)
        residuals = Residuals.of(replace(history, table=history.table.columns_at(voices)))
        return np.where(residuals.shared > 1, residuals.correlations, np.nan)[np.ix_(at, at)]

    def to_json(self) -> str:
        """The fitted pool, in the versioned format that `load` reads."""
        check_is_fitted(self)
        names = getattr(self, "feature_names_in_", None)
        return SavedPool.of(self.model_, self.log_odds, self.classes_, names).model_dump_json() + "\n"

    def save(self, path: Path | str) -> None:
        """Write the fitted pool to a JSON file."""
        write_whole(Path(path), self.to_json())

    @classmethod
    def load(cls, path: Path | str) -> Self:
        """Read a pool that `save` wrote. Nothing in the file is executed."""
        saved = read_saved(Path(path))
        pool = cls(log_odds=saved.log_odds)
        pool._adopt(saved.model())
        pool.classes_, pool.n_features_in_ = np.array(saved.classes), len(pool.groups_)
        if saved.forecasters.name is not None:
            pool.feature_names_in_ = np.array(saved.forecasters.name, dtype=object)
        return pool

    def _history(self, X: ArrayLike, y: ArrayLike, events: ArrayLike | None) -> History:
        forecasts, (_, outcomes) = self._aligned(X)[:, : self.n_features_in_], binary_outcomes(y)
        check_consistent_length(forecasts, outcomes, events)
        return self.model_.history(self._bounded(forecasts), outcomes, event_numbers(events, len(outcomes)))

    def _adopt(self, model: Model) -> None:
        voices, count = model.voices, model.count
        self.model_, self.weights_, self.note_ = model, model.weights(), _note(model)
        self.n_effective_, self.shared_overlap_ = count.total(voices.count), float(count.tree.level[-1])
        self.voices_ = pd.factorize(voices.labels)[0]
        self.groups_ = pd.factorize(count.groups(voices.count)[voices.labels])[0]
        self.newcomers_ = np.isin(voices.labels, model.readings.newcomers)
        self.guessers_ = ~np.isin(voices.labels, count.informed) & ~self.newcomers_
        self.blend_ = dict(model.blend)

    def _bounded(self, forecasts: np.ndarray) -> np.ndarray:
        return forecasts.clip(-_MOST_LOG_ODDS, _MOST_LOG_ODDS) if self.log_odds else forecasts


def _note(model: Model) -> str:
    if not model.questions:
        return "No question has resolved, so nothing was learned: forecasts are pooled by a fixed rule."
    if not model.sample_size:
        return (
            "Every question resolved the same way. One outcome alone teaches little, so a fixed rule is used."
        )
    if model.sample_size < SHORT_HISTORY:
        return "The history is short, or nearly all one outcome, so the pool stays near a fixed rule."
    return ""
