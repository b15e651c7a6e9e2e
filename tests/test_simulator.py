"""`Crowd` against the normal densities that define it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import block_diag
from scipy.stats import multivariate_normal

from crowdworth import Crowd
from crowdworth.study.formulas import effective_count


def noise_covariance(partition, overlap):
    overlaps = np.broadcast_to(overlap, len(partition))
    return block_diag(
        *(rho + (1 - rho) * np.eye(size) for size, rho in zip(partition, overlaps, strict=True))
    )


@pytest.mark.parametrize("case", range(18))
def test_posterior_is_the_full_gaussian_likelihood_ratio(case):
    rng = np.random.default_rng(case)
    partition = rng.integers(1, 6, rng.integers(1, 5))
    overlap = rng.uniform(0, 0.95, [None, len(partition)][case % 2])
    strength = rng.uniform(0.1, 2, [None, len(partition), sum(partition)][case % 3])
    each = np.repeat(strength, partition) if case % 3 == 1 else np.broadcast_to(strength, sum(partition))
    crowd, covariance = Crowd(partition, overlap, strength), noise_covariance(partition, overlap)
    forecasts, _ = crowd.simulate(case, 10)
    yes, no = (multivariate_normal(z * each, covariance).logpdf(forecasts / (2 * each)) for z in (1, -1))
    assert_allclose(crowd.posterior(forecasts), yes - no, rtol=0, atol=1e-10)
    assert_allclose(effective_count(partition, overlap), np.linalg.inv(covariance).sum(), rtol=1e-12)


def test_signals_have_the_stated_means_and_correlations():
    strength = np.array([0.2, 0.9, 0.5, 0.4, 0.4])
    forecasts, outcomes = Crowd((3, 2), (0.3, 0.8), strength).simulate(1, questions=100_000)
    signed = forecasts / (2 * strength) * (2 * outcomes[:, None] - 1)
    assert_allclose(signed.mean(axis=0), strength, atol=0.015)
    assert_allclose(np.cov(signed.T), noise_covariance((3, 2), (0.3, 0.8)), atol=0.015)


def test_copies_count_once_beside_a_group_of_unequal_strength():
    assert_allclose(Crowd((3, 2), (1, 0), (0.1, 0.1, 0.1, 0.2, 0.7)).weights, [1 / 3] * 3 + [1, 1])


def test_a_seed_decides_the_draws_and_a_list_is_as_good_as_a_tuple():
    crowd = Crowd([2, 1], [0.5, 0])
    assert {crowd} == {Crowd((2, 1), (0.5, 0))}
    assert_array_equal(crowd.simulate(7)[0], crowd.simulate(7, questions=400)[0])
    assert not np.allclose(crowd.simulate(7)[0], crowd.simulate(8)[0])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (((), 0.5), "group sizes"),
        (((3, 0), 0.5), "group sizes"),
        (((2.5,), 0.5), "group sizes"),
        (((3, 1), 90), "overlap should be from 0 to 1"),
        (((3, 1), np.nan), "overlap should be from 0 to 1"),
        (((3, 1), (0.1, 0.2, 0.3, 0.4)), r"each group \(2\)"),
        (((3, 1), 0.5, -1), "strength should be from 0"),
        (((3, 1), 0.5, (1, 1, 1)), r"each forecaster \(4\) or group \(2\)"),
        (((2,), 1, (0.3, 0.5)), "give the outcome away"),
        (((2,), 0.5, (0, 0.5)), "a group of their own"),
    ],
)
def test_a_bad_crowd_is_explained(settings, message):
    with pytest.raises(ValueError, match=message):
        Crowd(*settings)
