"""Find questions that were asked again and again, so that each such set can count as one event.

A repeat's forecasts lie close to another question's. So may anyone's, by chance; to see how close, each
question is mirrored, so that whoever was above the consensus is as far below it.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.special import expit

from crowdworth.pools.base import CLIP
from crowdworth.pools.rules import FittedExtremizing
from crowdworth.pools.sparse import SparseTable

_FEWEST_QUESTIONS = 20
_MOST_FORECASTERS = 30
# Repeats are looked for among this many questions, and first on a trial of fewer.
_MOST_COMPARED = 1_000
_TRIAL = 100
# A repeat's squared distance is less than this share of that to the nearest mirror image.
_CLOSE = 0.5
# It is also less than this many times that to the nearest question, so that chance links few events.
_AS_NEAR = 4


def repeats_joined(
    table: SparseTable,
    outcomes: np.ndarray,
    events: np.ndarray,
    questions: np.ndarray,
    log_odds: bool = False,
) -> np.ndarray:
    """Each row's event, with repeats merged. `questions` numbers the question that each row belongs to."""
    # A question is compared by its favourite option, since all long shots look alike.
    by_favour = np.argsort(-table.means(), kind="stable")
    favourites = by_favour[np.unique(questions[by_favour], return_index=True)[1]]
    if len(favourites) < _FEWEST_QUESTIONS:
        return events
    said = table.columns_at(table.most_active(_MOST_FORECASTERS)).dense()[favourites]
    said = (expit(said) if log_odds else said).clip(CLIP, 1 - CLIP)
    said, outcomes = np.log(said / (1 - said)), outcomes[favourites]
    # Whoever knew the outcomes makes all questions with the same outcome look alike.
    fallible = (said * (2 * outcomes[:, None] - 1) <= 0).sum(axis=0) > 0.02 * np.isfinite(said).sum(axis=0)
    if fallible.sum() < 2:
        return events
    first, second = (favourites[rows] for rows in _repeats(said[:, fallible], outcomes))
    links = csr_array((np.ones(len(first)), (events[first], events[second])), (events.max() + 1,) * 2)
    return connected_components(links, directed=False)[1][events]


def _repeats(said: np.ndarray, outcomes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of rows that are repeats; none, unless there are too many to be chance."""
    rows = np.random.default_rng(0).permutation(len(said))
    compared, trial = rows[:_MOST_COMPARED], rows[:_TRIAL]
    # Coarse forecasts, such as votes, must agree in many columns before that is no coincidence.
    fewest = max(2, 2 * np.log(len(said)) / np.log(len(np.unique(said[compared])) + 1e-9))
    scaled = (said - np.nanmean(said, axis=0)) / np.nanstd(said, axis=0).clip(min=1e-9)
    consensus = np.nansum(scaled, axis=1) / np.isfinite(scaled).sum(axis=1).clip(min=1)

    def nearness(chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        real = _distances(scaled[chosen], scaled[compared], fewest)
        real[chosen[:, None] == compared] = np.inf
        mirrored = _distances(scaled[chosen], 2 * consensus[compared, None] - scaled[compared], fewest)
        return real, mirrored.min(axis=1)

    real, mirrored = nearness(trial)
    repeated = real.min(axis=1) < _CLOSE * mirrored
    by_chance = mirrored < _CLOSE * real.min(axis=1)
    if repeated.sum() < max(3 * by_chance.sum(), 10):
        return rows[:0], rows[:0]
    # Repeats also surprise the crowd alike. Questions that merely look alike, such as easy ones, do not.
    given = consensus[:, None]
    surprise = outcomes - FittedExtremizing(log_odds=True).fit(given, outcomes).predict_proba(given)[:, 1]
    own, nearest = surprise[trial[repeated]], surprise[compared[real.argmin(axis=1)[repeated]]]
    if np.mean((own - nearest) ** 2) > np.mean(own**2) / 2 or np.mean(own**2) < np.mean(surprise**2) / 4:
        return rows[:0], rows[:0]
    pairs = []
    for chosen in np.array_split(rows, 1 + len(rows) // _MOST_COMPARED):
        real, mirrored = nearness(chosen)
        # Outcomes have no say here: discounting the hits but not the misses would make the pool timid.
        reach = np.minimum(_CLOSE * mirrored, _AS_NEAR * real.min(axis=1))
        row, column = np.nonzero(real < reach[:, None])
        pairs.append([chosen[row], compared[column]])
    return tuple(np.hstack(pairs))


def _distances(rows: np.ndarray, others: np.ndarray, fewest: float) -> np.ndarray:
    """Mean squared differences over the columns that both fill; infinite if those are too few."""
    (left, in_left), (right, in_right) = (
        (np.nan_to_num(part), 1.0 - np.isnan(part)) for part in (rows, others)
    )
    squares = left**2 @ in_right.T + in_left @ (right**2).T - 2 * left @ right.T
    shared = in_left @ in_right.T
    # The pairs with least in common would have the luckiest matches.
    fewest = max(fewest, float(np.median(shared[shared > 0])) if shared.any() else 0)
    return np.where(shared >= fewest, squares.clip(min=1e-9) / shared.clip(min=1), np.inf)
