"""Statistics of each question, for the crowd and for its most active voices, and what they usually are."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csc_array

from crowdworth.pools.crowd.priors import LEAST_SPREAD, SHIFT_BOUND
from crowdworth.pools.crowd.record import Record
from crowdworth.study.learners import pairwise_correlations

CROWD_STATISTICS = ("level", "boldness", "disagreement", "outcomes")
VOICE_STATISTICS = ("level", "boldness", "distance", "skill")
_MOST_WATCHED = 24
_LONG_PERIODS = 10
_TINY = 1e-9


class Totals(NamedTuple):
    """Of standardised statistics. The last two axes are series (the crowd, then each voice) and statistic."""

    weight: np.ndarray
    total: np.ndarray

    @property
    def mean(self) -> np.ndarray:
        return self.total / (self.weight + _TINY)

    @property
    def squares(self) -> np.ndarray:
        return self.total * self.mean

    def by(self, labels: np.ndarray) -> "Totals":
        """Added up along the first axis, for each label from 0."""
        rows, shape = len(labels), self.total.shape[1:]
        members = csc_array((np.ones(rows), labels, np.arange(rows + 1)), (labels.max(initial=0) + 1, rows))
        return Totals(*((members @ part.reshape(rows, np.prod(shape))).reshape(-1, *shape) for part in self))

    def split(self) -> tuple["Totals", "Totals"]:
        """All that comes before each boundary along the first axis, and all that comes after."""
        count, total = self.weight.cumsum(axis=0), self.total.cumsum(axis=0)
        return Totals(count[:-1], total[:-1]), Totals(count[-1] - count[:-1], total[-1] - total[:-1])


@dataclass(frozen=True)
class Profile:
    """The last four arrays have shape (series, statistics)."""

    settled: np.ndarray  # whether each voice has a record that has not changed; no others are looked at
    centre: float  # the usual consensus
    watched: np.ndarray  # the most active voices
    partners: np.ndarray  # for each of those, the position among them of the one most like it
    mean: np.ndarray
    spread: np.ndarray
    count: np.ndarray  # the weighted number of questions behind each statistic
    dispersion: np.ndarray  # how much more its mean varies than it would if questions were unrelated

    @classmethod
    def of(cls, record: Record, settled: np.ndarray) -> Self:
        record = record.among(settled)
        table = record.table
        watched = table.most_active(min(_MOST_WATCHED, int(np.count_nonzero(table.answers))))
        likeness, _ = pairwise_correlations(table.columns_at(watched).dense() * record.signal[:, None])
        partners = np.array([row.argmax() for row in likeness.round(9) - 3 * np.eye(len(watched))], int)
        statistics = _statistics(record, record.centre, watched, partners)
        present = ~np.isnan(statistics)
        values = np.where(present, statistics, 0)
        count, total, squares = (
            np.tensordot(record.row_weights, part, 1) for part in (present, values, values**2)
        )
        mean = total / (count + _TINY)
        variance = (squares - total * mean).clip(min=0) / (count - 1).clip(min=1)
        spread = np.sqrt(variance + LEAST_SPREAD**2)
        profile = cls(settled, record.centre, watched, partners, mean, spread, count, np.ones_like(count))

        if len(np.unique(record.events)) == table.height and not np.ptp(record.times):
            return profile
        each = profile._by_row(record, statistics)
        by_event = each.by(np.unique(record.events, return_inverse=True)[1])
        by_period = each.by(record.periods(_LONG_PERIODS))
        # The best single step may be a change, so it is no part of the usual wander.
        step = np.add(*(side.squares for side in by_period.split())).max(axis=0, initial=0)
        dispersion = np.maximum(_scatter(by_event, 0, 1), _scatter(by_period, step, 2))
        # One series measures it poorly, and a crowd's series tend to wander alike.
        return replace(profile, dispersion=((dispersion + dispersion.mean(axis=0)) / 2).clip(min=1))

    def totals(self, record: Record) -> Totals:
        """For each row."""
        statistics = _statistics(record.among(self.settled), self.centre, self.watched, self.partners)
        return self._by_row(record, statistics)

    def _by_row(self, record: Record, statistics: np.ndarray) -> Totals:
        standardised = ((statistics - self.mean) / self.spread).clip(-SHIFT_BOUND, SHIFT_BOUND)
        present, weights = ~np.isnan(standardised), record.row_weights[:, None, None]
        return Totals(weights * present, weights * np.where(present, standardised, 0))


def _scatter(totals: Totals, explained: np.ndarray | float, fitted: int) -> np.ndarray:
    """The mean square between these means, over what unrelated questions would give."""
    freedom = np.count_nonzero(totals.weight, axis=0) - fitted
    return (totals.squares.sum(axis=0) - explained) / freedom.clip(min=1)


def _statistics(record: Record, centre: float, watched: np.ndarray, partners: np.ndarray) -> np.ndarray:
    """Of shape (rows, series, statistics), with NaN where one does not apply."""
    table, options = record.table, record.options
    consensus = np.where(table.answered > 0, record.consensus, np.nan)
    sided = np.where(options.sided != 0, options.sided, np.nan)
    signal = np.where(record.signal != 0, record.signal, np.nan)
    usual = centre * options.sided
    boldness = np.abs(consensus - usual)
    others = np.where(table.answered > 1, table.answered - 1, np.nan)
    disagreement = table.sums(np.abs(table.values - table.spread(consensus))) / np.sqrt(
        others * table.answered
    )
    surprise = signal - np.tanh(consensus / 2) / 2
    of_crowd = np.column_stack([consensus * sided, boldness, disagreement, surprise * sided])

    said = table.columns_at(watched).dense()
    apart = said - consensus[:, None]
    of_voices = [
        apart * sided[:, None],
        np.abs(said - usual[:, None]) - boldness[:, None],
        np.abs(said - said[:, partners]),
        apart * signal[:, None],
    ]
    return np.concatenate([of_crowd[:, None], np.stack(of_voices, axis=2)], axis=1)
