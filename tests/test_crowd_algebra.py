"""`CrowdPool`'s fast linear algebra against dense matrices and closed forms."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from scipy.stats import multivariate_normal as normal

from crowdworth.pools.crowd.count import Count
from crowdworth.pools.crowd.evidence import Evidence
from crowdworth.pools.crowd.shrinkage import shrink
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
    assert_allclose(
        tree.solve_rows(SparseTable.from_dense(table), table[present]), np.hstack(expected), **ROUNDING
    )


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
    mean, chances = shrink(tree, measured, noise, 0.04, ideals, np.log(prior))
    assert_allclose(mean, softmax(logs) @ means, **ROUNDING)
    assert_allclose(chances, softmax(logs).reshape(2, -1).sum(axis=1), **ROUNDING)


@seeds
def test_evidence_is_a_density_ratio(seed):
    rng, tree, _, dense = random_tree(seed)
    spread, skill, middle, row = rng.uniform(0.3, 2, (4, 7))
    at = rng.permutation(7) < 7 - seed
    covariance = (dense * np.outer(spread, spread))[np.ix_(at, at)]
    yes, no = (normal.logpdf(row[at], (middle + y * spread * skill)[at], covariance) for y in (0.5, -0.5))
    sparse = SparseTable.from_dense(np.where(at, row, np.nan)[None])
    assert_allclose(Evidence(tree, tree, spread, skill, middle, -0.4).log_odds(sparse), yes - no - 0.4)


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
    merged = sparse.merged(np.array([1, 1, 0]), np.ones(3))
    assert_array_equal(merged.present.toarray(), [[0, 1], [1, 1]])
    assert_array_equal(merged.matrix().toarray(), [[0, 0], [0, 2]])
