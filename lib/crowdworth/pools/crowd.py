"""The pool for real crowds: gaps, copies, unequal skill, miscalibration and shared evidence."""

import warnings
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from crowdworth.files import write_whole
from crowdworth.pools.base import Pool, binary_outcomes
from crowdworth.pools.parts.model import Model
from crowdworth.pools.parts.readings import NAMES
from crowdworth.pools.parts.resampling import Resampled, resample
from crowdworth.pools.parts.saved import Saved

# Below this many lessons, the fixed rule still outweighs what was learned.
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
        self._adopt(Model.fit(self._bounded(forecasts), outcomes, _event_numbers(events, len(outcomes))))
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
        forecasts, (_, outcomes) = self._aligned(X)[:, : self.n_features_in_], binary_outcomes(y)
        check_consistent_length(forecasts, outcomes, events)
        numbers = _event_numbers(events, len(outcomes))
        return resample(self.model_, self._bounded(forecasts), outcomes, numbers, resamples, level, seed)

    def to_json(self) -> str:
        """The fitted pool, in the versioned format that `load` reads."""
        check_is_fitted(self)
        names = getattr(self, "feature_names_in_", None)
        return Saved.of(self.model_, self.log_odds, self.classes_, names).model_dump_json() + "\n"

    def save(self, path: Path | str) -> None:
        """Write the fitted pool to a JSON file."""
        write_whole(Path(path), self.to_json())

    @classmethod
    def load(cls, path: Path | str) -> Self:
        """Read a pool that `save` wrote. Nothing in the file is executed."""
        saved = Saved.read(Path(path))
        pool = cls(log_odds=saved.log_odds)
        pool._adopt(saved.model)
        pool.classes_, pool.n_features_in_ = np.array(saved.classes), len(pool.groups_)
        if saved.forecasters is not None:
            pool.feature_names_in_ = np.array(saved.forecasters, dtype=object)
        return pool

    def _adopt(self, model: Model) -> None:
        voices, census = model.voices, model.census
        self.model_, self.weights_, self.note_ = model, model.weights(), _note(model)
        self.n_effective_, self.shared_overlap_ = census.total(voices.count), float(census.tree.level[-1])
        self.voices_ = pd.factorize(voices.labels)[0]
        self.groups_ = pd.factorize(census.groups(voices.count)[voices.labels])[0]
        self.newcomers_ = np.isin(voices.labels, model.readings.newcomers)
        self.guessers_ = ~np.isin(voices.labels, census.informed) & ~self.newcomers_
        self.blend_ = dict(zip([*NAMES, "intercept"], model.blend.tolist(), strict=True))

    def _bounded(self, forecasts: np.ndarray) -> np.ndarray:
        return forecasts.clip(-_MOST_LOG_ODDS, _MOST_LOG_ODDS) if self.log_odds else forecasts


def _event_numbers(events: ArrayLike | None, questions: int) -> np.ndarray:
    """A question with no event is an event of its own."""
    alone = -1 - np.arange(questions)
    if events is None:
        return alone
    numbers = pd.factorize(np.asarray(events, dtype=object).ravel())[0]
    return np.where(numbers < 0, alone, numbers)


def _note(model: Model) -> str:
    if not model.questions:
        return "No question has resolved, so nothing was learned: forecasts are pooled by a fixed rule."
    if not model.lessons:
        return (
            "Every question resolved the same way. One outcome alone teaches little, so a fixed rule is used."
        )
    if model.lessons < SHORT_HISTORY:
        return "The history is short, or nearly all one outcome, so the pool stays near a fixed rule."
    return ""
