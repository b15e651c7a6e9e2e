"""Expectations in the study's model by quadrature, with no simulation.

Signed by the outcome, any weighted sum of the log odds is normal. So each expectation is an integral over one
or two normal variables.
"""

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.integrate import quad
from scipy.special import ndtr

from crowdworth.study.scores import softplus
from crowdworth.study.simulator import Crowd


def mean(crowd: Crowd, weights: np.ndarray) -> np.ndarray:
    """Of the signed weighted sum. `weights` has shape (..., size)."""
    return weights @ crowd.reports(crowd.strengths)


def covariance(crowd: Crowd, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Of two signed weighted sums."""
    return ((crowd.reports(first) @ crowd.correlation) * crowd.reports(second)).sum(axis=-1)


def expected_loss(crowd: Crowd, weights: np.ndarray) -> float:
    """The log loss of the pool with these weights."""
    centre, spread = mean(crowd, weights), np.sqrt(covariance(crowd, weights, weights))
    return quad(lambda z: _density(z) * np.logaddexp(0, -centre - spread * z), -12, 12, limit=200)[0]


def best_discount(crowd: Crowd) -> float:
    """The β that unlimited training would find: the one that calibrates the sum."""
    ones = np.ones(crowd.size)
    variance = covariance(crowd, ones, ones)
    return float(2 * mean(crowd, ones) / variance) if variance else 0.0


def scalar_floor(crowd: Crowd) -> float:
    """The least regret that any one discount can have."""
    return expected_loss(crowd, np.full(crowd.size, best_discount(crowd))) - expected_loss(
        crowd, crowd.weights
    )


def wrong_way_chance(crowd: Crowd) -> float:
    """The chance that the plain sum and the oracle have opposite signs."""
    ones, exact = np.ones(crowd.size), crowd.weights
    if np.ptp(exact) == 0 or not crowd.strengths.any():
        return 0.0
    spread = np.sqrt(covariance(crowd, ones, ones))
    slope = covariance(crowd, ones, exact) / spread
    rest = np.sqrt(max(covariance(crowd, exact, exact) - slope**2, 1e-300))

    def opposed(z: float, side: int) -> float:
        return _density(z) * ndtr(-side * (mean(crowd, exact) + slope * z) / rest)

    # Disagreement clusters where the sum changes sign, and may be too narrow for a blind search to find.
    zero, reach = (
        -mean(crowd, ones) / spread,
        min(12, 12 * rest / slope + abs(mean(crowd, exact) / slope - mean(crowd, ones) / spread)),
    )
    return quad(opposed, zero - reach, zero, (-1,))[0] + quad(opposed, zero, zero + reach, (1,))[0]


def loss_difference(crowd: Crowd, first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance, over questions, of one pool's log loss minus another's.

    Weights have shape (pairs, size), and the results (pairs,).
    """
    nodes, masses = hermegauss(48)
    others, other_masses = hermegauss(12)
    # The second pool is usually the bolder, and so gets the finer grid.
    spread = np.sqrt(covariance(crowd, second, second))
    slope = covariance(crowd, first, second) / spread.clip(min=1e-300)
    rest = np.sqrt((covariance(crowd, first, first) - slope**2).clip(min=0))
    ours = (mean(crowd, first)[:, None] + np.outer(slope, nodes))[:, :, None] + np.outer(rest, others)[
        :, None
    ]
    theirs = mean(crowd, second)[:, None] + np.outer(spread, nodes)
    differences, chances = (
        softplus(-ours) - softplus(-theirs)[:, :, None],
        np.outer(masses, other_masses) / (2 * np.pi),
    )
    expected = np.tensordot(differences, chances)
    return expected, (np.tensordot(differences**2, chances) - expected**2).clip(min=0)


def _density(z: float) -> float:
    return np.exp(-z * z / 2) / np.sqrt(2 * np.pi)
