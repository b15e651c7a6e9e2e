"""Paired intervals for the differences between methods, which hold even if one outcome is rare."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr, stdtrit

from crowdworth.study.scores import bootstrap_means, log_loss, percentile_interval

LEVEL = 0.95
# Differences below this are rounding, however consistent.
NEGLIGIBLE = 1e-9
# With fewer events of one outcome than this, coverage falls to about 70% for some crowds.
FEWEST_OF_EACH = 2
# Random lots of independent units are independent too, and far quicker to resample.
_MOST_UNITS = 2_000
Score = Callable[[np.ndarray, np.ndarray], np.ndarray]


def why_no_interval(outcomes: np.ndarray, events: np.ndarray) -> str:
    """A sentence if one outcome is too rare for an interval to be trusted, and otherwise ""."""
    count, rarer = min((len(set(events[outcomes == at])), word) for at, word in enumerate(("no", "yes")))
    if count >= FEWEST_OF_EACH:
        return ""
    return (
        f"The methods cannot be judged yet: {'only one' if count else 'no'} held-out event had a “{rarer}”, "
        "and which method is better turns on how each does when the rare outcome comes."
    )


def by_question(score: Score, log_odds: np.ndarray, outcomes: np.ndarray, asked: np.ndarray) -> np.ndarray:
    """Each question's score for each column. Rows with the same number in `asked` are its options.

    Log loss is the winner's. The Brier score is half the sum, which for two options is the yes-or-no score.
    """
    weights = np.where(np.bincount(asked)[asked] == 1, 1, outcomes if score is log_loss else 0.5)
    return pd.DataFrame(weights[:, None] * score(log_odds, outcomes[:, None])).groupby(asked).sum().to_numpy()


def clustered_intervals(values: np.ndarray, units: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each column's mean, and the ends of Student's interval for it. Rows of one unit may be related."""
    means = values.mean(axis=0)
    totals = pd.DataFrame(values - means).groupby(units).sum().to_numpy()
    count = len(totals)
    reach = (
        stdtrit(count - 1, (1 + LEVEL) / 2)
        * np.sqrt((totals**2).sum(axis=0) * count / (count - 1))
        / len(values)
    )
    return means, means - reach, means + reach


def paired_intervals(
    score: Score, log_odds: np.ndarray, tested: pd.DataFrame
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each column's mean score, and the lower and upper ends for its expectation minus the first column's.

    `tested` numbers each row's `outcome`, `event`, `unit` and the question `asked`.

    A few upsets can carry a difference, and resampling cannot find one that the sample lacks. So each
    resample of the units also has an event go the other way, with an exponential weight. It may widen the
    interval, never narrow it. For a plain count of rare outcomes this is close to the exact Poisson interval.
    """
    outcomes, events, units, asked = tested[["outcome", "event", "unit", "asked"]].to_numpy().T
    # Among options, the other way is a win for the loser that the first column liked best.
    flipped = pd.Series(np.where(outcomes == 1, -np.inf, log_odds[:, 0])).groupby(asked).idxmax().to_numpy()
    upset = np.zeros_like(outcomes)
    upset[flipped] = 1 - outcomes[flipped]
    seen, unseen = (by_question(score, log_odds, outcome, asked) for outcome in (outcomes, upset))
    log_odds, outcomes, events, units = (each[flipped] for each in (log_odds, outcomes, events, units))
    scores = seen.mean(axis=0)
    seen, unseen = seen - seen[:, :1], unseen - unseen[:, :1]
    totals = pd.DataFrame(seen).assign(questions=1).groupby(units).sum().to_numpy()
    if len(totals) > _MOST_UNITS:
        lots = np.random.default_rng(0).permutation(len(totals)) % _MOST_UNITS
        totals = pd.DataFrame(totals).groupby(lots).sum().to_numpy()
    means = bootstrap_means(totals, seed=0)
    resampled = means[:, :-1] / means[:, -1:]

    changes = pd.DataFrame(unseen - seen).groupby(events).sum().to_numpy() / len(outcomes)
    chances = pd.DataFrame(expit(log_odds * (1 - 2 * outcomes[:, None]))).groupby(events).mean().to_numpy()
    upsets = _upsets(changes, chances, len(means))
    level = _widened(len(totals))
    lower = percentile_interval(resampled + upsets.clip(max=0), level)[0]
    return scores, lower, percentile_interval(resampled + upsets.clip(min=0), level)[1]


def _upsets(changes: np.ndarray, chances: np.ndarray, count: int) -> np.ndarray:
    """Events are drawn by the chance that the two methods gave them, so no third method has a say."""
    rng = np.random.default_rng(0)
    turns, weights = rng.random(count), rng.exponential(size=count)
    ladders = (chances + chances[:, :1]).cumsum(axis=0)
    drawn = np.column_stack([ladder.searchsorted(turns * ladder[-1]) for ladder in ladders.T])
    return np.take_along_axis(changes, drawn, axis=0) * weights[:, None]


def _widened(units: int) -> float:
    """A percentile interval on few units is too narrow, by about the ratio of Student's t to the normal."""
    return 2 * ndtr(np.sqrt(units / (units - 1)) * stdtrit(units - 1, (1 + LEVEL) / 2)) - 1
