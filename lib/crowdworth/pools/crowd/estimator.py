"""The pool for real crowds: gaps, copies, unequal skill, miscalibration, shared evidence and change."""

import warnings
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.utils.validation import check_is_fitted

from crowdworth.files import write_whole
from crowdworth.pools.base import Pool, binary_outcomes, column_names
from crowdworth.pools.crowd.arguments import as_record
from crowdworth.pools.crowd.change import remembered
from crowdworth.pools.crowd.model import Guarded, Model
from crowdworth.pools.crowd.options import Options, Pair
from crowdworth.pools.crowd.pairwise import Pairs
from crowdworth.pools.crowd.priors import FEWEST_TO_MEASURE
from crowdworth.pools.crowd.record import Record
from crowdworth.pools.crowd.resampling import Resampled, held_out, resample
from crowdworth.pools.crowd.storage import SavedPool, read_saved
from crowdworth.pools.sparse import SparseTable


class LittleHistoryWarning(UserWarning):
    """`CrowdPool` had too little to learn from, and stays at or near its fallback."""


class CrowdPool(Pool):
    """Learn who shares evidence and who is worth hearing, and pool accordingly. There is nothing to tune.

    Copies are merged into one voice. A model of shared errors is fitted, and a Bayesian regression decides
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
        Each change in a dated record: the `voice` (a label of `voices_`, or None for the crowd), the `time`
        (in seconds since 1970 if `times` were dates), the `trait` that shows it most clearly, and its
        `size` in standard deviations.
    blend_ : dict
        The coefficients of the model of errors (evidence), of the skill-weighted mean (record), and of the
        geometric mean, mean and median; and the intercept.
    fallback_weight_ : float
        The fallback's share of every probability, for want of history.
    held_out_ : ndarray of shape (n_questions,)
        Log odds for the questions given to `fit`, from pools fitted without them: to earlier questions if
        there are `times`, which leaves the earliest NaN. It is computed on first use, and empty after `load`.
    n_resolved_ : int
        The number of resolved questions that anyone answered.
    has_profile_ : bool
        Whether open questions can be compared with the record.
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
        options: pd.DataFrame | None = None,
        unresolved_options: pd.DataFrame | None = None,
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
        options, unresolved_options : data frame, optional
            For questions with options: on each row of `X`, or of `unresolved`, the question `asked` and the
            name of the `option`. Such a question has a row for each option, and `y` is 1 on one of them. One
            with two has a single row, which names the `other`. `Panel.questions` has these columns.
        """
        (table, names), (classes, outcomes) = self._table(X), binary_outcomes(y)
        current = None if unresolved is None else self._aligned(unresolved, names, table.width)
        described = (options, table) if table.height or current is None else (unresolved_options, current)
        pair = Options.of(described[0], described[1].height).usual_pair
        given = self._records(
            table, outcomes, events, current, pair, times, sample_weight, options, unresolved_options
        )
        self._adopt(Model.fit(*given, pair, bool(self.log_odds)), given[0])
        if self.note_:
            warnings.warn(self.note_, LittleHistoryWarning, stacklevel=2)
        return self._fitted_to(classes, table.width, names)

    def decision_function(
        self, X: ArrayLike | SparseTable, options: pd.DataFrame | None = None
    ) -> np.ndarray:
        """Pooled log odds for the open questions `X`, of shape (n_questions,). `options` is as in `fit`.

        A data frame's columns are matched by name: an absent forecaster is a gap, and a new one is
        pooled, with a warning, as someone with no history. If the questions together look unlike the record,
        some weight goes to the fallback. Otherwise each is pooled exactly as it would be alone.
        """
        return self.guarded(X, options).log_odds

    def predict_proba(self, X: ArrayLike | SparseTable, options: pd.DataFrame | None = None) -> np.ndarray:
        """The same for `X` and `options`, as probabilities of no and yes, of shape (n_questions, 2)."""
        pooled = self.decision_function(X, options)
        return expit(np.column_stack([-pooled, pooled]))

    def guarded(
        self, X: ArrayLike | SparseTable, options: pd.DataFrame | None = None, withheld: float | None = None
    ) -> Guarded:
        """The same for `X` and `options`, with the weight that went to the fallback and the reason.

        Give `withheld` to fix that weight. At 0, each question is pooled by itself.
        """
        table, described = self._asked(X, options)
        guarded = self.model_.pooled(table, described, withheld)
        return guarded._replace(changes=self._relabelled(guarded.changes))

    def margins(
        self, X: ArrayLike | SparseTable, withheld: float | None = None, options: pd.DataFrame | None = None
    ) -> np.ndarray:
        """How far below and above each pooled log odds its 90% interval reaches, of shape (2, n_questions).

        The interval is for the best forecast that each row of `X` allows. `withheld` and `options` are as
        in `guarded`.
        """
        table, described = self._asked(X, options)
        if withheld is None:
            withheld = self.model_.pooled(table, described, None).withheld
        return self.model_.margins(table, described, withheld)

    def effective_counts(self, X: ArrayLike | SparseTable) -> np.ndarray:
        """The effective number of independent forecasts among those who answered each row of `X`."""
        table, _ = self._asked(X)
        return self.model_.count.counts(table.merged(self.model_.voices.labels_for(table.width)))

    def independence(self, X: ArrayLike | SparseTable) -> np.ndarray:
        """How much of an independent forecast each one in `X` is, given who else answered; row after row."""
        table, _ = self._asked(X)
        return self.model_.independence(table.columns_at(np.arange(self.n_features_in_)))

    @cached_property
    def held_out_(self) -> np.ndarray:
        check_is_fitted(self)
        return np.zeros(0) if self._record is None else held_out(self._record, bool(self.log_odds))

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
            What `fit` was given, with its `times`, `sample_weight`, `unresolved` and options.
        resamples : int, default=100
            How many random halves of the events to count.
        level : float, default=0.9
            The interval's coverage.
        seed : int, default=0
            Decides the halves.
        """
        if resamples < 2 or not 0 < level < 1:
            raise ValueError("resamples must be at least 2, and level between 0 and 1.")
        record, current = self._remembered(X, y, events, **as_in_fit)
        return resample(self.model_, record, current, resamples, level, seed)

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
            What `fit` was given, with its `times`, `sample_weight`, `unresolved` and options.
        among : array of int, optional
            The positions of the forecasters to include; by default, all.
        """
        labels = self.model_.voices.labels
        voices, at = np.unique(labels if among is None else labels[np.asarray(among)], return_inverse=True)
        record, current = (
            replace(part, table=part.table.columns_at(voices))
            for part in self._remembered(X, y, events, **as_in_fit)
        )
        pairs = Pairs.of(record, current, np.arange(len(voices)))
        correlations = np.where(pairs.shared > 1, pairs.correlations, np.nan)
        np.fill_diagonal(correlations, np.where(pairs.answers > 0, 1, np.nan))
        return correlations[np.ix_(at, at)]

    def to_json(self) -> str:
        """The fitted pool, in the versioned format that `load` reads."""
        check_is_fitted(self)
        names = getattr(self, "feature_names_in_", None)
        return SavedPool.of(self.model_, self.classes_, names).model_dump_json() + "\n"

    def save(self, path: Path | str) -> None:
        """Write the fitted pool to the JSON file at `path`."""
        write_whole(Path(path), self.to_json())

    @classmethod
    def load(cls, path: Path | str) -> Self:
        """Read a pool that `save` wrote to `path`. Nothing in the file is executed."""
        saved = read_saved(Path(path))
        pool, names = cls(log_odds=saved.floor is None), saved.forecasters.name
        pool._adopt(saved.model(), None)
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

    def _asked(self, X: Any, options: pd.DataFrame | None = None) -> tuple[SparseTable, Options]:
        check_is_fitted(self)
        table = self._aligned(X, getattr(self, "feature_names_in_", None), self.n_features_in_)
        return table, Options.of(options, table.height, self.model_.pair)

    def _records(
        self,
        table: SparseTable,
        outcomes: np.ndarray,
        events: Any,
        current: SparseTable | None,
        pair: Pair,
        times: Any = None,
        sample_weight: Any = None,
        options: pd.DataFrame | None = None,
        unresolved_options: pd.DataFrame | None = None,
    ) -> tuple[Record, Record]:
        """The resolved questions and the open ones, as the forecasters gave them."""
        said = as_record(
            table, Options.of(options, table.height, pair), outcomes, events, times, sample_weight
        )
        current = table.rows(slice(0)) if current is None else current.columns_at(np.arange(table.width))
        asked = Record.open(current, Options.of(unresolved_options, current.height, pair))
        return said, asked

    def _remembered(
        self, X: Any, y: ArrayLike, events: Any, unresolved: Any = None, **more: Any
    ) -> tuple[Record, Record]:
        """The questions as the fit saw them when it measured the correlations."""
        table = self._asked(X)[0].columns_at(np.arange(self.n_features_in_))
        current = None if unresolved is None else self._asked(unresolved)[0]
        said, asked = self._records(table, binary_outcomes(y)[1], events, current, self.model_.pair, **more)
        record, asked = map(self.model_.voices.heard, (said.with_repeats_joined(self.log_odds), asked))
        return remembered(record, asked)[0].with_events_discounted(), asked

    def _adopt(self, model: Model, record: Record | None) -> None:
        labels, count = model.voices.labels, model.count
        self.__dict__.pop("held_out_", None)
        self._record = record
        self.model_ = model
        self.weights_ = model.weights()
        self.blend_ = model.calibration.blend()
        self.fallback_weight_ = model.fallback_weight
        self.n_resolved_ = model.questions
        self.has_profile_ = model.profile is not None
        self.note_ = _note(model)
        self.n_effective_ = count.total
        self.usual_count_ = model.usual_count
        self.shared_overlap_ = float(count.tree.level[-1])
        self.too_early_ = model.errors.measured < FEWEST_TO_MEASURE
        self.voices_ = pd.factorize(labels)[0]
        self.groups_ = (
            self.voices_ if self.too_early_ else pd.factorize(count.groups(model.errors.tree)[labels])[0]
        )
        self.newcomers_ = model.newcomers[labels]
        self.guessers_ = ~np.isin(labels, count.informed) & model.errors.known[labels] & ~self.newcomers_
        self.changes_ = self._relabelled(model.changes)

    def _relabelled(self, changes: list) -> list:
        label = dict(zip(self.model_.voices.labels.tolist(), self.voices_.tolist(), strict=True))
        return [change._replace(voice=label.get(change.voice)) for change in changes]


def _note(model: Model) -> str:
    if not model.questions:
        return "No question has resolved, so nothing was learned: the pool is the mean, made somewhat bolder."
    if model.sample_size >= FEWEST_TO_MEASURE:
        return ""
    if model.changes:
        return "Little has resolved since the crowd changed, so the pool stays near an average."
    if not model.sample_size:
        return (
            "Every question resolved the same way, which teaches little, so the pool stays near an average."
        )
    return "The history is short, or nearly all one outcome, so the pool stays near an average."
