"""The pool for real crowds: gaps, copies, unequal skill, miscalibration, shared evidence and change."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from crowdworth.files import write_whole
from crowdworth.pools.base import Pool, binary_outcomes, column_names
from crowdworth.pools.crowd.arguments import as_history
from crowdworth.pools.crowd.fitting import fit_model
from crowdworth.pools.crowd.history import DOZEN, History
from crowdworth.pools.crowd.memory import remembered
from crowdworth.pools.crowd.model import Guarded, Model
from crowdworth.pools.crowd.pairwise import Pairs
from crowdworth.pools.crowd.resampling import Resampled, resample
from crowdworth.pools.crowd.storage import SavedPool, read_saved
from crowdworth.pools.sparse import SparseTable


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
    usual_count_ : float
        The same among those who answered a typical resolved question. One with fewer is pooled less boldly.
    too_early_ : bool
        Whether there were under a dozen questions to count from. If so, no group is named.
    groups_ : ndarray of shape (n_forecasters,)
        A label shared by forecasters whose errors go together, beyond what everyone shares.
    weights_ : ndarray of shape (n_forecasters,)
        About how far the pooled log odds move with each forecaster's, when everyone answers near 50%.
    shared_overlap_ : float
        The correlation of errors that all the informed forecasters have in common.
    voices_ : ndarray of shape (n_forecasters,)
        A label shared by exact and near copies.
    guessers_ : ndarray of bool, of shape (n_forecasters,)
        Whose record clearly shows no skill.
    newcomers_ : ndarray of bool, of shape (n_forecasters,)
        Who has no record.
    changes_ : list
        What was forgotten, and why: the `voice` (a label of `voices_`, or None for the crowd), the `time`
        (in seconds since 1970 if `times` were dates; infinite for the open questions), the `trait` that
        changed, and its `size` in standard deviations.
    blend_ : dict
        The coefficient of each reading (evidence, record, geometric, mean, median, tail), and the intercept.
    held_out_ : ndarray of shape (n_questions,)
        Log odds for the questions given to `fit`, from readings that had not seen them; NaN if untested.
        It is empty after `load`.
    note_ : str
        Says so if there was too little to learn from; otherwise empty.
    classes_, n_features_in_, feature_names_in_
        As in scikit-learn: the two outcomes, the number of forecasters, and their names if `X` had any.
    """

    def fit(
        self,
        X: ArrayLike | SparseTable,
        y: ArrayLike,
        events: ArrayLike | None = None,
        *,
        times: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        unresolved: ArrayLike | SparseTable | None = None,
    ) -> Self:
        """Learn from resolved questions.

        Parameters
        ----------
        X : array or data frame of shape (n_questions, n_forecasters)
            Forecasts, with NaN where a forecaster gave none.
        y : array of shape (n_questions,)
            Outcomes: 0 and 1, or two other labels, of which `X` forecasts the one that sorts last.
        events : array of shape (n_questions,), optional
            Questions with the same label are related, and count as one piece of history.
        times : array of shape (n_questions,), optional
            When each was forecast, as dates or numbers. The pool then follows change. A gap counts as oldest.
        sample_weight : array of shape (n_questions,), optional
            How much each should count, relative to the others.
        unresolved : array or data frame of shape (n_open, n_forecasters), optional
            Forecasts on the questions now open. They show who has changed and, while few have resolved, who
            echoes whom.
        """
        (table, names), (classes, outcomes) = self._table(X), binary_outcomes(y)
        current = None if unresolved is None else self._aligned(unresolved, names, table.width)
        history = as_history(table, outcomes, events, times, sample_weight, current)
        model, held_out = fit_model(history, bool(self.log_odds))
        self._adopt(model)
        self.held_out_ = held_out[: len(outcomes)]
        if self.note_:
            warnings.warn(self.note_, LittleHistoryWarning, stacklevel=2)
        return self._fitted_to(classes, table.width, names)

    def decision_function(self, X: ArrayLike | SparseTable) -> np.ndarray:
        """Pooled log odds, of shape (n_questions,). Each row of `X` is pooled by itself.

        A data frame's columns are matched by name: an absent forecaster is a gap, and a new one is
        pooled, with a warning, as someone with no history.
        """
        table = self._asked(X)
        return self.model_.log_odds(table)

    def guarded(self, X: ArrayLike | SparseTable) -> Guarded:
        """Pool the open questions `X`, withholding what was learned if they do not look like the record.

        The commands and the table functions pool this way.
        """
        table = self._asked(X)
        guarded = self.model_.guarded(table)
        return guarded._replace(changes=self._relabelled(guarded.changes))

    def margins(self, X: ArrayLike | SparseTable, withheld: float = 0.0) -> np.ndarray:
        """How far below and above each pooled log odds its 90% interval reaches, of shape (2, n_questions).

        The interval is for the best forecast that each row of `X` allows. After `guarded`, give its
        `withheld`.
        """
        table = self._asked(X)
        return self.model_.margins(table, withheld)

    def effective_counts(self, X: ArrayLike | SparseTable) -> np.ndarray:
        """The effective number of independent forecasts among those who answered each row of `X`."""
        table = self._asked(X)
        return self.model_.count.counts(self.model_.heard(table))

    def resample(
        self,
        X: ArrayLike | SparseTable,
        y: ArrayLike,
        events: ArrayLike | None = None,
        *,
        resamples: int = 100,
        level: float = 0.9,
        seed: int = 0,
        **as_in_fit: Any,
    ) -> Resampled:
        """An interval for `n_effective_`, and each group's stability, as a `Resampled`.

        Parameters
        ----------
        X, y, events, as_in_fit
            What `fit` was given, with its `times`, `sample_weight` and `unresolved`.
        resamples : int, default=100
            How many random halves of the events to count.
        level : float, default=0.9
            The interval's coverage.
        seed : int, default=0
            Decides the halves.
        """
        if resamples < 2 or not 0 < level < 1:
            raise ValueError("resamples must be at least 2, and level between 0 and 1.")
        history = self._history(X, y, events, **as_in_fit)
        return resample(self.model_, history, resamples, level, seed)

    def error_correlations(
        self,
        X: ArrayLike | SparseTable,
        y: ArrayLike,
        events: ArrayLike | None = None,
        *,
        among: ArrayLike | None = None,
        **as_in_fit: Any,
    ) -> np.ndarray:
        """The correlations that chose `groups_`; NaN for a pair who share too few questions.

        Parameters
        ----------
        X, y, events, as_in_fit
            What `fit` was given, with its `times`, `sample_weight` and `unresolved`.
        among : array of int, optional
            The positions of the forecasters to include; by default, all.
        """
        history, labels = self._history(X, y, events, **as_in_fit), self.model_.voices.labels
        voices, at = np.unique(labels if among is None else labels[np.asarray(among)], return_inverse=True)
        pairs = Pairs.of(replace(history, table=history.table.columns_at(voices)), np.arange(len(voices)))
        correlations = np.where(pairs.shared > 1, pairs.correlations, np.nan)
        np.fill_diagonal(correlations, np.where(pairs.answers > 0, 1, np.nan))
        return correlations[np.ix_(at, at)]

    def to_json(self) -> str:
        """The fitted pool, in the versioned format that `load` reads."""
        check_is_fitted(self)
        names = getattr(self, "feature_names_in_", None)
        return SavedPool.of(self.model_, self.log_odds, self.classes_, names).model_dump_json() + "\n"

    def save(self, path: Path | str) -> None:
        """Write the fitted pool to the JSON file at `path`."""
        write_whole(Path(path), self.to_json())

    @classmethod
    def load(cls, path: Path | str) -> Self:
        """Read a pool that `save` wrote to `path`. Nothing in the file is executed."""
        saved = read_saved(Path(path))
        pool, names = cls(log_odds=saved.log_odds), saved.forecasters.name
        pool._adopt(saved.model())
        pool.held_out_ = np.zeros(0)
        known = None if names is None else np.array(names, dtype=object)
        return pool._fitted_to(np.array(saved.classes), len(pool.groups_), known)

    def _table(self, X: Any) -> tuple[SparseTable, np.ndarray | None]:
        if isinstance(X, SparseTable):
            return X, X.names
        names = column_names(X)
        return SparseTable.from_dense(self._checked(X)), names

    def _aligned(self, X: Any, known: np.ndarray | None, count: int) -> SparseTable:
        table, names = self._table(X)
        places = self._places(names, table.width, known, count)
        if np.array_equal(places, np.arange(count)):
            return table
        return replace(table, columns=places.take(table.columns), width=max(places.max() + 1, count))

    def _asked(self, X: Any) -> SparseTable:
        check_is_fitted(self)
        return self._aligned(X, getattr(self, "feature_names_in_", None), self.n_features_in_)

    def _history(self, X: Any, y: ArrayLike, events: Any, unresolved: Any = None, **more: Any) -> History:
        """The questions as the fit saw them when it measured the correlations."""
        table, current = self._asked(X), None if unresolved is None else self._asked(unresolved)
        table = table.columns_at(np.arange(self.n_features_in_))
        said = as_history(table, binary_outcomes(y)[1], events, unresolved=current, **more)
        return remembered(said.weighed(self.model_.heard(said.table)), self.model_.changes)

    def _adopt(self, model: Model) -> None:
        labels, count = model.voices.labels, model.count
        self.model_, self.weights_, self.note_ = model, model.weights(), _note(model)
        self.n_effective_, self.shared_overlap_ = count.total, float(count.tree.level[-1])
        self.voices_, self.too_early_ = pd.factorize(labels)[0], model.measured < DOZEN
        groups = labels if self.too_early_ else count.groups(model.readings.evidence.tree)[labels]
        self.groups_, self.blend_ = pd.factorize(groups)[0], dict(model.blend.coefficients)
        self.newcomers_ = np.isin(labels, model.readings.newcomers) | (model.questions == 0)
        self.guessers_ = ~np.isin(labels, count.informed) & ~self.newcomers_
        self.changes_, self.usual_count_ = self._relabelled(model.changes), model.blend.count

    def _relabelled(self, changes: list) -> list:
        label = dict(zip(self.model_.voices.labels.tolist(), self.voices_.tolist(), strict=True))
        return [change._replace(voice=label.get(change.voice)) for change in changes]


def _note(model: Model) -> str:
    if not model.questions:
        return (
            "No question has resolved, so nothing was learned about skill: the pool stays near a fixed rule."
        )
    if model.sample_size >= DOZEN:
        return ""
    if any(change.voice is None for change in model.changes):
        return "Little has resolved since the crowd changed, so the pool stays near a fixed rule."
    if not model.sample_size:
        return (
            "Every question resolved the same way. One outcome alone teaches little, so a fixed rule is used."
        )
    return "The history is short, or nearly all one outcome, so the pool stays near a fixed rule."
