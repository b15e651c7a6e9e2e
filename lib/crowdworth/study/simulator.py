"""The study's world: calibrated forecasters in disjoint groups, each group sharing some of its noise."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from crowdworth.study.formulas import group_weight
from crowdworth.study.streams import Draws, Seed, draw


@dataclass(frozen=True)
class Crowd:
    """A simulated crowd, whose best possible pool is known exactly.

    A fair coin sets the outcome, Z = ±1. A forecaster sees the signal
    S = strength·Z + √overlap·U + √(1 − overlap)·E, where U is the group's noise and E is their own, both
    standard normal. They report the log odds 2·strength·S, which is calibrated.

    Parameters
    ----------
    partition : sequence of int
        The sizes of the groups, which take consecutive columns.
    overlap : float or sequence of float
        The correlation of two members' noise, from 0 to 1: one value, or one for each group.
    strength : float or sequence of float, default=0.5
        How far the outcome moves a signal: one value, one for each group, or one for each forecaster.

    Attributes
    ----------
    size : int
        The number of forecasters.
    groups, overlaps, strengths : ndarray of shape (size,)
        Each forecaster's group, that group's overlap, and their own strength.
    correlation : ndarray of shape (size, size)
        The correlation of the forecasters' noise.
    weights : ndarray of shape (size,)
        Each forecaster's weight in the exact posterior. A weak member of a strong group can get a negative
        one, since their report mostly measures the group's noise.

    Examples
    --------
    >>> crowd = Crowd((3, 1), overlap=0.5)
    >>> crowd.weights
    array([0.5, 0.5, 0.5, 1. ])
    >>> forecasts, outcomes = crowd.simulate(seed=1, questions=400)
    >>> crowd.posterior(forecasts).shape
    (400,)
    """

    partition: tuple[int, ...]
    overlap: float | tuple[float, ...]
    strength: float | tuple[float, ...] = 0.5

    @property
    def size(self) -> int:
        return sum(self.partition)

    @property
    def groups(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.partition)), self.partition)

    @property
    def overlaps(self) -> np.ndarray:
        return self._by_forecaster(self.overlap)

    @property
    def strengths(self) -> np.ndarray:
        return self._by_forecaster(self.strength)

    @property
    def correlation(self) -> np.ndarray:
        correlation = (self.groups[:, None] == self.groups) * self.overlaps
        np.fill_diagonal(correlation, 1)
        return correlation

    @property
    def weights(self) -> np.ndarray:
        # The posterior log odds are 2·aᵀR⁻¹S for strengths a and correlation R, so a report's weight is
        # (R⁻¹a)ᵢ / aᵢ. In a group of equals that is the study's formula, which holds at overlap 1 too.
        strengths = self.strengths
        weights = group_weight(self._by_forecaster(self.partition), self.overlaps)
        if (unequal := self._in_unequal_group()).any():
            correlation = self.correlation[np.ix_(unequal, unequal)]
            weights[unequal] = np.linalg.solve(correlation, strengths[unequal]) / strengths[unequal]
        return weights

    def simulate(self, seed: Seed, questions: int = 400) -> tuple[np.ndarray, np.ndarray]:
        """Reported log odds of shape (questions, size), and the outcomes as 0 and 1.

        `seed` is a whole number or a NumPy generator, or a `Stream` for the study's own draws.
        """
        draws = draw(seed, questions, len(self.partition), self.size)
        return self.forecasts(draws), draws.outcomes

    def posterior(self, forecasts: ArrayLike) -> np.ndarray:
        """The exact log odds of yes, given everyone's log odds in each row of `forecasts`: the oracle."""
        return np.asarray(forecasts) @ self.weights

    def forecasts(self, draws: Draws) -> np.ndarray:
        """The reported log odds that these draws lead to."""
        shared = np.sqrt(self.overlaps) * draws.group_noise.take(self.groups, axis=1)
        private = np.sqrt(1 - self.overlaps) * draws.private_noise[:, : self.size]
        return self.reports(self.mean_signals(draws.outcomes) + shared + private)

    def mean_signals(self, outcomes: np.ndarray) -> np.ndarray:
        """What each forecaster would see without noise, of shape (n_questions, size)."""
        return (2 * outcomes[:, None] - 1) * self.strengths

    def reports(self, signals: np.ndarray) -> np.ndarray:
        """The log odds of yes for someone who has seen one signal, and nothing else."""
        return 2 * self.strengths * signals

    def _by_forecaster(self, values: ArrayLike) -> np.ndarray:
        given = np.asarray(values, dtype=float)
        return given[self.groups] if given.shape == (len(self.partition),) else np.full(self.size, given)

    def _in_unequal_group(self) -> np.ndarray:
        groups, strengths = self.groups, self.strengths
        differs_from_first = strengths != strengths[np.searchsorted(groups, groups)]
        return np.isin(groups, groups[differs_from_first])

    def __post_init__(self) -> None:
        sizes = np.atleast_1d(self.partition)
        if sizes.ndim > 1 or sizes.dtype.kind not in "iu" or sizes.min() < 1:
            raise ValueError(f"partition should list group sizes, such as (9, 1), not {self.partition!r}.")
        object.__setattr__(self, "partition", tuple(sizes.tolist()))
        self._check("overlap", 1, {len(sizes): "group"})
        self._check("strength", 100, {self.size: "forecaster", len(sizes): "group"})
        unequal = self._in_unequal_group()
        if (self.overlaps[unequal] == 1).any():
            raise ValueError("At overlap 1 a group needs one strength: two would give the outcome away.")
        if (self.strengths[unequal] == 0).any():
            raise ValueError("Someone of strength 0 always says 50%. Give them a group of their own.")

    def _check(self, name: str, most: float, lengths: dict[int, str]) -> None:
        """Refuse a bad setting, and keep a good one as a number or a tuple, which cannot change."""
        given = getattr(self, name)
        values = np.asarray(given)
        if values.dtype.kind not in "iuf" or not ((values >= 0) & (values <= most)).all():
            raise ValueError(f"{name} should be from 0 to {most}, not {given!r}.")
        if values.shape not in [(), *((length,) for length in lengths)]:
            allowed = " or ".join(f"{unit} ({length})" for length, unit in lengths.items())
            raise ValueError(f"{name} should be one value, or one for each {allowed}, not {given!r}.")
        object.__setattr__(self, name, tuple(values.tolist()) if values.ndim else values.item())
