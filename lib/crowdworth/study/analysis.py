"""From the repetitions' summaries to a phase's tables: scores, contrasts, gates and cell diagnostics."""

from math import nan

import numpy as np
import pandas as pd

from crowdworth.scoring import SCORES, bootstrap_means, percentile_interval
from crowdworth.study.config import Config
from crowdworth.study.streams import derive_seed

DESCRIPTIVE_LEVEL = 0.95
UNSTABLE_GAP = 0.001
_STAGE_1_CLAIMS = {("log_loss", "arithmetic_mean"), ("log_loss", "independent")}
_GATE_COLUMNS = ["condition", "method", "against", "upper", "below", "passed"]

# One condition's summaries: for each column, its value in every repetition.
Cell = dict[str, np.ndarray]


def analyse(config: Config, summaries: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Every table of a phase, by file name. `summaries` is in order of repetition."""
    columns = {name: summaries[name].to_numpy(float) for name in summaries.columns.drop("condition")}
    rows_of = summaries.groupby("condition").indices
    tables: dict[str, list[dict]] = {"scores": [], "methods": [], "contrasts": [], "cells": []}
    for condition, crowd in config.cells.items():
        cell = {name: values[rows_of[condition]] for name, values in columns.items()}
        methods = config.methods(crowd)
        for name, rows in {
            "scores": _scores(cell, methods),
            "methods": [_method_summary(cell, method) for method in methods],
            "contrasts": _contrasts(config, condition, cell),
            "cells": [_learner_diagnostics(cell) if config.stage == 3 else _sum_diagnostics(cell)],
        }.items():
            tables[name] += [{"condition": condition, **row} for row in rows]
    frames = {name: pd.DataFrame(rows) for name, rows in tables.items()}
    return frames | {"gates": pd.DataFrame(_gates(config, tables["contrasts"]), columns=_GATE_COLUMNS)}


def gap_closed(scalar_regret: float, groups_regret: float) -> tuple[float, str]:
    """The share of the scalar's regret that the groups remove, and whether that ratio means anything."""
    if scalar_regret <= 0:
        return nan, "undefined"
    return 1 - groups_regret / scalar_regret, "unstable" if scalar_regret < UNSTABLE_GAP else "stable"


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


def _bootstrap_seed(config: Config, condition: str, metric: str) -> int:
    if config.stage == 3:
        return derive_seed(config.bootstrap_seed, config.phase, condition, "paired-bootstrap")
    analysis = derive_seed(config.seed, "replicate-analysis-v1", config.phase)
    return derive_seed(analysis, condition, "contrast", "shared-contrast-indices", metric)


def _contrasts(config: Config, condition: str, cell: Cell) -> list[dict]:
    pairs = [(config.learner, m) for m in config.methods(config.cells[condition]) if m != config.learner]
    if config.stage == 3:
        pairs.append(("scalar", "oracle"))
    by_seed: dict[int, list[tuple[str, str, str]]] = {}
    for metric in SCORES:
        by_seed.setdefault(_bootstrap_seed(config, condition, metric), []).extend((metric, *p) for p in pairs)
    rows = []
    for seed, contrasts in by_seed.items():
        differences = np.column_stack([cell[f"{m}_{a}"] - cell[f"{m}_{b}"] for m, a, b in contrasts])
        means = bootstrap_means(differences, seed)
        levels = [_level(config, metric, against) for metric, _, against in contrasts]
        ends = {level: percentile_interval(means, level) for level in set(levels)}
        for at, ((metric, method, against), level) in enumerate(zip(contrasts, levels, strict=True)):
            lower, upper = ends[level][:, at]
            rows.append(
                {"metric": metric, "method": method, "against": against, "level": level}
                | {"mean": differences[:, at].mean(), "lower": lower, "upper": upper}
            )
    return rows


def _level(config: Config, metric: str, against: str) -> float:
    side_result = config.stage == 1 and (metric, against) not in _STAGE_1_CLAIMS
    return DESCRIPTIVE_LEVEL if side_result else config.level


def _gates(config: Config, contrasts: list[dict]) -> list[dict]:
    return [
        row | {"below": gate.below, "passed": row["upper"] < gate.below}
        for row in contrasts
        for gate in config.gates
        if (row["metric"], row["method"], row["against"]) == ("log_loss", config.learner, gate.against)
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
