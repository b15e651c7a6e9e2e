"""What can be watched for change: the crowd's level, each voice's place in it, and who agrees with whom."""

import warnings
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from crowdworth.pools.crowd.history import FEW
from crowdworth.pools.crowd.residuals import LEAST_SPREAD
from crowdworth.pools.sparse import SparseTable

CROWD_TRAITS = ("level", "boldness", "disagreement")
VOICE_TRAITS = ("level", "boldness", "agreement")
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


def change_between(before: Moments, after: Moments) -> np.ndarray:
    """In standard deviations; NaN unless both sides were seen."""
    variance = (before.scatter + after.scatter) / _freedom(before, after).clip(min=1) + LEAST_SPREAD**2
    return np.where(before.count * after.count > 1e-9, (after.mean - before.mean) / np.sqrt(variance), np.nan)


def voice_change(before: Moments, after: Moments) -> np.ndarray:
    """Each voice's change, less the median voice's. Voices run along the last axis but one."""
    change, at = change_between(before, after), VOICE_TRAITS.index("agreement")
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # A trait that nobody shows.
        change -= np.nanmedian(change, axis=-2, keepdims=True)
    # Agreement rises and falls with the company. Only if it comes or goes is that the voice's own doing.
    less, more = np.sort([before.mean[..., at], after.mean[..., at]], axis=0)
    change[..., at] *= less < more / FEW
    return change


def weigh(
    change: np.ndarray,
    before: Moments,
    after: Moments,
    wander: np.ndarray | float = 1,
    tolerance: np.ndarray | float = TOLERANCE,
    size: float = 1,
) -> np.ndarray:
    """The log Bayes factor that a change is real, and so of about `size` rather than `tolerance`.

    `wander` is how much more a trait's means vary than they would if questions were unrelated.
    """
    noise = wander * (1 / (before.count + 1e-9) + 1 / (after.count + 1e-9)) + tolerance**2
    # Student's densities, since the variance is only measured.
    freedom, squared = _freedom(before, after).clip(min=1e-9), np.nan_to_num(change) ** 2
    misfit = [np.log(v) + (freedom + 1) * np.log1p(squared / v / freedom) for v in (noise, noise + size**2)]
    return (misfit[0] - misfit[1]) / 2


def _freedom(before: Moments, after: Moments) -> np.ndarray:
    return (before.count - 1).clip(min=0) + (after.count - 1).clip(min=0)


def any_trait(evidence: np.ndarray) -> np.ndarray:
    """The log Bayes factor for a change in some of the traits, any set of them as likely as any other."""
    every_set, traits = np.logaddexp(0, evidence).sum(axis=-1), evidence.shape[-1]
    return every_set + np.log(-np.expm1(-every_set)) - traits * np.log(2) - np.log1p(-(0.5**traits))


def usual_reach(table: SparseTable, centre: float) -> float:
    """Three times a typical forecast, but not under 2. Traits stop there, so that a slip is no change."""
    return max(3 * float(np.abs(table.values - centre).sum() / max(len(table.values), 1)), 2.0)


def within(reach: float, table: SparseTable, centre: float) -> SparseTable:
    return replace(table, values=table.values.clip(centre - reach, centre + reach))


def crowd_traits(table: SparseTable, centre: float) -> list[np.ndarray]:
    """For each question, in the order of `CROWD_TRAITS`. `centre` is the usual consensus."""
    consensus = np.where(table.answered > 0, table.means(), np.nan)
    apart = table.sums(np.abs(table.values - table.spread(consensus)))
    others = np.where(table.answered > 1, table.answered - 1, np.nan)
    return [consensus, np.abs(consensus - centre), apart / np.sqrt(others * table.answered)]


def voice_traits(table: SparseTable, centre: float) -> list[np.ndarray]:
    """For each forecast, in the order of `VOICE_TRAITS`. The first two do not depend on who else answered."""
    company = table.spread(np.where(table.answered > 1, table.answered - 1, np.nan))
    others, own = (table.spread(table.sums()) - table.values) / company - centre, table.values - centre
    return [own, np.abs(own), own * np.tanh(others)]
