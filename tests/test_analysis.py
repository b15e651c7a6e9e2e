"""Contrasts, gates and diagnostics, on summaries whose answers can be worked out by hand."""

import math

import numpy as np
import pandas as pd
import plain_study as plain
import pytest
from numpy.testing import assert_allclose

from crowdworth.runs.config import Config
from crowdworth.study import analysis
from crowdworth.study.analysis import gap_closed
from crowdworth.study.diagnostics import (
    group_diagnostics,
    learner_sign_diagnostics,
    summarise,
    summed_sign_diagnostics,
)
from crowdworth.study.experiment import trials
from crowdworth.study.learners import fit_groups
from crowdworth.study.simulator import Crowd
from crowdworth.study.streams import Stream


def phase(stage=3, repetitions=2, gates=(), **cell):
    conditions = [{"name": "c", "partition": [3, 1], "overlap": 0.9} | cell]
    sizes = {"train": 60, "test": 40, "repetitions": repetitions}
    config = Config(phase="p", stage=stage, seed=4, level=0.975, conditions=conditions, gates=gates, **sizes)
    return config, pd.DataFrame(
        summarise(trial) for at in range(repetitions) for trial in trials(config.experiment, at)
    )


def analyse(config, summaries):
    tables = analysis.analyse(config.experiment, summaries.to_dict("records"))
    return {name: pd.DataFrame(rows) for name, rows in tables.items()}


@pytest.mark.parametrize("stage", [1, 2, 3])
def test_intervals_use_each_stages_seeds_and_levels(stage):
    config, summaries = phase(stage, repetitions=7)
    contrasts = analyse(config, summaries)["contrasts"].set_index(["metric", "method", "against"])
    learner = "inferred_groups" if stage == 3 else "scalar"
    for metric, against in [("log_loss", "independent"), ("log_loss", "oracle"), ("brier", "independent")]:
        root = plain.seed(4, "replicate-analysis-v1", "p")
        seed = plain.seed(root, "c", "contrast", "shared-contrast-indices", metric)
        seed = plain.seed(95174999, "p", "c", "paired-bootstrap") if stage == 3 else seed
        level = 0.95 if stage == 1 and (metric, against) != ("log_loss", "independent") else 0.975
        differences = (summaries[f"{metric}_{learner}"] - summaries[f"{metric}_{against}"]).tolist()
        expected = [level, sum(differences) / 7, *plain.interval(plain.bootstrap(differences, seed), level)]
        row = contrasts.loc[(metric, learner, against), ["level", "mean", "lower", "upper"]]
        assert_allclose(row, expected, rtol=0, atol=1e-14)


@pytest.mark.parametrize(
    ("scalar", "oracle", "passed"),
    [
        ([0.75, 0.625], [0.5, 0.495], [True, True]),
        ([0.75, 0.5], [0.5, 0.495], [False, True]),
        ([0.75, 0.625], [0.5, 0.485], [True, False]),
    ],
    ids=["both", "upper end equal to the limit", "mean under the limit but upper end over"],
)
def test_gates_need_the_upper_end_strictly_below(scalar, oracle, passed):
    config, summaries = phase(gates=[{"against": "scalar", "below": 0}, {"against": "oracle", "below": 0.01}])
    summaries = summaries.assign(log_loss_inferred_groups=0.5, log_loss_scalar=scalar, log_loss_oracle=oracle)
    assert analyse(config, summaries)["gates"].passed.tolist() == passed


def test_regrets_spread_and_gap_closed_as_a_ratio_of_means():
    config, summaries = phase()
    losses = {"oracle": [0.4, 0.5], "scalar": [0.5, 0.8], "inferred_groups": [0.5, 0.5]}
    tables = analyse(config, summaries.assign(**{f"log_loss_{name}": row for name, row in losses.items()}))
    methods = tables["methods"].set_index("method").loc[list(losses), ["log_loss", "log_loss_sd", "regret"]]
    expected = [[0.45, 0.1 / math.sqrt(2), 0], [0.65, 0.3 / math.sqrt(2), 0.2], [0.5, 0, 0.05]]
    assert_allclose(methods, expected, rtol=1e-13)
    assert_allclose(tables["cells"].gap_closed, [0.75], rtol=1e-13)


@pytest.mark.parametrize(
    ("scalar", "groups", "share", "status"),
    [
        (0.001, 0.002, -1, "stable"),
        (0.0008, 0.0002, 0.75, "unstable"),
        (0, 0.1, math.nan, "undefined"),
        (-0.1, -0.2, math.nan, "undefined"),
    ],
)
def test_gap_closed_says_when_it_means_little(scalar, groups, share, status):
    assert gap_closed(scalar, groups) == (pytest.approx(share, rel=1e-14, nan_ok=True), status)


def test_one_repetition_has_no_spread():
    assert analyse(*phase(repetitions=1))["methods"].log_loss_sd.isna().all()


@pytest.mark.parametrize(("cell", "missing"), [({"overlap": 0}, 2), ({"strength": 0}, 2), ({}, 0)])
def test_recovery_is_not_applicable_without_overlap_or_strength(cell, missing):
    assert analyse(*phase(**cell))["cells"][["exact_recoveries", "pair_error"]].isna().sum().sum() == missing


def test_strength_zero_makes_every_method_the_prior_and_every_sign_a_tie():
    tables = analyse(*phase(strength=0))
    assert_allclose(tables["scores"][["log_loss", "brier"]], [[math.log(2), 0.25]] * 12, rtol=1e-14)
    cell = tables["cells"].iloc[0]
    assert (cell.scalar_ties, cell.groups_ties, cell.scalar_opposite) == (80, 80, 0)
    assert cell.gap_status == "undefined"
    assert math.isnan(cell.repaired_share)


def test_pair_error_counts_wrong_pairs_among_the_45():
    merged = fit_groups(*Crowd((10,), 1).simulate(Stream(0, "train"), 20))
    found = group_diagnostics(merged, Crowd((9, 1), 0.9))
    assert (found["group_count"], found["exact_recovery"], found["pair_error"]) == (1, 0, 9 / 45)


def test_ties_are_counted_apart_from_opposite_signs():
    predictions = {
        "oracle": np.array([1, 1, 1, 0, 1, 1e-200]),
        "scalar": np.array([-1, -1, -1, 1, 1, -1e-200]),
        "inferred_groups": np.array([1, 0, -1, 1, 1, 1e-200]),
    }
    counts = {"scalar_opposite": 4, "scalar_ties": 1, "groups_opposite": 1, "groups_ties": 2, "repaired": 2}
    assert learner_sign_diagnostics(predictions) == counts


def test_margin_is_the_oracles_distance_from_a_half_where_the_sum_opposes_it():
    predictions = {"oracle": np.log([3, 1 / 9, 5, 5]), "independent": np.array([-1, 1, 0, 1])}
    expected = {"sum_opposite": 2, "sum_ties": 1, "opposite_margin": (0.25 + 0.4) / 2}
    assert summed_sign_diagnostics(predictions) == pytest.approx(expected, rel=1e-14)


def test_a_cells_margin_weighs_questions_and_not_repetitions():
    config, summaries = phase(stage=2, repetitions=3)
    summaries = summaries.assign(sum_opposite=[1, 3, 0], opposite_margin=[0.4, 0.2, np.nan])
    assert_allclose(analyse(config, summaries)["cells"].opposite_margin, [0.25], rtol=1e-14)
