"""From what forecasters said to log odds. Votes and near certainties each need care."""

from dataclasses import replace

import numpy as np
from scipy.special import logit

from crowdworth.pools.base import CLIP
from crowdworth.pools.sparse import SparseTable

# Log odds past this are certainty in double precision, and would only overflow the variances.
_MOST_LOG_ODDS = 36.0
# Someone who never goes below 10% except to say 0 is rounding, and means about a quarter of that.
_ROUNDED = 0.25


def zeros_meaning(probabilities: SparseTable) -> np.ndarray:
    """The probability that each forecaster means by 0, and one minus what they mean by 1.

    A crowd that only votes has nothing between 0 and one half, so a vote counts as 12.5% or 87.5%.
    """
    said, finest = probabilities.values, np.full(probabilities.width, 0.5)
    if said.min(initial=0.5) > 0 and said.max(initial=0.5) < 1:
        return np.full(probabilities.width, CLIP)
    doubts = np.minimum(said, 1 - said)
    np.minimum.at(finest, probabilities.columns, np.where(doubts > 0, doubts, 0.5))
    usual = np.median(finest.take(probabilities.columns))
    rounds = probabilities.column_sums(doubts == 0) > 0
    return np.where(rounds, _ROUNDED * np.minimum(finest, usual), 0).clip(min=CLIP)


def as_log_odds(said: SparseTable, zeros: np.ndarray | None) -> SparseTable:
    """`zeros` is None if `said` holds log odds already. Columns past it get the usual meaning."""
    if zeros is None:
        return replace(said, values=said.values.clip(-_MOST_LOG_ODDS, _MOST_LOG_ODDS))
    least: np.ndarray | float = CLIP
    if (zeros > CLIP).any():
        zeros = np.append(zeros, np.full(said.width - len(zeros), np.median(zeros)))
        least = np.where((said.values == 0) | (said.values == 1), zeros.take(said.columns), CLIP)
    clipped = said.values.clip(least, 1 - least)
    clipped /= 1 - clipped
    return replace(said, values=np.log(clipped, out=clipped))


def beyond_the_clip(probabilities: SparseTable) -> np.ndarray:
    """The log odds that clipping takes from each question's mean forecast: 0 unless that is extreme.

    A 0 or a 1 names no scale, so it has no part in the mean.
    """
    tails = np.zeros(probabilities.height)
    extreme = np.flatnonzero(
        (np.abs(probabilities.means() - 0.5) > 0.5 - CLIP) & (probabilities.answered > 0)
    )
    said = probabilities.rows(extreme)
    graded = (said.values > 0) & (said.values < 1)
    count = said.sums(graded.astype(float))
    mean = np.where(count > 0, said.sums(said.values * graded) / count.clip(min=1), 0.5)
    tails[extreme] = logit(mean).clip(-_MOST_LOG_ODDS, _MOST_LOG_ODDS) - logit(mean.clip(CLIP, 1 - CLIP))
    return tails
