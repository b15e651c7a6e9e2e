"""Believe that forecasters depart from an ideal only as far as the record supports it."""

from itertools import product

import numpy as np
from scipy.special import softmax

from crowdworth.pools.crowd.tree import Tree

# A departure has three parts: the whole crowd's, each source's, and each forecaster's own. Most probably
# all are zero. If not, each has one of these standard deviations, with these chances.
AS_IDEAL = 0.9
SCALES, _CHANCES = np.array([0, 0.1, 0.3, 0.9]), np.array([3, 1, 1, 1]) / 6
_CASES = np.array(list(product(range(len(SCALES)), repeat=3))).T
_LOG_PRIOR = np.log((1 - AS_IDEAL) * _CHANCES[_CASES].prod(axis=0) + AS_IDEAL * ~_CASES.any(axis=0))


def shrink(
    tree: Tree,
    measured: np.ndarray,
    noise: np.ndarray,
    common_noise: float,
    ideals: np.ndarray,
    log_prior: np.ndarray,
    crowd_noise: float = 0,
) -> tuple[np.ndarray, np.ndarray]:
    """The posterior mean of one quantity for each forecaster, and the posterior chance of each ideal.

    `noise` is the variance of each measurement, of which `common_noise` is correlated as `tree` says;
    `crowd_noise` is a further error that all have in common.
    Each column of `ideals` is a guess at the true values, with an entry in `log_prior`.
    """
    by_crowd, by_source, by_forecaster = np.tile(SCALES[_CASES] ** 2, len(log_prior))
    departures = np.repeat(measured[:, None] - ideals, len(_LOG_PRIOR), axis=1)
    shared_noise, own_noise = common_noise * tree.shared, noise - common_noise * (1 - tree.own)
    shared_noise[-1] += crowd_noise
    shared = np.vstack([np.tile(by_source, (len(tree.parent), 1)), by_crowd]) + shared_noise[:, None]
    solved, log_det = tree.solve(shared, by_forecaster + own_noise[:, None], departures)
    misfit = (departures * solved).sum(axis=0) + log_det
    chances = softmax(np.add.outer(log_prior, _LOG_PRIOR).ravel() - misfit / 2)
    # Of a departure d with covariance C, the expected noise is N·C⁻¹·d, and the rest is real.
    expected_noise = tree.multiply(shared_noise, own_noise, solved @ chances)
    return measured - expected_noise, chances.reshape(len(log_prior), -1).sum(axis=1)
