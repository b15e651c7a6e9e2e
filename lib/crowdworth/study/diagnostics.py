"""What one trial comes to: its scores, how well it found the groups, and where it opposed the oracle."""

import numpy as np
from scipy.special import expit

from crowdworth.pools.groups import SourceGroups
from crowdworth.scoring import SCORES
from crowdworth.study.experiment import Trial
from crowdworth.study.simulator import Crowd


def summarise(trial: Trial) -> dict:
    """One row of a ledger's summaries."""
    row: dict = {
        "condition": trial.condition,
        "repetition": trial.repetition,
        "beta": trial.scalar.multiplier_,
    }
    for method, log_odds in trial.predictions.items():
        for metric, score in SCORES.items():
            row[f"{metric}_{method}"] = float(score(log_odds, trial.test.outcomes).mean())
    if trial.groups is None:
        return row | summed_sign_diagnostics(trial.predictions)
    return row | group_diagnostics(trial.groups, trial.crowd) | learner_sign_diagnostics(trial.predictions)


def group_diagnostics(learner: SourceGroups, crowd: Crowd) -> dict:
    """Recovery is None where the true groups leave no trace in the forecasts: no overlap, or no signal."""
    found, true = (labels[:, None] == labels for labels in (learner.groups_, crowd.groups))
    wrong_pairs, pairs = int((found != true).sum()), crowd.size * (crowd.size - 1)
    identifiable = crowd.overlap > 0 and crowd.strength > 0
    return {
        "alpha": learner.multiplier_,
        "overlap_estimate": learner.overlap_,
        "group_count": int(learner.groups_.max()) + 1,
        "constant_columns": int((learner.correlations_.diagonal() == 0).sum()),
        "exact_recovery": float(wrong_pairs == 0) if identifiable else None,
        "pair_error": wrong_pairs / max(pairs, 1) if identifiable else None,
    }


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
