"""The study's two learners. They see forecasts and outcomes, and nothing of the crowd behind them.

`forecasts` are log odds of shape (n_questions, n_forecasters), with NaN for gaps. `outcomes` are 0 or 1.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.sparse import csc_array, csr_array
from scipy.sparse.csgraph import connected_components
from scipy.special import expit

from crowdworth.study.formulas import group_weight, summed, without_gaps

FEWEST_QUESTIONS = 3


class GroupsFit(NamedTuple):
    """What the second learner finds. It predicts `multiplier * weighted_sum(forecasts, groups, overlap)`."""

    correlations: np.ndarray  # of the signed log odds
    threshold: float  # for two forecasters who answered every question
    groups: np.ndarray  # each forecaster's, numbered in order of first appearance
    overlap: float
    weights: np.ndarray  # when everyone answers
    multiplier: float  # α


def fit_discount(forecasts: np.ndarray, outcomes: np.ndarray) -> float:
    """The first learner: one factor β for the whole crowd. It predicts `β * summed(forecasts)`."""
    return fit_multiplier(summed(forecasts), outcomes)


def fit_groups(forecasts: np.ndarray, outcomes: np.ndarray) -> GroupsFit:
    """The second learner: link forecasters whose errors correlate, and discount each group by its size."""
    questions, forecasters = forecasts.shape
    correlations, shared = pairwise_correlations(signed(forecasts, outcomes))

    original = _first_identical_column(forecasts)
    copies = (original[:, None] == original) & (correlations.diagonal() > 0)
    links = (correlations > link_threshold(forecasters, shared)) | copies
    groups = connected_components(csr_array(links), directed=False)[1].astype(int)

    within = np.triu(groups[:, None] == groups, 1) & (shared >= FEWEST_QUESTIONS)
    overlap = float(correlations[within].mean().clip(0, 1)) if within.any() else 0.0
    return GroupsFit(
        correlations=correlations,
        threshold=float(link_threshold(forecasters, questions)),
        groups=groups,
        overlap=overlap,
        weights=group_weight(np.bincount(groups)[groups], overlap),
        multiplier=fit_multiplier(weighted_sum(forecasts, groups, overlap), outcomes),
    )


def fit_multiplier(evidence: np.ndarray, outcomes: np.ndarray) -> float:
    """The factor in [0, 1] on `evidence` (log odds) that minimises log loss, with no intercept."""
    toward_outcome = evidence * (2 * outcomes - 1)

    def gradient(multiplier: float) -> float:
        return -toward_outcome @ expit(-multiplier * toward_outcome)

    if gradient(0) >= 0:
        return 0.0
    if gradient(1) <= 0:
        return 1.0
    # The protocol bisects 80 times. Brent's method reaches the same root, to rounding, in about ten steps.
    return brentq(gradient, 0, 1, xtol=2.0**-80, maxiter=1000)


def weighted_sum(forecasts: np.ndarray, groups: np.ndarray, overlap: float) -> np.ndarray:
    """The sum of the log odds, with each group's discounted by how many of its members answered."""
    members = csc_array((np.ones(len(groups)), groups, np.arange(len(groups) + 1)))
    answered = members @ ~np.isnan(forecasts).T
    totals = members @ without_gaps(forecasts).T
    return (totals * group_weight(answered.clip(min=1), overlap)).sum(axis=0)


def signed(forecasts: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """Log odds of the outcome that occurred, which removes the agreement that comes from being right."""
    return forecasts * (2 * outcomes - 1)[:, None]


def link_threshold(n_forecasters: int, n_questions: ArrayLike) -> np.ndarray:
    """The correlation that a pair must exceed to be linked. A heuristic: its 0.05 is no error rate."""
    questions = np.asarray(n_questions)
    if n_forecasters == 1:
        return np.ones(questions.shape)
    pairs = n_forecasters * (n_forecasters - 1)
    return np.minimum(1, np.sqrt(2 * np.log(pairs / 0.05) / np.maximum(questions - 1, 1)))


def pairwise_correlations(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pearson correlations between columns, each from the rows that both fill, and those rows' number.

    A pair with fewer than three rows or a constant column gets 0, on the diagonal too.
    """
    present = (~np.isnan(values)).astype(float)
    shared = present.T @ present
    # Scaling keeps the squares of extreme log odds finite, and turns a constant column into exact ones.
    scaled = without_gaps(values)
    scaled /= np.abs(scaled).max(axis=0, initial=np.finfo(float).tiny)
    centred = scaled - present * (scaled.sum(axis=0) / shared.diagonal().clip(min=1))
    sums, squares = centred.T @ present, (centred**2).T @ present
    means = sums / shared.clip(min=1)
    spread = squares - sums * means
    varies = (spread > 1e-12 * squares) & (shared >= FEWEST_QUESTIONS)
    scale = np.sqrt(np.where(varies, spread, np.inf))
    correlations = (centred.T @ centred - sums * means.T) / (scale * scale.T)
    np.fill_diagonal(correlations, varies.diagonal())
    return correlations.clip(-1, 1), shared


def _first_identical_column(values: np.ndarray) -> np.ndarray:
    """For each column, the index of the first one with exactly the same values and gaps."""
    first: dict[bytes, int] = {}
    # Adding zero makes −0.0 and 0.0 the same bytes.
    canonical = (np.where(np.isnan(column), np.inf, column + 0.0) for column in values.T)
    return np.array([first.setdefault(column.tobytes(), at) for at, column in enumerate(canonical)])
