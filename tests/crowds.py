"""Invented crowds with exact posteriors, written apart from the library's own worlds."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logit


def grouped(sizes, within, between=0.0):
    group = np.repeat(np.arange(len(sizes)), sizes)
    return np.where(np.eye(len(group), dtype=bool), 1, np.where(group[:, None] == group, within, between))


@dataclass(frozen=True)
class Crowd:
    correlation: np.ndarray
    skill: object = 1.0
    prior: float = 0.5
    confidence: object = 1.0
    bias: object = 0.0

    def draw(self, count, rng):
        """Probabilities, outcomes, and the exact log odds."""
        skill = np.broadcast_to(self.skill, len(self.correlation))
        y = (rng.random(count) < self.prior).astype(int)
        noise = rng.normal(size=(count, len(skill))) @ np.linalg.cholesky(self.correlation).T
        signals = skill * (y[:, None] - 0.5) + noise
        said = expit(self.confidence * (logit(self.prior) + skill * signals) + self.bias)
        return said, y, logit(self.prior) + signals @ np.linalg.solve(self.correlation, skill)


def regret(log_odds, exact):
    return np.mean(np.logaddexp(0, log_odds) - np.logaddexp(0, exact) - expit(exact) * (log_odds - exact))


def plain_mean(said):
    return logit(np.nanmean(said, axis=1))


def long_table(past, outcomes, now, dated=False):
    """Resolved questions and then open ones; if dated, one a day from 2025 on."""
    said = np.vstack([past, now])
    row, column = np.nonzero(~np.isnan(said))
    table = pd.DataFrame(
        {
            "question": [f"q{at:05d}" for at in row],
            "forecaster": [f"f{at}" for at in column],
            "probability": said[row, column],
            "outcome": np.append(outcomes, np.full(len(now), np.nan))[row],
        }
    )
    asked = pd.Timestamp("2025-01-01") + pd.to_timedelta(np.minimum(row, len(past)), "D")
    return table.assign(forecast_at=asked, resolved_at=asked + pd.Timedelta(days=1)) if dated else table
