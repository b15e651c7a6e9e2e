"""The study's second learner: find who shares a source, then discount each group by its size."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from crowdworth.pools.base import Pool
from crowdworth.pools.correlation import FEWEST_QUESTIONS, first_identical_column, pairwise_correlations
from crowdworth.pools.formulas import group_weight, without_gaps
from crowdworth.pools.scalar import fit_multiplier


def link_threshold(n_forecasters: int, n_questions: ArrayLike) -> np.ndarray:
    """The correlation that a pair must exceed to be linked. A heuristic: its 0.05 is no error rate."""
    questions = np.asarray(n_questions)
    if n_forecasters == 1:
        return np.ones(questions.shape)
    pairs = n_forecasters * (n_forecasters - 1)
    return np.minimum(1, np.sqrt(2 * np.log(pairs / 0.05) / np.maximum(questions - 1, 1)))


def signed(forecasts: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """Log odds of the outcome that occurred, which removes the agreement that comes from being right."""
    return forecasts * (2 * outcomes - 1)[:, None]


class SourceGroups(Pool):
    """Link forecasters whose errors correlate, and count each linked group's shared evidence once.

    With gaps, a pair's correlation and threshold come from the questions that both answered, and a
    question's weights from those who answered it. It needs at least three resolved questions.

    Parameters
    ----------
    log_odds : bool, default=False
        Whether `X` holds log odds instead of probabilities.

    Attributes
    ----------
    threshold_ : float
        The correlation above which two forecasters who answered every question are linked.
    correlations_ : ndarray of shape (n_forecasters, n_forecasters)
        Correlations of the signed log odds. A constant column has zeros, also on the diagonal.
    groups_ : ndarray of shape (n_forecasters,)
        The partition: each forecaster's group, numbered in order of first appearance.
    overlap_ : float
        The mean correlation within groups, clipped to [0, 1].
    weights_ : ndarray of shape (n_forecasters,)
        Each forecaster's weight when everyone answers, before the multiplier.
    multiplier_ : float
        The final discount α in [0, 1].
    n_effective_ : float
        The effective number of independent forecasts: the sum of the weights.
    """

    def _learn(self, forecasts: np.ndarray, outcomes: np.ndarray, events: np.ndarray | None) -> None:
        questions, forecasters = forecasts.shape
        if questions < FEWEST_QUESTIONS:
            raise ValueError(f"SourceGroups needs at least 3 resolved questions; got n_samples={questions}.")
        self.correlations_, shared = pairwise_correlations(signed(forecasts, outcomes))
        self.threshold_ = float(link_threshold(forecasters, questions))

        original = first_identical_column(forecasts)
        copies = (original[:, None] == original) & (self.correlations_.diagonal() > 0)
        links = (self.correlations_ > link_threshold(forecasters, shared)) | copies
        self.groups_ = connected_components(csr_array(links), directed=False)[1].astype(int)

        within = np.triu(self.groups_[:, None] == self.groups_, 1) & (shared >= FEWEST_QUESTIONS)
        self.overlap_ = float(self.correlations_[within].mean().clip(0, 1)) if within.any() else 0.0
        self.weights_ = group_weight(np.bincount(self.groups_)[self.groups_], self.overlap_)
        self.n_effective_ = float(self.weights_.sum())
        self.multiplier_ = fit_multiplier(self._weighted_sum(forecasts), outcomes)

    def _pool(self, forecasts: np.ndarray) -> np.ndarray:
        return self.multiplier_ * self._weighted_sum(forecasts)

    def _weighted_sum(self, forecasts: np.ndarray) -> np.ndarray:
        newcomers = self.groups_.max() + 1 + np.arange(forecasts.shape[1] - len(self.groups_))
        groups = np.concatenate([self.groups_, newcomers])
        members = csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))))
        answered = members @ ~np.isnan(forecasts).T
        totals = members @ without_gaps(forecasts).T
        return (totals * group_weight(answered.clip(min=1), self.overlap_)).sum(axis=0)
