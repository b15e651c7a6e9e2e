"""A conditional logit with independent normal priors, by Newton's method and Laplace's approximation."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, cg

from crowdworth.pools.crowd.record import Record

_NEWTON_STEPS = 50
# Newton's method stops when a step would gain less than this many nats.
_CONVERGED = 1e-4


class Fit(NamedTuple):
    mode: np.ndarray
    log_likelihood: float  # marginal
    precision: np.ndarray  # of the dense features' coefficients
    information: np.ndarray  # each row's, on its own score


@dataclass(frozen=True)
class Regression:
    """A row's score is offset + features · coefficients.

    The Hessian is formed for the `dense` features. Of the `other` ones' it takes only the diagonal, so that
    they may be many. That slows the search for the mode, and understates the marginal likelihood a little.
    """

    dense: np.ndarray
    other: np.ndarray | csr_array
    other_squared: np.ndarray | csr_array
    record: Record

    @property
    def size(self) -> int:
        return self.dense.shape[1] + self.other.shape[1]

    def fit(self, offset: np.ndarray, widths: np.ndarray, start: np.ndarray | None = None) -> Fit:
        """Under priors with mean 0 and standard deviations `widths`."""
        prior = widths**-2.0

        def cost(at: np.ndarray) -> tuple[float, np.ndarray]:
            scores = offset + self._scores(at)
            losses = self.record.options.losses(scores, self.record.outcomes)
            return self.record.weights @ losses + prior @ at**2 / 2, scores

        mode = np.zeros(len(widths)) if start is None else start
        lowest, scores = cost(mode)
        for _ in range(_NEWTON_STEPS):
            chances = np.exp(self.record.options.log_chances(scores))
            slope = self._totals(self.record.weights * (self.record.outcomes - chances)) - prior * mode
            step, precision, diagonal = self._newton_step(chances, prior, slope)
            if step @ slope < _CONVERGED:
                break
            while (trial := cost(mode + step))[0] > lowest + 1e-9:
                step /= 2
            mode = mode + step
            lowest, scores = trial
        log_det = np.linalg.slogdet(precision)[1] + np.log(diagonal).sum() - np.log(prior).sum()
        information = self.record.weights * chances * (1 - chances)
        return Fit(mode + step, -lowest - log_det / 2, precision, information)

    def _newton_step(
        self, chances: np.ndarray, prior: np.ndarray, slope: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """By conjugate gradients, preconditioned by the Hessian's dense block and the rest's diagonal."""
        split, mass = self.dense.shape[1], self.record.weights * chances
        if self.record.options.single.all():
            root = np.sqrt(mass * (1 - chances))[:, None] * self.dense
            precision = root.T @ root
        else:
            centred = self.dense - self.record.options.totals(chances[:, None] * self.dense)
            precision = self.dense.T @ (mass[:, None] * centred)
        precision += np.diag(prior[:split])
        diagonal = self.other_squared.T @ (mass * (1 - chances)) + prior[split:]
        factor = cho_factor(precision, check_finite=False)

        def nearly_solve(vector: np.ndarray) -> np.ndarray:
            return np.append(cho_solve(factor, vector[:split], check_finite=False), vector[split:] / diagonal)

        def hessian(vector: np.ndarray) -> np.ndarray:
            moves = self._scores(vector)
            return self._totals(mass * (moves - self.record.options.totals(chances * moves))) + prior * vector

        if not len(diagonal):
            return nearly_solve(slope), precision, diagonal
        system, preconditioner = (
            LinearOperator((len(slope),) * 2, f, dtype=float) for f in (hessian, nearly_solve)
        )
        return cg(system, slope, rtol=0.03, M=preconditioner)[0], precision, diagonal

    def _scores(self, coefficients: np.ndarray) -> np.ndarray:
        split = self.dense.shape[1]
        return self.dense @ coefficients[:split] + self.other @ coefficients[split:]

    def _totals(self, by_row: np.ndarray) -> np.ndarray:
        return np.append(by_row @ self.dense, self.other.T @ by_row)
