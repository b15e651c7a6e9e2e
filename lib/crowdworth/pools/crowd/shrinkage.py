"""Believe that voices deviate from a prior mean only as far as the record supports it."""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from crowdworth.pools.crowd.priors import AS_EXPECTED, DEVIATION_CHANCES, DEVIATION_SCALES
from crowdworth.pools.crowd.tree import Tree
from crowdworth.pools.sparse import SparseTable

# A deviation has three parts: the crowd's, each source's, and each voice's. A case gives each a scale.
_CASES = np.array(list(product(range(len(DEVIATION_SCALES)), repeat=3))).T
_LOG_PRIOR = np.log(
    (1 - AS_EXPECTED) * DEVIATION_CHANCES[_CASES].prod(axis=0) + AS_EXPECTED * ~_CASES.any(axis=0)
)


class Posterior(NamedTuple):
    """One quantity for each voice. Its uncertainty is kept as a part common to all and a part for each."""

    mean: np.ndarray
    own_variance: np.ndarray
    common_variance: float

    @classmethod
    def exactly(cls, values: np.ndarray) -> "Posterior":
        return cls(values, np.zeros(len(values)), 0.0)

    def variance_of(self, table: SparseTable, factors: np.ndarray) -> np.ndarray:
        """Of each row's sum of the quantity times `factors`, which has an item for each forecast."""
        return table.matrix(factors**2) @ self.own_variance + self.common_variance * table.sums(factors) ** 2


def shrink(
    tree: Tree,
    measured: np.ndarray,
    noise: np.ndarray,
    common_noise: float,
    prior_means: np.ndarray,
    log_prior: np.ndarray,
    crowd_noise: float = 0,
) -> tuple[Posterior, np.ndarray]:
    """The posterior under a mixture of normal priors, and the posterior chance of each of `prior_means`.

    `noise` is the variance of each measurement, of which `common_noise` is correlated as `tree` says.
    `crowd_noise` is a further error that all have in common.
    `prior_means` has a row for each voice, and a column for each item of `log_prior`.
    """
    by_crowd, by_source, by_voice = np.tile(DEVIATION_SCALES[_CASES] ** 2, len(log_prior))
    deviations = np.repeat(measured[:, None] - prior_means, len(_LOG_PRIOR), axis=1)
    shared_noise = common_noise * tree.shared
    shared_noise[-1] += crowd_noise
    own_noise = (noise - common_noise * (1 - tree.own))[:, None]
    shared = np.vstack([np.tile(by_source, (len(tree.parent), 1)), by_crowd]) + shared_noise[:, None]
    solved, log_det = tree.solve(shared, by_voice + own_noise, deviations)
    misfit = (deviations * solved).sum(axis=0) + log_det
    chances = softmax(np.add.outer(log_prior, _LOG_PRIOR).ravel() - misfit / 2)

    # Of a deviation d with covariance C, the expected noise is N·C⁻¹·d, and the rest is real.
    means = measured[:, None] - tree.multiply(shared_noise[:, None], own_noise, solved)
    apart = means - (means @ chances)[:, None]
    common = np.average(apart, axis=0, weights=1 / noise)
    own_variance = _remaining(by_voice, own_noise) + (apart - common) ** 2
    common_variance = _remaining(by_crowd + by_source, common_noise * tree.mean_correlation()) + common**2
    posterior = Posterior(means @ chances, own_variance @ chances, float(common_variance @ chances))
    return posterior, chances.reshape(len(log_prior), -1).sum(axis=1)


def _remaining(prior: np.ndarray, noise: np.ndarray | float) -> np.ndarray:
    """The variance of a normal quantity after one noisy measurement."""
    return prior * noise / (prior + noise)
