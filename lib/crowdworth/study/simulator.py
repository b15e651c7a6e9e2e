"""The study's world: calibrated forecasters in disjoint groups, each group sharing some of its noise."""

from dataclasses import dataclass
from math import sqrt

import numpy as np

from crowdworth.pools.formulas import group_weight
from crowdworth.study.streams import Draws, Stream, draw


@dataclass(frozen=True)
class Crowd:
    """Groups of the sizes in `partition`, over consecutive columns.

    Forecaster i sees S = strength·Z + √overlap·U + √(1 − overlap)·E, where Z is ±1 by the outcome, U is
    the group's noise and E is their own, and reports the log odds 2·strength·S.
    """

    partition: tuple[int, ...]
    overlap: float
    strength: float = 0.5

    @property
    def size(self) -> int:
        return sum(self.partition)

    @property
    def groups(self) -> np.ndarray:
        """Each forecaster's group."""
        return np.repeat(np.arange(len(self.partition)), self.partition)

    @property
    def weights(self) -> np.ndarray:
        """Each forecaster's weight in the exact posterior."""
        return group_weight(self.partition, self.overlap)[self.groups]

    def forecasts(self, draws: Draws) -> np.ndarray:
        """Reported log odds, of shape (n_questions, size)."""
        truth = self.strength * (2 * draws.outcomes[:, None] - 1)
        shared = truth + sqrt(self.overlap) * draws.group_noise
        signals = (
            shared.take(self.groups, axis=1) + sqrt(1 - self.overlap) * draws.private_noise[:, : self.size]
        )
        return 2 * self.strength * signals

    def posterior(self, forecasts: np.ndarray) -> np.ndarray:
        """The exact log odds given every forecast: the oracle."""
        return forecasts @ self.weights

    def simulate(self, stream: Stream, questions: int) -> tuple[np.ndarray, np.ndarray]:
        """Forecasts and outcomes for the first `questions` questions of a stream."""
        draws = draw(stream, questions, len(self.partition), self.size)
        return self.forecasts(draws), draws.outcomes
