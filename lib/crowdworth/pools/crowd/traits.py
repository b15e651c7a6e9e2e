"""What can be watched for change: the crowd's level, each voice's place in it, and who agrees with whom."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from crowdworth.pools.crowd.residuals import LEAST_SPREAD
from crowdworth.pools.sparse import SparseTable

CROWD_TRAITS = ("level", "boldness", "disagreement")
VOICE_TRAITS = ("level", "distance", "boldness", "agreement")
# A change of less than this many standard deviations does not matter, however sure we are of it.
TOLERANCE = 0.1


class Change(NamedTuple):
    """Something that is not as it was."""

    voice: int | None  # None for the crowd as a whole
    time: float  # of the first question after it; infinite if only the open questions show it
    trait: str
    size: float  # in standard deviations


@dataclass(frozen=True)
class Moments:
    """Weighted totals of 1, of a trait and of its square, along the first axis. Traits run along the last."""

    totals: np.ndarray

    @classmethod
    def of(
        cls, cells: np.ndarray, shape: tuple[int, ...], traits: list[np.ndarray], weights: np.ndarray
    ) -> Self:
        """`cells` gives each value's place in the flattened `shape`. NaN is a gap."""
        size, totals = int(np.prod(shape)), []
        for trait in traits:
            known = ~np.isnan(trait)
            weight, value = (weights, trait) if known.all() else (weights * known, np.where(known, trait, 0))
            totals.append(
                [np.bincount(cells, part, size) for part in (weight, weight * value, weight * value**2)]
            )
        return cls(np.moveaxis(np.array(totals, float), 0, -1).reshape(3, *shape, len(traits)))

    @property
    def count(self) -> np.ndarray:
        return self.totals[0]

    @property
    def mean(self) -> np.ndarray:
        return self.totals[1] / (self.count + 1e-9)

    @property
    def scatter(self) -> np.ndarray:
        return (self.totals[2] - self.totals[1] * self.mean).clip(min=0)


def compare(
    before: Moments,
    after: Moments,
    wander: np.ndarray | float = 1,
    tolerance: np.ndarray | float = TOLERANCE,
    size: float = 1,
) -> tuple[np.ndarray, np.ndarray]:
    """Each trait's change in standard deviations, and the log Bayes factor that it is real.

    `wander` is how much more its means vary than they would if questions were unrelated. A real change
    is expected to be about `size`, and none at all about `tolerance`.
    """
    freedom = (before.count - 1).clip(min=0) + (after.count - 1).clip(min=0)
    variance = (before.scatter + after.scatter) / freedom.clip(min=1) + LEAST_SPREAD**2
    change = (after.mean - before.mean) / np.sqrt(variance)
    noise = wander * (1 / (before.count + 1e-9) + 1 / (after.count + 1e-9)) + tolerance**2
    # Student's densities, since the variance is only measured.
    freedom = freedom.clip(min=1e-9)
    misfit = [np.log(v) + (freedom + 1) * np.log1p(change**2 / v / freedom) for v in (noise, noise + size**2)]
    return change, (misfit[0] - misfit[1]) / 2


def any_trait(evidence: np.ndarray) -> np.ndarray:
    """The log Bayes factor for a change in some of the traits, any set of them as likely as any other."""
    every_set, traits = np.logaddexp(0, evidence).sum(axis=-1), evidence.shape[-1]
    return every_set + np.log(-np.expm1(-every_set)) - traits * np.log(2) - np.log1p(-(0.5**traits))


def standing_out(odds: np.ndarray, compared: np.ndarray, least: float = 0) -> np.ndarray:
    """The voices that have changed. One that does moves the others' company too, though less.

    If most seem to have, it is the crowd that changed, and none of them.
    """
    found = np.flatnonzero(compared & (odds > max(least, odds.max(initial=0) / 2 + least)))
    return found if 2 * len(found) <= compared.sum() else found[:0]


def crowd_traits(table: SparseTable, centre: float) -> list[np.ndarray]:
    """For each question, in the order of `CROWD_TRAITS`. `centre` is the usual consensus."""
    consensus = np.where(table.answered > 0, table.means(), np.nan)
    apart = table.sums(np.abs(table.values - table.spread(consensus)))
    others = np.where(table.answered > 1, table.answered - 1, np.nan)
    return [consensus, np.abs(consensus - centre), apart / np.sqrt(others * table.answered)]


def voice_traits(table: SparseTable, centre: float) -> tuple[SparseTable, list[np.ndarray]]:
    """The forecasts that have company, and how each stands to the others', in the order of `VOICE_TRAITS`."""
    if (table.answered == 1).any():
        table = table.where(table.spread(table.answered > 1))
    others = (table.spread(table.sums()) - table.values) / table.spread(table.answered - 1) - centre
    own = table.values - centre
    lead = own - others
    return table, [lead, np.abs(lead), np.abs(own) - np.abs(others), lead * np.tanh(others)]
