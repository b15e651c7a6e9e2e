"""What one trial comes to: its scores, how well it found the groups, and where it opposed the oracle."""

import numpy as np
from scipy.special import expit

from crowdworth.study.experiment import Trial
from crowdworth.study.learners import GroupsFit
from crowdworth.study.scores import SCORES
from crowdworth.study.simulator import Crowd


def summarise(trial: Trial) -> dict:
    """One row of a ledger's summaries."""
    row: dict = {
        "condition": trial.condition,
        "repetition": trial.repetition,
        "beta": trial.discount,
    }
    for method, log_odds in trial.predictions.items():
        for metric, score in SCORES.items():
            row[f"{metric}_{method}"] = float(score(log_odds, trial.test.outcomes).mean())
    if trial.groups is None:
        return row | summed_sign_diagnostics(trial.predictions)
    return row | group_diagnostics(trial.groups, trial.crowd) | learner_sign_diagnostics(trial.predictions)


def group_diagnostics(fit: GroupsFit, crowd: Crowd) -> dict:
    """Recovery is None where the true groups leave no trace in the forecasts: no overlap, or no signal."""
    wrong = wrong_pairs(fit.groups, crowd)
    identifiable = ((crowd.overlaps > 0) & (crowd.strengths > 0)).any()
    return {
        "alpha": fit.multiplier,
        "overlap_estimate": fit.overlap,
        "group_count": int(fit.groups.max()) + 1,
        "constant_columns": int((fit.correlations.diagonal() == 0).sum()),
        "exact_recovery": float(wrong == 0) if identifiable else None,
        "pair_error": wrong / max(crowd.size * (crowd.size - 1) // 2, 1) if identifiable else None,
    }


def wrong_pairs(groups: np.ndarray, crowd: Crowd) -> int:
    """How many pairs `groups` joins though their errors are unrelated, or parts though they are related."""
    related = (crowd.correlation > 0) & (crowd.strengths > 0)
    return int(np.triu((groups[:, None] == groups) != related, 1).sum())


def summed_sign_diagnostics(predictions: dict[str, np.ndarray]) -> dict:
    """Stages 1 and 2: the plain sum against the oracle, and how sure the oracle was where they differ."""
    oracle = predictions["oracle"]
    agreement = _agreement(predictions["independent"], oracle)
    margins = np.abs(expit(oracle[agreement < 0]) - 0.5)
    return _sign_counts("sum", agreement) | {
        "opposite_margin": float(margins.mean()) if len(margins) else None
    }


def learner_sign_diagnostics(predictions: dict[str, np.ndarray]) -> dict:
    """Stage 3: both learners against the oracle, and how many of the scalar's reversals the groups undo."""
    scalar, groups = (
        _agreement(predictions[m], predictions["oracle"]) for m in ("scalar", "inferred_groups")
    )
    repaired = int(((scalar < 0) & (groups > 0)).sum())
    return _sign_counts("scalar", scalar) | _sign_counts("groups", groups) | {"repaired": repaired}


def _agreement(log_odds: np.ndarray, oracle: np.ndarray) -> np.ndarray:
    # Multiplying signs, not values, keeps two tiny log odds from underflowing into a tie.
    return np.sign(log_odds) * np.sign(oracle)


def _sign_counts(name: str, agreement: np.ndarray) -> dict:
    return {f"{name}_opposite": int((agreement < 0).sum()), f"{name}_ties": int((agreement == 0).sum())}
