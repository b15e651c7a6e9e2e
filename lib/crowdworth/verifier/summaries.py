"""Recomputes one repetition's scores and diagnostics in a cell, from its confirmed fit and predictions."""

from typing import Any

import numpy as np
from scipy.special import expit

from .declaration import METRICS, Cell, Design
from .rows import Sample

SIGN_COUNTS = ("scalar_opposite", "scalar_ties", "groups_opposite", "groups_ties", "repaired")
_SUM_COLUMNS = ("sum_opposite", "sum_ties", "opposite_margin")
_GROUP_COLUMNS = (
    "alpha",
    "overlap_estimate",
    "group_count",
    "constant_columns",
    "exact_recovery",
    "pair_error",
)


def summary_columns(design: Design) -> list[str]:
    scores = [f"{metric}_{method}" for method in sorted(design.all_methods()) for metric in METRICS]
    return ["beta", *scores, *((*_GROUP_COLUMNS, *SIGN_COUNTS) if design.stage == 3 else _SUM_COLUMNS)]


def _agreement(test: Sample, method: str) -> np.ndarray:
    """For each question: 1 with the oracle, -1 opposite to it, 0 for a tie."""
    return np.sign(test.predictions[method]) * np.sign(test.predictions["oracle"])


def _sum_diagnostics(test: Sample) -> dict[str, Any]:
    agreement = _agreement(test, "independent")
    margins = np.abs(expit(test.predictions["oracle"][agreement < 0]) - 0.5)
    return {
        "sum_opposite": len(margins),
        "sum_ties": int((agreement == 0).sum()),
        "opposite_margin": float(margins.mean()) if len(margins) else None,
    }


def _group_diagnostics(cell: Cell, fit: dict[str, Any], test: Sample) -> dict[str, Any]:
    scalar, groups = _agreement(test, "scalar"), _agreement(test, "inferred_groups")
    wrong = int(
        (np.equal.outer(fit["groups"], fit["groups"]) != np.equal.outer(cell.groups, cell.groups)).sum()
    )
    identifiable = cell.overlap > 0 and cell.strength > 0
    signs = (scalar < 0, scalar == 0, groups < 0, groups == 0, (scalar < 0) & (groups > 0))
    return {
        "alpha": float(fit["alpha"]),
        "overlap_estimate": float(fit["overlap"]),
        "group_count": len(set(fit["groups"])),
        "constant_columns": sum(entry < 0.5 for entry in fit["correlations"][:: cell.size + 1]),
        "exact_recovery": int(wrong == 0) if identifiable else None,
        "pair_error": wrong / max(1, cell.size * (cell.size - 1)) if identifiable else None,
    } | {name: int(found.sum()) for name, found in zip(SIGN_COUNTS, signs, strict=True)}


def summarise(stage: int, cell: Cell, fit: dict[str, Any], test: Sample) -> dict[str, Any]:
    summary: dict[str, Any] = {"beta": float(fit["beta"])}
    for method, log_odds in test.predictions.items():
        against_outcome = (1 - 2 * test.outcomes) * log_odds
        summary[f"log_loss_{method}"] = float(np.logaddexp(0, against_outcome).mean())
        summary[f"brier_{method}"] = float((expit(against_outcome) ** 2).mean())
    return summary | (_group_diagnostics(cell, fit, test) if stage == 3 else _sum_diagnostics(test))
