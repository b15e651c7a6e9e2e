"""From the repetitions' summaries to a phase's tables: scores, contrasts, gates and cell diagnostics."""

from collections import defaultdict
from math import nan

import numpy as np

from crowdworth.study.experiment import Experiment
from crowdworth.study.scores import SCORES, bootstrap_means, percentile_interval
from crowdworth.study.streams import derive_seed

DESCRIPTIVE_LEVEL = 0.95
UNSTABLE_GAP = 0.001
_STAGE_1_CLAIMS = {("log_loss", "arithmetic_mean"), ("log_loss", "independent")}

# One condition's summaries: for each column, its value in every repetition.
Cell = dict[str, np.ndarray]


def analyse(experiment: Experiment, summaries: list[dict]) -> dict[str, list[dict]]:
    """The rows of every table, by its name. `summaries` has each trial's, in order of repetition."""
    by_condition = defaultdict(list)
    for row in summaries:
        by_condition[row["condition"]].append(row)
    tables: dict[str, list[dict]] = defaultdict(list)
    for condition, crowd in experiment.cells.items():
        cell = _columns(by_condition[condition])
        methods = experiment.methods(crowd)
        contrasts = _contrasts(experiment, condition, cell)
        for name, rows in {
            "scores": _scores(cell, methods),
            "methods": [_method_summary(cell, method) for method in methods],
            "contrasts": contrasts,
            "cells": [_learner_diagnostics(cell) if experiment.stage == 3 else _sum_diagnostics(cell)],
            "gates": _gates(experiment, contrasts),
        }.items():
            tables[name] += [{"condition": condition, **row} for row in rows]
    return dict(tables)


def gap_closed(scalar_regret: float, groups_regret: float) -> tuple[float, str]:
    """The share of the scalar's regret that the groups remove, and whether that ratio means anything."""
    if scalar_regret <= 0:
        return nan, "undefined"
    return 1 - groups_regret / scalar_regret, "unstable" if scalar_regret < UNSTABLE_GAP else "stable"


def _columns(rows: list[dict]) -> Cell:
    return {name: np.array([row[name] for row in rows], float) for name in rows[0] if name != "condition"}


def _regret(cell: Cell, method: str) -> float:
    return (cell[f"log_loss_{method}"] - cell["log_loss_oracle"]).mean()


def _scores(cell: Cell, methods: list[str]) -> list[dict]:
    return [
        {"repetition": at, "method": method} | {metric: cell[f"{metric}_{method}"][at] for metric in SCORES}
        for at in range(len(cell["repetition"]))
        for method in methods
    ]


def _method_summary(cell: Cell, method: str) -> dict:
    row: dict = {"method": method}
    for metric in SCORES:
        values = cell[f"{metric}_{method}"]
        row |= {metric: values.mean(), f"{metric}_sd": values.std(ddof=1) if len(values) > 1 else nan}
    return row | {"regret": _regret(cell, method)}


def _bootstrap_seed(experiment: Experiment, condition: str, metric: str) -> int:
    if experiment.stage == 3:
        return derive_seed(experiment.bootstrap_seed, experiment.phase, condition, "paired-bootstrap")
    analysis = derive_seed(experiment.seed, "replicate-analysis-v1", experiment.phase)
    return derive_seed(analysis, condition, "contrast", "shared-contrast-indices", metric)


def _contrasts(experiment: Experiment, condition: str, cell: Cell) -> list[dict]:
    pairs = [(experiment.learner, other) for other in experiment.baselines(experiment.cells[condition])]
    if experiment.stage == 3:
        pairs.append(("scalar", "oracle"))
    # Scores that share a seed share their resamples, which are then drawn once.
    by_seed: dict[int, list[tuple]] = defaultdict(list)
    for metric in SCORES:
        by_seed[_bootstrap_seed(experiment, condition, metric)] += [(metric, *pair) for pair in pairs]
    rows = []
    for seed, contrasts in by_seed.items():
        differences = np.column_stack([cell[f"{m}_{a}"] - cell[f"{m}_{b}"] for m, a, b in contrasts])
        means = bootstrap_means(differences, seed)
        levels = [_level(experiment, metric, against) for metric, _, against in contrasts]
        ends = {level: percentile_interval(means, level) for level in set(levels)}
        for at, ((metric, method, against), level) in enumerate(zip(contrasts, levels, strict=True)):
            lower, upper = ends[level][:, at]
            rows.append(
                {"metric": metric, "method": method, "against": against, "level": level}
                | {"mean": differences[:, at].mean(), "lower": lower, "upper": upper}
            )
    return rows


def _level(experiment: Experiment, metric: str, against: str) -> float:
    side_result = experiment.stage == 1 and (metric, against) not in _STAGE_1_CLAIMS
    return DESCRIPTIVE_LEVEL if side_result else experiment.level


def _gates(experiment: Experiment, contrasts: list[dict]) -> list[dict]:
    return [
        {"method": row["method"], "against": against, "upper": row["upper"]}
        | {"below": below, "passed": row["upper"] < below}
        for row in contrasts
        for against, below in experiment.gates
        if (row["metric"], row["method"], row["against"]) == ("log_loss", experiment.learner, against)
    ]


def _totals(cell: Cell, *names: str) -> dict:
    return {name: int(cell[name].sum()) for name in names}


def _sum_diagnostics(cell: Cell) -> dict:
    counts = _totals(cell, "sum_opposite", "sum_ties")
    margins = np.nansum(cell["opposite_margin"] * cell["sum_opposite"])
    margin = margins / counts["sum_opposite"] if counts["sum_opposite"] else nan
    return {"beta": cell["beta"].mean(), **counts, "opposite_margin": margin}


def _learner_diagnostics(cell: Cell) -> dict:
    counts = _totals(cell, "scalar_opposite", "scalar_ties", "groups_opposite", "groups_ties", "repaired")
    closed, status = gap_closed(_regret(cell, "scalar"), _regret(cell, "inferred_groups"))
    return {
        **{name: cell[name].mean() for name in ("beta", "alpha", "overlap_estimate", "group_count")},
        "exact_recoveries": cell["exact_recovery"].sum(),
        "pair_error": cell["pair_error"].mean(),
        **counts,
        "repaired_share": counts["repaired"] / counts["scalar_opposite"]
        if counts["scalar_opposite"]
        else nan,
        "gap_closed": closed,
        "gap_status": status,
    }
