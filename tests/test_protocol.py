"""The checks that the protocol requires before a freeze, one test for each and in its order."""

import ast
import inspect
import math
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import hadamard

from crowdworth import ScalarDiscount, SourceGroups
from crowdworth.pools import base
from crowdworth.runs import ledger
from crowdworth.runs.config import Config
from crowdworth.study import experiment, learners
from crowdworth.study.diagnostics import group_diagnostics, summarise
from crowdworth.study.learners import fit_groups
from crowdworth.study.simulator import Crowd
from crowdworth.study.streams import Stream

# Columns of ±1 with mean 0 and no correlation at all, so that examples have exact answers.
Z, *NOISE = hadamard(256).T[1:8].astype(float)
Y = (Z > 0).astype(int)


def fit(forecasts, outcomes=Y):
    return SourceGroups(log_odds=True).fit(forecasts, outcomes)


def toward_outcome(*columns):
    return Z[:, None] * np.column_stack(columns)


def history(partition, overlap, questions=400):
    return Crowd(partition, overlap).simulate(Stream(11, "train"), questions)


def test_signed_centering():
    first, second = NOISE[0], 0.6 * NOISE[0] + 0.8 * NOISE[1]
    learner = fit(toward_outcome(5 + first, -3 + second))
    assert_allclose(learner.correlations_, [[1, 0.6], [0.6, 1]], rtol=1e-13)


@pytest.mark.parametrize("constant", [0, 0.1, 1e200])
def test_zero_variance_columns_have_no_correlation_and_no_group(constant):
    flat = np.full(256, float(constant))
    learner = fit_groups(toward_outcome(flat, flat, NOISE[0]), Y)
    assert_array_equal(learner.correlations, np.diag([0, 0, 1]))
    assert (learner.groups.tolist(), learner.overlap) == ([0, 1, 2], 0)
    assert group_diagnostics(learner, Crowd((3,), 0.5))["constant_columns"] == 2


def test_graph_transitivity():
    learner = fit(toward_outcome(NOISE[0], NOISE[2], NOISE[1], NOISE[0] + NOISE[1]))
    assert learner.correlations_[0, 2] < learner.threshold_
    assert learner.groups_.tolist() == [0, 1, 0, 0]
    # The unlinked pair counts toward the overlap too.
    assert_allclose(learner.overlap_, (0 + 2 * math.sqrt(0.5)) / 3, rtol=1e-13)


@pytest.mark.parametrize(
    ("forecasters", "questions", "expected"),
    [
        (10, 400, math.sqrt(2 * math.log(1800) / 399)),
        (2, 9, math.sqrt(math.log(40) / 4)),
        (10, 3, 1),
        (1, 400, 1),
    ],
)
def test_deterministic_thresholds(forecasters, questions, expected):
    for overlap in (0, 0.9):
        assert_allclose(fit(*history((forecasters,), overlap, questions)).threshold_, expected, rtol=1e-14)


@pytest.mark.parametrize(("margin", "groups"), [(-1e-9, [0, 1]), (1e-9, [0, 0])])
def test_deterministic_thresholds_decide_the_link(margin, groups):
    correlation = math.sqrt(2 * math.log(40) / 255) + margin
    second = correlation * NOISE[0] + math.sqrt(1 - correlation**2) * NOISE[1]
    assert fit(toward_outcome(NOISE[0], second)).groups_.tolist() == groups


def test_deterministic_thresholds_of_one_link_only_exact_copies():
    column = np.array([1.0, 0, 4])
    forecasts = np.column_stack([column, 2 * column, [1.0, -0.0, 4]])
    assert fit(forecasts, [1, 0, 1]).groups_.tolist() == [0, 1, 0]


def test_partition_label_invariance():
    forecasts, outcomes = history((3, 2, 1), 0.9)
    learner = fit(forecasts, outcomes)
    pooled = learner.decision_function(forecasts)
    learner.groups_ = np.array([2, 2, 2, 0, 0, 1])
    diagnostics = group_diagnostics(
        fit_groups(forecasts, outcomes)._replace(groups=learner.groups_), Crowd((3, 2, 1), 0.9)
    )
    assert (diagnostics["exact_recovery"], diagnostics["pair_error"]) == (1, 0)
    assert_allclose(learner.decision_function(forecasts), pooled, rtol=0, atol=1e-13)


@pytest.mark.parametrize("case", range(5))
def test_column_permutations(case):
    forecasts, outcomes = history((4, 3, 2, 1), 0.5, 100)
    order = np.random.default_rng(case).permutation(10)
    before, after = fit(forecasts, outcomes), fit(forecasts[:, order], outcomes)
    moved = before.groups_[order].tolist()
    assert after.groups_.tolist() == [list(dict.fromkeys(moved)).index(group) for group in moved]
    assert_allclose(after.weights_, before.weights_[order], rtol=1e-13)
    pooled = after.decision_function(forecasts[:, order])
    assert_allclose(pooled, before.decision_function(forecasts), rtol=0, atol=1e-12)


@pytest.mark.parametrize(("overlap", "weights"), [(0, [1] * 10), (1, [1 / 9] * 9 + [1])])
def test_true_rho_endpoints(overlap, weights):
    learner = fit(*history((9, 1), overlap))
    assert_allclose(learner.overlap_, overlap, rtol=1e-13)
    assert_allclose(learner.weights_, weights, rtol=1e-13)
    assert_allclose(Crowd((9, 1), overlap).weights, weights, rtol=1e-13)


def test_equal_group_sizes_give_a_multiple_of_the_sum():
    forecasts, outcomes = history((5, 5), 0.9)
    learner, total = fit(forecasts, outcomes), forecasts.sum(axis=1)
    beta = ScalarDiscount(log_odds=True).fit(forecasts, outcomes).multiplier_
    assert learner.groups_.tolist() == [0] * 5 + [1] * 5
    # The multiplier stops at 1, so the groups can match the scalar only up to their own weight.
    expected = min(beta, 1 / (1 + 4 * learner.overlap_)) * total
    assert_allclose(learner.decision_function(forecasts), expected, rtol=0, atol=1e-12)
    assert_allclose(Crowd((5, 5), 0.9).posterior(forecasts), total / 4.6, rtol=0, atol=1e-13)


@pytest.mark.parametrize("scale", [1e-200, 1e3, 1e15, 1e100, 1e200])
def test_finite_extreme_logits(scale):
    forecasts, outcomes = history((9, 1), 0.9)
    usual, extreme = fit(forecasts, outcomes), fit(scale * forecasts, outcomes)
    assert_allclose(extreme.correlations_, usual.correlations_, rtol=0, atol=1e-13)
    assert_array_equal(extreme.groups_, usual.groups_)
    # Like 80 bisections, the fit cannot resolve a multiplier below 2⁻⁸⁰.
    expected = usual.multiplier_ / scale if scale > 1 else 1
    assert_allclose(extreme.multiplier_, expected, rtol=1e-12, atol=2.0**-80)
    assert np.isfinite(extreme.decision_function(scale * forecasts)).all()


def test_fitting_cannot_access_privileged_metadata():
    for learner in (ScalarDiscount, SourceGroups):
        assert list(learner().get_params()) == ["log_odds"]
        assert list(inspect.signature(learner.fit).parameters) == ["self", "X", "y", "events"]
    for source in [Path(learners.__file__), *Path(base.__file__).parent.rglob("*.py")]:
        nodes = ast.walk(ast.parse(source.read_bytes()))
        imports = [ast.unparse(node) for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
        assert not [line for line in imports if re.search("simulator|streams|experiment", line)]
    forecasts, outcomes = history((9, 1), 0.9)
    methods = ["scalar", "inferred_groups", "oracle"]
    true, false = (
        experiment.fit_and_predict(crowd, methods, forecasts, outcomes, forecasts)[2]
        for crowd in (Crowd((9, 1), 0.9), Crowd((2, 8), 0.1, 3))
    )
    assert [np.array_equal(true[method], false[method]) for method in methods] == [True, True, False]


def test_outcome_agreement_creates_raw_correlation_but_no_group():
    forecasts = np.column_stack([3 * Z + NOISE[1], 3 * Z + NOISE[3]])
    assert_allclose(np.corrcoef(forecasts.T)[0, 1], 0.9, rtol=1e-13)
    learner = fit(forecasts)
    assert_allclose(learner.correlations_, np.eye(2), rtol=0, atol=1e-14)
    assert learner.groups_.tolist() == [0, 1]


def test_changing_held_out_outcomes_cannot_change_fitted_state(monkeypatch):
    cell = {"partition": [9, 1], "overlap": 0.9}
    config = Config(phase="p", stage=3, seed=1, train=80, test=50, repetitions=1, conditions=[cell])
    (before,) = experiment.trials(config.experiment, 0)
    sample = experiment.Sample

    def flipped_when_held_out(stream, forecasts, outcomes):
        drawn = sample(stream, forecasts, outcomes)
        return replace(drawn, outcomes=1 - outcomes) if stream.split == "test" else drawn

    monkeypatch.setattr(experiment, "Sample", flipped_when_held_out)
    (after,) = experiment.trials(config.experiment, 0)
    assert ledger.fit_table(after).equals(ledger.fit_table(before))
    assert summarise(after)["log_loss_scalar"] > summarise(before)["log_loss_scalar"]
