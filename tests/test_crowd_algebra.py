"""`CrowdPool`'s fast linear algebra against dense matrices and closed forms."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import quad
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import expit, log_expit, log_softmax, softmax
from scipy.stats import multivariate_normal as normal
from sklearn.linear_model import LogisticRegression

from crowdworth.pools.crowd.count import Count
from crowdworth.pools.crowd.errors import Errors
from crowdworth.pools.crowd.options import Options
from crowdworth.pools.crowd.record import Record
from crowdworth.pools.crowd.regression import Regression
from crowdworth.pools.crowd.shrinkage import Posterior, shrink
from crowdworth.pools.crowd.tree import Tree
from crowdworth.pools.sparse import SparseTable

ROUNDING = {"rtol": 0, "atol": 1e-10}
seeds = pytest.mark.parametrize("seed", range(5))


def random_tree(seed):
    """A generator, a tree of 7 forecasters, who lies under which source, and their correlations."""
    rng, sources = np.random.default_rng(seed), seed + 1
    parent = np.array([rng.integers(at + 1, sources) for at in range(sources - 1)], int)
    above = np.eye(sources)
    for at in reversed(range(sources - 1)):
        above[at] += above[parent[at]]
    parts, lowest = rng.uniform(0, 0.9 / sources, sources), rng.integers(sources, size=7)
    correlations = above[lowest] * parts @ above[lowest].T
    np.fill_diagonal(correlations, 1)
    return rng, Tree(parent, above @ parts, lowest), above[lowest], correlations


@seeds
def test_solve_and_multiply(seed):
    rng, tree, under, _ = random_tree(seed)
    shared, own, vector = rng.random((seed + 1, 3)), rng.random((7, 3)) + 0.1, rng.normal(size=(7, 3))
    solved, log_det = tree.solve(shared, own, vector)
    for at in range(3):
        dense = under * shared[:, at] @ under.T + np.diag(own[:, at])
        assert_allclose(solved[:, at], np.linalg.solve(dense, vector[:, at]), **ROUNDING)
        assert_allclose(log_det[at], np.linalg.slogdet(dense)[1], **ROUNDING)
        assert_allclose(tree.multiply(shared[:, at], own[:, at], vector[:, at]), dense @ vector[:, at])


@seeds
@pytest.mark.parametrize("at_once", [7, 1000])
def test_rows_are_solved_over_those_who_answered(seed, at_once, monkeypatch):
    monkeypatch.setattr("crowdworth.pools.crowd.tree._SUMS_AT_ONCE", at_once)
    rng, tree, _, dense = random_tree(seed)
    present = rng.random((12, 7)) < np.linspace(0, 1, 12)[:, None]
    table = np.where(present, rng.normal(size=present.shape), np.nan)
    expected = [
        np.linalg.solve(dense[np.ix_(at, at)], row[at]) for row, at in zip(table, present, strict=True)
    ]
    solved = tree.solve_rows(SparseTable.from_dense(table), table[present], -2 * table[present])
    assert_allclose(solved, np.outer([1, -2], np.hstack(expected)), **ROUNDING)


@seeds
def test_shrink_is_the_posterior_of_a_normal_mixture(seed):
    rng, tree, under, dense = random_tree(seed)
    measured, noise, ideals = rng.normal(0, 0.5, 7), rng.uniform(0.05, 0.2, 7), rng.normal(0, 0.3, (7, 2))
    noises, prior = 0.04 * dense + np.diag(noise - 0.04), [0.3, 0.7]
    scales, logs, means = {0: 1 / 2, 0.1: 1 / 6, 0.3: 1 / 6, 0.9: 1 / 6}, [], []
    for at, crowd, source, own in product(range(2), scales, scales, scales):
        real = crowd**2 + source**2 * under[:, :-1] @ under[:, :-1].T + own**2 * np.eye(7)
        chance = 0.1 * scales[crowd] * scales[source] * scales[own] + 0.9 * (crowd == source == own == 0)
        logs.append(np.log(prior[at] * chance) + normal.logpdf(measured, ideals[:, at], real + noises))
        means.append(ideals[:, at] + real @ np.linalg.solve(real + noises, measured - ideals[:, at]))
    posterior, chances = shrink(tree, measured, noise, 0.04, ideals, np.log(prior))
    assert_allclose(posterior.mean, softmax(logs) @ means, **ROUNDING)
    assert_allclose(chances, softmax(logs).reshape(2, -1).sum(axis=1), **ROUNDING)


@seeds
def test_evidence_is_a_density_ratio(seed):
    rng, tree, _, dense = random_tree(seed)
    spread, skill, bias = rng.uniform(0.3, 2, (3, 7))
    row, at = spread * (bias + rng.uniform(-3, 3, 7)), rng.permutation(7) < 7 - seed
    covariance = (dense * np.outer(spread, spread))[np.ix_(at, at)]
    yes, no = (normal.logpdf(row[at], (spread * (bias + y * skill))[at], covariance) for y in (0.5, -0.5))
    errors = Errors(tree, tree, 100, np.ones(7, bool), spread, *map(Posterior.exactly, (skill, bias)), -0.4)
    evidence = errors.evidence(SparseTable.from_dense(np.where(at, row, np.nan)[None]), Options.of(None, 1))
    assert_allclose(evidence.score, yes - no - 0.4)


def test_count_is_the_closed_form_summed_over_groups():
    overlaps, groups = np.array([0.8, 0.3, 0]), np.repeat([0, 1, 2], [5, 3, 2])
    count = Count(np.arange(10), Tree(np.array([2, 2]), overlaps, groups))
    present = np.random.default_rng(0).random((30, 10)) < np.linspace(0, 1, 30)[:, None]
    sizes = present @ np.eye(3)[groups]
    counts = count.counts(SparseTable.from_dense(np.where(present, 0.0, np.nan)))
    assert_allclose(counts, (sizes / (1 + (sizes - 1) * overlaps)).sum(axis=1), **ROUNDING)
    assert_allclose(count.total, 5 / 4.2 + 3 / 1.6 + 2, **ROUNDING)


def test_merging_keeps_zeros_and_gaps_apart():
    sparse = SparseTable.from_dense(np.array([[1, -1, np.nan], [np.nan, 2, 0]]))
    merged = sparse.merged(np.array([1, 1, 0]))
    assert_array_equal(merged.present.toarray(), [[0, 1], [1, 1]])
    assert_array_equal(merged.matrix().toarray(), [[0, 0], [0, 2]])


def regression(features, dense, y, weights, asked=None):
    """The first `dense` features get the whole Hessian, and the rest its diagonal."""
    options = Options.of(None if asked is None else pd.DataFrame({"asked": asked}), len(y))
    record = Record(SparseTable.from_dense(features), options, y, options.question, weights, np.zeros(len(y)))
    other = csr_array(features[:, dense:])
    return Regression(features[:, :dense], other, other.power(2), record)


@seeds
@pytest.mark.parametrize("dense", [6, 2])
def test_the_mode_is_that_of_a_ridge_logistic_regression(seed, dense):
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(200, 6)) + rng.normal(size=(200, 1))
    y = 1.0 * (rng.random(200) < expit(features @ rng.normal(0, 0.5, 6)))
    weights, widths = rng.uniform(0.2, 1, 200), rng.uniform(0.1, 2, 6)
    # A unit penalty on a feature that is scaled by its width is the same prior.
    ridge = LogisticRegression(fit_intercept=False, tol=1e-10).fit(features * widths, y, weights)
    fit = regression(features, dense, y, weights).fit(np.zeros(200), widths)
    assert_allclose(fit.mode, ridge.coef_[0] * widths, atol=1e-3)


@seeds
@pytest.mark.parametrize("dense", [4, 1])
def test_the_mode_over_several_options_is_that_of_a_conditional_logit(seed, dense):
    rng = np.random.default_rng(seed)
    sizes = rng.choice([1, 3, 5], 60)
    asked, starts = np.repeat(np.arange(60), sizes), np.cumsum(sizes) - sizes
    features, offset = rng.normal(size=(len(asked), 4)), rng.normal(size=len(asked))
    weights, widths = rng.uniform(0.2, 1, 60), rng.uniform(0.3, 2, 4)

    def by_question(coefficients):
        # A lone row competes with a second option whose score is 0.
        rows = np.split(offset + features @ coefficients, starts[1:])
        return [log_softmax(scores if len(scores) > 1 else [*scores, 0]) for scores in rows]

    def cost(coefficients):
        logs = [logs[winner] for logs, winner in zip(by_question(coefficients), winners, strict=True)]
        return np.sum((coefficients / widths) ** 2) / 2 - weights @ logs

    winners = np.array([rng.choice(len(logs), p=np.exp(logs)) for logs in by_question([1, -1, 0.5, 0])])
    y = 1.0 * (np.arange(len(asked)) == (starts + winners)[asked])
    fit = regression(features, dense, y, weights[asked], asked).fit(offset, widths)
    assert_allclose(fit.mode, minimize(cost, np.zeros(4), tol=1e-4).x, atol=1e-3)


@seeds
@pytest.mark.parametrize("width", [0.15, 2])
@pytest.mark.parametrize("dense", [1, 0])
def test_the_marginal_likelihood_is_the_integral_over_the_prior(seed, width, dense):
    rng = np.random.default_rng(seed)
    feature, offset = rng.normal(size=(2, 300))
    y, weights = 1.0 * (rng.random(300) < expit(offset + 0.5 * feature)), rng.uniform(0.5, 1, 300)
    # The dense block is never empty, so it starts with a feature that says nothing.
    fit = regression(np.c_[0 * feature, feature], 1 + dense, y, weights).fit(offset, np.array([1, width]))

    def relative_density(slope):
        log_likelihood = weights @ log_expit((2 * y - 1) * (offset + slope * feature))
        return np.exp(log_likelihood + normal.logpdf(slope, 0, width**2) - fit.log_likelihood)

    assert quad(relative_density, -3, 3, points=fit.mode)[0] == pytest.approx(1, abs=0.01)
