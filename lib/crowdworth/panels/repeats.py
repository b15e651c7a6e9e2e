"""Find questions that were asked again and again, and count each such set as one event.

A repeat's forecasts lie close to another question's. So may anyone's, by chance; to see how close, each
question is mirrored, so that whoever was above the consensus is as far below it.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.special import logit

from crowdworth.panels.panel import Panel
from crowdworth.pools.base import CLIP
from crowdworth.pools.events import event_numbers
from crowdworth.pools.rules import FittedExtremizing

_MOST_FORECASTERS, _AT_ONCE = 50, 1_000
# A repeat's squared distance is less than this share of that to the nearest mirror image.
_CLOSE = 0.5


def with_repeats_joined(panel: Panel) -> Panel:
    resolved = panel.resolved.sort_index()
    if len(resolved) < 20 or panel.n_forecasters < 2:
        return panel
    table = panel.sparse(resolved.index)
    by_name = np.argsort(panel.forecasters.to_numpy(str))
    active = by_name[np.argsort(-table.answers[by_name], kind="stable")[:_MOST_FORECASTERS]]
    said = logit(table.columns_at(active).dense().clip(CLIP, 1 - CLIP))
    events, outcomes = event_numbers(resolved["event"], len(resolved)), resolved["outcome"].to_numpy()
    # Whoever knew the outcomes makes all questions with the same outcome look alike.
    wrong = (said * (2 * outcomes[:, None] - 1) <= 0).sum(axis=0) / np.isfinite(said).sum(axis=0).clip(min=1)
    if np.sum(fallible := wrong > 0.02) < 2:
        return panel
    first, second = _repeats(said[:, fallible], outcomes)
    links = csr_array((np.ones(len(first)), (events[first], events[second])), (events.max() + 1,) * 2)
    count, joined = connected_components(links, directed=False)
    if count == len(joined):
        return panel
    grew, names = np.bincount(joined)[joined][events] > 1, resolved.index.to_series()
    labels = (
        resolved["event"]
        .astype(object)
        .mask(grew, "like " + names.groupby(joined[events]).transform("first"))
    )
    note = (
        f"{grew.sum():,} resolved questions have nearly the same forecasts and outcomes as others, so they "
        f"count as {labels[grew].nunique():,} event{'s' * (labels[grew].nunique() > 1)}."
    )
    questions = panel.questions.assign(event=pd.concat([labels, panel.open["event"].astype(object)]))
    return replace(panel, questions=questions, notes=[*panel.notes, note])


def _repeats(said: np.ndarray, outcomes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of rows that are repeats; none, unless there are too many to be chance."""
    rows = np.random.default_rng(0).permutation(len(said))
    probes, frame = rows[:_AT_ONCE], pd.DataFrame(said)
    # Coarse forecasts, such as votes, must agree in many columns before that is no coincidence.
    fewest = max(2, 2 * np.log(len(said)) / np.log(len(np.unique(said[probes], equal_nan=True)) + 1e-9))
    scaled = ((frame - frame.mean()) / frame.std().clip(lower=1e-9)).to_numpy()
    consensus = pd.DataFrame(scaled).mean(axis=1).fillna(0).to_numpy()

    def nearness(chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        real = _distances(scaled[chosen], scaled[probes], fewest)
        real[chosen[:, None] == probes] = np.inf
        mirrored = _distances(scaled[chosen], 2 * consensus[probes, None] - scaled[probes], fewest)
        return real, mirrored.min(axis=1)

    real, mirrored = nearness(probes)
    repeated, by_chance = real.min(axis=1) < _CLOSE * mirrored, mirrored < _CLOSE * real.min(axis=1)
    if repeated.sum() < max(3 * by_chance.sum(), len(probes) / 10, 10):
        return rows[:0], rows[:0]
    # Repeats also surprise the crowd alike. Questions that merely look alike, such as easy ones, do not.
    given = consensus[:, None]
    surprise = outcomes - FittedExtremizing(log_odds=True).fit(given, outcomes).predict_proba(given)[:, 1]
    own, nearest = surprise[probes[repeated]], surprise[probes[real.argmin(axis=1)[repeated]]]
    if np.mean((own - nearest) ** 2) > np.mean(own**2) / 2 or np.mean(own**2) < np.mean(surprise**2) / 4:
        return rows[:0], rows[:0]
    pairs = []
    for chosen in np.array_split(rows, 1 + len(rows) // _AT_ONCE):
        real, mirrored = nearness(chosen)
        row, probe = np.nonzero(
            (real < _CLOSE * mirrored[:, None]) & (outcomes[chosen, None] == outcomes[probes])
        )
        pairs.append([chosen[row], probes[probe]])
    return tuple(np.hstack(pairs))


def _distances(rows: np.ndarray, others: np.ndarray, fewest: float) -> np.ndarray:
    """Mean squared differences over the columns that both fill; infinite if those are too few."""
    (left, in_left), (right, in_right) = (
        (np.nan_to_num(part), 1.0 - np.isnan(part)) for part in (rows, others)
    )
    squares, shared = left**2 @ in_right.T + in_left @ (right**2).T - 2 * left @ right.T, in_left @ in_right.T
    # The pairs with least in common would have the luckiest matches.
    fewest = max(fewest, float(np.median(shared[shared > 0])) if shared.any() else 0)
    return np.where(shared >= fewest, squares.clip(min=1e-9) / shared.clip(min=1), np.inf)
