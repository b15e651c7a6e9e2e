"""The questions to learn from, weighted so that related ones do not count as separate ones."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import expit

from crowdworth.pools.crowd.residuals import Residuals
from crowdworth.pools.crowd.tie_breaks import event_fingerprints
from crowdworth.pools.sparse import SparseTable
from crowdworth.study.formulas import group_weight

OPEN = 2
# A record is measurable from about a dozen questions, and a prior is worth a few.
DOZEN, FEW = 12, 4
# Work that needs only a good sample takes this many forecasts, and at least this many questions.
SAMPLE_FORECASTS, SAMPLE_QUESTIONS = 100_000, 1_000


@dataclass(frozen=True)
class History:
    table: SparseTable  # log odds
    outcomes: np.ndarray  # 0, 1 or OPEN
    events: np.ndarray
    weights: np.ndarray
    times: np.ndarray  # all equal if unknown; infinite for open questions
    positions: np.ndarray  # among the rows that the user gave

    def weighed(self, table: SparseTable) -> Self:
        """These questions with the forecasts in `table`, and their events discounted and put in order.

        Questions of one event overlap much as forecasters of one group do, and get the same discount.
        """
        kept = replace(self, table=table).rows((table.answered > 0) & (self.weights > 0))
        table, outcomes = kept.table, kept.outcomes
        events = np.unique(kept.events, return_inverse=True)[1]
        consensus, sizes, done = table.means(), np.bincount(events), outcomes != OPEN
        overlap = overlap_within(events[done], outcomes[done] - expit(consensus[done]))

        # Sorting events by what they hold also spreads each kind evenly over the folds.
        fingerprint = table.matrix() @ np.sqrt(np.arange(2, table.width + 2)) + np.e * table.answered
        keys = [
            (np.bincount(events, key) / sizes.clip(min=1)).round(9)
            for key in (fingerprint, consensus, outcomes)
        ]
        tied = len(np.unique(keys[0])) < len(sizes)
        tie_breaks = [event_fingerprints(table, outcomes, events)] if tied else []
        rank = np.argsort(np.lexsort([*tie_breaks, sizes, *keys]))
        return replace(kept, events=rank[events], weights=kept.weights * group_weight(sizes[events], overlap))

    def rows(self, chosen: np.ndarray) -> Self:
        """The questions where the mask `chosen` is true."""
        if chosen.all():
            return self
        table = self.table.rows(np.flatnonzero(chosen))
        by_question = self.outcomes, self.events, self.weights, self.times, self.positions
        return type(self)(table, *(values[chosen] for values in by_question))

    def sampled(self) -> Self:
        """Every so many events, if there are far more than a sample needs."""
        table = self.table
        typical = len(table.values) / max(int(np.count_nonzero(table.answers)), 1)
        step = int(min(len(table.values) / SAMPLE_FORECASTS, typical / SAMPLE_QUESTIONS))
        return self.rows(np.unique(self.events, return_inverse=True)[1] % step == 0) if step > 1 else self

    def since(self, time: float) -> Self:
        return self.rows(self.times >= time)

    @cached_property
    def resolved(self) -> Self:
        return self.rows(self.outcomes != OPEN)

    @cached_property
    def open(self) -> Self:
        return self.rows(self.outcomes == OPEN)

    @cached_property
    def residuals(self) -> Residuals:
        return Residuals.of(self.table, self.outcomes, self.weights)

    @cached_property
    def is_dated(self) -> bool:
        return len(np.unique(self.times[self.outcomes != OPEN])) > 1

    @property
    def by_outcome(self) -> np.ndarray:
        """Shape (questions, 2): each question's weight, under no or under yes."""
        return self.weights[:, None] * (self.outcomes[:, None] == [0, 1])

    @property
    def sample_size(self) -> float:
        """The number of unrelated questions, half yes and half no, that would teach as much."""
        no, yes = self.by_outcome.sum(axis=0)
        return float(4 * no * yes / max(no + yes, 1))

    @property
    def centre(self) -> float:
        """The usual consensus."""
        return float(self.weights @ self.table.means() / max(self.weights.sum(), 1e-9))

    def stretches(self, count: int) -> np.ndarray:
        """Each question's stretch of time, from 0: at most `count` of about equal size, and then the open."""
        done = self.outcomes != OPEN
        earlier = np.searchsorted(np.sort(self.times[done]), self.times)
        stretch = np.where(done, earlier * count // max(done.sum(), 1), count)
        return np.unique(stretch, return_inverse=True)[1]


def overlap_within(labels: np.ndarray, surprises: np.ndarray) -> float:
    """The correlation of two surprises that have the same label, from 0 to 1."""
    # Uncentred, a biased crowd would look like related questions.
    centred, sizes = surprises - surprises.sum() / max(len(surprises), 1), np.bincount(labels)
    pairs, squares = sizes @ (sizes - 1), centred @ centred
    products = np.sum(np.bincount(labels, centred) ** 2) - squares
    return (
        float(np.clip(products / pairs * len(labels) / squares, 0, 1)) if pairs and squares > 1e-12 else 0.0
    )
