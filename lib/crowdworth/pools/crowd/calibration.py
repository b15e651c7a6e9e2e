"""One Bayesian conditional logit, averaged over the hypotheses in `hypotheses.py`.

A row's score is

    fallback + a · (evidence − fallback) + share · (b · averages + level + c · deviations),

where `share` is below 1 if fewer answered than usual. The coefficients c are personal, and the rest shared.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import diags_array
from scipy.special import softmax

from crowdworth.pools.crowd.features import DEVIATIONS, TERMS, Design
from crowdworth.pools.crowd.hypotheses import fit_hypotheses
from crowdworth.pools.crowd.priors import QUESTIONS_FOR_MODEL
from crowdworth.pools.crowd.record import Record


@dataclass(frozen=True)
class Calibration:
    """The posterior of the coefficients."""

    shared: np.ndarray  # of `TERMS`, and then each name's level
    covariance: np.ndarray
    personal: np.ndarray  # of each of `DEVIATIONS`, for each voice
    personal_variance: np.ndarray
    model_chance: float  # that the model of errors is right

    @classmethod
    def fit(cls, design: Design, record: Record, model_log_odds: float, questions: float) -> Self:
        """`model_log_odds` is the prior on the model of errors, which was fitted to that many `questions`."""
        # A model of few questions is followed less. It is no less likely to be right, and the spreads say so.
        caution = (QUESTIONS_FOR_MODEL / (questions + 1)) ** 2
        found = fit_hypotheses(design, record, model_log_odds - caution)
        log_odds, shared, covariance, personal, variance = map(np.array, zip(*found, strict=True))
        followed, chances = softmax(log_odds), softmax(log_odds + caution * shared[:, 0])
        apart = shared - followed @ shared
        return cls(
            shared=followed @ shared,
            covariance=np.tensordot(chances, covariance, 1) + apart.T * chances @ apart,
            personal=followed @ personal,
            personal_variance=chances @ (variance + (personal - followed @ personal) ** 2),
            model_chance=float(chances @ shared[:, 0]),
        )

    @property
    def model_weight(self) -> float:
        """The coefficient a: how far the model of errors is followed."""
        return float(self.shared[0])

    def scores(self, design: Design) -> np.ndarray:
        scores = design.fallback + design.shared @ self.shared
        return scores + design.personal.matrix() @ self.personal if self.personal.any() else scores

    def variances(self, design: Design, evidence_variance: np.ndarray) -> np.ndarray:
        """The posterior variance of each row's log odds, by the delta method."""
        chances = np.exp(design.options.log_chances(self.scores(design))).clip(max=1 - 1e-9)
        less_expected = diags_array(np.ones(len(chances))) - design.options.totals(diags_array(chances))
        derivatives = diags_array(1 / (1 - chances)) @ less_expected
        shared, personal = derivatives @ design.shared, derivatives @ design.personal.matrix()
        return (
            np.sum(shared @ self.covariance * shared, axis=1)
            + personal.power(2) @ self.personal_variance
            + self.model_chance * (derivatives.power(2) @ evidence_variance)
        )

    def blend(self) -> dict[str, float]:
        """The whole coefficient of each of `TERMS`, when as many answer as usual."""
        blend = dict(zip(TERMS, self.shared.tolist(), strict=False))
        return blend | {"record": blend["record"] + 1 - self.model_weight}

    def personal_slopes(self) -> np.ndarray:
        """How the personal terms move with each voice, when all say 50%."""
        log_odds, probability, _ = self.personal.reshape(len(DEVIATIONS), -1)
        return log_odds + probability - np.mean(log_odds + probability)
