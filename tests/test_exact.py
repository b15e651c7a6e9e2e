"""Quadrature as an oracle for the simulator, and our checks against independent answers."""

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.stats import multivariate_normal, norm, t

from crowdworth import ScalarDiscount
from crowdworth.robustness.coverage import coverage
from crowdworth.robustness.links import false_link_chance, link_errors, questions_needed
from crowdworth.robustness.seeds import other_seeds
from crowdworth.runs.config import Config
from crowdworth.study import exact
from crowdworth.study.scores import log_loss
from crowdworth.study.simulator import Crowd
from crowdworth.study.streams import Stream

CROWDS = [
    Crowd((9, 1), 0.9),
    Crowd((4, 3, 2, 1), 0.5, 0.3),
    Crowd((3, 1), 1, 1),
    Crowd((5, 5), 0.5),
    Crowd((3, 2), (0.4, 0.7), (0.3, 0.6, 0.5, 0.8, 0.8)),
]
QUESTIONS = 40_000


def close(samples, expected):
    return abs(np.mean(samples) - expected) <= 4 * np.std(samples) / len(samples) ** 0.5


@pytest.mark.parametrize("crowd", CROWDS, ids=str)
@pytest.mark.parametrize("seed", [Stream(1, "exact"), 1], ids=str)
def test_simulation_agrees_with_quadrature(crowd, seed):
    forecasts, outcomes = crowd.simulate(seed, QUESTIONS)
    oracle, total, best = crowd.posterior(forecasts), forecasts.sum(axis=1), exact.best_discount(crowd)
    regrets = log_loss(best * total, outcomes) - log_loss(oracle, outcomes)
    assert close(log_loss(oracle, outcomes), exact.expected_loss(crowd, crowd.weights))
    assert close(total * oracle < 0, exact.wrong_way_chance(crowd))
    assert abs(regrets.mean() - exact.scalar_floor(crowd)) <= 4 * regrets.std() / QUESTIONS**0.5 + 1e-12
    assert ScalarDiscount(log_odds=True).fit(forecasts, outcomes).multiplier_ == pytest.approx(best, rel=0.05)
    mean, variance = exact.loss_difference(crowd, np.full((1, crowd.size), best), crowd.weights[None])
    assert mean[0] == pytest.approx(exact.scalar_floor(crowd), abs=1e-6)
    assert variance[0] == pytest.approx(regrets.var(), rel=0.06, abs=1e-12)


@pytest.mark.parametrize("crowd", CROWDS, ids=str)
def test_no_discount_beats_the_best(crowd):
    found = minimize_scalar(lambda b: exact.expected_loss(crowd, np.full(crowd.size, b)), bounds=(0, 1))
    assert found.x == pytest.approx(exact.best_discount(crowd), abs=1e-4)


@pytest.mark.parametrize(("first", "second", "overlap"), [(9, 1, 0.9), (3, 2, 0.05), (30, 1, 1), (2, 1, 0.5)])
def test_the_wrong_way_chance_is_two_orthants_of_a_normal(first, second, overlap):
    sizes = np.array([first, second])
    # Each group's signed total, which are independent.
    means, variances = sizes / 2, sizes * (1 + (sizes - 1) * overlap)
    pools = np.array([[1, 1], -1 / (1 + (sizes - 1) * overlap)])
    joint = {"cov": pools @ np.diag(variances) @ pools.T, "abseps": 1e-9, "releps": 1e-9}
    chance = sum(multivariate_normal.cdf([0, 0], side * pools @ means, **joint) for side in (1, -1))
    assert exact.wrong_way_chance(Crowd((first, second), overlap)) == pytest.approx(chance, abs=1e-6)


def config(stage, **settings):
    cell = {"partition": [9, 1], "overlap": 0.9}
    usual = {"phase": "p", "seed": 0, "train": 400, "test": 2000, "repetitions": 5, "conditions": [cell]}
    return Config(stage=stage, **usual | settings)


def test_other_seeds_scatter_around_the_floor_and_can_fail_a_gate():
    runs = other_seeds(config(1, gates=[{"against": "oracle", "below": 0.01}]), 12, seed=0, jobs=1)
    assert runs["mean"].nunique() == 12 and not runs["passed"].any()
    # One fitted coefficient costs about 1/(2M) above the floor.
    assert close(runs["mean"], exact.scalar_floor(CROWDS[0]) + 1 / 800)


def test_coverage_is_students_when_test_noise_is_all_there_is():
    # With two test questions, their normal noise swamps the differences between fits.
    measured = coverage(config(1, test=2), [5], 1000, seed=0, jobs=1)
    expected = 2 * t.cdf(norm.ppf(0.975) * (4 / 5) ** 0.5, 4) - 1
    assert measured["cover"].tolist() == pytest.approx([expected] * 2, abs=0.04)


def test_link_errors_match_the_distribution_of_a_correlation():
    noise = np.random.default_rng(0).normal(size=(2, 200_000, 30))
    noise -= noise.mean(axis=2, keepdims=True)
    correlations = noise.prod(axis=0).sum(axis=1) / np.linalg.norm(noise, axis=2).prod(axis=0)
    assert close(correlations > (2 * np.log(2 / 0.05) / 29) ** 0.5, false_link_chance(2, 30))
    (errors,) = link_errors([4], [0.5], [questions_needed(4, 0.5)], 400, seed=0, jobs=1).to_dict("records")
    assert errors["missed"] == pytest.approx(0.05, abs=0.025)
    assert errors["recovered"] == pytest.approx(0.95**2, abs=0.05)
